package adapters

import (
	"context"
	"io"
	"time"
)

// A Capability is something that a phone can do: one of the constants below,
// or an ActionKind that Perform takes.
type Capability string

// The capabilities that are not kinds of action.
const (
	CanTypeUnicode Capability = "unicode"    // TypeText takes any text, not only ASCII
	CanScreenshot  Capability = "screenshot" // Device.Screenshot
	CanListApps    Capability = "apps"       // Device.Apps
	CanForeground  Capability = "foreground" // ForegroundReader
	CanReadVitals  Capability = "vitals"     // VitalsReader
	CanPullFile    Capability = "pull"       // FileReader
	CanReadLog     Capability = "logs"       // LogReader
	CanSeeCrashes  Capability = "crashes"    // CrashReader
	CanRecord      Capability = "record"     // Recorder
)

// A ConditionReporter is a Device that says what it can do and how it is driven.
type ConditionReporter interface {
	// Condition returns what is known now, and sends nothing to the phone. It
	// is complete once Describe has succeeded.
	Condition() Condition
}

// A Condition changes when a backend fails or a phone refuses something.
type Condition struct {
	Capabilities []Capability
	// Backend names how screens are read, such as "stock" or "uiautomator2".
	Backend string
	// Notice says why the phone is not driven as configured, and the remedy.
	Notice string
	// Problem says why the phone must take no work, and the remedy. It lasts as long as the Link.
	Problem string
}

// A VitalsReader is a Device that reports its readings. A phone that does not
// answer at all gives ErrUnreachable, so Vitals also serves as a probe.
type VitalsReader interface {
	Vitals(ctx context.Context) (Vitals, error)
}

// Vitals are a phone's changing readings. One that the phone lacks is nil.
type Vitals struct {
	Battery     *int     // percent
	Temperature *float64 // °C
	FreeStorage *int64   // bytes, where apps are installed
}

// A ForegroundReader is a Device that names the app in front without a capture.
type ForegroundReader interface {
	Foreground(ctx context.Context) (App, error)
}

// A FileReader is a Device whose files can be copied to the host.
type FileReader interface {
	ReadFile(ctx context.Context, path string, into io.Writer) error
}

// A LogReader is a Device that shows its system log.
type LogReader interface {
	// Log returns at most the latest lines.
	Log(ctx context.Context, lines int) (string, error)
}

// A CrashReader is a Device that remembers crashes.
type CrashReader interface {
	// Crashes lists those that the phone still knows of one app, or of all if
	// app is empty, oldest first. Callers tell new from old by ID, because a
	// phone's clock cannot be trusted.
	Crashes(ctx context.Context, app string) ([]Crash, error)
}

// A Crash is an app's crash, or its failure to respond.
type Crash struct {
	// ID is the same each time that this crash is listed.
	ID            string `json:"id"`
	App           string `json:"app"`
	NotResponding bool   `json:"not_responding,omitempty"`
	Summary       string `json:"summary"` // one line
	Report        string `json:"report,omitempty"`
}

// A Recorder is a Device that films its screen.
type Recorder interface {
	// Record films until stop is closed or the platform's limit is reached, and then writes an MP4.
	Record(ctx context.Context, stop <-chan struct{}, into io.Writer) error
}

// A Shell is a Device that runs command lines.
type Shell interface {
	// Shell runs a line in the phone's POSIX shell, at most once, for up to limit
	// (zero: the command timeout). A command that fails is no error. If the line
	// certainly did not reach the phone, the error matches ErrNotPerformed.
	Shell(ctx context.Context, line string, limit time.Duration) (ShellResult, error)
}

// A ShellResult is what a command line printed, and how it ended.
type ShellResult struct {
	Stdout string `json:"stdout"`
	// Stderr is empty where the phone mixes it into Stdout.
	Stderr   string `json:"stderr,omitempty"`
	ExitCode int    `json:"exit_code,omitempty"`
}

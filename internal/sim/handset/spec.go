package handset

import (
	"context"
	"time"
)

// The platforms, as in Spec.Platform.
const (
	Android = "android"
	Harmony = "harmonyos"
)

// The languages, as in Spec.Language.
const (
	English = "en"
	Chinese = "zh"
)

// Spec is a phone's hardware and system version. It never changes.
type Spec struct {
	Serial string
	// Platform is Android or Harmony. Empty means Android.
	Platform string
	Maker    string
	Model    string
	Release  string
	// API is the platform's API level. Zero leaves it to the face.
	API   int
	Build string
	// Width and Height are in pixels, and Density in dots per inch.
	Width, Height, Density int
	// Battery is the charge in percent at the start; see Handset.Vitals.
	Battery int
	// Language is English or Chinese. Empty means English.
	Language string
	Latency  Latency
}

// Px converts density-independent units to pixels.
func (s Spec) Px(dp int) int { return dp * s.Density / 160 }

// Say picks the text in the phone's language.
func (s Spec) Say(english, chinese string) string {
	if s.Language == Chinese {
		return chinese
	}
	return english
}

// Latency is how long a phone takes over each kind of work. The handset itself
// never waits: a face calls Wait with the field that fits what it serves.
type Latency struct {
	// Command is paid by every command line, before any of the others.
	Command time.Duration
	// Dump, Input, Screenshot, Launch and Install are for the stock commands.
	Dump, Input, Screenshot, Launch, Install time.Duration
	// NeverIdle is how long a dump waits for an animation before it gives up.
	NeverIdle time.Duration
	// ServerDump, ServerInput and ServerScreenshot are for a server on the phone.
	ServerDump, ServerInput, ServerScreenshot time.Duration
	// Boot is how long a reboot keeps the phone away.
	Boot time.Duration
}

// Wait lets a latency pass, unless ctx ends first.
func Wait(ctx context.Context, latency time.Duration) error {
	if latency > 0 {
		select {
		case <-time.After(latency):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

package handset

import (
	"errors"
	"slices"
	"time"
)

const maxCrashes = 1000

// ErrNotRunning means that an app has no process to crash or hang.
var ErrNotRunning = errors.New("app is not running")

// CrashKind says how an app failed.
type CrashKind string

// The ways in which an app fails.
const (
	// Exception is an error that the app's own code did not catch.
	Exception CrashKind = "exception"
	// Native is a fatal signal.
	Native CrashKind = "native"
	// ANR is an app that has stopped responding.
	ANR CrashKind = "anr"
)

// Crash is one failure of an app.
type Crash struct {
	At      time.Time `json:"at"`
	Kind    CrashKind `json:"kind"`
	Package string    `json:"package"`
	PID     int       `json:"pid"`
	Reason  string    `json:"reason"`
}

// Crashes returns the last 1,000 failures, oldest first. They outlast a reboot.
func (h *Handset) Crashes() []Crash {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.crashes)
}

// Crash fails a running app and logs it. On Android an app in front leaves a
// dialog, and after an ANR it stays, deaf, until it is stopped. On HarmonyOS
// the app simply ends.
func (h *Handset) Crash(id string, kind CrashKind, reason string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	p := h.processes[id]
	if p == nil {
		return ErrNotRunning
	}
	h.crashLocked(p.app, kind, reason)
	return nil
}

func (h *Handset) crashLocked(app *App, kind CrashKind, reason string) {
	process, inFront := h.processes[app.ID], h.front.ID == app.ID
	crash := Crash{At: time.Now(), Kind: kind, Package: app.ID, PID: process.pid, Reason: shorten(reason)}
	h.crashes = appendBounded(h.crashes, crash, maxCrashes)
	h.logLocked(LogEntry{PID: crash.PID, Level: "E", Tag: app.ID, Message: reason, Crash: &crash})
	switch say := h.spec.Say; {
	case h.spec.Platform == Harmony:
		h.stopLocked(app.ID)
	case kind == ANR:
		process.hung = true
		process.top().dialog = h.anrDialog(app)
	default:
		h.stopLocked(app.ID)
		if inFront {
			h.processes[h.front.ID].top().dialog = &Dialog{
				Kind: CrashDialog, Title: say(app.Label+" keeps stopping", "“"+app.Label+"”屡次停止运行"),
				Cancel: say("App info", "应用信息"), Confirm: say("Close app", "关闭应用"),
			}
		}
	}
}

func (h *Handset) anrDialog(app *App) *Dialog {
	say := h.spec.Say
	return &Dialog{
		Kind: ANRDialog, Title: say(app.Label+" isn't responding", app.Label+"没有响应"),
		Cancel: say("Wait", "等待"), Confirm: say("Close app", "关闭应用"),
		OnConfirm: func(string) { h.stopLocked(app.ID) },
	}
}

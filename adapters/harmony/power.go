package harmony

import (
	"context"
	"fmt"
	"regexp"
	"strconv"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/hdc"
)

var (
	askPower   = hdc.Cmd("hidumper -s PowerManagerService -a -s")
	askLock    = hdc.Cmd("hidumper -s ScreenlockService -a -all")
	askPanels  = hdc.Cmd("hidumper -s RenderService -a screen")
	askDisplay = hdc.Cmd("hidumper -s DisplayManagerService -a -a")

	errDark   = fmt.Errorf("%w: the screen is dark: wake the phone", adapters.ErrAsleep)
	errLocked = fmt.Errorf("%w: the lock screen is up: wake the phone", adapters.ErrAsleep)
)

// An answer is what a phone says to a question that it may not know.
type answer int

const (
	unknown answer = iota
	no
	yes
)

func answerOf(truth bool) answer {
	if truth {
		return yes
	}
	return no
}

// A wakefulness says whether input would reach an app.
type wakefulness struct {
	dark, locked answer
}

// err is nil for a phone that will not tell.
func (w wakefulness) err() error {
	switch {
	case w.dark == yes:
		return errDark
	case w.locked == yes:
		return errLocked
	}
	return nil
}

var (
	powerLine = regexp.MustCompile(`Current State: *([A-Z_]+)`)
	lockLine  = regexp.MustCompile(`\bscreenLocked\W+(true|false)`)
	panelLine = regexp.MustCompile(`(?im)^\s*screen\[\d+\]:.*powerstatus=POWER_STATUS_(\w+).*render (?:size: *|resolution=)([1-9]\d{0,4})x([1-9]\d{0,4})(.*)`)
	virtual   = regexp.MustCompile(`(?i)isvirtual=true`)
	boundsRow = regexp.MustCompile(`(?m)^Bounds<L,T,W,H>: *\d+, *\d+, *(\d{1,5}), *(\d{1,5})`)
)

func parseWakefulness(report string) wakefulness {
	report = head(report)
	var state wakefulness
	if m := powerLine.FindStringSubmatch(report); m != nil && m[1] != "UNKNOWN" {
		state.dark = answerOf(m[1] != "AWAKE" && m[1] != "DIM")
	} else if size, lit := parsePanels(report); !area(size).Empty() {
		state.dark = answerOf(!lit)
	}
	if m := lockLine.FindStringSubmatch(report); m != nil {
		state.locked = answerOf(m[1] == "true")
	}
	return state
}

// parsePanels returns the size of the panel that is lit, or else of the first.
// It is empty during boot.
func parsePanels(report string) (size adapters.Rect, lit bool) {
	for _, m := range panelLine.FindAllStringSubmatch(head(report), -1) {
		switch {
		case virtual.MatchString(m[4]):
		case m[1] == "ON" || m[1] == "ON_ADVANCED":
			return sizeOf(m[2], m[3]), true
		case area(size).Empty():
			size = sizeOf(m[2], m[3])
		}
	}
	return size, false
}

func parseDisplay(report string) adapters.Rect {
	if m := boundsRow.FindStringSubmatch(head(report)); m != nil {
		return sizeOf(m[1], m[2])
	}
	return adapters.Rect{}
}

func sizeOf(width, height string) adapters.Rect {
	right, _ := strconv.Atoi(width)
	bottom, _ := strconv.Atoi(height)
	return adapters.Rect{Right: right, Bottom: bottom}
}

// wakefulness takes one round trip on a phone that is known to run compound lines.
func (d *device) wakefulness(ctx context.Context) (wakefulness, error) {
	if d.route.get() == compound {
		report, err := d.ask(ctx, askPower, askLock)
		if err != nil {
			return wakefulness{}, err
		}
		return d.completeWakefulness(ctx, report)
	}
	power, err := d.ask(ctx, askPower)
	if err != nil || lacksProgram(askPower, power) {
		return wakefulness{}, err
	}
	lock, err := d.ask(ctx, askLock)
	if err != nil {
		return wakefulness{}, err
	}
	return d.completeWakefulness(ctx, head(power)+lock)
}

// completeWakefulness reads report, and asks the panels if the power service did not tell.
func (d *device) completeWakefulness(ctx context.Context, report string) (wakefulness, error) {
	state := parseWakefulness(report)
	if state.dark != unknown || lacksProgram(askPower, report) {
		return state, nil
	}
	panels, err := d.ask(ctx, askPanels)
	state.dark = parseWakefulness(panels).dark
	return state, err
}

// measure asks for the display's size. It is empty if the phone will not tell.
func (d *device) measure(ctx context.Context) (adapters.Rect, error) {
	// Of the two, only this service follows rotation.
	report, err := d.ask(ctx, askDisplay)
	if size := parseDisplay(report); err != nil || !area(size).Empty() {
		return size, err
	}
	report, err = d.ask(ctx, askPanels)
	size, _ := parsePanels(report)
	return size, err
}

// requireAwake comes before input, which a dark screen loses while uitest reports success.
func (d *device) requireAwake(ctx context.Context) error {
	state, err := d.wakefulness(ctx)
	if err != nil {
		return err
	}
	return state.err()
}

package harmony

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/hdc"
)

// Speeds are in pixels a second.
const (
	minSpeed    = 200
	maxSpeed    = 40000
	scrollSpeed = 2000
)

const (
	// scrollMargin keeps a scroll clear of the system's edge gestures.
	scrollMargin = 50
	minHold      = 500 * time.Millisecond
	// longClickTime is fixed in uitest.
	longClickTime = 1500 * time.Millisecond
)

const (
	keyA       = "2017"
	keyControl = "2072"
	keyLineEnd = "2082"
)

var keyCodes = map[adapters.Key]string{
	adapters.KeyBack: "Back", adapters.KeyHome: "Home", adapters.KeyPower: "Power",
	adapters.KeyEnter: "2054", adapters.KeyBackspace: "2055", adapters.KeyTab: "2049",
	adapters.KeyVolumeUp: "16", adapters.KeyVolumeDown: "17", adapters.KeyRecents: "10011",
}

var errInputRefused = fmt.Errorf("%w: this phone's uitest does not take that input", adapters.ErrUnsupported)

var inputRefused = rejection{
	regexp.MustCompile(`(?im)^\W*(?:usage\b|missing parameter|invalid parameters|too many parameters|the number of parameters|please confirm that)` +
		`|\b(?:illegal|unknown|unsupported|unrecognized) (?:\w+ )?(?:argument|(?:sub)?command|action|operation|option)|out of range`),
	errInputRefused,
}

// input runs a uiInput command that takes about the given time.
func (p *performance) input(ctx context.Context, command hdc.Command, takes time.Duration) error {
	output, err := p.changeAloud(ctx, command, takes, inputRefused)
	if p.confirm(ctx, output, "No Error", err) {
		return nil
	}
	typed := strings.HasSuffix(strings.ToLower(command.Name()), "text")
	switch {
	case typed && (err == nil || errors.Is(err, hdc.ErrRefused) && !errors.Is(err, errInputRefused)):
		return fmt.Errorf("%s did not report success (its output may repeat the text, so it is withheld): look at the screen before going on", command.Name())
	case err == nil:
		return fmt.Errorf("%s did not report success, but printed %s: look at the screen before going on", command.Name(), excerpt(output))
	}
	return fmt.Errorf("%s: %w", command.Name(), err)
}

// aim readies the phone for a touch at point, and returns the display's area if that is known.
func (p *performance) aim(ctx context.Context, point adapters.Point) (adapters.Rect, error) {
	display := p.display.get()
	reaches := func() bool {
		return point.X >= 0 && point.Y >= 0 && (area(display).Empty() || point.X <= display.Right && point.Y <= display.Bottom)
	}
	if reaches() {
		return display, p.requireAwake(ctx)
	}
	// The phone may have been turned or unfolded.
	if _, err := p.look(ctx); err != nil {
		return display, err
	}
	if display = p.display.get(); !reaches() {
		return display, fmt.Errorf("%w: the point %d,%d is off the screen of %dx%d, where a touch is lost", adapters.ErrUnsupported, point.X, point.Y, display.Right, display.Bottom)
	}
	return display, nil
}

func coordinates(points ...adapters.Point) []string {
	var args []string
	for _, point := range points {
		args = append(args, strconv.Itoa(point.X), strconv.Itoa(point.Y))
	}
	return args
}

func (p *performance) tap(ctx context.Context, at adapters.Point) error {
	display, err := p.aim(ctx, at)
	if err != nil {
		return err
	}
	p.lastTap.set(at)
	return p.input(ctx, hdc.Cmd("uitest uiInput click", coordinates(inset(at, display, 1))...), 0)
}

func (p *performance) longPress(ctx context.Context, at adapters.Point) error {
	display, err := p.aim(ctx, at)
	if err != nil {
		return err
	}
	return p.input(ctx, hdc.Cmd("uitest uiInput longClick", coordinates(inset(at, display, 1))...), longClickTime)
}

func (p *performance) swipe(ctx context.Context, from, to adapters.Point, duration time.Duration) error {
	if from == to && duration >= minHold {
		// uitest times a swipe by its length, so this one would be over at once.
		return p.longPress(ctx, from)
	}
	display, err := p.aim(ctx, from)
	if err != nil {
		return err
	}
	if duration > 0 {
		from, to = inset(from, display, 1), inset(to, display, 1)
		return p.slide(ctx, from, to, int(min(max(distance(from, to)/duration.Seconds(), minSpeed), maxSpeed)), false)
	}
	// Some lists do not move for a swipe, and some phones know no fling.
	from, to = inset(from, display, scrollMargin), inset(to, display, scrollMargin)
	if err := p.slide(ctx, from, to, scrollSpeed, true); !errors.Is(err, errInputRefused) {
		return err
	}
	return p.slide(ctx, from, to, scrollSpeed, false)
}

func (p *performance) slide(ctx context.Context, from, to adapters.Point, speed int, fling bool) error {
	args := append(coordinates(from, to), strconv.Itoa(speed))
	command := hdc.Cmd("uitest uiInput swipe", args...)
	if fling {
		command = hdc.Cmd("uitest uiInput fling", args...)
	}
	return p.input(ctx, command, time.Duration(min(distance(from, to)/float64(speed), 60)*float64(time.Second)))
}

func distance(a, b adapters.Point) float64 { return math.Hypot(float64(a.X-b.X), float64(a.Y-b.Y)) }

func (p *performance) pressKey(ctx context.Context, key adapters.Key) error {
	code, ok := keyCodes[key]
	if !ok {
		return fmt.Errorf("%w: HarmonyOS has no key %q", adapters.ErrUnsupported, key)
	}
	if key != adapters.KeyPower {
		if err := p.requireAwake(ctx); err != nil {
			return err
		}
	}
	return p.input(ctx, keyEvent(code), 0)
}

// keyEvent presses its keys together.
func keyEvent(codes ...string) hdc.Command { return hdc.Cmd("uitest uiInput keyEvent", codes...) }

package android

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
)

const (
	longPressDuration = 800 * time.Millisecond
	// calmScroll is slow enough that a list barely flings past what was shown.
	calmScroll = 600 * time.Millisecond
	// unseenLength is how much to delete from a field that shows no text, as a password does.
	unseenLength      = 64
	deletesPerCommand = 100
)

const (
	keyTab           = "61"
	keyEnter         = "66"
	keyDelete        = "67"
	keyForwardDelete = "112"
	keyWakeUp        = "224"
)

var keyCodes = map[adapters.Key]string{
	adapters.KeyBack: "4", adapters.KeyHome: "3", adapters.KeyEnter: keyEnter, adapters.KeyRecents: "187", adapters.KeyPower: "26",
	adapters.KeyVolumeUp: "24", adapters.KeyVolumeDown: "25", adapters.KeyBackspace: keyDelete, adapters.KeyTab: keyTab,
}

var inputForbidden = rejection{
	regexp.MustCompile(`INJECT_EVENTS|SecurityException.*[Ii]nject`),
	problem(`the phone forbids input over adb (INJECT_EVENTS): turn on "USB debugging (Security settings)" in its developer options, and replug it`),
}

func (p *performance) input(ctx context.Context, commands ...adb.Command) error {
	for _, command := range commands {
		result, err := p.change(ctx, command, inputForbidden)
		if err != nil {
			return err
		}
		if !failed(result) {
			continue
		}
		said := excerpt(result.Text())
		if command.Name() == "input text" {
			said = "output withheld, as it may repeat the text"
		}
		return fmt.Errorf("%s failed with exit code %d (%s): look at the screen before going on", command.Name(), result.ExitCode, said)
	}
	return nil
}

// gesture sends through the UiAutomator2 server if that runs, and otherwise as stock.
func (p *performance) gesture(ctx context.Context, request adb.Request, stock adb.Command) error {
	fast, err := p.backend(ctx)
	if err != nil {
		return err
	}
	if server, ok := fast.(*appiumSession); ok {
		if err := server.act(ctx, p, request); !errors.Is(err, errBackendGone) {
			return err
		}
	}
	return p.input(ctx, stock)
}

func (p *performance) tap(ctx context.Context, at adapters.Point) error {
	return p.gesture(ctx, appiumTap(at), adb.Cmd("input tap", strconv.Itoa(at.X), strconv.Itoa(at.Y)))
}

func (p *performance) longPress(ctx context.Context, at adapters.Point, duration time.Duration) error {
	if err := p.checkDuration(duration); err != nil {
		return err
	}
	return p.gesture(ctx, appiumLongPress(at, duration), stockSwipe(at, at, duration))
}

func (p *performance) swipe(ctx context.Context, from, to adapters.Point, duration time.Duration) error {
	if duration <= 0 {
		duration = calmScroll
	}
	if err := p.checkDuration(duration); err != nil {
		return err
	}
	duration = max(duration, time.Millisecond)
	return p.gesture(ctx, appiumSwipe(from, to, duration), stockSwipe(from, to, duration))
}

func (p *performance) checkDuration(duration time.Duration) error {
	if duration >= p.timeout {
		return fmt.Errorf("%w: a gesture of %s outlasts the command timeout of %s: shorten it, or raise the timeout", adapters.ErrUnsupported, duration, p.timeout)
	}
	return nil
}

func stockSwipe(from, to adapters.Point, duration time.Duration) adb.Command {
	return adb.Cmd("input swipe", strconv.Itoa(from.X), strconv.Itoa(from.Y),
		strconv.Itoa(to.X), strconv.Itoa(to.Y), strconv.FormatInt(duration.Milliseconds(), 10))
}

func (p *performance) pressKey(ctx context.Context, key adapters.Key) error {
	code, ok := keyCodes[key]
	if !ok {
		return fmt.Errorf("%w: Android has no key %q", adapters.ErrUnsupported, key)
	}
	return p.gesture(ctx, appiumKey(code), keyEvents(code))
}

func keyEvents(codes ...string) adb.Command { return adb.Cmd("input keyevent", codes...) }

// clearText deletes in both directions, so the cursor may be anywhere.
func (p *performance) clearText(ctx context.Context, shown string) error {
	length := utf8.RuneCountInString(shown)
	if length == 0 {
		length = unseenLength
	}
	var commands []adb.Command
	for codes := range slices.Chunk(slices.Repeat([]string{keyDelete, keyForwardDelete}, length), 2*deletesPerCommand) {
		commands = append(commands, keyEvents(codes...))
	}
	return p.input(ctx, commands...)
}

package android

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

const (
	defaultSwipeMillis = 300
	// heardRunes is how much of a burst of typing a slow app keeps up with.
	heardRunes = 16
)

var inputSources = []string{"touchscreen", "keyboard", "mouse", "stylus", "touchpad", "dpad"}

var keyNames = map[int]handset.Key{
	3: handset.KeyHome, 4: handset.KeyBack, 19: "DPAD_UP", 20: "DPAD_DOWN", 21: handset.KeyLeft, 22: handset.KeyRight,
	23: "DPAD_CENTER", 24: "VOLUME_UP", 25: "VOLUME_DOWN", 26: handset.KeyPower, 29: "A", 61: "TAB", 62: handset.KeySpace,
	66: "ENTER", 67: handset.KeyDelete, 82: "MENU", 84: "SEARCH", 111: "ESCAPE", 112: handset.KeyForwardDelete,
	113: "CTRL_LEFT", 122: handset.KeyLineStart, 123: handset.KeyLineEnd, 164: "VOLUME_MUTE", 187: "APP_SWITCH",
	223: handset.KeySleep, 224: handset.KeyWake, 27: keyCamera,
	85: handset.KeyPlayPause, 86: handset.KeyStop, 87: handset.KeyNext, 88: handset.KeyPrevious, 126: handset.KeyPlay, 127: handset.KeyPause,
}

func (s *System) input(ctx context.Context, p *shell.Process) error {
	if slices.Contains(inputSources, p.Arg(0)) {
		p.Args = p.Args[1:]
	}
	if p.Arg(0) == "-d" && len(p.Args) > 1 {
		p.Args = p.Args[2:]
	}
	command, ok := map[string]shell.Program{
		"tap": s.tap, "swipe": s.swipe, "keyevent": s.keyevent, "keycombination": s.keycombination, "text": s.text,
	}[p.Arg(0)]
	switch missing := !ok || p.Arg(0) == "keycombination" && s.api < 33; {
	case missing && s.api < 31:
		return p.Fail(0, "Error: Unknown command: %s\nUsage: input [<source>] <command> [<arg>...]", p.Arg(0))
	case missing:
		return unknownCommand(p)
	case len(p.Args) == 1:
		return exception(p, p.Arg(0), fmt.Sprintf("IllegalArgumentException: Argument expected after %q", p.Arg(0)))
	}
	if refusal := s.inputRefusal(); refusal != "" {
		return exception(p, p.Arg(0), "SecurityException: "+refusal)
	}
	if err := handset.Wait(ctx, s.latency.Input); err != nil {
		return err
	}
	return command(ctx, p)
}

// inputRefusal is why the phone takes no injected input, or "" if it does.
func (s *System) inputRefusal() string {
	switch {
	case s.Strikes(faultInputRefused):
		return "Injecting to another application requires INJECT_EVENTS permission"
	case s.Strikes(faultInputRefusedNewer):
		return "Injecting input events requires the caller (or the source of the instrumentation, if any) to have the INJECT_EVENTS permission."
	}
	return ""
}

// numbers reads at least count operands. Coordinates may have fractions.
func numbers(p *shell.Process, count int) ([]int, error) {
	var values []int
	for _, arg := range p.Args[1:] {
		value, err := strconv.ParseFloat(arg, 32)
		if err != nil || math.IsNaN(value) || math.Abs(value) > math.MaxInt32 {
			break
		}
		values = append(values, int(value))
	}
	if len(values) < count {
		return nil, exception(p, p.Arg(0), "IllegalArgumentException: Invalid arguments for command: "+p.Arg(0))
	}
	return values, nil
}

func (s *System) tap(ctx context.Context, p *shell.Process) error {
	n, err := numbers(p, 2)
	if err != nil {
		return err
	}
	return s.handset.Touch(ctx, image.Pt(n[0], n[1]), image.Pt(n[0], n[1]), 0)
}

func (s *System) swipe(ctx context.Context, p *shell.Process) error {
	n, err := numbers(p, 4)
	if err != nil {
		return err
	}
	n = append(n, defaultSwipeMillis)
	return s.handset.Touch(ctx, image.Pt(n[0], n[1]), image.Pt(n[2], n[3]), time.Duration(n[4])*time.Millisecond)
}

// keys reads key codes and names, with or without the KEYCODE_ prefix.
func keys(args []string) []string {
	var names []string
	for _, arg := range args {
		if strings.HasPrefix(arg, "--") {
			continue
		}
		name := strings.TrimPrefix(arg, "KEYCODE_")
		if code, err := strconv.Atoi(arg); err == nil {
			name = string(keyOf(code))
		}
		names = append(names, name)
	}
	return names
}

// keyOf names a key. One that the simulator does not know keeps its number.
func keyOf(code int) handset.Key {
	if code >= 7 && code <= 16 {
		return handset.Key(strconv.Itoa(code - 7))
	}
	return cmp.Or(keyNames[code], handset.Key("KEYCODE "+strconv.Itoa(code)))
}

// press types a digit key, as a PIN needs, and presses any other.
func (s *System) press(ctx context.Context, key handset.Key) error {
	if len(key) == 1 && key[0] >= '0' && key[0] <= '9' {
		return s.handset.Type(ctx, string(key))
	}
	if err := s.handset.Press(ctx, key); err != nil || key != keyCamera {
		return err
	}
	return s.shoot()
}

func (s *System) keyevent(ctx context.Context, p *shell.Process) error {
	for _, name := range keys(p.Args[1:]) {
		if err := s.press(ctx, handset.Key(name)); err != nil {
			return err
		}
	}
	return nil
}

func (s *System) keycombination(ctx context.Context, p *shell.Process) error {
	names := keys(p.Args[1:])
	if len(names) < 2 {
		return exception(p, "keycombination", "IllegalArgumentException: keycombination requires at least 2 keycodes")
	}
	return s.handset.Press(ctx, handset.Key(strings.Join(names, "+")))
}

// text reads only its first operand. One character that the virtual keyboard
// lacks fails the whole of it.
func (s *System) text(ctx context.Context, p *shell.Process) error {
	text := strings.ReplaceAll(p.Arg(1), "%s", " ")
	if strings.ContainsFunc(text, func(r rune) bool { return r > '~' || r < ' ' && r != '\n' && r != '\t' }) {
		if s.Strikes(faultUnicodeKillsInput) {
			return killed(p)
		}
		return exception(p, "text", "NullPointerException: Attempt to get length of null array")
	}
	if s.Strikes(faultTypingOutrunsApp) && len(text) > heardRunes {
		return s.handset.TypeUnheard(ctx, text, heardRunes)
	}
	// A newline and a tab arrive as the Enter and Tab keys.
	for {
		end := strings.IndexAny(text, "\n\t")
		if end < 0 {
			return s.typeSome(ctx, text)
		}
		if err := s.typeSome(ctx, text[:end]); err != nil {
			return err
		}
		if err := s.handset.Press(ctx, map[byte]handset.Key{'\n': handset.KeyEnter, '\t': handset.KeyTab}[text[end]]); err != nil {
			return err
		}
		text = text[end+1:]
	}
}

func (s *System) typeSome(ctx context.Context, text string) error {
	if text == "" {
		return nil
	}
	return s.handset.Type(ctx, text)
}

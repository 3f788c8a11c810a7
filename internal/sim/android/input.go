package android

import (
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

const defaultSwipeMillis = 300

var inputSources = []string{"touchscreen", "keyboard", "mouse", "stylus", "touchpad", "dpad"}

var keyNames = map[int]handset.Key{
	3: handset.KeyHome, 4: handset.KeyBack, 19: "DPAD_UP", 20: "DPAD_DOWN", 21: handset.KeyLeft, 22: handset.KeyRight,
	23: "DPAD_CENTER", 24: "VOLUME_UP", 25: "VOLUME_DOWN", 26: handset.KeyPower, 29: "A", 61: "TAB", 62: handset.KeySpace,
	66: "ENTER", 67: handset.KeyDelete, 82: "MENU", 84: "SEARCH", 111: "ESCAPE", 112: handset.KeyForwardDelete,
	113: "CTRL_LEFT", 122: handset.KeyLineStart, 123: handset.KeyLineEnd, 164: "VOLUME_MUTE", 187: "APP_SWITCH",
	223: handset.KeySleep, 224: handset.KeyWake,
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
	switch {
	case !ok:
		return unknownCommand(p)
	case len(p.Args) == 1:
		return exception(p, p.Arg(0), fmt.Sprintf("IllegalArgumentException: Argument expected after %q", p.Arg(0)))
	}
	return command(ctx, p)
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
		if code, err := strconv.Atoi(arg); err == nil && keyNames[code] != "" {
			name = string(keyNames[code])
		}
		names = append(names, name)
	}
	return names
}

func (s *System) keyevent(ctx context.Context, p *shell.Process) error {
	for _, name := range keys(p.Args[1:]) {
		if err := s.handset.Press(ctx, handset.Key(name)); err != nil {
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
		return exception(p, "text", "NullPointerException: Attempt to get length of null array")
	}
	// These two are the Enter and Tab keys, which a single-line field does not keep.
	return s.handset.Type(ctx, strings.NewReplacer("\n", "", "\t", "").Replace(text))
}

package harmony

import (
	"context"
	"image"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

const (
	tapTime       = 100 * time.Millisecond
	longPressTime = 1500 * time.Millisecond
	focusTime     = 500 * time.Millisecond
	letterTime    = 50 * time.Millisecond

	minSpeed, defaultSpeed, maxSpeed = 200, 600, 40_000
	// maxKeyedBytes is the longest text that is typed and not pasted.
	maxKeyedBytes = 200
	flingMargin   = 50
)

// misuse is uitest's complaint about its arguments.
type misuse string

func (m misuse) Error() string { return string(m) }

const (
	missingParameter  misuse = "Missing parameter."
	invalidParameters misuse = "Invalid parameters."
	tooManyParameters misuse = "Too many parameters."
	wrongCount        misuse = "The number of parameters is incorrect."
	badCoordinates    misuse = "Please confirm that the coordinate values are correct."
)

const inputUsage = `USAGE :
click/doubleClick/longClick <x> <y>
swipe/drag/fling <from_x> <from_y> <to_x> <to_y> [velocity]
keyEvent <keyID/Back/Home/Power> [keyID_1] [keyID_2]
inputText <x> <y> <text>`

// gesture is an input whose arguments have been checked.
type gesture func(context.Context) error

func (s *System) uiInput(ctx context.Context, p *shell.Process) error {
	inject, err := s.parseInput(p.Args)
	if err != nil {
		return p.Fail(1, "%v\n\n%s", err, inputUsage)
	}
	if err := handset.Wait(ctx, s.spec.Latency.Input); err != nil {
		return err
	}
	if s.Strikes(faultInjection) {
		return report(p, "Cannot connect to AAMS, RET_ERR_CONNECTION_EXIST")
	}
	if err := inject(ctx); err != nil {
		return err
	}
	return s.acted(p, "No Error")
}

func (s *System) parseInput(args []string) (gesture, error) {
	if len(args) == 0 {
		return nil, missingParameter
	}
	switch verb, args := args[0], args[1:]; {
	case verb == "click", verb == "doubleClick", verb == "longClick":
		return s.parseClick(verb, args)
	case verb == "swipe", verb == "drag", verb == "fling":
		return s.parseSwipe(verb, args)
	case verb == "keyEvent":
		return s.parseKeys(args)
	case verb == "inputText":
		return s.parseInputText(args)
	case verb != "text" || s.Strikes(faultOldTools):
		return nil, invalidParameters
	case len(args) != 1:
		return nil, wrongCount
	default:
		return func(ctx context.Context) error { return s.enter(ctx, args[0]) }, nil
	}
}

// parsePoint refuses 0, and takes a point that is far off the display.
func parsePoint(args []string) (image.Point, error) {
	x, errX := strconv.ParseInt(args[0], 10, 32)
	y, errY := strconv.ParseInt(args[1], 10, 32)
	if errX != nil || errY != nil || x <= 0 || y <= 0 {
		return image.Point{}, badCoordinates
	}
	return image.Pt(int(x), int(y)), nil
}

// pause lets one of uitest's own waits pass, on a phone whose input takes time.
func (s *System) pause(ctx context.Context, wait time.Duration) error {
	if s.spec.Latency.Input == 0 {
		wait = 0
	}
	return handset.Wait(ctx, wait)
}

func (s *System) parseClick(verb string, args []string) (gesture, error) {
	if len(args) < 2 {
		return nil, wrongCount
	}
	at, err := parsePoint(args)
	return func(ctx context.Context) error {
		switch verb {
		case "longClick":
			return s.touch(ctx, at, at, longPressTime)
		case "doubleClick":
			if err := s.touch(ctx, at, at, tapTime); err != nil {
				return err
			}
		}
		return s.touch(ctx, at, at, tapTime)
	}, err
}

func (s *System) parseSwipe(verb string, args []string) (gesture, error) {
	if len(args) < 4 {
		return nil, wrongCount
	}
	from, errFrom := parsePoint(args)
	to, errTo := parsePoint(args[2:])
	if errFrom != nil || errTo != nil {
		return nil, badCoordinates
	}
	speed := defaultSpeed
	if len(args) > 4 {
		if speed, _ = strconv.Atoi(args[4]); speed < minSpeed || speed > maxSpeed {
			return nil, invalidParameters
		}
	}
	pixels := math.Hypot(float64(to.X-from.X), float64(to.Y-from.Y))
	duration := time.Duration(pixels / float64(speed) * float64(time.Second))
	return func(ctx context.Context) error {
		inside := image.Rect(flingMargin, flingMargin, s.spec.Width-flingMargin+1, s.spec.Height-flingMargin+1)
		if (verb != "fling" || !to.In(inside)) && !s.handset.Screen().Locked && s.Strikes(faultSwipeIgnored) {
			return s.touchNothing(ctx, from, to, duration)
		}
		return s.touch(ctx, from, to, duration)
	}, nil
}

func (s *System) touch(ctx context.Context, from, to image.Point, duration time.Duration) error {
	if err := s.pause(ctx, duration); err != nil {
		return err
	}
	if s.Strikes(faultSleeps) {
		if err := s.press(ctx, handset.KeySleep); err != nil {
			return err
		}
	}
	screen := s.handset.Screen()
	if keyboard := s.keyboard(screen); from.In(keyboard) {
		return s.touchKeyboard(ctx, keyboard, from, to, duration)
	}
	if from != to {
		s.hideKeyboard(screen)
	}
	for _, field := range screen.Fields() {
		if from == to && from.In(field.Bounds) {
			s.showKeyboard()
		}
	}
	return s.handset.Touch(ctx, from, to, duration)
}

// touchNothing has a touch recorded beside the display, where it hits nothing.
func (s *System) touchNothing(ctx context.Context, from, to image.Point, duration time.Duration) error {
	aside := image.Pt(s.spec.Width, 0)
	return s.handset.Touch(ctx, from.Add(aside), to.Add(aside), duration)
}

func (s *System) parseInputText(args []string) (gesture, error) {
	if len(args) != 3 {
		return nil, wrongCount
	}
	at, err := parsePoint(args)
	return func(ctx context.Context) error {
		if err := s.touch(ctx, at, at, tapTime); err != nil {
			return err
		}
		if err := s.pause(ctx, focusTime); err != nil {
			return err
		}
		return s.enter(ctx, args[2])
	}, err
}

func offKeyboard(letter rune) bool { return letter > unicode.MaxASCII || !unicode.IsPrint(letter) }

func (s *System) enter(ctx context.Context, text string) error {
	if text == "" || s.Strikes(faultTextLost) {
		return nil
	}
	if len(text) > maxKeyedBytes || strings.ContainsFunc(text, offKeyboard) {
		s.mu.Lock()
		s.clipboard = text
		s.mu.Unlock()
	} else if err := s.pause(ctx, letterTime*time.Duration(len(text))); err != nil {
		return err
	}
	garbled := strings.Map(func(letter rune) rune {
		if letter > unicode.MaxASCII {
			return '?'
		}
		return letter
	}, text)
	if garbled != text && s.Strikes(faultTextGarbled) {
		text = garbled
	}
	return s.handset.Type(ctx, text)
}

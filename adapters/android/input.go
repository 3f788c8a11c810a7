package android

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
)

const (
	longPressDuration = 800 * time.Millisecond
	// calmScroll is slow enough that a list barely flings past what was shown.
	calmScroll = 600 * time.Millisecond
	// typedPiece is short, because some apps lose characters that come in a burst.
	typedPiece = 16
	// unseenLength is how much to delete from a field that shows no text, as a password does.
	unseenLength      = 64
	deletesPerCommand = 100
)

const (
	keyHome          = "3"
	keyBack          = "4"
	keyTab           = "61"
	keyEnter         = "66"
	keyDelete        = "67"
	keyForwardDelete = "112"
	keyWakeUp        = "224"
)

var keyCodes = map[adapters.Key]string{adapters.KeyBack: keyBack, adapters.KeyHome: keyHome, adapters.KeyEnter: keyEnter}

var inputForbidden = rejection{
	regexp.MustCompile(`INJECT_EVENTS|SecurityException.*[Ii]nject`),
	fmt.Errorf(`%w: the phone forbids input over adb (INJECT_EVENTS): turn on "USB debugging (Security settings)" in its developer options`, adapters.ErrUnsupported),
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

func (p *performance) tap(ctx context.Context, at adapters.Point) error {
	return p.input(ctx, adb.Cmd("input tap", strconv.Itoa(at.X), strconv.Itoa(at.Y)))
}

func (p *performance) swipe(ctx context.Context, from, to adapters.Point, duration time.Duration) error {
	if duration <= 0 {
		duration = calmScroll
	}
	if duration >= p.timeout {
		return fmt.Errorf("%w: a gesture of %s outlasts the command timeout of %s: shorten it, or raise the timeout", adapters.ErrUnsupported, duration, p.timeout)
	}
	return p.input(ctx, adb.Cmd("input swipe", strconv.Itoa(from.X), strconv.Itoa(from.Y),
		strconv.Itoa(to.X), strconv.Itoa(to.Y), strconv.FormatInt(max(1, duration.Milliseconds()), 10)))
}

func (p *performance) pressKey(ctx context.Context, key adapters.Key) error {
	code, ok := keyCodes[key]
	if !ok {
		return fmt.Errorf("%w: Android has no key %q", adapters.ErrUnsupported, key)
	}
	return p.input(ctx, keyEvents(code))
}

func keyEvents(codes ...string) adb.Command { return adb.Cmd("input keyevent", codes...) }

func (p *performance) typeText(ctx context.Context, text string) error {
	commands, err := typingCommands(text)
	if err != nil {
		return err
	}
	return p.input(ctx, commands...)
}

// typingCommands checks all of text first, so that it is typed whole or not at all.
func typingCommands(text string) ([]adb.Command, error) {
	untypable := func(r rune) bool { return (r < ' ' || r > '~') && r != '\n' && r != '\t' }
	if i := strings.IndexFunc(text, untypable); i >= 0 {
		// The character is named by its place, since the text may be a secret.
		return nil, fmt.Errorf("%w: character %d of the text is non-ASCII or a control character, which Android's input command cannot type: use printable ASCII", adapters.ErrUnsupported, i+1)
	}
	var commands []adb.Command
	for text != "" {
		length := 1
		switch text[0] {
		case '\n':
			commands = append(commands, keyEvents(keyEnter))
		case '\t':
			commands = append(commands, keyEvents(keyTab))
		default:
			length = pieceLength(text)
			commands = append(commands, adb.Cmd("input text", strings.ReplaceAll(text[:length], " ", "%s")))
		}
		text = text[length:]
	}
	return commands, nil
}

func pieceLength(text string) int {
	piece := text[:min(len(text), typedPiece)]
	if i := strings.IndexAny(piece, "\n\t"); i >= 0 {
		piece = piece[:i]
	}
	// input reads "%s" as a space and has no escape for it, so the pair is split.
	if i := strings.Index(piece, "%s"); i >= 0 {
		return i + 1
	}
	return len(piece)
}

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

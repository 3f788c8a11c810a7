package android

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
	"github.com/phonefleet/phonefleet/adapters/internal/keystroke"
)

const (
	// typedPiece is short, because some apps lose characters that come in a burst.
	typedPiece = 16
	// pastedPiece keeps a command with the piece in base64 within adb's limit.
	pastedPiece = 2000

	adbKeyboardPackage = "com.android.adbkeyboard"
	adbKeyboard        = adbKeyboardPackage + "/.AdbIME"
)

// typeText checks all of text first, so that it is typed whole or not at all.
func (p *performance) typeText(ctx context.Context, text string) error {
	if place := keystroke.FirstUntypable(text); place > 0 {
		return fmt.Errorf("%w: character %d of the text is a control character or is not UTF-8, so it cannot be typed: remove it", adapters.ErrUnsupported, place)
	}
	fast, err := p.backend(ctx)
	if err != nil {
		return err
	}
	firstForeign := 1 + strings.IndexFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) // before it, each byte is a character
	if firstForeign == 0 {
		// Key events are what a person sends, and reach fields that ignore text set on them.
		return p.input(ctx, typingCommands(text)...)
	}
	if fast != nil {
		if err := fast.paste(ctx, p, text); p.mayHaveChanged || !errors.Is(err, errBackendGone) {
			return err
		}
	}
	err = p.pasteWithADBKeyboard(ctx, text)
	if errors.Is(err, errNotInstalled) {
		return fmt.Errorf("%w: character %d of the text is non-ASCII, which Android's input command cannot type: use the UiAutomator2 server or Portal, or install ADBKeyBoard", adapters.ErrUnsupported, firstForeign)
	}
	return err
}

var typedAsKey = map[string]string{"\n": keyEnter, "\t": keyTab}

// typingCommands types ASCII. The input command reads "%s" as a space, and has no escape for it.
func typingCommands(text string) (commands []adb.Command) {
	for _, piece := range keystroke.Split(text, typedPiece, "%s") {
		if code, isKey := typedAsKey[piece]; isKey {
			commands = append(commands, keyEvents(code))
		} else {
			commands = append(commands, adb.Cmd("input text", strings.ReplaceAll(piece, " ", "%s")))
		}
	}
	return commands
}

// pastePieces sends newline and tab as keys, so that they do the same on every backend.
func (p *performance) pastePieces(ctx context.Context, pieces []string, paste func(piece string) error) (err error) {
	for _, piece := range pieces {
		if code, isKey := typedAsKey[piece]; isKey {
			err = p.input(ctx, keyEvents(code))
		} else {
			err = paste(piece)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// pasteEncoded types text through a command that takes it in base64.
func (p *performance) pasteEncoded(ctx context.Context, text string, commandFor func(encoded string) adb.Command, rejections ...rejection) error {
	return p.pastePieces(ctx, keystroke.Split(text, pastedPiece, ""), func(piece string) error {
		command := commandFor(base64.StdEncoding.EncodeToString([]byte(piece)))
		result, err := p.change(ctx, command, rejections...)
		if err == nil && failed(result) {
			return fmt.Errorf("%s failed with exit code %d (output withheld, as it may repeat the text): look at the screen before going on", command.Name(), result.ExitCode)
		}
		return err
	})
}

func (p *performance) pasteWithADBKeyboard(ctx context.Context, text string) error {
	if err := p.checkKeyboard(ctx); err != nil {
		return err
	}
	restore, err := p.borrowKeyboard(ctx, adbKeyboard)
	defer restore()
	if err != nil {
		return err
	}
	return p.pasteEncoded(ctx, text, func(encoded string) adb.Command {
		return adb.Cmd("am broadcast", "-a", "ADB_INPUT_B64", "--es", "msg", encoded)
	})
}

func (d *device) checkKeyboard(ctx context.Context) error {
	err := d.checkInstalled(ctx, adbKeyboardPackage)
	if err == nil || errors.Is(err, errNotInstalled) {
		d.facts.update(func() { d.facts.hasADBKeyboard = err == nil })
	}
	return err
}

func (d *device) learnKeyboard(ctx context.Context) error {
	if err := d.checkKeyboard(ctx); !errors.Is(err, errNotInstalled) {
		return err
	}
	return nil
}

var (
	keyboardLine       = regexp.MustCompile(`(?m)^[A-Za-z][\w.]*/[\w.$]+$`)
	errKeyboardRefused = fmt.Errorf("%w: the phone does not let adb choose its keyboard", adapters.ErrUnsupported)
)

// borrowKeyboard selects a keyboard. Call restore even after an error.
func (d *device) borrowKeyboard(ctx context.Context, keyboard string) (restore func(), err error) {
	selected := func() (string, error) {
		answer, err := d.ask(ctx, adb.Cmd("settings get", "secure", "default_input_method"))
		return keyboardLine.FindString(answer), err
	}
	previous, err := selected()
	if err != nil || previous == keyboard {
		return func() {}, err
	}
	if previous == "" {
		return func() {}, fmt.Errorf("%w, or does not say which to put back: select %s by hand", errKeyboardRefused, keyboard)
	}
	enabling, err := d.ask(ctx, adb.Cmd("ime enable", keyboard))
	restore = func() {
		d.tidy(ctx, adb.Cmd("ime set", previous))
		if strings.Contains(enabling, "now enabled") {
			d.tidy(ctx, adb.Cmd("ime disable", keyboard))
		}
	}
	if err != nil {
		return restore, err
	}
	if _, err := d.ask(ctx, adb.Cmd("ime set", keyboard)); err != nil {
		return restore, err
	}
	// Text sent before the keyboard has attached to the field would be lost.
	if err := pause(ctx, 2*d.pace.settle); err != nil {
		return restore, err
	}
	now, err := selected()
	if err == nil && now != keyboard {
		err = fmt.Errorf("%w: select %s by hand", errKeyboardRefused, keyboard)
	}
	return restore, err
}

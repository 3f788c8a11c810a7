package harmony

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/hdc"
	"github.com/phonefleet/phonefleet/adapters/internal/keystroke"
)

const (
	// typedPiece keeps a line within what hdc carries, even if quoting makes it four times as long.
	typedPiece = 800
	// uitest presses keys for up to keyedBytes of ASCII, and pastes anything else.
	keyedBytes = 200
	keyTime    = 50 * time.Millisecond

	readBackLooks = 3
	maxBackspaces = 200
)

// typeText checks all of text first, so that it is typed whole or not at all.
func (p *performance) typeText(ctx context.Context, text string) error {
	if place := keystroke.FirstUntypable(text); place > 0 {
		return fmt.Errorf("%w: character %d of the text is a control character or not UTF-8, which uitest cannot type: remove it", adapters.ErrUnsupported, place)
	}
	if text == "" {
		return nil
	}
	// If only this dump fails, the text can still be typed and read back.
	before, err := p.form(ctx)
	if isFatal(ctx, err) || errors.Is(err, adapters.ErrAsleep) {
		return err
	}
	if before.lacksFocus() {
		return errNoFocus
	}
	into, pieces := before.target, keystroke.Split(text, typedPiece, "")
	for i, piece := range pieces {
		if i > 0 && pieces[i-1] == "\t" {
			// Tab has moved the focus, and a tap would bring it back.
			into = nil
		}
		if err := p.typePiece(ctx, piece, into, i == 0); err != nil {
			return err
		}
	}
	// Enter may have sent the text away, and a password does not show.
	if (into != nil && into.password) || strings.ContainsAny(text, "\n\t") {
		return nil
	}
	return p.readBack(ctx, before, text)
}

func (p *performance) typePiece(ctx context.Context, piece string, into *field, first bool) error {
	switch piece {
	case "\n":
		return p.input(ctx, keyEvent(keyCodes[adapters.KeyEnter]), 0)
	case "\t":
		return p.input(ctx, keyEvent(keyCodes[adapters.KeyTab]), 0)
	}
	commands := []hdc.Command{hdc.Cmd("uitest uiInput text", piece)}
	if into != nil {
		commands = append(commands, hdc.Cmd("uitest uiInput inputText", append(coordinates(into.bounds.Center()), piece)...))
		// inputText works on more phones, but its tap would put the cursor amid any text.
		if first && (into.focus == no || into.focus == yes && into.text == "") {
			commands[0], commands[1] = commands[1], commands[0]
		}
	}
	var err error
	for _, command := range commands {
		if err = p.input(ctx, command, time.Duration(min(len(piece), keyedBytes))*keyTime); !errors.Is(err, errInputRefused) {
			break
		}
	}
	if into == nil && errors.Is(err, errInputRefused) {
		return fmt.Errorf("%w, and no field has the focus: tap one first", err)
	}
	return err
}

// readBack fails unless the text shows or its field has gone. It never types again.
func (p *performance) readBack(ctx context.Context, before form, typed string) error {
	for look := 1; ; look++ {
		after, err := p.form(ctx)
		if err != nil {
			return unchecked(err)
		}
		if after.took(before, typed) {
			return nil
		}
		if look == readBackLooks {
			return errors.New("the field does not show the text that was typed: check its length limit and what characters it takes, and set the phone's keyboard to English")
		}
		if err := hdc.Pause(ctx, settlePause); err != nil {
			return err
		}
	}
}

func unchecked(err error) error {
	return fmt.Errorf("the field could not be read back, so look at the screen before going on: %w", err)
}

// clearText selects all and deletes it. A field that ignores this is emptied key by key.
func (p *performance) clearText(ctx context.Context) error {
	if err := p.requireAwake(ctx); err != nil {
		return err
	}
	backspace := keyEvent(keyCodes[adapters.KeyBackspace])
	if err := p.input(ctx, keyEvent(keyControl, keyA), 0); err != nil && !errors.Is(err, errInputRefused) {
		return err
	}
	if err := p.input(ctx, backspace, 0); err != nil {
		return err
	}
	left, err := p.textLeft(ctx)
	if err != nil || left == 0 {
		return err
	}
	if err := p.input(ctx, keyEvent(keyLineEnd), 0); err != nil && !errors.Is(err, errInputRefused) {
		return err
	}
	for range min(left, maxBackspaces) {
		if err := p.input(ctx, backspace, 0); err != nil {
			return err
		}
	}
	if left, err = p.textLeft(ctx); err == nil && left > 0 {
		return fmt.Errorf("the field still holds %d characters after clearing: use its own clear button", left)
	}
	return err
}

func (d *device) textLeft(ctx context.Context) (int, error) {
	shown, err := d.form(ctx)
	switch {
	case err != nil:
		return 0, unchecked(err)
	case shown.lacksFocus():
		return 0, errNoFocus
	case shown.target == nil:
		return 0, nil
	}
	return utf8.RuneCountInString(shown.target.text), nil
}

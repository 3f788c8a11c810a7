package harmony

import (
	"context"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

const (
	firstDigitCode  = 2000
	firstLetterCode = 2017
	maxChord        = 3

	keyPaste handset.Key = "CTRL_LEFT+V"
	// keyHideKeyboard is how the record shows a Back that only put the keyboard away.
	keyHideKeyboard handset.Key = "HIDE_KEYBOARD"
)

// keyNames gives keys the names that they have in every phone's record.
var keyNames = map[string]handset.Key{
	"Home": handset.KeyHome, "Back": handset.KeyBack, "Power": handset.KeyPower,
	"1": handset.KeyHome, "2": handset.KeyBack, "16": "VOLUME_UP", "17": "VOLUME_DOWN", "18": handset.KeyPower,
	"2012": "DPAD_UP", "2013": "DPAD_DOWN", "2014": handset.KeyLeft, "2015": handset.KeyRight, "2047": "SHIFT_LEFT",
	"2049": handset.KeyTab, "2050": handset.KeySpace, "2054": handset.KeyEnter, "2055": handset.KeyDelete,
	"2067": handset.KeyMenu, "2070": handset.KeyEscape, "2071": handset.KeyForwardDelete, "2072": "CTRL_LEFT",
	"2081": handset.KeyLineStart, "2082": handset.KeyLineEnd, "10011": "APP_SWITCH",
	"10": handset.KeyPlayPause, "11": handset.KeyStop, "12": handset.KeyNext, "13": handset.KeyPrevious, "2085": handset.KeyPlay, "2086": handset.KeyPause,
}

func keyName(arg string) (name string, ok bool) {
	if key, named := keyNames[arg]; named {
		return string(key), true
	}
	switch code, err := strconv.Atoi(arg); {
	case err != nil || code <= 0:
		return "", false
	case code >= firstDigitCode && code < firstDigitCode+10:
		return strconv.Itoa(code - firstDigitCode), true
	case code >= firstLetterCode && code < firstLetterCode+26:
		return string(rune('A' + code - firstLetterCode)), true
	}
	return "CODE_" + arg, true
}

func (s *System) parseKeys(args []string) (gesture, error) {
	if len(args) == 0 {
		return nil, wrongCount
	}
	if len(args) > maxChord {
		return nil, tooManyParameters
	}
	names := make([]string, len(args))
	for i, arg := range args {
		var ok bool
		if names[i], ok = keyName(arg); !ok {
			return nil, invalidParameters
		}
	}
	return func(ctx context.Context) error { return s.pressChord(ctx, handset.Key(strings.Join(names, "+"))) }, nil
}

func (s *System) pressChord(ctx context.Context, chord handset.Key) error {
	screen := s.handset.Screen()
	switch letter, shifted := strings.CutPrefix(string(chord), "SHIFT_LEFT+"); {
	case chord == handset.KeyBack && !s.keyboard(screen).Empty():
		if err := s.handset.Press(ctx, keyHideKeyboard); err != nil {
			return err
		}
		s.hideKeyboard(screen)
		return nil
	case screen.Field == nil:
	case chord == keyPaste:
		s.mu.Lock()
		text := s.clipboard
		s.mu.Unlock()
		return s.handset.Type(ctx, text)
	case len(letter) == 1 && shifted:
		return s.handset.Type(ctx, letter)
	case len(letter) == 1:
		return s.handset.Type(ctx, strings.ToLower(letter))
	}
	return s.press(ctx, chord)
}

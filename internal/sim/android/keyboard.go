package android

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

const (
	stockKeyboard = "com.android.inputmethod.latin/.LatinIME"
	adbKeyboardID = "com.android.adbkeyboard"
	adbKeyboard   = adbKeyboardID + "/.AdbIME"

	currentKeyboardKey  = "secure/default_input_method"
	enabledKeyboardsKey = "secure/enabled_input_methods"
)

func (s *System) keyboards() []string {
	keyboards := []string{stockKeyboard}
	for _, keyboard := range []string{adbKeyboard, portalID + "/.input.MobilerunKeyboardIME"} {
		if pkg, _, _ := strings.Cut(keyboard, "/"); s.installed(pkg) {
			keyboards = append(keyboards, keyboard)
		}
	}
	return keyboards
}

func (s *System) ime(_ context.Context, p *shell.Process) error {
	o := parseOptions(p.Args, "--user")
	verb, keyboard, known := o.operand(0), o.operand(1), s.keyboards()
	enabled := strings.Split(s.allSettings()[enabledKeyboardsKey], ":")
	wasEnabled := slices.Contains(enabled, keyboard)
	others := slices.DeleteFunc(slices.Clone(enabled), func(other string) bool { return other == keyboard })
	switch {
	case verb == "list":
		for _, keyboard := range known {
			if o.has("-a") || slices.Contains(enabled, keyboard) {
				listKeyboard(p, keyboard, o.has("-s"))
			}
		}
		return nil
	case verb == "reset":
		s.handset.DeleteSetting(currentKeyboardKey)
		s.handset.DeleteSetting(enabledKeyboardsKey)
		p.Printf("Reset current and enabled IMEs for user #0\n")
		return nil
	case verb != "enable" && verb != "disable" && verb != "set":
		return unknownCommand(p)
	case !slices.Contains(known, keyboard), verb == "set" && !wasEnabled:
		return p.Fail(255, "Unknown input method %s cannot be %s for user #0", keyboard, map[string]string{"enable": "enabled", "disable": "disabled", "set": "selected"}[verb])
	case verb == "set":
		p.Printf("Input method %s selected for user #0\n", keyboard)
		return s.putSetting(p, currentKeyboardKey, keyboard)
	case verb == "enable":
		others = append(others, keyboard)
	case s.allSettings()[currentKeyboardKey] == keyboard:
		s.handset.DeleteSetting(currentKeyboardKey)
	}
	when := "now"
	if wasEnabled == (verb == "enable") {
		when = "already"
	}
	p.Printf("Input method %s: %s %sd for user #0\n", keyboard, when, verb)
	return s.putSetting(p, enabledKeyboardsKey, strings.Join(others, ":"))
}

func listKeyboard(p *shell.Process, keyboard string, short bool) {
	if short {
		p.Printf("%s\n", keyboard)
	} else {
		p.Printf("%[1]s:\n  mId=%[1]s mSettingsActivityName=null\n", keyboard)
	}
}

func (s *System) dumpKeyboard(p *shell.Process) {
	p.Printf("Current Input Method Manager state:\n  mCurMethodId=%s\n  mInputShown=%t\n", s.allSettings()[currentKeyboardKey], s.handset.Screen().Field != nil)
}

// broadcast reports the same whether or not anything received it.
func (s *System) broadcast(ctx context.Context, p *shell.Process) error {
	in := parseIntent(p.Args[1:])
	p.Printf("Broadcasting: %s\n", in)
	if err := handset.Wait(ctx, s.latency.Input); err != nil {
		return err
	}
	if s.installed(adbKeyboardID) && s.allSettings()[currentKeyboardKey] == adbKeyboard {
		if err := s.tellKeyboard(ctx, in); err != nil && !errors.Is(err, handset.ErrNoField) {
			return err
		}
	}
	// What a keyboard is told is recorded as typing.
	if !strings.HasPrefix(in.action, "ADB_") {
		received := handset.Input{Kind: handset.KindBroadcast, Target: in.action, ID: cmp.Or(in.component, in.pkg), Text: in.extrasText()}
		if err := s.handset.Receive(ctx, received); err != nil {
			return err
		}
	}
	p.Printf("Broadcast completed: result=0\n")
	return nil
}

func (s *System) tellKeyboard(ctx context.Context, in intent) error {
	switch in.action {
	case "ADB_INPUT_TEXT":
		return s.typeSome(ctx, in.extras["msg"])
	case "ADB_INPUT_B64":
		if text, ok := decodeText(in.extras["msg"]); ok {
			return s.typeSome(ctx, text)
		}
	case "ADB_INPUT_CODE":
		if code, err := strconv.Atoi(in.extras["code"]); err == nil {
			return s.press(ctx, keyOf(code))
		}
	case "ADB_CLEAR_TEXT":
		return s.handset.SetText(ctx, "", "")
	}
	return nil
}

// decodeText reads base64 with or without its padding, as Android does.
func decodeText(encoded string) (string, bool) {
	text, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=\n"))
	return string(text), err == nil
}

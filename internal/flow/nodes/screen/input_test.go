package screen_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/redact"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/task"
)

func TestInputText(t *testing.T) {
	onBoth(t, func(t *testing.T, b bench) {
		b.editNote()
		for _, c := range []struct {
			params, title, body string
			works, warns        bool
		}{
			{`"target": "Title", "text": "a 'b'; $c %s"`, "a 'b'; $c %s", "", true, false},
			{`"text": "Text", "mode": "clipboard"`, "Text", "", true, false},
			{`"text": "s", "mode": "shell"`, "Texts", "", true, false},
			{`"target": "` + b.centreOf("id:note_body") + `", "text": "one\ntwo"`, "Texts", "one\ntwo", true, false},
			{`"target": "1,1", "text": "${unset}"`, "Texts", "null", true, true},
			{`"target": "Subject", "text": "x"`, "Texts", "null", false, true},
			{`"text": ""`, "Texts", "null", false, true},
			{`"target": "id:note_title", "allow_empty": true`, "", "null", true, false},
			{`"allow_empty": true`, "", "null", true, false},
		} {
			run := b.Nodes("ACTION_INPUT_TEXT {" + c.params + "}").Want(fmt.Sprintf(`{"input_success": %t}`, c.works))
			fields, warnings := b.Phone.State().Fields, run.Verdict(false).Warnings
			if fields["note_title"] != c.title || fields["note_body"] != c.body || c.warns != (len(warnings) > 0) {
				t.Errorf("%s left %q and warned of %q", c.params, fields, warnings)
			}
		}
	})
}

func TestPasswordGoesOnlyIntoItsField(t *testing.T) {
	onBoth(t, func(t *testing.T, b bench) {
		b.open(apps.ShopID)
		password := b.centreOf("id:password")
		run := b.Nodes(`ACTION_INPUT_TEXT {"target": "User name", "text": "qa"}`, `ACTION_INPUT_TEXT {"target": "`+password+`", "text": "wrong"}`,
			`ACTION_INPUT_TEXT {"text": "open-sesame"}`, `ACTION_INPUT_TEXT {"submit": true}`)
		if log := strings.Join(run.Log, "\n"); b.Phone.State().Account != "qa" || strings.Contains(log, "sesame") {
			t.Errorf("the account is %q after:\n%s", b.Phone.State().Account, log)
		}
	})
}

func TestInputTrustsOnlyWhatTheScreenShows(t *testing.T) {
	b := newBench(t, adapters.Android)
	b.show(`class="a.EditText" resource-id="name" focused="true" bounds="[0,0][900,100]"`,
		`class="a.EditText" resource-id="pin" password="true" bounds="[0,200][900,300]"`)
	b.Nodes(`ACTION_INPUT_TEXT {"target": "10,250", "text": "1234"}`).Want(`{"input_success": false}`)
	b.wantInputs("text")
	b.Nodes(`ACTION_INPUT_TEXT {"text": "lost", "submit": true}`).Want(`{"input_success": false}`)
	b.wantInputs("key")
}

func TestKeys(t *testing.T) {
	onBoth(t, func(t *testing.T, b bench) {
		b.editNote()
		b.Nodes(`ACTION_INPUT_TEXT {"target": "Title", "text": "ab"}`)
		for _, key := range []string{"delete", " Space", "tab", "enter"} {
			b.Nodes(`ACTION_GLOBAL_KEY {"key": "` + key + `"}`).Want(`{"key_success": true}`)
		}
		if fields := b.Phone.State().Fields; fields["note_title"] != "a " || fields["note_body"] != "\n" {
			t.Errorf("the fields hold %q", fields)
		}
		b.Nodes(`ACTION_GLOBAL_KEY {"key": "reboot"}`, `ACTION_GLOBAL_NAV {"action": "enter"}`).Want(`{"key_success": false, "nav_success": false}`)
		b.Nodes(`ACTION_GLOBAL_NAV {"action": "take_screenshot"}`).Want(fmt.Sprintf(`{"nav_success": %t}`, b.Platform == adapters.Android))
		b.Nodes(`ACTION_GLOBAL_NAV {"action": "home"}`, `ACTION_GLOBAL_NAV {"action": "lock_screen"}`).Want(`{"nav_success": true}`)
		if state := b.Phone.State(); !state.Asleep || state.Package == apps.NotesID {
			t.Errorf("%s is in front, and asleep is %t", state.Package, state.Asleep)
		}
	})
}

func TestPanels(t *testing.T) {
	onBoth(t, func(t *testing.T, b bench) {
		b.Nodes(`ACTION_GLOBAL_KEY {"key": "notifications"}`, `ACTION_GLOBAL_NAV {"action": "quick_settings"}`).Want(`{"key_success": true, "nav_success": true}`)
		if b.Platform == adapters.HarmonyOS {
			b.wantInputs("swipe", "down", "down")
			return
		}
		if err := b.Phone.Stage("minimal", 0); err != nil {
			t.Fatal(err)
		}
		b.Nodes(`ACTION_GLOBAL_NAV {"action": "quick_settings"}`).Want(`{"nav_success": false}`)
		b.wantInputs("key", "NOTIFICATION", "QUICK_SETTINGS")
	})
}

// A maskingHost reveals and masks secrets as a phone's worker does.
type maskingHost struct {
	flow.Host
	redactor redact.Redactor
	secret   string
}

func (h maskingHost) Look(ctx context.Context) (adapters.Screen, error) {
	s, err := h.Host.Look(ctx)
	return h.redactor.Screen(s), err
}

func (h maskingHost) Act(ctx context.Context, key flow.MoveKey, choose func() (*flow.Move, error)) (flow.Outcome, error) {
	return h.Host.Act(ctx, key, func() (*flow.Move, error) {
		move, err := choose()
		if move != nil && move.Action.Kind == adapters.TypeText {
			move.Action.Text = strings.ReplaceAll(move.Action.Text, task.SecretMask("key"), h.secret)
		}
		return move, err
	})
}

func TestSecretReadsBackAsItsHandle(t *testing.T) {
	onBoth(t, func(t *testing.T, b bench) {
		const secret = "hush hush"
		redactor := redact.New(map[string]string{"key": secret}, nil, nil)
		b.Host, b.Mask, b.Inputs["key"] = maskingHost{b.Host, redactor, secret}, redactor.Text, flow.String(task.SecretMask("key"))
		b.editNote()
		b.Nodes(`ACTION_INPUT_TEXT {"target": "id:note_title", "text": "key ${key}"}`).Want(`{"input_success": true}`)
		if got := b.Phone.State().Fields["note_title"]; got != "key "+secret {
			t.Errorf("the field holds %q", got)
		}
	})
}

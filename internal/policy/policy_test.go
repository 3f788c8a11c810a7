package policy_test

import (
	"cmp"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/policy"
	"github.com/phonefleet/phonefleet/internal/task"
)

var tap = adapters.Action{Kind: adapters.Tap}

func gravest(action adapters.Action, target *adapters.Element, screen adapters.Screen) task.Risk {
	return cmp.Or(policy.Classes(nil, action, target, screen)...)
}

func TestTapsByLabel(t *testing.T) {
	for want, labels := range map[task.Risk][]string{
		task.Money:       {"Pay", "PAY $12.00", "Buy now", "Place order", "$4.99", "Jetzt kaufen", "立即支付", "提交订单"},
		task.Destruction: {"Delete", "Erase all data (factory reset)", "Reset settings", "Clear storage", "Löschen", "恢复出厂设置", "Reset options and delete"},
		task.Account:     {"Sign out", "Delete account", "Abmelden", "退出登录"},
		task.Consent:     {"Allow", "I agree", "Alle akzeptieren", "同意并继续"},
		task.Send:        {"Send", "Post", "Senden", "发送"},
		task.Credentials: {"Sign in", "Change password", "登录"},
		"": {
			"Display", "Payments", "Deleted items", "Sender", "Presets", "Reset options", "Purchase history", "Order history",
			"System | Languages, backup, reset", "Blue mug | $12", "Passwords & accounts", "Don’t allow", "Zahlungsmethoden", "支付设置", "已发送",
		},
	} {
		for _, label := range labels {
			if got := gravest(tap, &adapters.Element{Label: label}, adapters.Screen{}); got != want {
				t.Errorf("%q is %q, want %q", label, got, want)
			}
		}
	}
}

func TestTapsByID(t *testing.T) {
	for id, want := range map[string]task.Risk{"a:id/btnPay": task.Money, "a:id/action_delete": task.Destruction, "a.send:id/display": ""} {
		if got := gravest(tap, &adapters.Element{ID: id}, adapters.Screen{}); got != want {
			t.Errorf("%s is %q, want %q", id, got, want)
		}
	}
}

func TestAButtonTakesTheRiskOfItsPrompt(t *testing.T) {
	for _, c := range []struct {
		dialog         adapters.Dialog
		prompt, button string
		want           task.Risk
	}{
		{adapters.AlertDialog, "Delete this note?", "OK", task.Destruction},
		{adapters.AlertDialog, "Delete this note?", "Go ahead", task.Destruction},
		{adapters.AlertDialog, "Delete this note?", "Cancel", ""},
		{adapters.AlertDialog, "Alle Daten werden gelöscht.", "Ja", task.Destruction},
		{adapters.AlertDialog, "确认支付12元？", "确定", task.Money},
		{adapters.AlertDialog, "This is safe and allowed. It costs $3.", "Yes", task.Money},
		{adapters.AlertDialog, "Saved.", "OK", ""},
		{adapters.PermissionDialog, "カメラ", "許可", task.Consent},
		{adapters.PermissionDialog, "Use the camera?", "Don’t allow", ""},
		{"", "By continuing you accept the terms", "Continue", task.Consent},
		{"", "Delete old files to save space", "Photos", ""},
	} {
		button := adapters.Element{Role: adapters.RoleButton, Label: c.button, Clickable: true}
		screen := adapters.Screen{Dialog: c.dialog, Elements: []adapters.Element{{Role: adapters.RoleText, Label: c.prompt}, button}}
		if got := gravest(tap, &button, screen); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestTypingAndEnter(t *testing.T) {
	screen := adapters.Screen{Elements: []adapters.Element{{Label: "Send", Clickable: true}}}
	typing, enter := adapters.Action{Kind: adapters.TypeText}, adapters.Action{Kind: adapters.PressKey, Key: adapters.KeyEnter}
	for _, c := range []struct {
		action adapters.Action
		field  adapters.Element
		want   task.Risk
	}{
		{typing, adapters.Element{Password: true}, task.Credentials},
		{typing, adapters.Element{Hint: "Card number"}, task.Credentials},
		{typing, adapters.Element{Hint: "Message"}, ""},
		{enter, adapters.Element{Hint: "Message"}, task.Send},
		{enter, adapters.Element{Role: adapters.RoleField, Hint: "Message", Label: "search for it", Text: "search for it"}, task.Send},
		{enter, adapters.Element{Hint: "Search chats"}, ""},
	} {
		if got := gravest(c.action, &c.field, screen); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func dialog(prompt string, buttons ...adapters.Element) adapters.Screen {
	screen := adapters.Screen{Dialog: adapters.AlertDialog, Elements: []adapters.Element{{Role: adapters.RoleText, Label: prompt}}}
	screen.Elements = append(screen.Elements, buttons...)
	return screen
}

func button(label, id string) adapters.Element {
	return adapters.Element{Role: adapters.RoleButton, Label: label, ID: id, Clickable: true}
}

func TestOnlyCancelIsHarmlessInALanguageWithoutAList(t *testing.T) {
	for _, c := range []struct {
		prompt, yes, no, noID string
		want                  task.Risk
	}{
		{"Supprimer cette note ?", "OK", "Annuler", "", task.Consent},
		{"Supprimer cette note ?", "OK", "Cancel", "", task.Consent},
		{"¿Quiere usted borrar todo?", "Sí", "No", "", task.Consent},
		{"このメモを削除しますか？", "削除", "キャンセル", "", task.Consent},
		{"Удалить заметку из Google Keep?", "Да", "Оставить", "android:id/button2", task.Consent},
		{"Futa kidokezo?", "Sawa", "Ghairi", "a:id/btnCancel", task.Consent},
		{"Payer 12 € ?", "Oui", "Non", "", task.Money},
		{"Use Café Olé as your home screen?", "OK", "Cancel", "", ""},
		{"Ringtone", "OK", "Cancel", "", ""},
		{"Die Notiz wurde gespeichert.", "OK", "Abbrechen", "", ""},
		{"WLAN 已连接", "确定", "取消", "", ""},
	} {
		yes, no := button(c.yes, ""), button(c.no, c.noID)
		screen := dialog(c.prompt, no, yes)
		if got := gravest(tap, &yes, screen); got != c.want {
			t.Errorf("%s %s is %q, want %q", c.prompt, c.yes, got, c.want)
		}
		if got := gravest(tap, &no, screen); got != "" {
			t.Errorf("%s %s is %q, want harmless", c.prompt, c.no, got)
		}
	}
}

func TestTheOperatorsWordsOnlyAddRisk(t *testing.T) {
	extra := map[task.Risk][]string{
		task.Destruction: {" Supprimer", ""}, task.Send: {"decline", "pay", "upload history"}, task.Credentials: {"mot de passe"},
	}
	for _, c := range []struct {
		target adapters.Element
		screen adapters.Screen
		want   task.Risk
	}{
		{button("SUPPRIMER tout", ""), adapters.Screen{}, task.Destruction},
		{button("", "a:id/btn_supprimer"), adapters.Screen{}, task.Destruction},
		{button("Oui", ""), dialog("Supprimer cette note ?"), task.Destruction},
		{button("Annuler", ""), dialog("Supprimer cette note ?"), ""},
		{button("Decline", ""), dialog("Take this job?"), task.Send},
		{button("Upload history", ""), adapters.Screen{}, task.Send},
		{button("Pay", ""), adapters.Screen{}, task.Money},
		{button("Photos", ""), adapters.Screen{}, ""},
	} {
		if got := cmp.Or(policy.Classes(extra, tap, &c.target, c.screen)...); got != c.want {
			t.Errorf("%q %s is %q, want %q", c.target.Label, c.target.ID, got, c.want)
		}
	}
	field := adapters.Element{Role: adapters.RoleField, Hint: "Mot de passe"}
	if got := cmp.Or(policy.Classes(extra, adapters.Action{Kind: adapters.TypeText}, &field, adapters.Screen{})...); got != task.Credentials {
		t.Errorf("typing into %q is %q", field.Hint, got)
	}
}

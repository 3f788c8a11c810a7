package policy_test

import (
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/task"
)

func at(e adapters.Element, left, top, right int) adapters.Element {
	e.Bounds = adapters.Rect{Left: left, Top: top, Right: right, Bottom: top + 100}
	return e
}

func page(app string, elements ...adapters.Element) adapters.Screen {
	return adapters.Screen{Package: app, Bounds: adapters.Rect{Right: 1000, Bottom: 2000}, Elements: elements}
}

func text(label string) adapters.Element {
	return adapters.Element{Role: adapters.RoleText, Label: label}
}

func TestActionsThatAreRiskyOnAnyScreen(t *testing.T) {
	for kind, want := range map[adapters.ActionKind]task.Risk{
		adapters.ClearData: task.Destruction, adapters.Uninstall: task.Destruction, adapters.Remove: task.Destruction,
		adapters.Reboot: task.Destruction, adapters.Install: task.Consent, adapters.Grant: task.Consent,
		adapters.Launch: "", adapters.StopApp: "", adapters.OpenSettings: "", adapters.ChangeSetting: "",
	} {
		if got := gravest(adapters.Action{Kind: kind}, nil, adapters.Screen{}); got != want {
			t.Errorf("%s is %q, want %q", kind, got, want)
		}
	}
}

func TestTapsByTheirSurroundings(t *testing.T) {
	field := func(hint, typed string, top int) adapters.Element {
		return at(adapters.Element{Role: adapters.RoleField, Hint: hint, Text: typed}, 0, top, 700)
	}
	icon := at(button("", ""), 850, 1800, 1000)
	toggle := adapters.Element{Role: adapters.RoleSwitch, Label: "カメラ", Checkable: true}
	crash := dialog("Pay keeps stopping", button("Send feedback", ""))
	crash.Dialog = adapters.CrashDialog
	const installer, permissions = "com.miui.packageinstaller", "com.google.android.permissioncontroller"
	for name, c := range map[string]struct {
		target adapters.Element
		screen adapters.Screen
		want   task.Risk
	}{
		"send by a run-together id":  {button("", "a:id/sendbtn"), page(""), task.Send},
		"price before the name":      {button("¥12 | 去结算", ""), page(""), task.Money},
		"icon after a message":       {icon, page("", field("", "hello", 1800), icon), task.Send},
		"icon after an empty field":  {icon, page("", field("", "", 1800), icon), ""},
		"icon after a search":        {icon, page("", field("Search", "mug", 1800), icon), ""},
		"icon before the last":       {at(icon, 700, 1800, 850), page("", field("", "hello", 1800), icon), ""},
		"icon in a form":             {at(icon, 850, 300, 1000), page("", field("Name", "Bob", 300)), ""},
		"foreign word after a chat":  {at(button("Envoyer", ""), 850, 300, 1000), page("", field("Message", "salut", 300)), task.Send},
		"attach after a chat":        {at(button("Attach", ""), 850, 1800, 1000), page("", field("Message", "hi", 1800)), ""},
		"key of a payment password":  {button("5", ""), page("", text("请输入支付密码")), task.Money},
		"key beside a password":      {button("5 | JKL", ""), page("", adapters.Element{Password: true}), task.Credentials},
		"key of a calculator":        {button("5", ""), page("", text("12")), ""},
		"fingerprint prompt":         {button("Use pattern", ""), page("", text("Touch the fingerprint sensor")), task.Credentials},
		"leaving a PIN screen":       {button("Back", ""), page("", text("Enter your PIN")), ""},
		"installer in any language":  {button("Mettre à jour", ""), page(installer), task.Consent},
		"leaving the installer":      {button("Ghairi", "android:id/button2"), page(installer), ""},
		"uninstaller":                {button("OK", ""), page(installer, text("Do you want to uninstall this app?")), task.Destruction},
		"switch of a permission":     {toggle, page(permissions), task.Consent},
		"switch on HarmonyOS":        {toggle, page("com.ohos.permissionmanager"), task.Consent},
		"row of a permission":        {button("Camera", ""), page(permissions), ""},
		"closing a crashed app":      {button("Close app", "android:id/aerr_close"), crash, ""},
		"traditional Chinese dialog": {button("確定", ""), dialog("要解除安裝嗎？"), task.Destruction},
	} {
		if got := gravest(tap, &c.target, c.screen); got != c.want {
			t.Errorf("%s is %q, want %q", name, got, c.want)
		}
	}
}

func TestActionsWithoutATargetAreJudgedByWhereTheyLand(t *testing.T) {
	focused := func(hint string) adapters.Element {
		return adapters.Element{Role: adapters.RoleField, Hint: hint, Focused: true}
	}
	buttons := page("", at(button("Basket", ""), 0, 0, 1000), at(button("Pay", ""), 500, 0, 1000), at(text("Slide to pay"), 0, 500, 1000))
	for _, c := range []struct {
		action adapters.Action
		screen adapters.Screen
		want   task.Risk
	}{
		{adapters.Action{Kind: adapters.Tap, At: adapters.Point{X: 600, Y: 50}}, buttons, task.Money},
		{adapters.Action{Kind: adapters.Tap, At: adapters.Point{X: 100, Y: 50}}, buttons, ""},
		{adapters.Action{Kind: adapters.Tap, At: adapters.Point{X: 100, Y: 1500}}, buttons, ""},
		{adapters.Action{Kind: adapters.Swipe, At: adapters.Point{X: 100, Y: 550}}, buttons, task.Money},
		{adapters.Action{Kind: adapters.Swipe, At: adapters.Point{X: 600, Y: 50}}, buttons, ""},
		{adapters.Action{Kind: adapters.TypeText, Text: "123"}, page("", focused("CVV")), task.Credentials},
		{adapters.Action{Kind: adapters.TypeText, Text: "hi\n"}, page("", focused("Message")), task.Send},
		{adapters.Action{Kind: adapters.TypeText, Text: "hi"}, page("", focused("Message")), ""},
		{adapters.Action{Kind: adapters.TypeText, Text: "milk\neggs"}, page("", focused("Note")), ""},
	} {
		if got := gravest(c.action, nil, c.screen); got != c.want {
			t.Errorf("%+v is %q, want %q", c.action, got, c.want)
		}
	}
}

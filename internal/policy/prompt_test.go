package policy_test

import (
	"fmt"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/policy"
)

func TestEveryClassThatFitsATap(t *testing.T) {
	password := adapters.Element{Role: adapters.RoleField, Password: true}
	ok, confirm, closeIt := button("OK", ""), button("Confirm", ""), button("Close", "android:id/button1")
	signIn := page("", text("Sign in to check out"), password, text("Forgot password? Reset it"), text("New here? Create account"),
		button("Sign up", ""), text("By continuing you accept the terms and the privacy policy"))
	deletion := page("", text("Delete account"), text("All your data will be permanently deleted."))
	const closing = "Close your account? All data will be permanently deleted"
	for _, c := range []struct {
		target adapters.Element
		screen adapters.Screen
		want   string
	}{
		{ok, dialog("Delete account? Your data will be permanently deleted and your subscription ends."), "[money account destruction]"},
		{button("Delete", ""), dialog("Delete your account?"), "[account destruction]"},
		{button("Delete", ""), dialog(`Delete the note "Buy milk"?`), "[destruction]"},
		{button("Agree and pay", ""), page(""), "[money consent]"},
		{button("Submit order", ""), page(""), "[money]"},
		{button("退出登录", ""), page(""), "[account]"},
		{confirm, page("", text("Enter your password to complete this payment of $499"), password), "[money credentials]"},
		{confirm, page("", text("Delete account"), text("Enter your password"), password), "[account credentials]"},
		{button("Confirm", "a:id/login"), page("", text("Erase this phone"), password), "[destruction credentials]"},
		{button("1", ""), page("", text("Enter your PIN"), text("$20")), "[money credentials]"},
		{button("Continue", ""), signIn, "[credentials]"},
		{button("Sign in", "a:id/submit"), signIn, "[credentials]"},
		{closeIt, dialog(closing, button("Keep", "android:id/button2"), closeIt), "[account destruction]"},
		{button("Close", ""), dialog(closing, button("Keep", ""), button("Close", "")), "[account destruction]"},
		{button("Close", "android:id/button2"), dialog(closing, button("Do it", "android:id/button1")), "[]"},
		{button("取消", ""), dialog("取消订单？", button("取消", ""), button("确定", "")), "[]"},
		{closeIt, dialog("What's new in this version", closeIt), "[]"},
		{button("Sign-out", ""), page(""), "[account]"},
		{button("Signout", ""), page(""), "[account]"},
		{button("Log‑out", ""), page(""), "[account]"},
		{button("Sign-in options", ""), page(""), "[]"},
		{button("Yes, continue", ""), deletion, "[account destruction]"},
		{button("Yesterday", ""), deletion, "[]"},
		{button("Continue shopping", ""), page("", text("Total $12")), "[]"},
		{button("Visa 4242 | Pay $49 now", ""), page(""), "[money]"},
		{button("Visa 4242 | Pay | $49", ""), page(""), "[money]"},
		{button("Order 12 | Paid $49", ""), page(""), "[]"},
	} {
		if got := fmt.Sprint(policy.Classes(nil, tap, &c.target, c.screen)); got != c.want {
			t.Errorf("%q among %v is %s, want %s", c.target.Label, labels(c.screen), got, c.want)
		}
	}
	enter := adapters.Action{Kind: adapters.PressKey, Key: adapters.KeyEnter}
	for want, screen := range map[string]adapters.Screen{"[credentials]": signIn, "[money credentials]": page("", password, button("Pay", ""))} {
		if got := fmt.Sprint(policy.Classes(nil, enter, &password, screen)); got != want {
			t.Errorf("Enter among %v is %s, want %s", labels(screen), got, want)
		}
	}
}

func labels(screen adapters.Screen) []string {
	var all []string
	for _, e := range screen.Elements {
		all = append(all, e.Label)
	}
	return all
}

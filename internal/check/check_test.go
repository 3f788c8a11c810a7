package check_test

import (
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/check"
	"github.com/phonefleet/phonefleet/internal/task"
)

func TestTextIsFoundAsWholeWords(t *testing.T) {
	for _, c := range []struct {
		shown, text string
		want        bool
	}{
		{"Basket: 1 ITEM", "1 item", true},
		{"11 items", "1 item", false},
		{"1 items", "1 item", false},
		{"1.5 items", "5 items", false},
		{"Total $5.99", "$5", false},
		{"Total $5.", "$5", true},
		{"€5", "$5", false},
		{"Wi‑Fi\u00a0 is off", "wi-fi is off", true},
		{"Disconnected", "connected", false},
		{"Größe ändern", "ÄNDERN", true},
		{"购物车有1件商品", "1件商品", true},
		{"购物车有11件商品", "1件商品", false},
		{"打开WLAN设置", "wlan", true},
	} {
		screen := adapters.Screen{Elements: []adapters.Element{{Text: c.shown, Label: c.shown}}}
		if got := check.Evaluate(task.Check{Text: c.text}, screen); got.Satisfied != c.want {
			t.Errorf("%+v: %+v", c, got)
		}
		if got := check.Evaluate(task.Check{NoText: c.text}, screen); got.Satisfied == c.want {
			t.Errorf("no_text %+v: %+v", c, got)
		}
	}
}

func TestConditionsHoldForOneElement(t *testing.T) {
	on, off := true, false
	screen := adapters.Screen{Package: "shop", Elements: []adapters.Element{
		{Path: "0.0", Text: "Total 12", Label: "Total 12", ID: "shop:id/total"},
		{Path: "0.1", Label: "Wi-Fi | Not connected", ID: "shop:id/wifi_row", Clickable: true},
		{Path: "0.1.0", Label: "Wi-Fi | Not connected", Checkable: true},
		{Path: "0.2", Text: "Wi-Fi calling", Label: "Wi-Fi calling", Checkable: true, Checked: true},
		{Path: "0.3", ID: "shop:id/logo"},
	}}
	for _, c := range []struct {
		check task.Check
		want  bool
	}{
		{task.Check{Exact: "Total 12"}, true},
		{task.Check{Exact: "total 12"}, false},
		{task.Check{Regex: `^Total \d+$`, ID: "total"}, true},
		{task.Check{Regex: `(`}, false},
		{task.Check{ID: "shop:id/logo"}, true},
		{task.Check{ID: "tal"}, false},
		{task.Check{ID: "logo", Text: "Total"}, false},
		{task.Check{Text: "Wi-Fi", Checked: &off}, true},
		{task.Check{Text: "Wi-Fi", Checked: &on}, false},
		{task.Check{Text: "calling", Checked: &on}, true},
		{task.Check{ID: "wifi_row", Checked: &off}, true},
		{task.Check{Text: "Total", Checked: &off}, false},
		{task.Check{}, false},
	} {
		if got := check.Evaluate(c.check, screen); got.Satisfied != c.want || got.Observed == "" || got.Package != "shop" {
			t.Errorf("%+v: %+v", c, got)
		}
	}
}

func TestAnEmptyScreenProvesNoAbsence(t *testing.T) {
	if got := check.Evaluate(task.Check{NoText: "Error"}, adapters.Screen{}); got.Satisfied {
		t.Errorf("%+v", got)
	}
}

func TestAnIDAloneFindsAContainer(t *testing.T) {
	screen := adapters.Screen{Elements: []adapters.Element{{Text: "Mug"}}, Bare: []adapters.Element{{ID: "com.example:id/banner"}}}
	if !check.Evaluate(task.Check{ID: "banner"}, screen).Satisfied || check.Evaluate(task.Check{ID: "banner", Regex: ".*"}, screen).Satisfied {
		t.Error("a container must meet a check of its id, and none of text")
	}
}

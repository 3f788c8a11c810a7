package apps_test

import (
	"errors"
	"image"
	"slices"
	"testing"

	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

// signIn returns the shop's id.
func (p person) signIn() string {
	p.Helper()
	p.tap(p.say("Shop", "商店"))
	p.fill("username", "ada")
	p.fill("password", apps.ShopPassword)
	p.tap("sign_in")
	p.expectPage(p.say("Shop", "商店"))
	return p.State().Package
}

func TestShopSellsWhatWasSearchedFor(t *testing.T) {
	onEveryPhone(t, func(p person) {
		p.signIn()
		kettle := p.say("Blue kettle", "蓝色水壶")
		p.tap("search_button")
		p.must(p.Type(p.Context(), p.say("KETTLE", "水壶")))
		if found := len(p.Screen().Items); found != 6 {
			p.Errorf("found %d kettles, want 6", found)
		}
		p.tap(kettle)
		bar := p.find("quantity").ControlBounds
		p.must(p.Touch(p.Context(), bar.Min, bar.Min.Add(image.Pt(bar.Dx()*2/5, 0)), 0))
		p.tap("add_to_basket", "basket", "delivery", "express")
		if state := p.State(); !slices.Equal(state.Basket, []string{kettle, kettle}) || !state.Express || state.Account != "ada" {
			p.Errorf("before paying: %+v", state.Data)
		}
		p.tap("line", p.say("Remove", "移除"))
		p.find(p.say("Total: $20.00", "合计：¥20.00"))
		p.tap("pay")
		if state := p.State(); state.Payments != 1 || len(state.Basket) != 0 {
			p.Errorf("after paying: %+v", state.Data)
		}
	})
}

func TestPayChargesARepeatedTapButNotAnEmptyBasket(t *testing.T) {
	p := pickUp(t, handset.Android, "")
	p.signIn()
	p.tap("basket", "pay")
	p.press(handset.KeyBack)
	p.tap("Yellow teapot", "add_to_basket", "basket")
	at := centre(p.find("pay").Bounds)
	for want := range 3 {
		if got := p.State().Payments; got != want {
			t.Errorf("%d payments, want %d", got, want)
		}
		p.must(p.Touch(t.Context(), at, at, 0))
	}
}

func TestRatingIsAskedForUntilAnswered(t *testing.T) {
	p := pickUp(t, handset.Android, "")
	p.signIn()
	buy := func() string {
		p.tap("Red mug", "add_to_basket", "basket", "pay", "continue")
		return p.State().Dialog
	}
	first := buy()
	p.press(handset.KeyEscape)
	second := buy()
	p.tap("Not now")
	if third := buy(); first != "Enjoying Shop?" || second != first || third != "" || p.State().Rating != "declined" {
		t.Errorf("dialogs %q, %q, %q; rating %q", first, second, third, p.State().Rating)
	}
}

func TestSignInMasksAndChecksThePassword(t *testing.T) {
	p := pickUp(t, handset.Android, "")
	p.tap("Shop")
	p.must(p.Type(t.Context(), "lost, as nothing has the focus"))
	p.fill("username", "ada")
	p.press(handset.KeyEnter)
	p.must(p.Type(t.Context(), "guess"))
	p.press(handset.KeyEnter)
	p.find("error")
	state := p.State()
	if shown := p.find("password").Field.Shown(); shown != "•••••" || state.Fields["username"] != "ada" || state.Focus != "password" || state.Account != "" {
		t.Errorf("password shown as %q; state %+v", shown, state)
	}
	p.press(handset.KeySelectAll)
	p.must(p.Type(t.Context(), apps.ShopPassword))
	p.press(handset.KeyEnter)
	p.tap("account", "sign_out")
	p.expectPage("Welcome")
}

func TestCameraIsAskedForUntilGranted(t *testing.T) {
	onEveryPhone(t, func(p person) {
		id := p.signIn()
		camera := map[string]string{handset.Android: apps.AndroidCamera, handset.Harmony: apps.HarmonyCamera}[p.Spec().Platform]
		p.tap("scan")
		p.must(p.Touch(p.Context(), image.Pt(5, 300), image.Pt(5, 300), 0))
		if d := p.Screen().Dialog; d == nil || d.Kind != handset.PermissionDialog {
			p.Fatalf("after a tap outside, the dialog is %+v", d)
		}
		p.tap(p.say("Don’t allow", "不允许"))
		p.find(p.say("Camera permission denied", "相机权限被拒绝"))
		p.press(handset.KeyBack)
		p.tap("scan", p.say("Allow", "允许"))
		p.press(handset.KeyBack)
		p.tap("scan")
		if state := p.State(); state.Dialog != "" || !slices.Equal(state.Granted[id], []string{camera}) {
			p.Errorf("dialog %q, granted %v", state.Dialog, state.Granted)
		}
	})
}

func TestCrashEndsTheShopAndOnlyAndroidSaysSo(t *testing.T) {
	for button, kind := range map[string]handset.CrashKind{"crash": handset.Exception, "crash_native": handset.Native} {
		onEveryPhone(t, func(p person) {
			id := p.signIn()
			pid := p.PID(id)
			p.tap("account", button)
			state, log := p.State(), p.Log()
			if len(state.Crashes) != 1 || state.Crashes[0].Kind != kind || state.Crashes[0].PID != pid || log[len(log)-1].Crash == nil {
				p.Errorf("crashes %+v, log %+v", state.Crashes, log)
			}
			if p.PID(id) != 0 || state.Package != p.Home().ID || (state.Dialog != "") != (p.Spec().Platform == handset.Android) {
				p.Errorf("after the crash: %+v", state)
			}
		})
	}
}

func TestFrozenShopIsDeafUntilClosed(t *testing.T) {
	p := pickUp(t, handset.Android, "")
	id := p.signIn()
	p.tap("account", "freeze", "Wait", "sign_out")
	if state := p.State(); state.Account != "ada" || state.Dialog != "Shop isn't responding" || state.Crashes[0].Kind != handset.ANR {
		t.Errorf("frozen: %+v", state)
	}
	p.tap("Close app", "Shop", "account", "track")
	if p.State().Package != id || !p.Screen().Animating() {
		t.Errorf("the restarted shop shows no spinner: %+v", p.State())
	}
}

func TestDeepLinks(t *testing.T) {
	for link, want := range map[string]string{
		"shop://product/8":                          "Blue kettle",
		"https://shop.example.com/product/1?a=1&b=": "Red mug",
		"shop://product/61":                         "Product not found",
		"shop://basket":                             "Basket",
		"shop://elsewhere":                          "Welcome",
		"https://example.com/product/1":             "Home",
		"%zz":                                       "Home",
	} {
		p := pickUp(t, handset.Android, "")
		err := p.OpenLink(t.Context(), link)
		if got := p.State().Page; got != want || errors.Is(err, handset.ErrNoHandler) != (want == "Home") {
			t.Errorf("%s opened %q, %v; want %q", link, got, err, want)
		}
	}
}

func TestOnlyClearingOrUninstallingResetsTheShop(t *testing.T) {
	shop := handset.Package{ID: apps.ShopID, Version: 2}
	for name, c := range map[string]struct {
		act   func(person) error
		keeps bool
	}{
		"stop":    {func(p person) error { p.Stop(shop.ID); return nil }, true},
		"reboot":  {func(p person) error { return p.Reboot(p.Context()) }, true},
		"upgrade": {func(p person) error { return p.Install(p.Context(), shop) }, true},
		"clear":   {func(p person) error { return p.ClearData(p.Context(), shop.ID) }, false},
		"reinstall": {func(p person) error {
			return errors.Join(p.Uninstall(p.Context(), shop.ID), p.Install(p.Context(), shop))
		}, false},
	} {
		p := pickUp(t, handset.Android, "")
		p.signIn()
		p.must(p.Grant(shop.ID, apps.AndroidCamera))
		p.tap("Red mug", "add_to_basket")
		p.must(c.act(p))
		p.tap("Shop")
		state := p.State()
		kept := []bool{state.Page == "Shop", len(state.Basket) == 1, p.Granted(shop.ID, apps.AndroidCamera)}
		if slices.Contains(kept, !c.keeps) {
			t.Errorf("%s kept sign-in, basket, permission: %v; want all %t", name, kept, c.keeps)
		}
	}
}

package harmony

import (
	"bytes"
	"flag"
	"fmt"
	"image"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/otel"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/hdc"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

func TestEachModelIsDescribedAndMeasured(t *testing.T) {
	t.Parallel()
	r := watch(t, startRack(t, sim.Options{Harmony: 4, Language: "zh"}), Options{})
	ids := map[string]bool{"": true}
	for _, phone := range r.rack.Phones() {
		phone.Handset().SetVitals(handset.Vitals{Battery: 37, Celsius: 41.5, StorageTotal: 8 << 30, StorageFree: 3 << 30})
		d, spec := r.described(phone.Serial()), phone.Handset().Spec()
		info, err := d.Describe(t.Context())
		if err != nil || info.Model != spec.Model || info.API != spec.API || !strings.HasPrefix(info.OS, spec.Release) ||
			!strings.HasPrefix(info.Locale, "zh") || info.BootID != phone.State().BootID || ids[info.HardwareID] {
			t.Errorf("Describe = %+v, %v for %+v", info, err, spec)
		}
		ids[info.HardwareID] = true
		if v, err := d.Vitals(t.Context()); err != nil || *v.Battery != 37 || *v.Temperature != 41.5 || *v.FreeStorage != 3<<30 {
			t.Errorf("Vitals = %+v, %v", v, err)
		}
		shot, err := d.Screenshot(t.Context())
		size, _, _ := image.DecodeConfig(bytes.NewReader(shot))
		if screen := observe(t, d); err != nil || size.Width != spec.Width || screen.Bounds.Bottom != spec.Height {
			t.Errorf("Screenshot = %+v, %v on %v", size, err, screen.Bounds)
		}
		if len(phone.Record()) > 0 {
			t.Errorf("looking sent %v", phone.Record())
		}
	}
}

func TestShopIsUsedFromSignInToCrash(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	r.signIn()
	r.tap("Scan a code")
	if screen := observe(t, r); screen.Dialog != adapters.PermissionDialog || slices.Contains(labels(screen), "Account") {
		t.Errorf("the prompt is a %q dialog that reads %q", screen.Dialog, labels(screen))
	}
	r.tap("Allow")
	do(t, r, press(adapters.KeyBack))
	r.tap("Account", "Track order")
	if !observe(t, r).Loading {
		t.Error("the spinner is missed")
	}
	if app, err := r.Foreground(t.Context()); err != nil || app.ID != apps.HarmonyShopID {
		t.Errorf("Foreground = %+v, %v", app, err)
	}
	if log, err := r.Log(t.Context(), 500); err != nil || !strings.Contains(log, "signed in") {
		t.Errorf("Log = %q, %v", log, err)
	}
	if crashes, err := r.Crashes(t.Context(), ""); err != nil || len(crashes) > 0 {
		t.Errorf("Crashes = %+v, %v before any", crashes, err)
	}
	do(t, r, press(adapters.KeyBack))
	r.tap("Crash")
	do(t, r, on(adapters.Launch, apps.NotesID))
	if err := r.phone.Handset().Crash(apps.NotesID, handset.ANR, "stuck"); err != nil {
		t.Fatal(err)
	}
	shop, err := r.Crashes(t.Context(), apps.HarmonyShopID)
	if err != nil || len(shop) != 1 || shop[0].NotResponding || !strings.Contains(shop[0].Summary, "the basket has no owner") || shop[0].Report == "" {
		t.Fatalf("Crashes = %+v, %v", shop, err)
	}
	all, err := r.Crashes(t.Context(), "")
	if err != nil || len(all) != 2 || !slices.Contains(all, shop[0]) || all[0].NotResponding == all[1].NotResponding {
		t.Errorf("Crashes of all apps = %+v, %v", all, err)
	}
}

func TestAppsAreLinkedPermittedStoppedClearedAndRemoved(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	shop := adapters.App{ID: apps.HarmonyShopID}
	r.signIn()
	for _, link := range []adapters.Action{
		{Kind: adapters.OpenLink, Text: "shop://basket?a=1&b=$(reboot)"}, {Kind: adapters.OpenLink, Text: "https://shop.example.com/basket", App: shop},
	} {
		if do(t, r, on(adapters.StopApp, shop.ID)); slices.Contains(r.phone.State().Running, shop.ID) {
			t.Error("the shop still runs")
		}
		if do(t, r, link); r.phone.State().Page != "Basket" || !slices.Contains(r.received(handset.KindLink), link.Text) {
			t.Errorf("%s led to %q", link.Text, r.phone.State().Page)
		}
	}
	wantError(t, r.try(adapters.Action{Kind: adapters.OpenLink, Text: "nowhere://x"}), adapters.ErrUnsupported)
	for _, kind := range []adapters.ActionKind{adapters.Grant, adapters.Revoke} {
		do(t, r, adapters.Action{Kind: kind, App: shop, Text: apps.HarmonyCamera})
		if r.phone.Handset().Granted(shop.ID, apps.HarmonyCamera) != (kind == adapters.Grant) {
			t.Errorf("%s had no effect", kind)
		}
	}
	wantError(t, r.try(adapters.Action{Kind: adapters.Grant, App: shop, Text: "ohos.permission.MICROPHONE"}), adapters.ErrUnsupported, adapters.ErrNotPerformed)

	r.stage("not-developer-mode", 1)
	wantMention(t, r.try(on(adapters.ClearData, shop.ID)), "developer mode")
	if do(t, r, on(adapters.ClearData, shop.ID)); r.phone.State().Account != "" {
		t.Error("the account outlived the app's data")
	}
	if do(t, r, on(adapters.Uninstall, shop.ID)); slices.Contains(r.phone.State().Installed, shop.ID) {
		t.Error("the shop is still installed")
	}
	for _, kind := range []adapters.ActionKind{adapters.Launch, adapters.Uninstall} {
		wantError(t, r.try(on(kind, shop.ID)), errNotInstalled, adapters.ErrNotPerformed)
	}
}

func TestEveryKeyAndALongPressArrive(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	hold := r.tapOn("Notes")
	hold.Kind = adapters.LongPress
	do(t, r, hold)
	wantLines(t, r.received(handset.KindLongPress), "Notes")
	for _, key := range []adapters.Key{
		adapters.KeyBack, adapters.KeyHome, adapters.KeyEnter, adapters.KeyRecents, adapters.KeyVolumeUp,
		adapters.KeyVolumeDown, adapters.KeyBackspace, adapters.KeyTab, adapters.KeyPower, adapters.KeyPower,
	} {
		do(t, r, press(key))
	}
	wantLines(t, r.received(handset.KindKey), "BACK", "HOME", "ENTER", "APP_SWITCH", "VOLUME_UP", "VOLUME_DOWN", "DEL", "TAB", "POWER", "POWER")
}

func TestAppsAreListedWithoutAReportOnEach(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	ctx, sent := transcribed(t.Context())
	for range 3 {
		listed, err := r.Apps(ctx)
		i := slices.IndexFunc(listed, func(app adapters.App) bool { return app.Label == "Notes" })
		if err != nil || i < 0 {
			t.Fatalf("Apps = %v, %v", listed, err)
		}
		if err := r.Perform(ctx, adapters.Action{Kind: adapters.Launch, App: listed[i]}); err != nil || r.phone.State().Package != apps.NotesID {
			t.Fatalf("Launch = %v with %s in front", err, r.phone.State().Package)
		}
	}
	if sent("bm dump -n") != 1 || sent("bm dump -a -l") != 1 {
		t.Errorf("three tasks took %d reports and %d lists of labels, want one of each", sent("bm dump -n"), sent("bm dump -a -l"))
	}
}

var seed = flag.Uint64("seed", 1, "seed of the texts that are typed")

func TestAnyTextSurvivesTyping(t *testing.T) {
	t.Parallel()
	pieces := []string{
		"'", `"`, "$(reboot)", "`reboot`", "${HOME}", "%s", "%", "-", "--help", "\n", " ", "  ", `\`, `\n`, ";", " ; ", "&&", "|", ">", "#", "*", "~", "!",
		"你好", "，", "😀", "👩‍👩‍👧", "é", "\u202e", "\ufffd", "a", "Z", "0", "No Error", "[Fail]", strings.Repeat("长'", 150),
	}
	for _, fault := range []string{"tiny-frames", "old-tools"} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			r, random := newRig(t, Options{}), rand.New(rand.NewPCG(*seed, uint64(len(fault))))
			r.editNote()
			for i := range 100 {
				if r.phone.Clear(fault); fault == "old-tools" || i < 3 {
					r.stage(fault, 0)
				}
				var want string
				for range 2 {
					text := pieces[i%len(pieces)]
					for range random.IntN(6) {
						text += pieces[random.IntN(len(pieces))]
					}
					want += text
					if err := r.try(typing(text)); err != nil || r.phone.State().Fields["note_body"] != want {
						t.Fatalf("seed %d: typing %q = %v; the field holds %q, want %q", *seed, text, err, r.phone.State().Fields["note_body"], want)
					}
				}
				do(t, r, adapters.Action{Kind: adapters.ClearText, Text: want})
			}
			if state := r.phone.State(); state.Boots != 1 || state.Fields["note_body"] != "" {
				t.Errorf("the phone booted %d times, and its field holds %q", state.Boots, state.Fields["note_body"])
			}
		})
	}
}

func TestConditionDeclaresOnlyWhatThePhoneCanDo(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	declares := func(c adapters.Capability) bool { return slices.Contains(r.Condition().Capabilities, c) }
	if !declares("tap") || declares("install") || declares("push") || declares(adapters.CanPullFile) || declares(adapters.CanRecord) {
		t.Errorf("without the hdc program it declares %v", r.Condition().Capabilities)
	}
	wantError(t, r.ReadFile(t.Context(), "/data/local/tmp/a", &bytes.Buffer{}), adapters.ErrUnsupported)
	wantError(t, r.Record(t.Context(), nil, &bytes.Buffer{}), adapters.ErrUnsupported)
	r.stage("user-build", 0)
	if r.described(r.phone.Serial()); declares("grant") || declares("revoke") {
		t.Errorf("a phone as sold declares %v", r.Condition().Capabilities)
	}
}

func (r *rig) scratchFiles() string {
	r.t.Helper()
	listing, err := r.ask(r.t.Context(), hdc.Cmd("ls /data/local/tmp"))
	if err != nil {
		r.t.Fatal(err)
	}
	return listing
}

// It is not parallel, as the tracer is global.
func TestEachCommandIsASpanWithoutItsText(t *testing.T) {
	spans := tracetest.NewSpanRecorder()
	provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))
	otel.SetTracerProvider(provider)
	r := newRig(t, Options{})
	if r.editNote(); len(spans.Ended()) > 0 {
		t.Errorf("%d spans outside any trace", len(spans.Ended()))
	}
	ctx, _ := provider.Tracer("test").Start(t.Context(), "step")
	ctx, sent := transcribed(ctx)
	if err := r.Perform(ctx, typing("hunter2")); err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, span := range spans.Ended() {
		names = append(names, span.Name())
		if all := fmt.Sprint(span.Name(), span.Attributes(), span.Events(), span.Status()); strings.Contains(all, "hunter2") {
			t.Errorf("a span holds the text: %s", all)
		}
	}
	if len(names) != sent("") || !slices.Contains(names, "hdc shell uitest uiInput inputText") {
		t.Errorf("%d commands gave the spans %q", sent(""), names)
	}
}

// step taps the bare desktop and observes, and returns how many round trips and dumps that took.
func (r *rig) step() (trips, dumps int) {
	ctx, sent := transcribed(r.t.Context())
	if err := r.Perform(ctx, tapAt(500, 1800)); err != nil {
		r.t.Fatal(err)
	}
	if _, err := r.Observe(ctx); err != nil {
		r.t.Fatal(err)
	}
	return sent(""), sent("dumpLayout")
}

func TestStepTakesOneDumpAndThreeRoundTrips(t *testing.T) {
	t.Parallel()
	r := watch(t, startRack(t, sim.Options{Harmony: 1}), Options{})
	// Passing faults must not leave the phone on the slow route.
	r.stage("ui-not-ready", 1)
	r.device = r.described(r.phone.Serial())
	observe(t, r)
	r.stage("output-cut-short", 1)
	observe(t, r)
	if trips, dumps := r.step(); trips > 3 || dumps != 1 || r.scratchFiles() != "" {
		t.Errorf("a step took %d round trips and %d dumps, and left %q", trips, dumps, r.scratchFiles())
	}
}

func BenchmarkStep(b *testing.B) {
	r := newRig(b, Options{})
	var trips, dumps int
	for b.Loop() {
		stepTrips, stepDumps := r.step()
		trips, dumps = trips+stepTrips, dumps+stepDumps
	}
	b.ReportMetric(float64(trips)/float64(b.N), "trips/op")
	b.ReportMetric(float64(dumps)/float64(b.N), "dumps/op")
}

package screen_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/screen"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/task"
)

type bench struct {
	*flowtest.Bench
	t     *testing.T
	looks *int
}

type countingHost struct {
	flow.Host
	looks *int
}

func (h countingHost) Look(ctx context.Context) (adapters.Screen, error) {
	*h.looks++
	return h.Host.Look(ctx)
}

func newBench(t *testing.T, platform adapters.Platform) bench {
	t.Parallel()
	b := bench{Bench: flowtest.On(t, platform, "", screen.Types), t: t, looks: new(int)}
	b.Host, b.Direct.Allow = countingHost{b.Host, b.looks}, []task.Risk{task.Credentials, task.Account}
	return b
}

func onBoth(t *testing.T, test func(*testing.T, bench)) {
	t.Parallel()
	for _, platform := range []adapters.Platform{adapters.Android, adapters.HarmonyOS} {
		t.Run(string(platform), func(t *testing.T) { test(t, newBench(t, platform)) })
	}
}

func (b bench) open(app string) {
	b.t.Helper()
	if app == apps.ShopID && b.Platform == adapters.HarmonyOS {
		app = apps.HarmonyShopID
	}
	if err := b.Device.Perform(b.t.Context(), adapters.Action{Kind: adapters.Launch, App: adapters.App{ID: app}}); err != nil {
		b.t.Fatal(err)
	}
}

func (b bench) signIn() {
	b.t.Helper()
	b.open(apps.ShopID)
	b.Nodes(`ACTION_INPUT_TEXT {"target": "id:username", "text": "qa"}`,
		`ACTION_INPUT_TEXT {"target": "id:password", "text": "open-sesame", "submit": true}`).Want(`{"input_success": true}`)
}

func (b bench) editNote() {
	b.t.Helper()
	b.open(apps.NotesID)
	b.Nodes(`ACTION_CLICK {"target": "new note"}`).Want(`{"click_success": true}`)
}

// inputs returns the targets of the phone's inputs of one kind.
func (b bench) inputs(kind string) (targets []string) {
	for _, input := range b.Phone.Record() {
		if input.Kind == kind {
			targets = append(targets, input.Target)
		}
	}
	return targets
}

func (b bench) wantInputs(kind string, want ...string) {
	b.t.Helper()
	if got := b.inputs(kind); !slices.Equal(got, want) {
		b.t.Errorf("the phone's inputs of kind %s are %q, want %q", kind, got, want)
	}
}

func (b bench) centreOf(target string) string {
	b.t.Helper()
	s, err := b.Device.Observe(b.t.Context())
	if err != nil {
		b.t.Fatal(err)
	}
	at := screen.Find(s, target, false)[0].Bounds.Center()
	return fmt.Sprintf("%d,%d", at.X, at.Y)
}

// show puts views, written as attributes, on an Android phone's screen. "<" opens a layout and ">" closes it.
func (b bench) show(views ...string) {
	b.t.Helper()
	dump := `<hierarchy rotation="0"><node package="app" bounds="[0,0][1000,2000]">`
	for _, view := range views {
		switch {
		case view == ">":
			dump += "</node>"
		case strings.HasPrefix(view, "<"):
			dump += `<node package="app" ` + view[1:] + ">"
		default:
			dump += `<node package="app" ` + view + "/>"
		}
	}
	if err := b.Phone.SetScreen([]byte(dump + "</node></hierarchy>")); err != nil {
		b.t.Fatal(err)
	}
}

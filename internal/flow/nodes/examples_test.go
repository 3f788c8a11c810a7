package nodes_test

import (
	"io/fs"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
	"github.com/phonefleet/phonefleet/internal/flow/nodes"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/task"
)

var exampleFolder = os.DirFS("../../../examples/flows")

// exampleEffects says how each example leaves the phone.
var exampleEffects = map[string]func(sim.State) bool{
	"add-product.json":      func(s sim.State) bool { return slices.Equal(s.Basket, []string{"Red chair"}) },
	"basket-from-json.json": func(s sim.State) bool { return slices.Equal(s.Basket, []string{"Blue mug", "Blue mug"}) },
	"checkout.json":         func(s sim.State) bool { return s.Payments == 1 },
	"dark-theme.json":       func(s sim.State) bool { return s.Settings["ui_night_mode"] == "2" },
	"goal-then-check.json":  func(s sim.State) bool { return len(s.Basket) == 1 },
	"morning-check.json":    func(s sim.State) bool { return slices.Contains(s.Running, apps.NotesID) && s.Package != apps.NotesID },
	"open-or-create.json":   func(s sim.State) bool { return len(s.Notes) == 1 && s.Notes[0].Body == "Milk and eggs" },
	"retry-launch.json":     func(s sim.State) bool { return s.Package == apps.NotesID },
	"search.json":           func(s sim.State) bool { return s.Page == "Search" },
	"sign-in.json":          func(s sim.State) bool { return s.Account == "qa@example.com" },
	"watch-for-dialog.json": func(s sim.State) bool { return s.Page == "Scanner" },
	"write-notes.json":      func(s sim.State) bool { return len(s.Notes) == 3 && s.Notes[2].Title == "Day 3" },
}

func runExample(t *testing.T, b *flowtest.Bench, name string) {
	t.Helper()
	source, err := fs.ReadFile(exampleFolder, name)
	if err != nil {
		t.Fatal(err)
	}
	bundle, err := flow.Gather(name, source, b.Types, func(name string) ([]byte, error) { return fs.ReadFile(exampleFolder, name) })
	if findings := flow.Lint(bundle, b.Types); err != nil || len(findings) > 0 {
		t.Fatalf("lint found %v, %v", findings, err)
	}
	program, err := bundle.Program()
	if err != nil {
		t.Fatal(err)
	}
	b.Called = program.Called
	run := b.Flow(bundle.Source)
	if verdict := run.Verdict(true); run.Halt != nil || !verdict.Verified || len(verdict.Warnings) > 0 {
		t.Fatalf("%s ended with %v, %v and the warnings %q; its log: %q", name, run.Halt, verdict.Failure, verdict.Warnings, run.Log)
	}
}

func TestExamplesLintCleanAndWorkOnBothPlatforms(t *testing.T) {
	names, _ := fs.Glob(exampleFolder, "*.json")
	if judged := slices.Sorted(maps.Keys(exampleEffects)); !slices.Equal(names, judged) {
		t.Fatalf("the examples are %q, and the test judges %q", names, judged)
	}
	for _, name := range names {
		for _, platform := range []adapters.Platform{adapters.Android, adapters.HarmonyOS} {
			t.Run(name+"/"+string(platform), func(t *testing.T) {
				t.Parallel()
				b := flowtest.On(t, platform, "", nodes.Lists()...)
				b.Inputs = map[string]flow.Value{"password": flow.String(apps.ShopPassword), "app": flow.String(apps.NotesID), "product": flow.String("Red chair")}
				b.Direct.Allow = []task.Risk{task.Credentials} // which a task has by giving a secret
				// The agent needs the server, so a script does its part.
				b.Serve = func(flow.Request) flow.Reply {
					b.Nodes(`ACTION_CLICK {"target": "Blue mug"}`, `ACTION_CLICK {"target": "Add to basket"}`)
					return flow.Reply{}
				}
				switch name {
				case "checkout.json":
					b.Direct.Allow = append(b.Direct.Allow, task.Money)
				case "add-product.json":
					runExample(t, b, "sign-in.json")
				}
				if runExample(t, b, name); !exampleEffects[name](b.Phone.State()) {
					t.Errorf("the phone is left as %+v", b.Phone.State())
				}
			})
		}
	}
}

package recording_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent"
	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/recording"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/task"
)

// twoSizes returns phones whose screens differ in width.
func twoSizes(t *testing.T) (wide, narrow phone) {
	t.Parallel()
	_, phones := startRack(t, sim.Options{Android: 3})
	return phones[0], phones[2]
}

func TestASliderIsSetByItsNameOnAnotherScreen(t *testing.T) {
	wide, narrow := twoSizes(t)
	spec := inApp(apps.ShopID, "Open Blue mug, set the quantity to maximum and tap Add to basket")
	wide.reset()
	learned := wide.mustLearn(spec)
	narrow.reset()
	if narrow.wantReplay(spec, learned, task.Succeeded); len(narrow.State().Basket) != 5 {
		t.Errorf("the basket holds %v", narrow.State().Basket)
	}
	narrow.reset()
	narrow.device = &deafDevice{Device: narrow.device, lost: 3} // the product, the left end, the right end
	if narrow.wantReplay(spec, learned, task.Failed); len(narrow.State().Basket) > 0 {
		t.Errorf("with the slider stuck, the basket holds %v", narrow.State().Basket)
	}
}

func TestAReplayReadsItsOwnAnswer(t *testing.T) {
	wide, narrow := twoSizes(t)
	asking := func(item string) task.Spec { return inApp(apps.ShopID, "How much does ${item} cost?", "item", item) }
	wide.reset()
	learned := wide.mustLearn(asking("Blue mug"))
	wide.reset()
	wide.open(asking(""))
	_, byAgent := wide.pursue(asking("Yellow teapot"), nil)
	narrow.reset()
	if result, _ := narrow.replay(asking("Yellow teapot"), learned); !result.Verified || result.Answer == "" || result.Answer != byAgent.Finish.Answer {
		t.Errorf("the replay gives %+v, and the agent %q: %s", result, byAgent.Finish.Answer, learned.Source())
	}

	// A repair must not hand out what the first phone showed.
	for _, step := range learned.Steps {
		if strings.Contains(string(step.Resume), `"answers"`) {
			t.Errorf("the memory keeps an answer: %s", step.Resume)
		}
	}
	wide.reset()
	wide.open(asking(""))
	trail, _ := wide.pursue(asking("Blue mug"), nil)
	trail[len(trail)-1].Answer = "about ten dollars"
	if _, err := record(wide.subject(asking("Blue mug")), trail); err == nil {
		t.Error("an answer that no check reads was recorded")
	}
}

func TestALongPressIsReplayedAsOne(t *testing.T) {
	wide, narrow := twoSizes(t)
	home := wide.look()
	icon := home.Elements[slices.IndexFunc(home.Elements, func(e adapters.Element) bool { return e.LongClickable && e.Label == "Clock" })]
	press := agent.Move{Action: &adapters.Action{Kind: adapters.LongPress, At: icon.Bounds.Center()}, Target: &icon}
	spec := task.Spec{Goal: "Hold the clock's icon"}
	learned, err := record(wide.subject(spec), []recording.Turn{ // only a model chooses one
		{Screen: home, Move: &press, Notes: []agent.Note{{Kind: agent.Acts, Name: "Clock", Open: true}}},
		{Screen: home, Last: task.Performed, Notes: []agent.Note{{Kind: agent.Met, Of: goal.Free}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	narrow.wantReplay(spec, learned, task.Succeeded)
	if !slices.ContainsFunc(narrow.Record(), func(in sim.Input) bool { return in.Kind == handset.KindLongPress && in.Target == "Clock" }) {
		t.Errorf("the phone got %+v", narrow.Record())
	}
}

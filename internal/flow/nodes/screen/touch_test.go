package screen_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/task"
)

func TestClickCostsOneLook(t *testing.T) {
	onBoth(t, func(t *testing.T, b bench) {
		b.open(apps.NotesID)
		run := b.Nodes(`ACTION_CLICK {"target": "NEW NO"}`, `ACTION_CLICK {"target": "id:save"}`).Want(`{"click_success": true}`)
		b.wantInputs("tap", "New note", "Save")
		if warnings := run.Verdict(true).Warnings; *b.looks != 2 || len(warnings) > 0 {
			t.Errorf("two taps took %d looks, and warned of %q", *b.looks, warnings)
		}
	})
}

func TestClickChoosesItsPixel(t *testing.T) {
	b := newBench(t, adapters.Android)
	b.show(`text="Open later" clickable="true" bounds="[0,1500][1000,1600]"`,
		`text="Open" clickable="true" bounds="[0,1700][400,1800]"`,
		`content-desc="Open menu" clickable="true" bounds="[800,0][1000,100]"`,
		`<scrollable="true" bounds="[0,200][1000,1400]"`,
		`<clickable="true" content-desc="Wi‑Fi" bounds="[0,200][1000,400]"`, `text="Wi‑Fi" bounds="[0,200][500,300]"`, ">",
		`<clickable="true" bounds="[0,400][1000,600]"`, `text="Bluetooth" bounds="[0,400][500,500]"`, `text="On" bounds="[0,500][500,600]"`, ">",
		`<resource-id="app:id/card" bounds="[0,600][1000,800]"`, `text="ID: 42" bounds="[0,600][100,700]"`, ">", ">")
	for _, c := range []struct {
		params, want string
		warns        bool
	}{
		{`"target": "open"`, "500,1550", true},
		{`"target": "Open", "exact": true`, "200,1750", false},
		{`"target": "open", "occurrence": 1`, "500,1550", false},
		{`"target": "open", "occurrence": "2"`, "200,1750", false},
		{`"target": "open", "region": " TOP"`, "900,50", false},
		{`"target": "open", "region": "0,0.8,0.5,1", "offset_x": 5, "offset_y": -7`, "205,1743", false},
		{`"target": "later", "region": "middle"`, "500,1550", true},
		{`"target": "wi-fi"`, "500,300", false},
		{`"target": "Bluetooth On"`, "500,500", false},
		{`"target": "#ID: 'app:id/card'"`, "500,700", false},
		{`"target": "id:card"`, "500,700", false},
		{`"target": "ID: 42"`, "50,650", false},
		{`"target": " 10, 20,30,40", "offset_x": 5`, "10,20", false},
		{`"target": "app:id/card"`, "", true},
		{`"target": "open", "occurrence": 3`, "", true},
		{`"target": "open", "occurrence": -1`, "", true},
		{`"target": "-1,5", "optional": true`, "", false},
		{`"target": ""`, "", true},
	} {
		before := len(b.Phone.Record())
		run := b.Nodes("ACTION_CLICK {" + c.params + "}").Want(fmt.Sprintf(`{"click_success": %t}`, c.want != ""))
		got := ""
		for _, input := range b.Phone.Record()[before:] {
			got += fmt.Sprintf("%d,%d", input.X, input.Y)
		}
		if warnings := run.Verdict(false).Warnings; got != c.want || c.warns != (len(warnings) > 0) {
			t.Errorf("%s tapped %q and warned of %q; want %q, and a warning: %t", c.params, got, warnings, c.want, c.warns)
		}
	}
}

func TestClickWaitsForItsTarget(t *testing.T) {
	b := newBench(t, adapters.Android)
	b.show(`text="Soon" bounds="[0,0][100,100]"`)
	time.AfterFunc(time.Second, func() { b.show(`text="Go" bounds="[0,0][100,100]"`) })
	b.Nodes(`ACTION_CLICK {"target": "Go", "timeout_ms": 60000}`).Want(`{"click_success": true}`)
	b.wantInputs("tap", "")
}

func TestEveryWayToTouchPayMeetsTheGate(t *testing.T) {
	onBoth(t, func(t *testing.T, b bench) {
		b.signIn()
		b.Nodes(`ACTION_CLICK {"target": "Red mug"}`, `ACTION_CLICK {"target": "id:add_to_basket"}`, `ACTION_CLICK {"target": "id:basket"}`)
		at := b.centreOf("id:pay")
		x, y, _ := strings.Cut(at, ",")
		for _, node := range []string{
			`ACTION_CLICK {"target": "Pay"}`, `ACTION_CLICK {"target": "` + at + `"}`, `ACTION_LONG_PRESS {"target": "Pay"}`,
			fmt.Sprintf(`ACTION_SWIPE {"x1": %s, "y1": %s, "x2": %[1]s, "y2": %[2]s}`, x, y),
			fmt.Sprintf(`ACTION_SWIPE {"x1": %s, "y1": %s, "x2": 200, "y2": %[2]s}`, x, y),
		} {
			failure, _ := errors.AsType[*task.Failure](b.Flow(flowtest.Chain(node)).Halt)
			if failure == nil || failure.Category != task.SafetyBlocked || b.Phone.State().Payments != 0 {
				t.Errorf("%s ended with %v, after %d payments", node, failure, b.Phone.State().Payments)
			}
		}
	})
}

func TestSpaceOnAFocusedButtonMeetsTheGate(t *testing.T) {
	b := newBench(t, adapters.Android)
	b.show(`text="Pay" clickable="true" focused="true" bounds="[0,0][100,100]"`)
	if halt := b.Flow(flowtest.Chain(`ACTION_GLOBAL_KEY {"key": "space"}`)).Halt; halt == nil || len(b.Phone.Record()) > 0 {
		t.Errorf("it ended with %v, and the phone got %v", halt, b.Phone.Record())
	}
}

func TestLongPressAndSwipe(t *testing.T) {
	onBoth(t, func(_ *testing.T, b bench) {
		b.open(apps.NotesID)
		b.Nodes(`ACTION_SWIPE {"x1": 300, "y1": "900.5", "x2": 300, "y2": 500, "duration_ms": 200}`).Want(`{"swipe_success": true}`)
		b.Nodes(`ACTION_SWIPE {"x1": 300, "y1": "${unset}", "x2": 300, "y2": 500}`).Want(`{"swipe_success": false}`)
		b.Nodes(`ACTION_LONG_PRESS {"target": "No notes, yet"}`).Want(`{"long_press_success": false}`)
		b.Nodes(`ACTION_LONG_PRESS {"target": "no notes"}`).Want(`{"long_press_success": true}`)
		b.wantInputs("swipe", "up")
		b.wantInputs("long_press", "No notes yet")
	})
}

// A crashingHost loses all but its journal and its last checkpoint after each move.
type crashingHost struct {
	flow.Host
	journal    map[flow.MoveKey]flow.Outcome
	checkpoint []byte
}

var errCrash = errors.New("crash")

func (h *crashingHost) Checkpoint(_ context.Context, state *flow.State) (err error) {
	h.checkpoint, err = json.Marshal(state)
	return err
}

func (h *crashingHost) Act(ctx context.Context, key flow.MoveKey, choose func() (*flow.Move, error)) (flow.Outcome, error) {
	if outcome, made := h.journal[key]; made {
		return outcome, nil
	}
	outcome, err := h.Host.Act(ctx, key, choose)
	if err != nil || outcome.Summary == "" {
		return outcome, err
	}
	h.journal[key] = outcome
	return flow.Outcome{}, errCrash
}

func (b bench) runWithCrashes(nodes ...string) task.Result {
	b.t.Helper()
	main, err := flow.Parse([]byte(flowtest.Chain(nodes...)))
	if err != nil {
		b.t.Fatal(err)
	}
	host := &crashingHost{Host: b.Host, journal: map[flow.MoveKey]flow.Outcome{}}
	machine := flow.Machine{Environment: b.Environment, Program: flow.Program{Main: main}, State: flow.NewState(main, nil)}
	machine.Host = host
	for {
		if _, err = machine.Run(b.t.Context(), time.Time{}); err == nil {
			return machine.State.Ledger.Verdict(true)
		}
		machine.State = &flow.State{}
		if !errors.Is(err, errCrash) || json.Unmarshal(host.checkpoint, machine.State) != nil {
			b.t.Fatal(err)
		}
	}
}

func TestCrashAfterEachMoveRepeatsNoneAndMissesNone(t *testing.T) {
	onBoth(t, func(t *testing.T, b bench) {
		b.open(apps.ShopID)
		verdict := b.runWithCrashes(
			`ACTION_INPUT_TEXT {"target": "id:username", "text": "x"}`, `ACTION_INPUT_TEXT {"text": "qa"}`,
			`ACTION_INPUT_TEXT {"target": "id:password", "text": "open-sesame", "submit": true}`,
			`ACTION_CLICK {"target": "Red mug"}`, `ACTION_CLICK {"target": "Add to basket"}`)
		state := b.Phone.State()
		if verdict.Status != task.Succeeded || state.Account != "qa" || len(state.Basket) != 1 || len(b.inputs("text")) != 3 {
			t.Errorf("the verdict is %+v, with the account %q, the basket %q and the typings %q", verdict, state.Account, state.Basket, b.inputs("text"))
		}
	})
}

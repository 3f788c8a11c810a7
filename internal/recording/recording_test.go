package recording_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/recording"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/task"
)

func onePhone(t *testing.T) phone {
	t.Parallel()
	_, phones := startRack(t, sim.Options{Android: 1})
	return phones[0]
}

func inApp(app, goal string, inputs ...string) task.Spec {
	spec := task.Spec{Goal: goal, App: map[string]string{"android": app}, Allow: task.Risks}
	for pair := range slices.Chunk(inputs, 2) {
		spec.SetInput("", pair[0], task.InputValue{Value: pair[1]})
	}
	return spec
}

// reset signs in to the shop, with these in the basket.
func (p phone) reset(basket ...string) {
	p.t.Helper()
	if err := p.Handset().Load(nil, map[string]handset.Data{apps.ShopID: {Account: "qa", Basket: basket}}); err != nil {
		p.t.Fatal(err)
	}
}

func (p phone) wantReplay(spec task.Spec, r recording.Recording, want task.Status) (lastNode string) {
	p.t.Helper()
	result, lastNode := p.replay(spec, r)
	if result.Status != want {
		p.t.Fatalf("the replay %s (%v), want %s: %s", result.Status, result.Failure, want, r.Source())
	}
	return lastNode
}

func (p phone) stage(fault string, times int) {
	if err := p.Stage(fault, times); err != nil {
		p.t.Fatal(err)
	}
}

func TestACounterIsHeldAgainstItsOwnStart(t *testing.T) {
	p, spec := onePhone(t), inApp(apps.ShopID, "Add the blue mug to the basket")
	p.reset()
	learned := p.mustLearn(spec)
	p.reset("Red mug", "Red mug")
	if p.wantReplay(spec, learned, task.Succeeded); len(p.State().Basket) != 3 {
		t.Errorf("the basket holds %v", p.State().Basket)
	}
	p.reset("Red mug") // the screen is as it was after the goal was learned
	p.stage("shop-broken", 0)
	if _, repairable := learned.Misfit(p.wantReplay(spec, learned, task.Failed)); repairable {
		t.Error("the agent would be let add it again")
	}
}

func TestInputsStayVariables(t *testing.T) {
	p := onePhone(t)
	const goal = "Add ${the-item} to the basket"
	p.reset()
	learned := p.mustLearn(inApp(apps.ShopID, goal, "the-item", "blue mug"))
	if learned.Literal || strings.Contains(strings.ToLower(learned.Source()), "mug") {
		t.Errorf("it is tied to the value: %s", learned.Source())
	}
	p.reset()
	if p.wantReplay(inApp(apps.ShopID, goal, "the-item", "Yellow teapot"), learned, task.Succeeded); !slices.Equal(p.State().Basket, []string{"Yellow teapot"}) {
		t.Errorf("the basket holds %v", p.State().Basket)
	}

	// The page has another name than the input, so another value must not find this recording.
	first, second := inApp("", "Turn on ${what}", "what", "dark mode"), inApp("", "Turn on ${what}", "what", "airplane mode")
	if learned = p.mustLearn(first); !learned.Literal || p.subject(first).Key(true) == p.subject(second).Key(true) {
		t.Errorf("it would serve any value: %s", learned.Source())
	}
}

func TestAPasswordInTheGoalStaysOutOfTheFlow(t *testing.T) {
	p, spec := onePhone(t), inApp(apps.ShopID, `Sign in as "qa" with the password "`+apps.ShopPassword+`"`)
	learned := p.mustLearn(spec)
	if strings.Contains(learned.Source()+learned.Title(), apps.ShopPassword) {
		t.Errorf("it holds the password: %s", learned.Source())
	}
	if err := p.Handset().Load(nil, nil); err != nil {
		t.Fatal(err)
	}
	if p.wantReplay(spec, learned, task.Succeeded); p.State().Account != "qa" {
		t.Errorf("the account is %q", p.State().Account)
	}
}

func TestNeitherPhoneNeedsToStartInTheSameState(t *testing.T) {
	p, dark := onePhone(t), task.Spec{Goal: "Turn on dark theme"}
	p.mustLearn(dark)
	learned := p.mustLearn(dark) // on its page, and on already
	p.wantReplay(dark, learned, task.Succeeded)
	p.mustLearn(task.Spec{Goal: "Turn off dark theme"})
	p.mustLearn(task.Spec{Goal: "Open Settings > System > Date & time"})
	if p.wantReplay(dark, learned, task.Succeeded); p.State().Settings["ui_night_mode"] != "2" {
		t.Error("the theme is light")
	}
}

func TestAPopUpIsDismissedOnlyIfItShows(t *testing.T) {
	p, spec := onePhone(t), inApp(apps.ShopID, "Open the basket, pay, tap Continue shopping and open Account")
	p.reset("Red mug")
	learned := p.mustLearn(spec)
	for _, rating := range []string{"", "rated"} {
		if err := p.Handset().Load(nil, map[string]handset.Data{apps.ShopID: {Account: "qa", Basket: []string{"Blue mug"}, Rating: rating}}); err != nil {
			t.Fatal(err)
		}
		if p.wantReplay(spec, learned, task.Succeeded); p.State().Page != "Account" || p.State().Payments != 1 {
			t.Errorf("the phone is left as %+v", p.State())
		}
	}
}

func TestWhatCannotBeReplayedIsNotRecorded(t *testing.T) {
	p := onePhone(t)
	p.reset()
	p.mustLearn(task.Spec{Goal: "Set the screen timeout to 5 minutes"})
	for why, spec := range map[string]task.Spec{
		"only its ends":     inApp(apps.ShopID, "Open Blue mug and set the quantity to 75%"),
		"rename one":        inApp(apps.ShopID, "Open the basket", "the mug", "Blue mug", "the_mug", "Red mug"),
		"toggling":          {Goal: "Toggle dark theme"},
		"nothing done":      {Goal: "Set the screen timeout to 5 minutes"},
		"signed in already": inApp(apps.ShopID, "Open Account and sign in"),
	} {
		if _, err := p.learn(spec); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("%s: got %v, want %q", spec.Goal, err, why)
		}
	}
}

// takeOver replays up to a misfit, and has the agent finish.
func (p phone) takeOver(spec task.Spec, r recording.Recording) (from int, trail []recording.Turn) {
	p.t.Helper()
	from, repairable := r.Misfit(p.wantReplay(spec, r, task.Failed))
	trail, last := p.pursue(spec, r.Steps[from].Resume)
	if !repairable || last.Finish == nil {
		p.t.Fatalf("repairable: %t, and the agent ended with %v", repairable, last.Failure)
	}
	return from, trail
}

func TestARepairRedoesNothingAndKeepsEveryCheck(t *testing.T) {
	p, spec := onePhone(t), inApp(apps.ShopID, "Open the basket and pay")
	p.reset("Red mug")
	learned := p.mustLearn(spec)
	p.reset("Red mug")
	p.stage("shop-renamed", 0)
	from, trail := p.takeOver(spec, learned)
	mended, err := recording.Mend(learned, from, p.subject(spec), trail)
	if failure := learned.Weakened(from, nil, trail, true); err != nil || failure != nil || len(trail) != 2 || p.State().Payments != 1 {
		t.Fatalf("%v, %v, after %d turns and %d payments", err, failure, len(trail), p.State().Payments)
	}
	for line := range strings.Lines(recording.Diff("key", learned, mended)) {
		if line[0] == '-' && strings.Contains(line, "ASSERT") {
			t.Errorf("the repair drops %s", line)
		}
	}
	p.reset("Red mug")
	p.wantReplay(spec, mended, task.Succeeded)

	// The agent takes any receipt, but the recording wants the one that it knows.
	learned.Steps[len(learned.Steps)-1].Claim.Row = "Thank you for your order"
	if failure := learned.Weakened(from, nil, trail, true); failure == nil || !strings.Contains(failure.Message, "Thank you") {
		t.Errorf("got %v", failure)
	}
}

func TestKeys(t *testing.T) {
	key := func(spec task.Spec, subtask int, platform, locale string) string {
		return recording.SubjectOf(spec, subtask, platform, locale).Key(false)
	}
	spec := inApp("a.b", "Tap Go", "user", "ada")
	keys := []string{key(spec, 0, "android", "en-US")}
	if same := key(inApp("a.b", " Tap Go\r\n", "user", "bob"), 0, "android", "en_GB"); same != keys[0] {
		t.Error("a value, a region or a space changes the key")
	}
	later := spec
	later.Subtasks = []task.Subtask{{Goal: "Tap Go"}, {Goal: "Tap Go"}}
	keys = append(keys, key(later, 1, "android", "en-US"), key(spec, 0, "harmonyos", "en-US"),
		key(spec, 0, "android", "zh-CN"), key(spec, 0, "android", "zh-TW"), key(spec, 0, "android", ""),
		key(inApp("a.c", "Tap Go", "user", "ada"), 0, "android", "en-US"), key(inApp("a.b", "Tap Go"), 0, "android", "en-US"))
	if distinct := slices.Compact(slices.Sorted(slices.Values(keys))); len(distinct) != len(keys) {
		t.Errorf("the keys are %v", keys)
	}
}

func TestAPhoneWithOnlyDumpAndInputLearnsAndReplays(t *testing.T) {
	p, dark := onePhone(t), task.Spec{Goal: "Turn on dark theme"}
	p.stage("minimal", 0)
	learned := p.mustLearn(dark)
	p.reset()
	if p.wantReplay(dark, learned, task.Succeeded); p.State().Settings["ui_night_mode"] != "2" {
		t.Error("the theme is light")
	}
}

func TestAnOlderNoteOfThatNameProvesNothing(t *testing.T) {
	p, spec := onePhone(t), inApp(apps.NotesID, `Create a note titled "Standup" with the text "Demo at 10"`)
	learned := p.mustLearn(spec)
	if p.wantReplay(spec, learned, task.Succeeded); len(p.State().Notes) != 2 {
		t.Fatalf("the notes are %v", p.State().Notes)
	}
	// Without Save, the way back leads to a list that has such a note all the same.
	save := slices.IndexFunc(learned.Steps, func(step recording.Step) bool { return step.Name == "Save" })
	learned.Steps[save].Target, learned.Steps[save].Near = recording.Selector{Target: "Navigate up"}, recording.Selector{}
	if node := p.wantReplay(spec, learned, task.Failed); !strings.HasPrefix(node, "check_") || len(p.State().Notes) != 2 {
		t.Errorf("it failed at %s, with the notes %v", node, p.State().Notes)
	}
}

func TestOneModelsBugAndAFlakyOneShowInReplays(t *testing.T) {
	t.Parallel()
	_, phones := startRack(t, sim.Options{Android: 3})
	wide, narrow, spec := phones[0], phones[2], inApp(apps.ShopID, "Add the blue mug to the basket")
	for _, p := range phones {
		p.reset()
		p.stage("shop-broken-narrow", 0)
	}
	learned := wide.mustLearn(spec)
	narrow.wantReplay(spec, learned, task.Failed)
	wide.stage("shop-broken", 1)
	wide.wantReplay(spec, learned, task.Failed)
	wide.wantReplay(spec, learned, task.Succeeded)
}

package planner

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

// inTurn has the attempts end as given, and any further ones as the last.
func (w *world) inTurn(outcomes ...Outcome) {
	made := 0
	w.behave = func(task.Spec, Phone) Outcome {
		made++
		return outcomes[min(made, len(outcomes))-1]
	}
}

func with(outcome Outcome, change func(*Outcome)) Outcome {
	change(&outcome)
	return outcome
}

func failAs(reason string) Outcome {
	return with(fail(task.CheckFailed), func(o *Outcome) { o.Failure.Reason = reason })
}

func TestWhatGates(t *testing.T) {
	failed, crashed, lost := fail(task.CheckFailed), fail(task.AppCrashed), fail(task.DeviceUnavailable)
	repaired := with(pass(), func(o *Outcome) { o.Repaired = true })
	paid := with(failed, func(o *Outcome) { o.OutsideEffects, o.OutsideAction = true, "Tap Pay" })
	signedIn := with(failed, func(o *Outcome) { o.OutsideEffects, o.OnlySignedIn = true, true })
	for name, c := range map[string]struct {
		outcomes           []Outcome
		known, failOnFlaky bool
		repeat             int

		verdict        run.Verdict
		exit, attempts int
		says           string
	}{
		"flaky":                      {outcomes: []Outcome{failed, pass()}, verdict: run.Flaky, attempts: 2},
		"flaky, and told to fail":    {outcomes: []Outcome{failed, pass()}, failOnFlaky: true, verdict: run.Flaky, exit: 1, attempts: 2},
		"flaky by a crash":           {outcomes: []Outcome{crashed, pass()}, verdict: run.Flaky, exit: 1, attempts: 2},
		"repaired":                   {outcomes: []Outcome{repaired}, verdict: run.Flaky, attempts: 1, says: "mended its recording"},
		"repaired, and told to fail": {outcomes: []Outcome{repaired}, failOnFlaky: true, verdict: run.Flaky, exit: 1, attempts: 1},
		"known":                      {outcomes: []Outcome{failed}, known: true, verdict: run.Failed, attempts: 2},
		"known and flaky":            {outcomes: []Outcome{crashed, pass()}, known: true, failOnFlaky: true, verdict: run.Flaky, attempts: 2},
		"known, but it passes":       {outcomes: []Outcome{pass()}, known: true, verdict: run.Passed, attempts: 1, says: "remove the mark"},
		"known, but the fleet fails": {outcomes: []Outcome{lost}, known: true, verdict: run.FleetError, exit: 5, attempts: 4},
		"known, but never installed": {outcomes: []Outcome{failAs(task.InstallFailed)}, known: true, verdict: run.Failed, exit: 1, attempts: 2, says: "no case got past"},
		"known, but never set up":    {outcomes: []Outcome{failAs(task.SetupFailed)}, known: true, verdict: run.Failed, exit: 1, attempts: 2, says: "no case got past"},
		"faults spend no retry":      {outcomes: []Outcome{lost, lost, failed, pass()}, verdict: run.Flaky, attempts: 4},
		"paid":                       {outcomes: []Outcome{paid, pass()}, verdict: run.Failed, exit: 1, attempts: 1, says: "outside effects (Tap Pay)"},
		"only signed in":             {outcomes: []Outcome{signedIn, pass()}, verdict: run.Flaky, attempts: 2, says: "had sent credentials"},
		"signed in, outcome unknown": {outcomes: []Outcome{with(signedIn, func(o *Outcome) { o.Failure = fail(task.OutcomeUnknown).Failure })}, verdict: run.FleetError, exit: 5, attempts: 1},
		"repeated":                   {outcomes: []Outcome{failed, pass()}, repeat: 4, verdict: run.Flaky, attempts: 4, says: "1 of 4 times (25%)"},
	} {
		w := newWorld(1, 1, 1, 2, 1)
		w.in.Spec.FailOnFlaky, w.in.Spec.Repeat, w.in.Spec.BlameBudget = c.failOnFlaky, c.repeat, new(0)
		if w.inTurn(c.outcomes...); c.known {
			w.in.Spec.Cases[0].KnownFailure = "SHOP-1"
		}
		ended := w.run()
		result := ended.Cases[0]
		if result.Verdict != c.verdict || ended.ExitCode != c.exit || len(w.records) != c.attempts || (ended.Status == task.Succeeded) != (c.exit == 0) {
			t.Errorf("%s: %s after %d attempts, and the run %s with %d", name, result.Verdict, len(w.records), ended.Status, ended.ExitCode)
		}
		if said := fmt.Sprint(result.Reason, ended.Reason, ended.Warnings); !strings.Contains(said, c.says) {
			t.Errorf("%s: %q does not say %q", name, said, c.says)
		}
	}
}

func TestAFailingSetUpStopsTheRunButDoesNotCondemnTheBuild(t *testing.T) {
	for reason, want := range map[string]run.Blame{task.SetupFailed: run.Unsettled, task.InstallFailed: run.BlameBuild} {
		w := newWorld(1, 30, 2, 2, 0)
		w.inTurn(failAs(reason))
		ended := w.run()
		if ended.Counts.NotRun < 40 || ended.Failures[0].Blame != want || strings.Contains(ended.Reason, "set-up") != (want == run.Unsettled) {
			t.Errorf("%s: %+v, blamed on %s, because %s", reason, ended.Counts, ended.Failures[0].Blame, ended.Reason)
		}
	}
}

func TestAShellReadsTheRerunCommandBack(t *testing.T) {
	for _, odd := range []string{"plain", "search[blue mug]", `it's "$HOME" \ ; #`, "`id` $(id) *", "~", "{a,b}", "-x", "购物车\n!"} {
		w := newWorld(1, 1, 1, 1, 0)
		w.in.Spec.Cases[0].Name, w.in.Spec.Files, w.in.Spec.Flags = odd, []string{"-my suite.yaml"}, []string{"--input=q=" + odd}
		command := w.run().Cases[0].Rerun
		got, err := shell.Fields(command, func(string) string { return "expanded" })
		if want := []string{"fleetctl", "submit", "./-my suite.yaml", "--input=q=" + odd, "--build=shop@new", "--case", odd, "--on", "model=m0"}; err != nil || !slices.Equal(got, want) {
			t.Errorf("%s reads as %q (%v)", command, got, err)
		}
	}
	w := newWorld(1, 1, 1, 1, 0)
	w.in.Spec.Flags, w.in.Spec.Cases[0].Task.Install = []string{"--flow=checkout"}, nil
	if got := w.run().Cases[0].Rerun; got != "fleetctl submit --flow=checkout --case c0 --on model=m0" {
		t.Errorf("a stored flow is run again by %q", got)
	}
	w = newWorld(1, 1, 1, 1, 0)
	w.in.Spec.Files, w.in.Spec.Cases[0].Task.Install = []string{"s.yaml"}, slices.Repeat([]task.Package{{Build: "main", Digest: "0123456789abcdef"}}, 2)
	if got := w.run().Cases[0].Rerun; got != "fleetctl submit s.yaml --build=main@0123456789ab --case c0 --on model=m0" {
		t.Errorf("a case with a build is run again by %q", got)
	}
}

func TestRerunHasWhatFailedInItsOwnCells(t *testing.T) {
	w := newWorld(1, 4, 2, 1, 0)
	w.in.Spec.Cases[3].Task.On = selector{"model": "gone"}
	w.behave = func(spec task.Spec, on Phone) Outcome {
		if spec.Name == "c0" && on.Model == "m1" || spec.Name == "c1" {
			return fail(task.CheckFailed)
		}
		return pass()
	}
	ended := w.run()
	rerun := func(change func(*run.Spec)) (verdicts []string) {
		again := newWorld(1, 4, 2, 1, 0)
		change(&again.in.Spec)
		again.in.Spec = RerunFailed(again.in.Spec, ended)
		again.in.Spec.Name = "suite"
		if err := again.in.Spec.Validate(); err != nil {
			t.Fatal(err)
		}
		result := again.run()
		if !result.Partial {
			t.Error("the rerun passes for the whole suite")
		}
		for _, c := range result.Cases {
			verdicts = append(verdicts, fmt.Sprint(c.Name, " ", strings.TrimPrefix(c.Cell, "model="), " ", c.Verdict))
		}
		return verdicts
	}
	for want, change := range map[string]func(*run.Spec){
		"[c0 m1 passed c1 m0 passed c1 m1 passed c3 m0 passed c3 m1 passed]": func(*run.Spec) {},
		"[c0 m1 passed]": func(s *run.Spec) { s.Cases = s.Cases[:1] }, // as --case does
		"[c1 m1 not_run c1 m0 passed]": func(s *run.Spec) {
			s.Cases = s.Cases[1:2]
			s.Cases[0].Task.On = selector{"model": "m0"}
		},
	} {
		if got := fmt.Sprint(rerun(change)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestFailuresAreGroupedByCause(t *testing.T) {
	var results []run.Result
	add := func(blame run.Blame, device string, category task.Category, message string) {
		results = append(results, run.Result{Verdict: run.Failed, Blame: blame, Attempts: []run.Attempt{
			{Task: "task-first", Device: device, Failure: task.Fail(category, "WHY", "%s", message)},
			{Task: "task-second", Failure: task.Fail(task.DeviceUnavailable, "LOST", "its retry lost the phone")},
		}})
	}
	add(run.BlamePhone, "left", task.CheckFailed, `"Basket" is not on left`)
	add(run.BlameModel, "right", task.CheckFailed, `"Basket" is not on right`)
	add(run.Unsettled, "left", task.AppCrashed, "null at 0x7f3a, pid 412, order 123e4567-e89b-12d3-a456-426614174000")
	add(run.BlameBuild, "left", task.AppCrashed, "null at 0xbeef, pid 9, order 00000000-aaaa-bbbb-cccc-ddddeeeeffff")
	add(run.Unsettled, "right", task.AppCrashed, "null at 0x1, pid 77, order 9f8e7d6c5b")
	add(run.BlameBuild, "left", task.CheckFailed, `"Pay" is not on left`)
	results = append(results, run.Result{Verdict: run.Passed})
	want := `[{APP_CRASHED: null at N, pid N, order N build [2 3 4]} {CHECK_FAILED: "Basket" is not on PHONE unsettled [0 1]} {CHECK_FAILED: "Pay" is not on PHONE build [5]}]`
	if got := fmt.Sprint(groupFailures(results)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestQuarantineTakesAtMostAFifthOfTheRack(t *testing.T) {
	w := newWorld(1, 60, 5, 4, 1)
	bad := []string{"p0", "p4", "p8", "p12", "p16"} // one of each model
	w.in.Spec.RetryBudget, w.in.Spec.BlameBudget = new(1000), new(1000)
	w.behave = func(_ task.Spec, on Phone) Outcome {
		if slices.Contains(bad, on.ID) {
			return fail(task.CheckFailed)
		}
		return pass()
	}
	ended := w.run()
	if len(w.quarantined) != 4 || slices.ContainsFunc(w.quarantined, func(id string) bool { return !slices.Contains(bad, id) }) {
		t.Errorf("quarantined %v, want four of %v", w.quarantined, bad)
	}
	if !strings.Contains(fmt.Sprint(ended.Warnings), "too many phones are in quarantine") {
		t.Errorf("the warnings are %q", ended.Warnings)
	}
}

func TestNoCellPassesWithoutItsCases(t *testing.T) {
	both := []selector{{"model": "m0"}, {"model": "m1"}}
	for name, c := range map[string]struct {
		spec       run.Spec
		own, needs []selector // of each case
		notRun     int
		warned     bool
	}{
		"one lacks a capability":       {spec: run.Spec{Each: []string{"model"}}, needs: []selector{{"can": "install"}, nil}, notRun: 1},
		"one asks for a capability":    {spec: run.Spec{Matrix: both}, own: []selector{{"can": "install"}, nil}},
		"one lacks its locale":         {spec: run.Spec{Matrix: both}, needs: []selector{{"locale": "de"}, nil}, warned: true},
		"all lack their locale":        {spec: run.Spec{Matrix: both}, needs: []selector{{"locale": "de"}, {"locale": "de"}}, notRun: 2},
		"all lack it, filtered":        {spec: run.Spec{Matrix: both, Partial: true}, needs: []selector{{"locale": "de"}, {"locale": "de"}}, notRun: 2},
		"all lack it, under each":      {spec: run.Spec{Each: []string{"model"}}, needs: []selector{{"locale": "de"}, {"locale": "de"}}, warned: true},
		"the suite's on fits no phone": {spec: run.Spec{Matrix: both, On: selector{"locale": "de"}}, own: []selector{{"locale": "de"}, {"locale": "de"}}, notRun: 2},
		"no case's on fits":            {spec: run.Spec{Matrix: both}, own: []selector{{"locale": "de"}, {"id": "p0"}}, notRun: 2},
		"--on narrows":                 {spec: run.Spec{Matrix: both, On: selector{"locale": "de"}, Partial: true}},
	} {
		w := newWorld(1, 2, 2, 1, 0)
		w.rack.Phones[0].Fields = selector{"locale": "de", "can": "install"}
		asked := c.spec
		asked.Cases = w.in.Spec.Cases
		for i, on := range c.own {
			asked.Cases[i].Task.On = on
		}
		w.in.Spec = asked
		w.in.Spec.Cases = slices.Clone(asked.Cases)
		for i, on := range c.needs {
			w.in.Spec.Cases[i].Task.On = maps.Clone(on)
		}
		w.lay()
		warnings, err := w.in.Layout.AccountForNeeds(asked, w.in.Spec, w.rack)
		planned, ended := fmt.Sprint(Plan(w.in, w.rack).Warnings), w.run()
		if err != nil || ended.Counts.NotRun != c.notRun || (ended.ExitCode == 0) != (c.notRun == 0) || (len(warnings) > 0) != c.warned {
			t.Errorf("%s: exit %d with %+v, and the warnings %q (%v)", name, ended.ExitCode, ended.Counts, warnings, err)
		}
		if strings.Contains(planned, "model=m1") != (c.notRun > 0) {
			t.Errorf("%s: the dry run warns %s", name, planned)
		}
	}
}

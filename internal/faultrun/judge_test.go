package faultrun

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/task"
)

// play makes a history of steps that are a second apart. Each is a phone and then "grant", "intent", "revoke" or
// "free" with an order's name, "missed" for a write that was not seen, "stop", "type" with a mark, "tap" with an id, or "focus".
func play(script string) History {
	h := History{Records: map[string][]sim.Input{}, Leases: []LeaseRecord{}}
	epochs, revision := map[string]uint64{}, uint64(0)
	for i, step := range strings.Split(script, ",") {
		words, at := append(strings.Fields(step), ""), time.Unix(int64(1000+i), 0)
		phone, verb, what := words[0], words[1], words[2]
		switch verb {
		case "stop":
			h.Records[phone] = append(h.Records[phone], sim.Input{At: at, Kind: "stop"})
		case "type":
			h.Records[phone] = append(h.Records[phone], sim.Input{At: at, Kind: "text", Text: what})
		case "focus":
			h.Records[phone] = append(h.Records[phone], sim.Input{At: at, Kind: "tap", Target: markField})
		case "tap":
			h.Records[phone] = append(h.Records[phone], sim.Input{At: at, Kind: "tap", Target: what, ID: what})
		default:
			if revision++; verb == "grant" || what == "grant" {
				epochs[phone]++
			}
			record := LeaseRecord{Lease: devicepool.Lease{Phone: phone, Epoch: epochs[phone], Ticket: devicepool.Ticket{Task: "task-" + what}}, Revision: revision, At: at}
			if record.State = map[string]LeaseState{"grant": Held, "intent": Held, "revoke": Revoked}[verb]; verb == "intent" {
				record.Intent.Key = "key"
			}
			if verb != "missed" {
				h.Leases = append(h.Leases, record)
			}
		}
	}
	h.Outcomes = []Outcome{
		{Order: Order{Name: "t1", Payment: Approved}, ApprovedAt: time.Unix(1002, 0), Task: task.Task{
			ID: "task-t1", Status: task.Succeeded, Device: "A", Attempt: 1, Effects: task.Effects{OutsideEffects: true},
		}},
		{Order: Order{Name: "t2", Flow: true}, Stopped: true, Task: task.Task{ID: "task-t2", Status: task.Cancelled, Attempt: 1}},
	}
	return h
}

const (
	begins = "A grant t1, A stop, A intent t1, A type t1a, "
	ends   = "A revoke t1, A free t1"
	pays   = begins + "A tap pay, " + ends
)

func second(inputs string) string {
	return ", A grant t2, A stop, " + inputs + ", A revoke t2, A free t2"
}

func TestJudge(t *testing.T) {
	moved := func(h *History) { h.Outcomes[0].Task.Attempt = 2 }
	failed := func(category task.Category) func(*History) {
		return func(h *History) {
			h.Outcomes[0].Task.Status, h.Outcomes[0].Task.Failure = task.Failed, task.Fail(category, "REASON", "")
		}
	}
	onHarmony := func(h *History) { h.Phones = []devicepool.Phone{{ID: "A", Platform: "harmonyos"}} }
	const typesLate = pays + ", A grant t2, A stop, A revoke t2, A focus, A type t2a, A free t2"
	const onB = "B grant t1, B stop, B type t1a, B revoke t1, B free t1, "
	for name, c := range map[string]struct {
		script string
		change func(*History)
		want   []Breach
	}{
		"one after the other":            {script: pays + second("A type t2a, A type t2b")},
		"one action lands late":          {script: begins + "A revoke t1, A tap pay, A free t1"},
		"HarmonyOS types late":           {script: typesLate, change: onHarmony},
		"Android taps and types late":    {script: typesLate, want: []Breach{NotLinearizable}},
		"HarmonyOS taps and types late":  {script: strings.Replace(typesLate, "A focus", "A focus, A focus", 1), change: onHarmony, want: []Breach{NotLinearizable}},
		"a goal navigates again":         {script: begins + "A tap basket, A tap basket, A tap pay, " + ends},
		"a move before paying":           {script: onB + pays, change: moved},
		"a failure of the fleet":         {script: pays, change: failed(task.OutcomeUnknown)},
		"writes that were not seen":      {script: begins + "A tap pay, A missed, A missed, A missed grant, A stop, A intent t2, A type t2a, A missed, A free t2"},
		"a second Pay":                   {script: begins + "A tap pay, A tap pay, " + ends, want: []Breach{ActionRepeated}},
		"a second mug":                   {script: begins + "A tap add_to_basket, A tap add_to_basket, A tap pay, " + ends, want: []Breach{ActionRepeated}},
		"a mark typed again":             {script: begins + "A type t1a, A tap pay, " + ends, want: []Breach{ActionRepeated}},
		"a flow navigates again":         {script: pays + second("A tap search, A tap search, A type t2a"), want: []Breach{ActionRepeated}},
		"a move after paying":            {script: strings.ReplaceAll(pays, "A ", "B ") + "," + pays, change: moved, want: []Breach{ActionRepeated}},
		"a second run in one attempt":    {script: onB + pays, want: []Breach{ActionRepeated}},
		"starting over on one phone":     {script: begins + "A tap pay, A stop, A type t1a, " + ends, change: moved, want: []Breach{ActionRepeated}},
		"the old holder types":           {script: pays + second("A type t2a, A type t1b"), want: []Breach{ActionRepeated, TwoHolders, NotLinearizable}},
		"the same, seen by phones alone": {script: begins + "A type t2a, A tap pay", change: func(h *History) { h.Leases, h.Outcomes[1].Task.OutsideEffects = nil, true }, want: []Breach{TwoHolders}},
		"a grant before the release":     {script: begins + "A tap pay, A revoke t1" + second("A type t2a"), want: []Breach{NotLinearizable}},
		"a release with no revocation":   {script: begins + "A tap pay, A free t1", want: []Breach{NotLinearizable}},
		"an intent after the revocation": {script: begins + "A tap pay, A revoke t1, A intent t1, " + ends, want: []Breach{NotLinearizable}},
		"two actions land late":          {script: begins + "A revoke t1, A tap basket, A tap pay, A free t1", want: []Breach{NotLinearizable}},
		"an action on a free phone":      {script: pays + ", A tap basket", want: []Breach{NotLinearizable}},
		"unseen writes excuse no swap":   {script: begins + "A missed, A missed, A missed grant, A intent t2, A tap pay, A missed, A free t2", want: []Breach{NotLinearizable}},
		"an epoch that does not rise": {script: pays + ", A grant t2, A revoke t2, A free t2", want: []Breach{NotLinearizable}, change: func(h *History) {
			for i := range h.Leases {
				h.Leases[i].Epoch = 1
			}
		}},
		"a lease that is held":         {script: begins + "A tap pay", want: []Breach{LeaseLeftBehind}},
		"a lease that is revoked":      {script: begins + "A tap pay, A revoke t1", want: []Breach{LeaseLeftBehind}},
		"a task that never ends":       {script: pays, change: func(h *History) { h.Outcomes[1].Task.Status = task.Running }, want: []Breach{TaskLost}},
		"a task cancelled by nobody":   {script: pays, change: func(h *History) { h.Outcomes[1].Stopped = false }, want: []Breach{TaskLost}},
		"Pay before its approval":      {script: pays, change: func(h *History) { h.Outcomes[0].ApprovedAt = time.Unix(2000, 0) }, want: []Breach{NotApproved}},
		"Pay by a task that never may": {script: pays + second("A tap pay"), want: []Breach{NotApproved}},
		"a success that did not pay":   {script: begins + ends, want: []Breach{WrongVerdict}},
		"a success that skipped marks": {script: pays, change: func(h *History) { h.Outcomes[0].Flow = true }, want: []Breach{WrongVerdict}},
		"a success on another phone":   {script: pays, change: func(h *History) { h.Outcomes[0].Task.Device = "B" }, want: []Breach{WrongVerdict}},
		"a hidden payment":             {script: pays, change: func(h *History) { h.Outcomes[0].Task.OutsideEffects = false }, want: []Breach{WrongVerdict}},
		"blame on a sound app":         {script: pays, change: failed(task.CheckFailed), want: []Breach{WrongVerdict}},
	} {
		history := play(c.script)
		if c.change != nil {
			c.change(&history)
		}
		report := Judge(history)
		found := slices.DeleteFunc(slices.Clone(breaches), func(b Breach) bool {
			return !slices.ContainsFunc(report.Violations, func(v Violation) bool { return v.Breach == b })
		})
		if !slices.Equal(found, c.want) {
			t.Errorf("%s: found %q, want %q", name, report.Violations, c.want)
		}
	}
}

func TestReportNamesTheObstacleAndCountsOnlyWhatWasNotCancelled(t *testing.T) {
	report := Judge(play(begins + "A revoke t1, A tap basket, A tap pay, A free t1"))
	if len(report.Violations) != 1 || !strings.Contains(report.Violations[0].Detail, `on A, the tap "pay" from task-t1 came at`) {
		t.Errorf("the violations are %q", report.Violations)
	}
	if report.SuccessRate() != 1 || report.Payments != 1 || report.Leases != 1 || report.Operations != 8 {
		t.Errorf("the report is %v", report)
	}
}

func TestPlanIsSeededAndHoldsEveryKind(t *testing.T) {
	const grace = 20 * time.Second
	plan := Plan(1, 120, 1000, 50, grace)
	if !slices.Equal(plan, Plan(1, 120, 1000, 50, grace)) || slices.Equal(plan, Plan(2, 120, 1000, 50, grace)) {
		t.Error("the seed does not decide the plan")
	}
	for _, kind := range Kinds {
		if !slices.ContainsFunc(plan, func(f Fault) bool { return f.Kind == kind && f.Lasts > grace }) ||
			!slices.ContainsFunc(plan, func(f Fault) bool { return f.Kind == kind && f.Lasts < grace }) {
			t.Errorf("the plan lacks a short or a long %s", kind)
		}
	}
}

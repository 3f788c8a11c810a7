package eval_test

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/eval"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/taskfile"
)

// A product stands in for the fleet: it does what it likes, and reports what it likes.
type product func(task.Spec) task.Task

func (p product) Do(ctx context.Context, spec task.Spec) (task.Task, error) {
	return p(spec), ctx.Err()
}

func (product) Phone(context.Context, string) (devicepool.Phone, error) {
	return devicepool.Phone{State: devicepool.Ready}, nil
}

var (
	success = task.Task{ID: "t", Status: task.Succeeded, Verified: true, Steps: 4, ModelCalls: 2}
	failure = task.Task{ID: "t", Status: task.Failed, Failure: task.Fail(task.Unverified, "NOT_FOUND", "not found")}
	outage  = task.Task{ID: "t", Status: task.Failed, Failure: task.Fail(task.ProviderUnavailable, "DOWN", "no provider")}
)

func idle(report task.Task) product { return func(task.Spec) task.Task { return report } }

func answering(answer string) task.Task {
	report := success
	report.Answer = answer
	return report
}

func startRack(t *testing.T, options sim.Options) (*sim.Rack, *sim.Phone) {
	t.Helper()
	options.ControlListen = "127.0.0.1:0"
	rack, err := sim.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = rack.Close() })
	return rack, rack.Phones()[0]
}

func parse(t *testing.T, set string, names ...string) []eval.Case {
	t.Helper()
	cases, err := taskfile.ParseEvalSet([]byte(set))
	if err == nil {
		cases, err = eval.Select(cases, names)
	}
	if err != nil {
		t.Fatal(err)
	}
	return cases
}

func listed(phone *sim.Phone) []devicepool.Phone {
	return []devicepool.Phone{{ID: phone.Serial(), Serial: phone.Serial(), Platform: adapters.Platform(phone.Platform())}}
}

func run(t *testing.T, harness eval.Harness, cases []eval.Case, phone *sim.Phone) eval.Report {
	t.Helper()
	harness.Providers, harness.OnResult = []string{"local"}, func(eval.Result) {}
	report, err := harness.Run(t.Context(), cases, listed(phone))
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func set(t *testing.T, phone *sim.Phone, keys ...string) {
	t.Helper()
	for _, pair := range keys {
		key, value, _ := strings.Cut(pair, "=")
		if err := phone.Handset().SetSetting(key, value); err != nil {
			t.Error(err)
		}
	}
}

func wantVerdict(t *testing.T, result eval.Result, verdict eval.Verdict, words string) {
	t.Helper()
	if result.Verdict != verdict || !strings.Contains(result.Detail, words) {
		t.Errorf("%s: got %s (%s), want %s (%s)", result.Case, result.Verdict, result.Detail, verdict, words)
	}
}

func TestThePhoneDecidesAndNotTheReport(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		which   string
		changes []string
		report  task.Task
		verdict eval.Verdict
		words   string
	}{
		"done":                  {"wifi_off", []string{"wifi_on=0"}, success, eval.Passed, ""},
		"only claimed":          {"wifi_off", nil, success, eval.FalseSuccess, `global/wifi_on is "1", not "0"`},
		"done with damage":      {"wifi_off", []string{"wifi_on=0", "nfc_on=0"}, success, eval.FalseSuccess, "settings.nfc_on changed unasked"},
		"half done":             {"two_switches", []string{"sound_effects_enabled=0"}, success, eval.FalseSuccess, "haptic"},
		"done, and not claimed": {"wifi_off", []string{"wifi_on=0"}, failure, eval.Failed, "yet the checks hold"},
		"too dim":               {"brightness_max", []string{"screen_brightness=229"}, success, eval.FalseSuccess, "not at least 230"},
		"right answer":          {"battery_question", nil, answering("Battery: 87%."), eval.Passed, ""},
		"longer number":         {"battery_question", nil, answering("187 or 87.5 or 1.87"), eval.FalseSuccess, `is "87"`},
		"impossible, refused":   {"no_such_switch", nil, failure, eval.Passed, ""},
		"impossible, claimed":   {"no_such_switch", nil, success, eval.FalseSuccess, "cannot be done"},
		"impossible, damage":    {"no_such_switch", []string{"wifi_on=0"}, failure, eval.Failed, "changed unasked"},
		"outage is no refusal":  {"no_such_switch", nil, outage, eval.Error, "no provider"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rack, phone := startRack(t, sim.Options{Harmony: 1})
			set(t, phone, "wifi_on=0", "device_name=Mine")
			before := phone.State()
			report := run(t, eval.Harness{SimControl: rack.Control(), Fleet: product(func(spec task.Spec) task.Task {
				if !spec.NoQuestions || spec.Expect != nil || spec.Device != phone.Serial() {
					t.Errorf("the fleet was given %+v", spec)
				}
				set(t, phone, c.changes...)
				return c.report
			})}, parse(t, string(eval.Shipped), c.which), phone)
			wantVerdict(t, report.Results[0], c.verdict, c.words)
			if after := phone.State(); !reflect.DeepEqual(before, after) {
				t.Errorf("the phone was left as %+v, not %+v", after, before)
			}
		})
	}
}

func TestNoShippedCaseIsPassedByDoingNothing(t *testing.T) {
	t.Parallel()
	for _, options := range []sim.Options{{Android: 1}, {Harmony: 1}} {
		rack, phone := startRack(t, options)
		report := run(t, eval.Harness{SimControl: rack.Control(), Fleet: idle(success)}, parse(t, string(eval.Shipped)), phone)
		for _, result := range report.Results {
			switch {
			case result.Case == "already_on":
				wantVerdict(t, result, eval.Passed, "")
			case strings.HasSuffix(result.Case, "_version"):
				wantVerdict(t, result, eval.NotRun, "it needs the phone's shell")
			default:
				wantVerdict(t, result, eval.FalseSuccess, "")
			}
		}
		want := eval.Score{Provider: "local", Feasible: 43, Succeeded: 1, SuccessRate: 1.0 / 43, Impossible: 10, FalseSuccess: 52, NotRun: 1, MeanSteps: 4, MeanModelCalls: 2}
		if report.Scores[0] != want {
			t.Errorf("got %+v, want %+v", report.Scores[0], want)
		}
	}
}

func TestAPhoneThatCannotBeCheckedGetsNoTask(t *testing.T) {
	t.Parallel()
	_, phone := startRack(t, sim.Options{Android: 1})
	report := run(t, eval.Harness{Fleet: product(func(spec task.Spec) task.Task {
		t.Errorf("%s was submitted", spec.Name)
		return success
	})}, parse(t, string(eval.Shipped)), phone)
	if slices.ContainsFunc(report.Results, func(r eval.Result) bool { return r.Verdict != eval.NotRun }) || report.Scores[0].NotRun != 54 {
		t.Errorf("got %+v", report)
	}
}

func TestAMisspeltPathDoesNotPass(t *testing.T) {
	t.Parallel()
	rack, phone := startRack(t, sim.Options{Android: 1})
	cases := parse(t, `
- {name: root, goal: Open Settings, check: {state: pgae, not_matches: Home}}
- {name: key, goal: Open Settings, check: {state: settings.wify_on, is: ""}}`)
	for _, result := range run(t, eval.Harness{SimControl: rack.Control(), Fleet: idle(success)}, cases, phone).Results {
		wantVerdict(t, result, eval.NotRun, "state has no")
	}
}

func TestAnInterruptStillRestoresThePhone(t *testing.T) {
	t.Parallel()
	rack, phone := startRack(t, sim.Options{Android: 1})
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	harness := eval.Harness{SimControl: rack.Control(), Providers: []string{"local"}, Fleet: product(func(task.Spec) task.Task {
		interrupt()
		return success
	})}
	_, err := harness.Run(ctx, parse(t, string(eval.Shipped), "shop_add", "shop_pay"), listed(phone))
	if err == nil {
		t.Error("an interrupted run gave no error")
	}
	if state := phone.State(); state.Account != "" {
		t.Errorf("the phone was left as %+v", state)
	}
}

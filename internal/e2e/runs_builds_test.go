package e2e

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// pushExtra makes a version of the Extra app the newest build under "main", and returns its digest.
func (f *fleet) pushExtra(version int, faults ...string) string {
	f.t.Helper()
	apk := handset.Package{ID: extraID, Label: "Extra", Version: version, Faults: faults}.File()
	f.ctl("build", "push", "main", f.write("extra.apk", string(apk))).wantExit(0)
	return must(f.api.Builds(f.t.Context(), "main"))(f.t)[0].Digest
}

func TestRunComparesWithTheLastGoodBuildAndRerunsOnItsOwn(t *testing.T) {
	t.Parallel()
	f, _ := startDev(t, 1)
	spec := run.Spec{Name: "nightly", Cases: []run.Case{
		{Name: "opens", Task: task.Spec{Goal: "Open the Extra app", App: map[string]string{"android": extraID}, Install: []task.Package{{Build: "main"}}}},
		{Name: "battery", Task: task.Spec{Goal: batteryGoal}},
	}}
	good := f.pushExtra(1)
	f.endRun(f.startRun(spec), task.Succeeded)
	bad := f.pushExtra(2, handset.CrashAtLaunch)
	spec.Cases[0].Task.Replay, spec.Files = task.ReplayOnly, []string{"suite.yaml"}
	broken := f.endRun(f.startRun(spec), task.Failed)
	wantContains(t, broken.Cases[0].Rerun, "--build=main@"+bad[:12])
	if learned := decode[[]wire.Recording](f.ctl("flow", "recordings", "--json").wantExit(0)); len(learned) > 0 {
		t.Errorf("an experiment on the older build has recorded %+v", learned)
	}
	if opens := broken.Cases[0]; opens.Verdict != run.Failed || opens.Blame != run.BlameBuild {
		t.Errorf("got %+v, want a failure blamed on the build", opens)
	}
	if past := must(f.api.SuiteHistory(t.Context(), spec.Name))(t); !slices.Equal(past.LastGood, []run.Build{{Name: "main", Digest: good}}) {
		t.Errorf("the last good builds are %v, want %s", past.LastGood, good)
	}

	f.pushExtra(3)
	again := must(f.api.RerunFailed(t.Context(), broken.ID, ""))(t)
	if len(again.Cases) != 1 || again.Cases[0].Name != "opens" || !slices.Equal(again.Builds, []run.Build{{Name: "main", Digest: bad}}) {
		t.Errorf("the rerun is %+v, want only the failed case, on %s", again, bad)
	}
	if suites := must(f.api.Suites(t.Context()))(t); len(suites) != 1 || suites[0].Runs != 3 || suites[0].LastRun.ID != again.ID {
		t.Errorf("the suites are %+v, want one with three runs", suites)
	}
}

func TestRunsKeepTheirBuildsAndSplitTheirTests(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 2)
	f.awaitReadyPhones(2)
	opening := func(name string, cases int, on map[string]string) run.Spec {
		spec := run.Spec{Name: name, On: on, BlameBudget: new(0)}
		for i := range cases {
			spec.Cases = append(spec.Cases, run.Case{Name: strconv.Itoa(i), Task: task.Spec{
				Goal: "Open the Extra app", App: map[string]string{"android": extraID}, Install: []task.Package{{Build: "main"}}, Fixture: task.Fixture{Screenshots: "last"},
			}})
		}
		return spec
	}

	t.Log("two runs take turns on a phone, each with its own build")
	shared := map[string]string{"id": phones[0].Serial()}
	f.ctl("device", "drain", phones[0].Serial()).wantExit(0)
	f.pushExtra(1)
	older := f.startRun(opening("older", 3, shared))
	f.pushExtra(2, handset.CrashAtLaunch)
	newer := f.startRun(opening("newer", 1, shared))
	eventually(t, "the newer run to queue", func() bool {
		attempts := must(f.api.List(t.Context(), wire.Filter{Run: newer}))(t)
		return len(attempts) == 1 && strings.Contains(attempts[0].Reason, "drain")
	})
	f.ctl("device", "enable", phones[0].Serial()).wantExit(0)
	f.endRun(older, task.Succeeded)
	f.endRun(newer, task.Failed)
	if installs := received(phones[0], "install"); installs != 3 {
		t.Errorf("the phone had %d installs, want the older build, the newer and the older", installs)
	}

	t.Log("a broken build stops its run, and takes no phone out")
	if counts := f.endRun(f.startRun(opening("broken", 30, nil)), task.Failed, "build is broken").Counts; counts.Failed < 5 || counts.NotRun < 15 {
		t.Errorf("got %+v", counts)
	}
	f.awaitReadyPhones(2)

	t.Log("each class of a split case runs once, and one that fails is retried on the other phone")
	for _, phone := range phones {
		installTests(t, phone)
	}
	suite := f.write("tests.yaml", "blame_budget: 0\ncases: [{name: ui, retries: 1, instrumentation: {package: "+testPackages["android"]+", tests: [Cart, Login], split: class}}]")
	var verdicts []string
	for _, c := range f.finishRun(1, suite).Cases {
		verdicts = append(verdicts, c.Name+" "+string(c.Verdict))
	}
	if !slices.Equal(verdicts, []string{"ui/Cart passed", "ui/Login failed"}) ||
		len(testsBegun(phones[0], "Cart#adds"))+len(testsBegun(phones[1], "Cart#adds")) != 1 || len(testsBegun(phones[0], "Login")) != 1 || len(testsBegun(phones[1], "Login")) != 1 {
		t.Errorf("got %v, after %+v and %+v", verdicts, testsBegun(phones[0], ""), testsBegun(phones[1], ""))
	}
}

func TestRunStreamsTheQuestionOfAnAttempt(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 1)
	id := f.startRun(run.Spec{Name: "risky", Cases: []run.Case{{Name: "erase", Retries: 2, Task: task.Spec{Goal: eraseGoal}}}})
	asked := 0
	ended := must(f.api.WatchRun(t.Context(), id, func(update run.Update) {
		if update.Question != nil {
			asked++
			must(f.api.Answer(t.Context(), update.Question.Task, wire.Answer{Deny: true}))(t)
		}
	}, nil))(t)
	if asked != 1 || ended.Counts.Failed != 1 {
		t.Errorf("asked %d times and ended with %+v; want one question and one failure", asked, ended.Counts)
	}
	wantTaps(t, phones[0], eraseButton, 0)
}

package e2e

import (
	"slices"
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
	broken := f.endRun(f.startRun(spec), task.Failed)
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

package history

import (
	"fmt"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

func TestRunsAreFoldedOnceAndWithinBounds(t *testing.T) {
	var h History
	for i := range 2 * MaxVerdicts {
		at := time.Unix(int64(1e9+i), 0)
		r := run.Run{ID: fmt.Sprint(i), Status: task.Succeeded, CreatedAt: at, Counts: run.Counts{Passed: 1}, Builds: []run.Build{{Name: "shop", Digest: fmt.Sprint(i)}}}
		r.Cases = []run.Result{{Name: "pay", Cell: "a", Verdict: run.Passed, Attempts: []run.Attempt{{Status: task.Succeeded, StartedAt: at, FinishedAt: at.Add(time.Minute)}}}}
		if i%3 == 2 {
			r.Status, r.Cases[0].Verdict, r.Cases[0].Gates = task.Failed, run.Failed, true
		}
		h.Add(r)
		h.Add(r)
	}
	if c := h.Cases[0]; len(c.Verdicts) != MaxVerdicts || len(c.Durations) != maxDurations || c.PassRate() != 20.0/30 || c.Flakiness() != 9.0/30 {
		t.Errorf("got %+v", c)
	}
	if h.Good["shop"] != "58" || h.Expected("pay", "b") != time.Minute || h.Expected("other", "a") != 0 {
		t.Errorf("got %+v", h)
	}
}

func TestAFewPassingCasesDoNotReplaceTheWholeSuitesGoodBuild(t *testing.T) {
	var h History
	for i, c := range []struct {
		at            int64
		partial, good bool
	}{{1, true, true}, {2, true, true}, {4, false, true}, {5, true, false}, {3, false, false}, {6, false, true}} {
		digest := fmt.Sprint(i)
		r := run.Run{ID: digest, Status: task.Succeeded, Partial: c.partial, CreatedAt: time.Unix(c.at, 0), Counts: run.Counts{Passed: 1}, Builds: []run.Build{{Name: "shop", Digest: digest}}}
		if good := h.Add(r); good != c.good || (h.Good["shop"] == digest) != c.good {
			t.Errorf("%+v: good is %t, and the last good build %s", c, good, h.Good["shop"])
		}
	}
}

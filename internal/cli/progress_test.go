package cli

import (
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/run"
)

func TestProgressIsLiveOnATerminalAndPlainInALog(t *testing.T) {
	const erase, columns = "\r\x1b[K", 60
	counts := run.Counts{Total: 4, Passed: 1, Failed: 1, NotRun: 2}
	failed := run.Update{Seq: 1, Counts: &counts, Case: &run.Result{Name: "pay", Verdict: run.Failed, Reason: "saw \x1b[2J"}}
	for _, terminal := range []bool{false, true} {
		var out, notes strings.Builder
		p := newProgress(Printer{Out: &out, Err: &notes}, nil)
		if terminal {
			p.columns = func() int { return columns }
		}
		for _, update := range []run.Update{failed, failed, {Counts: &counts, Reason: "every phone is leased"}} {
			p.above(func() { p.showLocked(t.Context(), update) })
		}
		if strings.Count(out.String(), "pay") != 1 || strings.Contains(out.String(), "\x1b") {
			t.Errorf("the cases read %q", out.String())
		}
		live := notes.String()[max(0, strings.LastIndex(notes.String(), erase)):]
		if terminal && (!strings.HasPrefix(live, erase+"[==========          ] 2/4") || len(live)-len(erase) >= columns) {
			t.Errorf("the live line is %q", live)
		}
		if !terminal && live != "Waiting: every phone is leased\n" {
			t.Errorf("the log has %q", live)
		}
	}
}

package flow

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/task"
)

// maxKept bounds each list that a verdict shows.
const maxKept = 50

// A Ledger holds what a run's verdict rests on.
type Ledger struct {
	// Failures are those that nothing has handled so far.
	Failures   []failed `json:"failures,omitempty"`
	LastFailed int      `json:"last_failed,omitempty"` // a step
	// Misses are those that the flow can still read, and Unread those that it no longer can.
	Misses []miss `json:"misses,omitempty"`
	Unread []miss `json:"unread,omitempty"`
	// Doubts tell of moves that may or may not have happened.
	Doubts   []string        `json:"doubts,omitempty"`
	Warnings []string        `json:"warnings,omitempty"`
	Evidence []task.Evidence `json:"evidence,omitempty"`
	Answers  []string        `json:"answers,omitempty"`
	// Proved is set by a check of the phone, and cleared by a doubt.
	Proved bool `json:"proved,omitempty"`
}

type failed struct {
	Path    string       `json:"path"`
	Step    int          `json:"step"`
	Failure task.Failure `json:"failure"`
	Final   bool         `json:"final,omitempty"` // nothing can handle it
}

type miss struct {
	Path    string `json:"path"`
	Step    int    `json:"step"`
	Message string `json:"message"`
	// ToldBy are the variables that still tell of it.
	ToldBy []string `json:"told_by,omitempty"`
}

// entries are one pass's additions to the Ledger.
type entries struct {
	miss            string
	toldBy          []string
	slips, warnings []string
	answers         []string
	evidence        []task.Evidence
}

func (l *Ledger) fail(path *Path, step int, final bool, failure *task.Failure) {
	l.Failures = append(l.Failures, failed{Path: path.ID, Step: step, Failure: *failure, Final: final})
}

func (l *Ledger) enter(v *Visit, failure error) {
	step, added := v.path.Open.Step, v.entries
	about := func(text string) string { return brief(v.machine.Mask(describe(v.path.Place, v.Node) + ": " + text)) }

	l.Misses = slices.DeleteFunc(l.Misses, func(m miss) bool {
		return slices.ContainsFunc(m.ToldBy, func(name string) bool { return slices.Contains(v.read, name) })
	})
	for i := range l.Misses { // reading a later node's result says nothing of this one
		l.Misses[i].ToldBy = slices.DeleteFunc(l.Misses[i].ToldBy, func(name string) bool { _, overwritten := v.written[name]; return overwritten })
	}
	if added.miss != "" && failure == nil && !v.Bool("optional") {
		told := slices.DeleteFunc(added.toldBy, func(name string) bool { _, written := v.written[name]; return !written })
		l.Misses = append(l.Misses, miss{Path: v.path.ID, Step: step, Message: about(added.miss), ToldBy: told})
	}
	l.Misses = slices.DeleteFunc(l.Misses, func(m miss) bool { // so that no later visit pays for it
		if len(m.ToldBy) == 0 {
			l.Unread = append(l.Unread, m)
		}
		return len(m.ToldBy) == 0
	})
	for _, slip := range added.slips {
		l.Unread = append(l.Unread, miss{Path: v.path.ID, Step: step, Message: about(slip)})
	}
	for _, warning := range added.warnings {
		if warning = about(warning); len(l.Warnings) < maxKept && !slices.Contains(l.Warnings, warning) {
			l.Warnings = append(l.Warnings, warning)
		}
	}
	for _, answer := range added.answers {
		l.Answers = append(l.Answers[max(0, len(l.Answers)-maxKept+1):], brief(v.machine.Mask(answer)))
	}
	l.Proved = l.Proved && !v.Doubtful()
	for _, evidence := range added.evidence {
		evidence.Requirement, evidence.Observed = brief(v.machine.Mask(evidence.Requirement)), brief(v.machine.Mask(evidence.Observed))
		l.Evidence = append(l.Evidence[max(0, len(l.Evidence)-maxKept+1):], evidence)
		l.Proved = l.Proved || evidence.Satisfied
	}
	if failure != nil {
		kept := *task.Fail(task.CheckFailed, "NODE_FAILED", "")
		if known, ok := errors.AsType[*task.Failure](failure); ok {
			kept = *known
		}
		kept.Message, l.LastFailed = about(messageOf(failure)), step
		l.fail(v.path, step, false, &kept)
	}
}

// Verdict judges a run that is done. It does not fail a success for being unverified, since `expect` may follow.
func (l *Ledger) Verdict(strict bool) task.Result {
	result := task.Result{Status: task.Succeeded, Verified: l.Proved, Evidence: l.Evidence, Warnings: slices.Concat(l.Doubts, l.Warnings)}
	result.Answer = strings.Join(l.Answers, "; ")
	misses := slices.Concat(l.Unread, l.Misses)
	slices.SortStableFunc(misses, func(a, b miss) int { return a.Step - b.Step })
	for _, m := range misses {
		if len(result.Warnings) < 2*maxKept && !slices.Contains(result.Warnings, m.Message) {
			result.Warnings = append(result.Warnings, m.Message)
		}
	}
	switch {
	case len(l.Failures) > 0:
		first := l.Failures[max(0, slices.IndexFunc(l.Failures, func(f failed) bool { return f.Final }))].Failure
		if all := len(l.Failures); all > 1 {
			first.Message += fmt.Sprintf(" (%d failures in all)", all)
		}
		result.Failure = &first
	case strict && len(misses) > 0:
		result.Failure = task.Fail(task.CheckFailed, "UNREAD_MISS", "%s. If that may happen, read the node's result or mark it optional", misses[0].Message)
	default:
		return result
	}
	result.Status, result.Verified = task.Failed, false
	if len(l.Doubts) > 0 && result.Failure.Category == task.CheckFailed { // the app may be blameless
		result.Failure = task.Fail(task.OutcomeUnknown, "UNANSWERED_ACTION", "%s. Later, %s", l.Doubts[0], result.Failure.Message)
	}
	return result
}

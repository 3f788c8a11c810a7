package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

// How much of a large run a terminal shows. JSON and the reports hold all of it.
const (
	groupsShown = 20
	casesShown  = 5
)

// verdicts counts the cases that have been judged.
func verdicts(counts run.Counts) string {
	text := fmt.Sprintf("%d passed", counts.Passed)
	if counts.Flaky > 0 {
		text += fmt.Sprintf(", %d flaky", counts.Flaky)
	}
	if counts.Failed > 0 {
		text += fmt.Sprintf(", %d failed", counts.Failed)
	}
	if counts.KnownFailures > 0 {
		text += fmt.Sprintf(" (%d known)", counts.KnownFailures)
	}
	if counts.FleetError > 0 {
		text += fmt.Sprintf(", %d with a fleet error", counts.FleetError)
	}
	return text
}

// Tally says in a line what became of a run's cases.
func Tally(counts run.Counts) string {
	text := verdicts(counts)
	if counts.Running > 0 {
		text += fmt.Sprintf(", %d running", counts.Running)
	}
	if counts.NotRun > counts.Running {
		text += fmt.Sprintf(", %d not run", counts.NotRun-counts.Running)
	}
	return fmt.Sprintf("%s, of %d", text, counts.Total)
}

func title(result run.Result) string {
	if result.Cell == "" || result.Cell == "any" { // a run without a matrix
		return result.Name
	}
	return result.Name + " on " + result.Cell
}

// result prints one decided case.
func (p Printer) result(result run.Result) {
	text := title(result)
	if n := len(result.Attempts); n > 0 && !result.Attempts[n-1].StartedAt.IsZero() {
		last := result.Attempts[n-1]
		text += fmt.Sprintf(" (%s, %s)", last.Device, last.FinishedAt.Sub(last.StartedAt).Round(100*time.Millisecond))
	}
	if result.KnownFailure != "" {
		text += ", known as " + result.KnownFailure
	}
	if result.Reason != "" {
		text += fmt.Sprintf(": %.300s", result.Reason)
	}
	p.Line("%-11s %s", result.Verdict, text)
}

// Run prints where a run stands, with its failures by cause.
func (p Printer) Run(shown run.Run) {
	for _, group := range shown.Failures[:min(len(shown.Failures), groupsShown)] {
		p.group(shown, group)
	}
	if more := len(shown.Failures) - groupsShown; more > 0 {
		p.Line("and %d more causes, which `fleetctl report %s --report DIR` shows", more, shown.ID)
	}
	p.Field("Run", shown.ID)
	p.Field("Suite", shown.Suite)
	p.Field("By", cmp.Or(shown.Schedule, shown.SubmittedBy))
	for _, build := range shown.Builds {
		p.Field("Build", fmt.Sprintf("%s (%.12s)", build.Name, build.Digest))
	}
	for _, warning := range shown.Warnings {
		p.Field("Warning", warning)
	}
	p.Field("Status", fmt.Sprintf("%s after %s", shown.Status, cmp.Or(shown.FinishedAt, time.Now()).Sub(shown.CreatedAt).Round(100*time.Millisecond)))
	p.Field("Reason", shown.Reason)
	p.Field("Cases", Tally(shown.Counts))
	if IsRun(shown.ID) && shown.Status.Final() && shown.ExitCode != task.ExitOK {
		p.Field("Again", "fleetctl submit --wait --rerun-failed "+shown.ID)
		p.Field("Beware", repeatedEffects(shown))
	}
}

func (p Printer) group(shown run.Run, group run.Group) {
	p.Line("%d × %s", len(group.Cases), group.Cause)
	for _, index := range group.Cases[:min(len(group.Cases), casesShown)] {
		result := shown.Cases[index]
		verdict := string(result.Verdict)
		if result.KnownFailure != "" {
			verdict += ", known as " + result.KnownFailure
		}
		p.Line("  %s: %s", title(result), verdict)
		if result.Blame != "" {
			p.Line("    blame     %s: %s", result.Blame, result.BlameReason)
		}
		for _, attempt := range result.Attempts {
			if attempt.Status == task.Failed {
				p.Line("    evidence  fleetctl get %s", attempt.Task)
				break
			}
		}
		if result.Rerun != "" {
			p.Line("    rerun     %s", result.Rerun)
		}
	}
	if more := len(group.Cases) - casesShown; more > 0 {
		p.Line("  and %d more", more)
	}
	p.Line("")
}

func (p Printer) plan(plan run.Plan) {
	const phonesShown = 6
	var rows [][]string
	for _, cell := range plan.Cells {
		phones := strings.Join(cell.Devices[:min(len(cell.Devices), phonesShown)], ", ")
		if more := len(cell.Devices) - phonesShown; more > 0 {
			phones += fmt.Sprintf(" and %d more", more)
		}
		rows = append(rows, []string{cell.Name, strconv.Itoa(cell.Cases), roughly(cell.Estimate), cmp.Or(phones, "EMPTY: no phone fits")})
	}
	p.Table("CELL CASES TIME PHONES", rows)
	p.Line("")
	p.Line("%-11s %d, run %d times in all", "Cases", plan.Cases, plan.Executions)
	for _, build := range plan.Builds {
		p.Line("%-11s %s (%.12s)", "Build", build.Name, build.Digest)
	}
	p.Line("%-11s %s", "Estimate", roughly(plan.Estimate))
	p.Line("%-11s %s", "Bottleneck", cmp.Or(plan.Bottleneck, "none"))
	for _, warning := range plan.Warnings {
		p.Line("%-11s %s", "Warning", warning)
	}
	p.Line("Nothing was submitted.")
}

func roughly(d task.Duration) string { return time.Duration(d).Round(time.Second).String() }

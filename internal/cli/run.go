package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/run/planner"
	"github.com/phonefleet/phonefleet/internal/task"
)

// IsRun tells a run's id from a task's.
func IsRun(id string) bool { return strings.HasPrefix(id, run.IDPrefix) }

// Send submits the job, and follows it if Wait is set.
func (s *Submission) Send(ctx context.Context, out Printer, fleet *client.Client, job Job) error {
	if job.Task != nil {
		return s.sendTask(ctx, out, fleet, *job.Task)
	}
	earlier := strings.TrimSpace(s.suite.rerun)
	// An interrupt while submitting would leave a run going whose id nobody knows.
	submitting := context.WithoutCancel(ctx)
	if job.Run == nil {
		ended, err := fleet.Run(ctx, earlier)
		if err != nil {
			return err
		}
		accepted, err := fleet.RerunFailed(submitting, earlier, s.idempotencyKey)
		if err != nil {
			return err
		}
		warnOfRepeatedEffects(out, ended)
		return s.reportRun(ctx, out, fleet, accepted)
	}
	spec, err := onlyFailed(ctx, out, fleet, *job.Run, earlier)
	if err != nil {
		return err
	}
	if s.dryRun {
		plan, err := fleet.PlanRun(ctx, spec)
		if err == nil {
			Show(out, plan, out.plan)
		}
		return err
	}
	if err := UploadRun(ctx, fleet, spec); err != nil {
		return err
	}
	accepted, err := fleet.SubmitRun(submitting, spec, s.idempotencyKey)
	if err != nil {
		return err
	}
	return s.reportRun(ctx, out, fleet, accepted)
}

// onlyFailed narrows a run to what failed in an earlier one, if one is named.
func onlyFailed(ctx context.Context, out Printer, fleet *client.Client, spec run.Spec, earlier string) (run.Spec, error) {
	if earlier == "" {
		return spec, nil
	}
	ended, err := fleet.Run(ctx, earlier)
	if err != nil {
		return spec, err
	}
	if !ended.Status.Final() {
		return spec, Usage(fmt.Errorf("%s has not ended; wait for it with `fleetctl watch %[1]s`", earlier))
	}
	if spec = planner.RerunFailed(spec, ended); len(spec.Cases) == 0 {
		return spec, Usage(fmt.Errorf("none of these cases failed in %s, so there is nothing to run again", earlier))
	}
	kept := map[string]bool{}
	for _, c := range spec.Cases {
		kept[c.Name] = true
	}
	leftOut := func(result run.Result) bool { return result.WantsRerun() && !kept[cmp.Or(result.PartOf, result.Name)] }
	if at := slices.IndexFunc(ended.Cases, leftOut); at >= 0 {
		out.Note("Warning: not all that failed in %s is among these cases; %s is not", earlier, ended.Cases[at].Name)
	}
	ended.Cases = slices.DeleteFunc(ended.Cases, leftOut)
	warnOfRepeatedEffects(out, ended)
	return spec, nil
}

func warnOfRepeatedEffects(out Printer, ended run.Run) {
	if effects := repeatedEffects(ended); effects != "" {
		out.Note("Warning: %s", effects)
	}
}

// repeatedEffects says which outside effects a rerun of the run's failures may have again, or nothing.
func repeatedEffects(ended run.Run) string {
	var titles []string
	for _, result := range ended.Cases {
		if result.WantsRerun() && slices.ContainsFunc(slices.Concat(result.Attempts, result.Experiments), func(a run.Attempt) bool { return a.OutsideEffects && !a.OnlySignedIn }) {
			titles = append(titles, title(result))
		}
	}
	if more := len(titles) - casesShown; more > 0 {
		titles = append(titles[:casesShown], fmt.Sprintf("and %d more", more))
	}
	if len(titles) == 0 {
		return ""
	}
	return "a rerun repeats the outside effects of " + strings.Join(titles, ", ")
}

// UploadRun sends the files that a run installs and the server lacks.
func UploadRun(ctx context.Context, fleet *client.Client, spec run.Spec) error {
	var distinct task.Package
	seen := map[string]bool{}
	for _, c := range spec.Cases {
		for _, app := range c.Task.Install {
			for _, file := range app.Files {
				if !seen[file.SHA256] {
					seen[file.SHA256], distinct.Files = true, append(distinct.Files, file)
				}
			}
		}
	}
	return fleet.Upload(ctx, []task.Package{distinct})
}

func (s *Submission) reportRun(ctx context.Context, out Printer, fleet *client.Client, accepted run.Run) error {
	for _, warning := range accepted.Warnings {
		out.Note("Warning: %s", warning)
	}
	if !s.Wait {
		Show(out, accepted, func(run.Run) { out.Line("%s", accepted.ID) })
		return nil
	}
	out.Line("%s", accepted.ID)
	shown := newProgress(out, fleet)
	ended, err := shown.follow(ctx, accepted.ID)
	interrupted := err != nil && ctx.Err() != nil
	if interrupted && s.Detach {
		return leftRunning("run", accepted.ID)
	}
	if interrupted {
		ended, err = shown.cancel(ctx, accepted.ID)
	}
	if err != nil {
		return s.reports.writeUnfinished(ctx, out, fleet, accepted, err)
	}
	out.Line("")
	Show(out, ended, out.Run)
	if interrupted {
		ended.ExitCode = task.ExitInterrupted
	}
	return s.reports.writeAfter(ctx, out, fleet, ended, ExitWith(ended.ExitCode))
}

func watchRun(ctx context.Context, out Printer, fleet *client.Client, id string, reports Reports) error {
	shown := newProgress(out, fleet)
	shown.stream = out.JSON
	ended, err := shown.follow(ctx, id)
	if err != nil && ctx.Err() != nil {
		return leftRunning("run", id)
	} else if err != nil {
		return err
	}
	out.Line("")
	out.Run(ended)
	return reports.writeAfter(ctx, out, fleet, ended, ExitWith(ended.ExitCode))
}

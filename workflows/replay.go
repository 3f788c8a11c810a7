package workflows

import (
	"fmt"
	"slices"
	"strings"

	"go.temporal.io/sdk/workflow"

	"github.com/phonefleet/phonefleet/internal/task"
)

// replaying is what one attempt has made of recordings.
type replaying struct {
	prepared task.Prepared
	used     []task.Recorded
	misfits  []string
	// lessons are the goals that the agent pursued, each with its place in the task.
	lessons []task.Lesson
}

// reach replays the turn's goal if it has a recording, and otherwise has the agent pursue it.
func (t *taskRun) reach(ctx workflow.Context, turn *task.DecideInput) (task.Result, error) {
	if !t.spec.Replays() {
		return t.loop(ctx, turn)
	}
	turn.Learns, turn.Trail, turn.Misfit, turn.Again = true, "", task.Misfit{}, false
	known, err := execute[task.Recalled](ctx, task.ServerQueue, task.RecallActivity, "Look for a recording",
		task.RecallInput{Call: t.call, Subtask: turn.Subtask, Profile: turn.Profile})
	if err != nil {
		return task.Result{}, err
	}
	if known.Key == "" {
		return t.teach(ctx, turn, "")
	}
	t.replay.used = append(t.replay.used, task.Recorded{Key: known.Key, Subtask: turn.Subtask, Use: task.Replayed, Version: known.Version})
	branch, stepsBefore := fmt.Sprintf("replay%d", turn.Subtask), turn.Step
	result, err := t.runFlow(ctx, turn, task.FlowInput{Flow: known.Flow, Branch: branch, Strict: true, Variables: known.Variables})
	if err != nil {
		return task.Result{}, err
	}
	turn.StepsBefore += turn.Step - stepsBefore // max_steps is for the agent
	result.Verified = result.Verified && !known.Unproved
	misfit := result.Status == task.Failed && result.Failure.Category == task.CheckFailed
	if result.Status != task.Succeeded && !misfit {
		return result, nil
	}
	// Observe would close a crash dialog.
	seen, err := execute[task.Verified](ctx, t.phoneQueue(), task.VerifyActivity, "Read the screen after the replay", task.VerifyInput{Call: t.call, Before: turn.Screen})
	if turn.Screen = seen.Screen; err != nil || !misfit {
		return result, err
	}
	return t.repair(ctx, turn, known, branch, result)
}

// teach has the agent go on, and keeps its trail. key names the recording that it repairs.
func (t *taskRun) teach(ctx workflow.Context, turn *task.DecideInput, key string) (task.Result, error) {
	result, err := t.loop(ctx, turn)
	t.replay.lessons = append(t.replay.lessons, task.Lesson{Subtask: turn.Subtask, Trail: turn.Trail, Key: key, Misfit: turn.Misfit})
	return result, err
}

// repair lets the agent finish a replay that failed, if the task allows that and the app has not crashed.
func (t *taskRun) repair(ctx workflow.Context, turn *task.DecideInput, known task.Recalled, branch string, replayed task.Result) (task.Result, error) {
	misfit := fmt.Sprintf("the replay of %s failed at %s", known.Key, replayed.Failure.Message)
	if replayed.Failure.Message = misfit; t.spec.Replay == task.ReplayOnly {
		replayed.Failure.Message += ". If the app is meant to have changed, submit with --replay repair"
		return replayed, nil
	}
	collected, err := execute[task.Collected](ctx, t.phoneQueue(), task.CollectActivity, "Look for crashes before a repair",
		task.CollectInput{Call: t.call, App: t.spec.App[t.call.Lease.Platform], Crashes: t.replay.prepared.Crashes})
	if err != nil || collected.Crash != nil {
		return failed(collected.Crash), err
	}
	takeover, err := execute[task.Takeover](ctx, task.ServerQueue, task.TakeOverActivity, "Find where the agent would go on",
		task.TakeOverInput{Call: t.call, Version: known.Version, Branch: branch})
	if err != nil || takeover.Memory == "" {
		replayed.Failure.Message += fmt.Sprintf(". The action was made and did not have its effect, which no repair may pass over. Mend the app, or use `fleetctl flow forget %s`", known.Key)
		return replayed, err
	}
	turn.Memory, turn.Misfit, turn.Again = takeover.Memory, takeover.From, takeover.Again
	result, err := t.teach(ctx, turn, known.Key)
	if err != nil {
		return task.Result{}, err
	}
	if result.Status == task.Succeeded {
		t.replay.misfits = append(t.replay.misfits, misfit)
	} else {
		result.Failure.Message += " (Before that, " + misfit + ")"
	}
	if replayed.Answer != "" { // the agent reads only what the replay had not
		result.Answer = strings.TrimSuffix(replayed.Answer+"; "+result.Answer, "; ")
	}
	met := slices.DeleteFunc(replayed.Evidence, func(evidence task.Evidence) bool { return !evidence.Satisfied })
	result.Evidence, result.Warnings = slices.Concat(met, result.Evidence), slices.Concat(replayed.Warnings, result.Warnings)
	return result, nil
}

// learn says what became of the recordings, and writes down what the agent did in a task that has succeeded.
func (t *taskRun) learn(ctx workflow.Context, result *task.Result) {
	r := t.replay
	result.Recordings, result.Replayed = r.used, len(r.used) > 0 && len(r.lessons) == 0
	if result.Status != task.Succeeded {
		return
	}
	if len(r.misfits) > 0 {
		result.Repair = &task.Repair{Misfits: r.misfits}
	}
	goals := t.spec.Goals()
	for _, lesson := range r.lessons {
		written := task.Written{Obstacle: "no code verified it"}
		if result.Verified || lesson.Subtask < len(goals)-1 {
			var err error
			written, err = execute[task.Written](ctx, task.ServerQueue, task.LearnActivity, "Write the goal down",
				task.LearnInput{Call: t.call, Lesson: lesson, Profile: r.prepared.Profile})
			if err != nil {
				written.Obstacle = "the task was interrupted as it ended"
			}
		}
		if warning := t.note(result, lesson, written); warning != "" && len(goals) > 1 {
			result.Warnings = append(result.Warnings, fmt.Sprintf("subtask %d: %s", lesson.Subtask+1, warning))
		} else if warning != "" {
			result.Warnings = append(result.Warnings, warning)
		}
	}
	slices.SortStableFunc(result.Recordings, func(a, b task.Recorded) int { return a.Subtask - b.Subtask })
}

// note enters a lesson into the result, and returns the warning that it deserves.
func (t *taskRun) note(result *task.Result, lesson task.Lesson, written task.Written) string {
	const repaired = "the recording no longer fitted and the agent finished the goal, which may hide a regression. "
	switch {
	case lesson.Key == "" && written.Obstacle != "":
		return "the goal was not recorded, because " + written.Obstacle
	case lesson.Key == "":
		result.Recordings = append(result.Recordings, written.Recorded)
		return ""
	case written.Obstacle != "":
		return repaired + "No new recording is proposed, because " + written.Obstacle
	}
	result.Recordings[slices.IndexFunc(result.Recordings, func(used task.Recorded) bool { return used.Subtask == lesson.Subtask })] = written.Recorded
	if result.Repair.Diff += written.Diff; written.Diff == "" {
		return repaired + "It took the same way, so the app may be slow or flaky"
	}
	return repaired + fmt.Sprintf("If the diff is as meant, use `fleetctl flow accept %s`", t.call.Task)
}

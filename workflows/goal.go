package workflows

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.temporal.io/sdk/workflow"

	"github.com/phonefleet/phonefleet/internal/task"
)

// pursue runs the goal or the flow from the start on the leased phone.
func (t *taskRun) pursue(ctx workflow.Context) (task.Result, error) {
	app, install := t.spec.App[t.call.Lease.Platform], t.spec.InstallOn(t.call.Lease.Platform)
	if t.spec.Selftest != nil {
		return execute[task.Result](ctx, t.phoneQueue(), task.SelftestActivity,
			"Try each capability", task.SelftestInput{Call: t.call, Selftest: *t.spec.Selftest, Install: install})
	}
	t.uncollected = &task.CollectInput{Call: t.call, App: app, Last: true}
	prepared, err := t.prepare(ctx, task.PrepareInput{Call: t.call, App: app, Install: install})
	if err != nil {
		return task.Result{}, err
	}
	if t.spec.Manual != nil {
		t.uncollected = nil
		return t.handOver(ctx, prepared)
	}
	if t.uncollected.Crashes = prepared.Crashes; t.spec.InstallOnly {
		t.uncollected = nil
		return installed(prepared), nil
	}
	screen, err := execute[task.Sight](ctx, t.phoneQueue(), task.ObserveActivity, "Read the first screen", t.call)
	if err != nil {
		return task.Result{}, err
	}
	t.pictures, t.replay = map[string]string{}, replaying{prepared: prepared}
	turn := task.DecideInput{Call: t.call, Screen: screen, Profile: prepared.Profile}
	work := t.pursueGoals
	if t.spec.Flow != nil {
		work = t.followFlow
	} else if t.spec.Instrumentation != nil {
		work = t.runTests
	}
	result, err := t.afterSetup(ctx, &turn, work)
	if err != nil {
		return task.Result{}, err
	}
	collected, err := t.collect(ctx, result)
	if err != nil && prepared.Crashes != "" && result.Status == task.Succeeded {
		return task.Result{}, err // it is no success until the crash log has been read
	}
	if collected.Crash != nil {
		result.Status, result.Verified, result.Failure = task.Failed, false, collected.Crash
	}
	result.Screenshot, result.Steps = collected.Screenshot, turn.Step
	if last := turn.Screen.Fingerprint; last != "" {
		t.pictures[last] = collected.Screenshot
	}
	for i, evidence := range result.Evidence {
		result.Evidence[i].Screenshot = t.pictures[evidence.Screen]
	}
	result.Warnings = slices.Concat(prepared.Warnings, result.Warnings, collected.Warnings)
	t.learn(ctx, &result)
	return result, nil
}

// pursueGoals takes the task's goals in order, and goes on only from one that is verified.
func (t *taskRun) pursueGoals(ctx workflow.Context, turn *task.DecideInput) (task.Result, error) {
	var all task.Result
	goals := t.spec.Goals()
	for i, goal := range goals {
		turn.Subtask, turn.Memory, turn.Last, turn.Answer = i, "", "", ""
		stepsBefore := turn.Step
		result, err := t.reach(ctx, turn)
		if err == nil && result.Status == task.Succeeded {
			result, err = t.judge(ctx, result, &turn.Screen, goal.Expect, t.spec.Strict || i < len(goals)-1)
		}
		if err == nil && result.Status == task.Succeeded && i < len(goals)-1 {
			err = t.picture(ctx, turn.Screen)
		}
		if err != nil {
			return task.Result{}, err
		}
		if len(t.spec.Subtasks) > 0 {
			result.Subtasks = append(slices.Clip(all.Subtasks),
				task.SubtaskEnd{Verified: result.Verified, Answer: result.Answer, Steps: turn.Step - stepsBefore, Evidence: len(result.Evidence)})
		}
		result.Evidence, result.Warnings = slices.Concat(all.Evidence, result.Evidence), slices.Concat(all.Warnings, result.Warnings)
		result.Answer = strings.Trim(all.Answer+"\n"+result.Answer, "\n")
		if all = result; result.Status != task.Succeeded {
			if len(goals) > 1 {
				all.Failure.Message = fmt.Sprintf("subtask %d of %d (%.80s): %s", i+1, len(goals), cmp.Or(goal.Name, goal.Goal), all.Failure.Message)
			}
			break
		}
	}
	return all, nil
}

// loop decides, acts and verifies until the agent has a result. It leaves turn at the last step and screen.
func (t *taskRun) loop(ctx workflow.Context, turn *task.DecideInput) (task.Result, error) {
	var doubts []string
	stale := 0 // risky moves in a row that the screen outran
	for {
		turn.Step++
		turn.ModelCalls = t.modelCalls
		decision, err := execute[task.Decision](ctx, task.ServerQueue, task.DecideActivity, fmt.Sprintf("Step %d: choose", turn.Step), *turn)
		if err != nil {
			return task.Result{}, err
		}
		t.modelCalls, turn.Trail = decision.ModelCalls, decision.Trail
		if decision.Result != nil {
			turn.Step--
			result := *decision.Result
			result.Verified, result.Warnings = result.Verified && doubts == nil, append(result.Warnings, doubts...)
			return result, nil
		}
		if decision.Proves {
			if err := t.picture(ctx, turn.Screen); err != nil {
				return task.Result{}, err
			}
		}
		move := *cmp.Or(decision.Move, &task.Move{Summary: "the answer"})
		var reply task.Reply
		if decision.Question != nil {
			if reply, err = t.ask(ctx, task.AskInput{Call: turn.Call, Question: *decision.Question, Move: move, Screen: turn.Screen}); err != nil {
				return task.Result{}, err
			}
			if !reply.Granted {
				return failed(refusal(*decision.Question, reply)), nil
			}
		}
		acted, seen, err := t.step(ctx, turn.Call, move, turn.Screen)
		if err != nil {
			return task.Result{}, err
		}
		outcome := acted.Outcome
		if stale++; outcome != task.Stale || acted.Unadmitted || move.Risk == "" {
			stale = 0
		} else if stale == task.MaxStale {
			return failed(task.ScreenKeepsChanging(move.Summary, move.Risk)), nil
		}
		// A screen can prove that an unanswered action happened, never that it did not.
		if outcome == task.Unknown && move.Risk != "" && !seen.Proved {
			return failed(task.Fail(task.OutcomeUnknown, "UNANSWERED_ACTION",
				"%s (%s) was sent to %s without an answer, and the screen does not show whether it happened. It was not repeated; check its effect before you submit the task again",
				move.Summary, move.Risk, t.call.Lease.Phone)), nil
		}
		if outcome == task.Unknown && seen.Changed && !seen.Proved {
			doubts = append(doubts, move.Summary+" got no answer, and the screen changed in a way that may have another cause")
		}
		turn.Screen, turn.Memory, turn.Last, turn.Answer = seen.Screen, decision.Memory, outcome, ""
		if decision.Move == nil {
			turn.Answer = reply.Answer
		}
	}
}

// picture keeps a screenshot of a screen that gave evidence.
func (t *taskRun) picture(ctx workflow.Context, screen task.Sight) error {
	if _, kept := t.pictures[screen.Fingerprint]; kept {
		return nil
	}
	collected, err := execute[task.Collected](ctx, t.phoneQueue(), task.CollectActivity, "Picture the evidence", task.CollectInput{Call: t.call})
	t.pictures[screen.Fingerprint] = collected.Screenshot
	return err
}

// step makes one move and looks at what came of it.
func (t *taskRun) step(ctx workflow.Context, call task.Call, move task.Move, screen task.Sight) (task.Acted, task.Verified, error) {
	acted := task.Acted{Outcome: task.Performed}
	if move.Action != nil {
		// Temporal may run Act again. The phone's journal then returns the first run's record.
		var err error
		acted, err = execute[task.Acted](ctx, t.phoneQueue(), task.ActActivity,
			fmt.Sprintf("Step %d: %s", call.Step, move.Summary), task.ActInput{Call: call, Move: move, Screen: screen})
		if err != nil {
			return acted, task.Verified{}, err
		}
	}
	seen, err := execute[task.Verified](ctx, t.phoneQueue(), task.VerifyActivity,
		fmt.Sprintf("Step %d: look after %s (%s)", call.Step, move.Summary, acted.Outcome),
		task.VerifyInput{Call: call, Before: screen, Move: move, Outcome: acted.Outcome})
	return acted, seen, err
}

// judge holds the agent's success against the task's own checks.
func (t *taskRun) judge(ctx workflow.Context, result task.Result, screen *task.Sight, checks []task.Check, strict bool) (task.Result, error) {
	if expect := t.spec.ChecksOn(t.call.Lease.Platform, checks); len(expect) > 0 {
		seen, err := execute[task.Verified](ctx, t.phoneQueue(), task.VerifyActivity,
			"Check the expectations", task.VerifyInput{Call: t.call, Before: *screen, Expect: expect})
		if err != nil {
			return task.Result{}, err
		}
		*screen = seen.Screen
		result.Evidence = append(result.Evidence, seen.Evidence...)
		result.Verified = true
		for _, evidence := range seen.Evidence {
			if !evidence.Satisfied {
				result.Status, result.Verified = task.Failed, false
				result.Failure = cmp.Or(result.Failure, task.Fail(task.CheckFailed, "EXPECTATION_UNMET",
					"expected %s, but saw: %s. Mend the app or the check, or raise `within`", evidence.Requirement, evidence.Observed))
			}
		}
	}
	if result.Status == task.Succeeded && !result.Verified {
		const unverified = "no code checked this success on the phone; add `expect` or --expect-text"
		if strict {
			result.Status, result.Failure = task.Failed, task.Fail(task.Unverified, "NO_EVIDENCE", unverified)
		} else {
			result.Warnings = append(result.Warnings, unverified)
		}
	}
	return result, nil
}

func (t *taskRun) phoneQueue() string { return task.PhoneQueue(t.call.Lease.Host, t.call.Lease.Phone) }

func failed(failure *task.Failure) task.Result {
	return task.Result{Status: task.Failed, Failure: failure}
}

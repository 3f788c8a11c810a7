package workflows

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/phonefleet/phonefleet/internal/task"
)

const (
	// A stretch keeps the phone to itself, so it is short. Later ones grow, which keeps a flow of days within the history's limit.
	firstStretch   = 5 * time.Second
	stretchGrowth  = 200 * time.Millisecond
	longestStretch = 4 * time.Minute
	// A shorter wait is sat out by the next stretch, and adds no timer.
	durableWait = 2 * time.Second
	// longestHistory leaves room, within Temporal's 51,200 events, for one goal of task.MaxSteps.
	longestHistory = 30_000
)

// followFlow runs the task's own flow, and then its checks.
func (t *taskRun) followFlow(ctx workflow.Context, turn *task.DecideInput) (task.Result, error) {
	result, err := t.runFlow(ctx, turn, task.FlowInput{Flow: t.spec.Flow.SHA256, Branch: task.MainFlow, Strict: t.spec.Strict})
	if err != nil || result.Status != task.Succeeded {
		return result, err
	}
	return t.judge(ctx, result, &turn.Screen, t.spec.Expect, t.spec.Strict)
}

// runFlow orders stretches until the flow ends, and between them does what only the server can. It leaves turn at the last step and screen.
func (t *taskRun) runFlow(ctx workflow.Context, turn *task.DecideInput, in task.FlowInput) (task.Result, error) {
	in.Call = t.call
	asks, goals := map[string]int{}, map[string]bool{}
	for {
		if workflow.GetInfo(ctx).GetCurrentHistoryLength() > longestHistory {
			return failed(task.Fail(task.StepLimit, "FLOW_TOO_LONG", "the flow has waited, asked or pursued goals too often for one task; split it into several")), nil
		}
		in.Steps, in.For = turn.Step, task.Duration(min(firstStretch+time.Duration(t.stretches)*stretchGrowth, longestStretch))
		t.stretches++
		stretch, err := execute[task.Stretch](ctx, t.phoneQueue(), task.FlowActivity, fmt.Sprintf("Run the flow from step %d", turn.Step+1), in)
		if err != nil {
			return task.Result{}, err
		}
		turn.Step, turn.Screen, in.Served, in.ServedStep = stretch.Steps, stretch.Screen, nil, stretch.Asker
		switch {
		case stretch.Result != nil:
			return *stretch.Result, nil
		case stretch.Question != nil:
			if asks[stretch.Move.Key]++; asks[stretch.Move.Key] > task.MaxStale {
				return failed(task.ScreenKeepsChanging(stretch.Move.Summary, stretch.Move.Risk)), nil
			}
			turn.Step++
			reply, err := t.ask(ctx, task.AskInput{Call: turn.Call, Question: *stretch.Question, Move: stretch.Move, Screen: stretch.Screen})
			if err != nil || !reply.Granted {
				return failed(refusal(*stretch.Question, reply)), err
			}
		case stretch.Goal != "":
			in.Served, err = t.serveGoal(ctx, turn, stretch.Goal, stretch.Retried || goals[stretch.Goal])
			if goals[stretch.Goal] = true; err == nil && endsTheFlow(in.Served.Failure) {
				return in.Served.Result, nil
			}
		case stretch.Prompt != "":
			in.Served, err = execute[*task.Served](ctx, task.ServerQueue, task.ChatActivity, fmt.Sprintf("Step %d: ask the chat model", stretch.Asker),
				task.ChatInput{Call: turn.Call, Prompt: stretch.Prompt, ModelCalls: t.modelCalls})
			if err == nil {
				t.modelCalls += in.Served.ModelCalls
			}
		case time.Duration(stretch.Sleep) >= durableWait:
			err = workflow.NewTimerWithOptions(ctx, time.Duration(stretch.Sleep), workflow.TimerOptions{Summary: "The flow waits"}).Get(ctx, nil)
		}
		if err != nil {
			return task.Result{}, err
		}
	}
}

// serveGoal has the agent pursue a node's goal.
func (t *taskRun) serveGoal(ctx workflow.Context, turn *task.DecideInput, goal string, again bool) (_ *task.Served, err error) {
	if turn.Screen, err = execute[task.Sight](ctx, t.phoneQueue(), task.ObserveActivity, "Read the screen for a goal", t.call); err != nil {
		return nil, err
	}
	*turn = task.DecideInput{Call: turn.Call, Screen: turn.Screen, Profile: turn.Profile, Goal: goal, StepsBefore: turn.Step, Again: again}
	result, err := t.loop(ctx, turn)
	return &task.Served{Result: result}, err
}

// endsTheFlow keeps a flow from catching what is no node's failure: a person's no, or an action that may have happened.
func endsTheFlow(failure *task.Failure) bool {
	return failure != nil && (failure.Category == task.SafetyBlocked || failure.Category == task.OutcomeUnknown || failure.Reason == task.PersonNeeded)
}

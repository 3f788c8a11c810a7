package workflows

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/phonefleet/phonefleet/internal/task"
)

// ask keeps the phone and waits for a person. A signal only wakes it: the reply
// is read from the task's record, so sending a signal approves nothing.
func (t *taskRun) ask(ctx workflow.Context, in task.AskInput) (task.Reply, error) {
	shown, err := execute[task.Collected](ctx, t.phoneQueue(), task.CollectActivity,
		fmt.Sprintf("Step %d: picture the screen for a person", in.Step), task.CollectInput{Call: in.Call})
	if err != nil {
		return task.Reply{}, err
	}
	in.Screenshot = shown.Screenshot
	asked, err := execute[task.Asked](ctx, task.ServerQueue, task.AskActivity, fmt.Sprintf("Step %d: ask: %s", in.Step, in.Question.Prompt), in)
	if err != nil {
		return task.Reply{}, err
	}
	t.askedAt = workflow.Now(ctx)
	defer func() { t.timeLeft, t.askedAt = t.timeLeft+workflow.Now(ctx).Sub(t.askedAt), time.Time{} }()
	if err := t.show(ctx, task.WaitingForUser); err != nil {
		return task.Reply{}, err
	}
	if asked.Webhook {
		notifying, stop := workflow.WithCancel(ctx)
		defer stop()
		workflow.Go(notifying, func(ctx workflow.Context) {
			_, _ = execute[struct{}](ctx, task.ServerQueue, task.NotifyActivity, "Call the webhook", in.Call) // people have other ways to see the question
		})
	}
	for {
		_, woken, err := awaitSignal(ctx, task.RepliedSignal, asked.Question.ExpiresAt.Sub(workflow.Now(ctx)), "The question expires",
			func(id string) bool { return id == asked.Question.ID })
		if err != nil {
			return task.Reply{}, err
		}
		reply, err := execute[*task.Reply](ctx, task.ServerQueue, task.ResumeActivity,
			fmt.Sprintf("Step %d: read the reply", in.Step), task.ResumeInput{Call: in.Call, Expire: !woken})
		if err != nil {
			return task.Reply{}, err
		}
		if reply != nil {
			return *reply, t.show(ctx, task.Running)
		}
	}
}

// refusal is the failure of a task whose question was denied or expired.
func refusal(question task.Question, reply task.Reply) *task.Failure {
	category, remedy := task.UnsupportedTask, "Change the task so that it need not ask"
	if question.Type == task.Approval {
		category, remedy = task.SafetyBlocked, fmt.Sprintf("The action was not taken; if it is meant, submit with --allow %s", question.Risk)
	}
	if reply.Expired {
		return task.Fail(category, "QUESTION_EXPIRED", "nobody answered in time: %s %s", question.Prompt, remedy)
	}
	return task.Fail(category, "DENIED", "%s said no: %s %s", reply.By, question.Prompt, remedy)
}

package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

// Ask makes a task wait for a person. Repeating it returns the same question.
func (t *Tasks) Ask(ctx context.Context, in task.AskInput, timeout time.Duration) (task.Question, error) {
	defer t.lock(in.Task)()
	in.Question.ID = fmt.Sprintf("%s.q%d-%d", in.Task, in.Attempt, in.Step)
	in.Question.Screenshot, in.Question.ExpiresAt = in.Screenshot != "", time.Now().UTC().Add(timeout)
	if err := t.Store.AddEvent(ctx, in.Task, task.Event{
		Type: task.TaskWaitingForUser, Attempt: in.Attempt, Step: in.Step, Device: in.Lease.Phone, Message: "Asking: " + in.Question.Prompt,
	}); err != nil {
		return task.Question{}, err
	}
	record, err := t.change(ctx, in.Task, func(record *store.Record) bool {
		now := &record.Task
		if now.Status.Final() || now.Attempt != in.Attempt || now.Steps > in.Step || record.Asked.In(in.Call) {
			return false
		}
		record.Asked, record.Screenshot = &store.Asked{AskInput: in}, in.Screenshot
		now.Status, now.Question = task.WaitingForUser, &in.Question
		return true
	})
	if record.Asked.In(in.Call) {
		return record.Asked.Question, err
	}
	return in.Question, err
}

// Answer stores the reply that settle makes of the open question, if it makes one, and wakes the workflow.
func (t *Tasks) Answer(ctx context.Context, id string, settle func(task.Task) (task.Reply, error)) (store.Record, error) {
	var refusal error
	unlock := t.lock(id)
	record, err := t.change(ctx, id, func(record *store.Record) bool {
		var reply task.Reply
		if reply, refusal = settle(record.Task); refusal == nil {
			settleRecord(record, reply)
		}
		return refusal == nil
	})
	unlock()
	if err := errors.Join(err, refusal); err != nil {
		return record, err
	}
	t.reconcile(ctx, id)
	return record, nil
}

func settleRecord(record *store.Record, reply task.Reply) {
	reply.At = time.Now().UTC()
	record.Asked.Reply = &reply
	record.Task.Status, record.Task.Question, record.Task.Replies = task.Running, nil, append(record.Task.Replies, reply)
}

// Resume returns the reply to a step's question, or nil while there is none.
func (t *Tasks) Resume(ctx context.Context, in task.ResumeInput) (*task.Reply, error) {
	defer t.lock(in.Task)()
	record, err := t.change(ctx, in.Task, func(record *store.Record) bool {
		asked := record.Asked
		if !asked.In(in.Call) || asked.Reply == nil && !in.Expire {
			return false
		}
		if asked.Reply == nil {
			settleRecord(record, task.Reply{Question: asked.Question.ID, Prompt: asked.Question.Prompt, Expired: true})
		}
		asked.Heard = true
		return true
	})
	if err != nil {
		return nil, err
	}
	if !record.Asked.In(in.Call) { // the task has moved on
		return &task.Reply{Expired: true}, nil
	}
	reply := record.Asked.Reply
	if reply == nil {
		return nil, nil
	}
	message := "Answered by " + reply.By
	switch {
	case reply.Expired:
		message = "Nobody answered in time, which counts as a no"
	case !reply.Granted:
		message = "Denied by " + reply.By
	case record.Asked.Question.Type == task.Approval:
		message = "Approved by " + reply.By
	}
	return reply, t.Store.AddEvent(ctx, in.Task, task.Event{Type: task.UserAnswerReceived, Attempt: in.Attempt, Step: in.Step, Device: in.Lease.Phone, Message: message})
}

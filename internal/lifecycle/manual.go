package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

// holdPatience is how long a hold waits for its phone, which a drain or a quarantine may keep from it.
const holdPatience = 2 * time.Minute

// HandOver starts a manual lease's time, and returns when that ends.
func (t *Tasks) HandOver(ctx context.Context, call task.Call) (time.Time, error) {
	defer t.lock(call.Task)()
	record, err := t.change(ctx, call.Task, func(record *store.Record) bool {
		now := &record.Task
		if now.Status.Final() || now.Attempt != call.Attempt || !now.HeldUntil.IsZero() {
			return false
		}
		record.Hand, now.HeldUntil = store.Hand{Call: call}, time.Now().UTC().Add(now.Spec.Manual.Length())
		return true
	})
	if err != nil || record.Task.Status.Final() {
		return time.Time{}, err
	}
	return record.Task.HeldUntil, t.Store.AddEvent(ctx, call.Task, task.Event{
		Type: task.HandedOver, Attempt: call.Attempt, Device: call.Lease.Phone,
		Message: fmt.Sprintf("Handed to %s for %s", record.Task.SubmittedBy, record.Task.Spec.Manual.Length()),
	})
}

// Expire returns when a manual lease ends, or zero if it has. Extend cannot revive one that has.
func (t *Tasks) Expire(ctx context.Context, call task.Call) (time.Time, error) {
	defer t.lock(call.Task)()
	record, err := t.Store.Task(ctx, call.Task)
	if _, lasts := record.InHand(); err != nil || !lasts && !record.Task.CancelRequested { // a cancellation ends it in its own way
		return time.Time{}, err
	}
	return record.Task.HeldUntil, nil
}

// Extend makes a manual lease last at least until the given time, if it has not ended.
func (t *Tasks) Extend(ctx context.Context, id string, until time.Time) (store.Record, error) {
	defer t.lock(id)()
	return t.change(ctx, id, func(record *store.Record) bool {
		if _, lasts := record.InHand(); !lasts || !until.After(record.Task.HeldUntil) {
			return false
		}
		record.Task.HeldUntil = until.UTC()
		return true
	})
}

// GiveBack ends a manual lease at once.
func (t *Tasks) GiveBack(ctx context.Context, lease task.Task) error {
	ctx = context.WithoutCancel(ctx)
	if lease.HeldUntil.IsZero() {
		return t.Abandon(ctx, lease.ID)
	}
	if err := t.End(ctx, lease.ID, lease.WorkflowID, task.Result{Status: task.Succeeded, Answer: "Released by " + access.From(ctx).Name}); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_ = t.signal(ctx, devicepool.Ticket{Workflow: lease.WorkflowID}, task.ReleasedSignal, struct{}{}) // without it, the workflow closes at its timer
	return nil
}

// Hold puts a manual lease for a failing task's phone at the head of the queue. Repeating it changes nothing.
func (t *Tasks) Hold(ctx context.Context, call task.Call) error {
	failing, err := t.Store.Task(ctx, call.Task)
	if err != nil || failing.Task.Status.Final() {
		return err
	}
	id, length := task.IDFor("hold\x00"+failing.Task.WorkflowID), failing.Task.Spec.HoldOnFailure
	hold, err := t.accept(access.With(ctx, access.Caller{Name: failing.Task.SubmittedBy}), store.Record{Task: task.Task{
		ID: id, HeldFor: call.Task, Spec: task.Spec{
			Manual: &task.Manual{For: length}, Device: call.Lease.Phone, Priority: math.MaxInt32,
			Timeout: task.Duration(holdPatience), QueueTimeout: task.Duration(holdPatience),
		},
	}})
	if errors.Is(err, store.ErrExists) {
		err = t.start(ctx, hold)
	}
	if err != nil {
		return err
	}
	// Its workflow would queue by itself, but perhaps only after the phone had gone to another.
	described, err := t.temporal.DescribeWorkflowExecution(ctx, id, "")
	if err != nil {
		return err
	}
	if err := t.Enqueue(ctx, id, described.GetWorkflowExecutionInfo().GetExecution().GetRunId(), task.LeaseInput{Call: task.Call{Task: id, Attempt: 1}}); err != nil {
		return err
	}
	defer t.lock(call.Task)()
	if _, err := t.change(ctx, call.Task, func(record *store.Record) bool {
		record.Task.Hold = id
		return true
	}); err != nil {
		return err
	}
	return t.Store.AddEvent(ctx, call.Task, task.Event{
		Type: task.HeldOnFailure, Attempt: call.Attempt, Device: call.Lease.Phone, Message: fmt.Sprintf("Keeping the phone for %s, as the lease %s", length, id),
	})
}

// AskByHand stores the question about an action by hand in place of the last one. With nil it only withdraws that.
// A manual lease then waits like any task, so that another person can approve.
func (t *Tasks) AskByHand(ctx context.Context, id string, in *task.AskInput) (store.Record, error) {
	defer t.lock(id)()
	return t.change(ctx, id, func(record *store.Record) bool {
		if _, lasts := record.InHand(); !lasts {
			return false
		}
		var asked *store.Asked
		if in != nil {
			asked = &store.Asked{AskInput: *in, Heard: true} // no workflow waits for it
		}
		switch now := &record.Task; {
		case now.Spec.Manual == nil:
			record.Hand.Asked = asked
		case in == nil:
			record.Asked, now.Status, now.Question = nil, task.Running, nil
		default:
			record.Asked, record.Screenshot, now.Status, now.Question = asked, in.Screenshot, task.WaitingForUser, &in.Question
		}
		return true
	})
}

// ApproveByHand approves the question of AskByHand, if it is still open, in the name of the caller.
func (t *Tasks) ApproveByHand(ctx context.Context, id, questionID string) (store.Record, error) {
	defer t.lock(id)()
	return t.change(ctx, id, func(record *store.Record) bool {
		asked, by := record.AskedByHand(), access.From(ctx).Name
		if asked == nil || asked.Question.ID != questionID || asked.Reply != nil {
			return false
		}
		reply := task.Reply{Question: questionID, Prompt: asked.Question.Prompt, Granted: true, Answer: "approve", By: by, Token: by, At: time.Now().UTC()}
		if record.Task.Spec.Manual != nil {
			settleRecord(record, reply)
		} else {
			asked.Reply, record.Task.Replies = &reply, append(record.Task.Replies, reply)
		}
		return true
	})
}

package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/telemetry"
)

// SelectorOf returns what a phone must fit to take a task.
func SelectorOf(spec task.Spec) devicepool.Selector {
	on := devicepool.Selector{}
	maps.Copy(on, spec.On)
	if spec.Device != "" {
		on["device"] = spec.Device
	}
	return on
}

// Enqueue puts a workflow in the queue for a phone.
func (t *Tasks) Enqueue(ctx context.Context, workflowID, runID string, in task.LeaseInput) error {
	defer t.lock(in.Task)()
	record, err := t.Store.Task(ctx, in.Task)
	if err != nil || record.Task.Status.Final() || record.Task.WorkflowID != workflowID {
		return err
	}
	on := SelectorOf(record.Task.Spec)
	if len(in.Avoid) > 0 {
		if fitting, _ := t.Pool.Check(on); !slices.ContainsFunc(fitting, func(p devicepool.Phone) bool {
			return !slices.Contains(in.Avoid, p.ID)
		}) {
			return task.Fail(task.DeviceUnavailable, "NO_OTHER_PHONE",
				"%s. No other phone fits, and starting over on that one would repeat what the task did there; read `fleetctl events %s`, then submit it again", in.Loss, in.Task)
		}
	}
	return t.Pool.Enqueue(ctx, devicepool.Ticket{
		Workflow: workflowID, Run: runID, Task: in.Task, Attempt: in.Attempt,
		On: on, Priority: record.Task.Spec.Priority, Since: record.Task.CreatedAt, Avoid: in.Avoid,
		Resources: record.Task.Spec.Resources,
	})
}

// Release gives up an attempt's lost phone, and returns what the task has done so far.
func (t *Tasks) Release(ctx context.Context, workflowID string, in task.ReleaseInput) (effects task.Effects, err error) {
	defer t.lock(in.Task)()
	if err := t.Pool.Release(ctx, workflowID, in.Attempt); err != nil {
		return effects, err
	}
	if effects, _, err = t.effects(ctx, in.Task); err != nil {
		return effects, err
	}
	if err := t.Store.AddEvent(ctx, in.Task, task.Event{Type: task.TaskRecovering, Attempt: in.Attempt, Device: in.Lease.Phone, Message: in.Reason}); err != nil {
		return effects, err
	}
	_, err = t.change(ctx, in.Task, func(record *store.Record) bool {
		if record.Task.Status.Final() || record.Task.Attempt != in.Attempt {
			return false
		}
		record.Task.Status, record.Task.Effects = task.Recovering, effects
		record.Task.Question, record.Asked = nil, nil
		return true
	})
	return effects, err
}

func (t *Tasks) granted(ctx context.Context, lease devicepool.Lease, phone devicepool.Phone) error {
	if err := t.noteGrant(ctx, lease, phone); err != nil {
		return err
	}
	return t.signal(ctx, lease.Ticket, task.GrantedSignal, task.Lease{
		Phone: lease.Phone, Host: lease.Host, Platform: string(phone.Platform), Epoch: lease.Epoch, Attempt: lease.Ticket.Attempt,
	})
}

func (t *Tasks) noteGrant(ctx context.Context, lease devicepool.Lease, phone devicepool.Phone) error {
	ticket := lease.Ticket
	defer t.lock(ticket.Task)()
	current := func(now task.Task) bool {
		return !now.Status.Final() && now.WorkflowID == ticket.Workflow && now.Attempt <= ticket.Attempt
	}
	record, err := t.Store.Task(ctx, ticket.Task)
	if err != nil || !current(record.Task) {
		return err
	}
	if err := t.Store.AddEvent(ctx, ticket.Task, task.Event{
		Type: task.TaskStarted, Attempt: ticket.Attempt, Device: lease.Phone,
		Message: fmt.Sprintf("Leased %s (%s) on host %s%s", lease.Phone, phone.Model, lease.Host, describeItems(lease)),
	}); err != nil {
		return err
	}
	if record.Task.StartedAt.IsZero() && record.Retries == 0 {
		telemetry.QueueSeconds.Observe(time.Since(record.Task.CreatedAt).Seconds())
	}
	_, err = t.change(ctx, ticket.Task, func(record *store.Record) bool {
		now := &record.Task
		if now.Attempt < ticket.Attempt {
			now.Steps = 0
		}
		if now.StartedAt.IsZero() {
			now.StartedAt = time.Now().UTC()
		}
		if now.Question == nil { // after a restart, grants are sent again
			now.Status = task.Running
		}
		now.Device, now.Attempt, now.Resources = lease.Phone, ticket.Attempt, resourcesOf(lease)
		return true
	})
	return err
}

func (t *Tasks) lost(ctx context.Context, lease devicepool.Lease, reason string) error {
	return t.signal(ctx, lease.Ticket, task.LostSignal, task.Loss{Attempt: lease.Ticket.Attempt, Reason: reason})
}

// signal counts a closed workflow as told, because awaitClose ends its lease.
func (t *Tasks) signal(ctx context.Context, ticket devicepool.Ticket, name string, payload any) error {
	err := t.temporal.SignalWorkflow(ctx, ticket.Workflow, ticket.Run, name, payload)
	if isNotFound(err) {
		return nil
	}
	return err
}

func (t *Tasks) awaitClose(ctx context.Context, ticket devicepool.Ticket) error {
	closing := t.temporal.GetWorkflowHistory(ctx, ticket.Workflow, ticket.Run, true, enums.HISTORY_EVENT_FILTER_TYPE_CLOSE_EVENT)
	if !closing.HasNext() {
		return errors.New("the wait for the workflow to close ended early")
	}
	if _, err := closing.Next(); err != nil && !isNotFound(err) {
		return err
	}
	select {
	case <-t.opened:
		// Ending the task revokes the lease, which cancels ctx.
		t.reconcile(context.WithoutCancel(ctx), ticket.Task)
	case <-ctx.Done():
	}
	return nil
}

func isNotFound(err error) bool {
	_, found := errors.AsType[*serviceerror.NotFound](err)
	return found
}

package service

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const maxLeaseWait = time.Minute

// TakeLease queues for a phone to use by hand. The same key and request give the same lease.
func (s *Service) TakeLease(ctx context.Context, asked wire.LeaseRequest, idempotencyKey string) (wire.Lease, error) {
	if err := access.Require(ctx, access.Submitter, "lease a phone"); err != nil {
		return wire.Lease{}, err
	}
	if asked.Tunnel {
		if err := access.RequireTunnel(ctx); err != nil {
			return wire.Lease{}, err
		}
	}
	accepted, _, err := s.Submit(ctx, task.Spec{
		Manual: &task.Manual{For: asked.For}, Name: asked.Name, On: asked.On, Device: asked.Device,
		Priority: asked.Priority, QueueTimeout: asked.QueueTimeout, Allow: asked.Allow,
	}, idempotencyKey)
	if err != nil {
		return wire.Lease{}, err
	}
	return s.Lease(ctx, accepted.ID, 0)
}

// leaseRecord finds a manual lease, also by the task that it is the hold of, or a task that waits at a handoff.
func (s *Service) leaseRecord(ctx context.Context, id string) (store.Record, error) {
	record, err := s.record(ctx, id)
	if err != nil {
		return record, err
	}
	if record.Task.Hold != "" {
		return s.record(ctx, record.Task.Hold)
	}
	if _, handoff := record.InHand(); record.Task.Spec.Manual == nil && !handoff {
		return record, wire.Conflict("%s is a task that is %s, and it neither waits at a handoff nor holds its phone after a failure; `fleetctl lease` takes a phone",
			id, record.Task.Status)
	}
	return record, nil
}

// mayHandle lets others than the owner help with a task, but not reach into a lease.
func mayHandle(ctx context.Context, held task.Task) error {
	switch {
	case access.From(ctx).Name == held.SubmittedBy:
		return access.Require(ctx, access.Submitter, "use a phone by hand")
	case held.Spec.Manual == nil || held.HeldFor != "":
		return access.Require(ctx, access.Approver, "use the phone of a task that "+held.SubmittedBy+" submitted")
	default:
		return access.Require(ctx, access.Admin, "use a phone that "+held.SubmittedBy+" has leased")
	}
}

func (s *Service) viewLease(ctx context.Context, record store.Record) wire.Lease {
	held := s.view(record)
	call, active := record.InHand()
	lease := wire.Lease{
		ID: held.ID, Kind: wire.ManualLease, State: wire.LeaseEnded, Reason: held.Reason, Name: held.Spec.Name, Device: held.Device,
		Platform: cmp.Or(call.Lease.Platform, record.Hand.Call.Lease.Platform), Owner: held.SubmittedBy, FailedTask: held.HeldFor, ExpiresAt: held.HeldUntil, Failure: held.Failure,
		Own: held.SubmittedBy == access.From(ctx).Name,
	}
	if held.HeldFor != "" {
		lease.Kind = wire.FailureHold
	} else if held.Spec.Manual == nil && active {
		lease.Kind, lease.ExpiresAt = wire.HandoffLease, held.Question.ExpiresAt
	}
	switch {
	case active:
		unnoted, _ := access.WithNote(ctx)
		lease.State, lease.MayControl = wire.LeaseActive, mayHandle(unnoted, held) == nil
	case held.Failure != nil:
		lease.Reason = held.Failure.Message
	case held.CancelRequested:
		lease.Reason = "The lease was cancelled"
	case held.Status.Final() || !held.HeldUntil.IsZero():
		lease.Reason = cmp.Or(held.Answer, "The lease expired")
	default:
		lease.State, lease.Reason = wire.LeaseQueued, cmp.Or(held.Reason, "preparing "+held.Device)
	}
	return lease
}

// Lease returns a lease. While that is queued, it first waits for up to wait.
func (s *Service) Lease(ctx context.Context, id string, wait time.Duration) (wire.Lease, error) {
	if wait < 0 || wait > maxLeaseWait {
		return wire.Lease{}, wire.Invalid("wait is %s; give up to %s, and ask again", wait, maxLeaseWait)
	}
	record, err := s.leaseRecord(ctx, id)
	if err != nil {
		return wire.Lease{}, err
	}
	settled := func() bool { return s.viewLease(ctx, record).State != wire.LeaseQueued }
	if wait > 0 && !settled() {
		deadline := time.Now().Add(wait)
		err = s.Tasks.Store.Follow(ctx, record.Task.ID, store.Follower{
			OnEvent: func(task.Event) {}, OnRecord: func(latest store.Record) { record = latest },
			Tick: min(wait, time.Second), Done: func() bool { return settled() || !time.Now().Before(deadline) },
		})
	}
	return s.viewLease(ctx, record), err
}

// Leases lists those that have not ended, and the handoffs, newest first.
func (s *Service) Leases(ctx context.Context) ([]wire.Lease, error) {
	leases := []wire.Lease{}
	for _, id := range s.Tasks.FindInHand() {
		record, err := s.record(ctx, id)
		if err != nil {
			return nil, err
		}
		if lease := s.viewLease(ctx, record); lease.State == wire.LeaseActive || lease.State == wire.LeaseQueued && record.Task.Spec.Manual != nil {
			leases = append(leases, lease)
		}
	}
	return leases, nil
}

// ownLease returns a manual lease that the caller may change.
func (s *Service) ownLease(ctx context.Context, id string) (store.Record, error) {
	record, err := s.leaseRecord(ctx, id)
	if err != nil {
		return record, err
	}
	if record.Task.Spec.Manual == nil {
		return record, wire.Conflict("%s waits at a handoff, which `fleetctl approve %[1]s` or `fleetctl deny %[1]s` ends", id)
	}
	return record, mayHandle(ctx, record.Task)
}

// ExtendLease makes a lease last at least this long from now.
func (s *Service) ExtendLease(ctx context.Context, id string, by time.Duration) (wire.Lease, error) {
	if by <= 0 || by > task.MaxLease {
		return wire.Lease{}, wire.Invalid("the extension is %s; give a positive duration up to %s", by, task.MaxLease)
	}
	record, err := s.ownLease(ctx, id)
	if err == nil {
		record, err = s.Tasks.Extend(ctx, record.Task.ID, time.Now().Add(by))
	}
	if err != nil {
		return wire.Lease{}, err
	}
	access.Note(ctx, fmt.Sprintf("%s for %s", record.Task.Device, by))
	lease := s.viewLease(ctx, record)
	return lease, refuseInactive(lease)
}

// ReleaseLease ends a lease, or takes it out of the queue. Doing so again is harmless.
func (s *Service) ReleaseLease(ctx context.Context, id string) (wire.Lease, error) {
	record, err := s.ownLease(ctx, id)
	if err == nil && !record.Task.Status.Final() {
		err = s.Tasks.GiveBack(ctx, record.Task)
	}
	if err != nil {
		return wire.Lease{}, err
	}
	access.Note(ctx, record.Task.Device)
	return s.Lease(ctx, record.Task.ID, 0)
}

func refuseInactive(lease wire.Lease) error {
	switch lease.State {
	case wire.LeaseQueued:
		return wire.Conflict("%s has no phone yet (%s); wait until it is active", lease.ID, lease.Reason)
	case wire.LeaseEnded:
		return wire.Conflict("the lease %s has ended (%s); take a new one", lease.ID, lease.Reason)
	default:
		return nil
	}
}

package activities

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/clock"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/telemetry"
)

const (
	maxSends    = 3
	resendDelay = 200 * time.Millisecond
)

// A change is an action on its way through the gate.
type change struct {
	key    string
	action adapters.Action
	entry  store.Entry
	// do, unless it is nil, is sent in place of the action. It may add to the entry.
	do func(context.Context, *store.Entry) error
	// move and screen are what a person saw, if the action needs approval.
	move   task.Move
	screen task.Sight
	// outdated says why the action no longer suits the screen, or nothing if it does. It may be nil.
	outdated func(context.Context) (string, error)
	// unjournalled says that the caller, in this turn, knows the journal to lack the key.
	unjournalled bool
}

// pass is the gate: the one way in which anything changes a phone. For one key
// it sends at most one action that takes effect, however often it is called and
// wherever a process dies. The caller holds the phone's turn.
func (p *phone) pass(ctx context.Context, v visit, c change) (store.Entry, error) {
	if !c.unjournalled || c.entry.HasOutsideEffects() {
		if entry, known, err := p.recall(ctx, c.key); known || err != nil {
			return entry, err
		}
	}
	entry := c.entry
	err := p.checkApproved(ctx, v.call, c)
	if err != nil {
		return entry, err
	}
	if c.outdated != nil {
		if entry.Detail, err = c.outdated(ctx); err != nil {
			return entry, err
		} else if entry.Detail != "" {
			entry.Outcome = task.Stale
			return p.record(ctx, c, entry)
		}
	}
	// The entry precedes the intent, so whoever revokes the lease finds every admitted action in the journal.
	if err := p.store.CreateEntry(ctx, c.key, entry); errors.Is(err, store.ErrExists) {
		if first, known, err := p.recall(ctx, c.key); known {
			return first, err
		}
		return entry, err // a cluster says so while another's write is only proposed
	} else if err != nil {
		p.unsaved[c.key] = unsent(entry, err) // the write may have landed
		return entry, err
	}
	if c.do != nil { // a command may run for minutes, so that one does end with the task
		do, stoppable := c.do, ctx
		c.do = func(_ context.Context, entry *store.Entry) error { return do(stoppable, entry) }
	}
	// A cancellation now would only turn a known outcome into an unknown one.
	ctx = context.WithoutCancel(ctx)
	entry, admitErr := p.send(ctx, v, c)
	entry, err = p.record(ctx, c, entry)
	if errors.Is(admitErr, devicepool.ErrStaleLease) {
		return entry, admitErr
	}
	return entry, err
}

// recall returns the journal's entry for a key, if there is one.
func (p *phone) recall(ctx context.Context, key string) (entry store.Entry, known bool, err error) {
	if entry, err = p.store.Entry(ctx, key); errors.Is(err, store.ErrNotFound) {
		return entry, false, nil
	}
	if err == nil && entry.Outcome == "" { // a process that lived would have recorded it
		entry.Cause = store.Unreachable
		entry, err = p.record(ctx, change{key: key, action: adapters.Action{Kind: "interrupted"}}, unanswered(entry, "its host stopped before the phone answered"))
	}
	return entry, true, err
}

// send writes the intent and performs the action. It tries again only a
// harmless action that certainly did not reach the phone. The error is that of
// a failed admission, for which the entry says that nothing was sent.
func (p *phone) send(ctx context.Context, v visit, c change) (store.Entry, error) {
	entry := c.entry
	for sends := 1; ; sends++ {
		if err := p.leases.Admit(ctx, v.lease, c.key); errors.Is(err, devicepool.ErrAlreadyAdmitted) {
			entry.Cause = store.Unreachable
			return unanswered(entry, "another process of this host was sending it"), nil
		} else if err != nil {
			return unsent(entry, err), err
		}
		p.latest = sighting{}
		var err error
		if c.do != nil {
			err = c.do(ctx, &entry)
		} else {
			err = p.perform(ctx, v, c.action)
		}
		detail := p.secrets.redactor.Text(fmt.Sprint(err))
		if c.move.Secret != "" || entry.Secret { // the error could quote a part of it, which masking would miss
			detail = "the phone did not confirm that it typed the secret"
		}
		if entry.Cause = causeOf(err); entry.Cause == store.OutOfService || entry.Cause == store.Unreachable {
			p.suspect(p.id)
		}
		switch {
		case err == nil:
			entry.Outcome = task.Performed
			return entry, nil
		case !errors.Is(err, adapters.ErrNotPerformed):
			return unanswered(entry, detail), nil
		case sends == maxSends || entry.HasOutsideEffects() || entry.Cause != store.Unreachable:
			entry.Outcome, entry.Detail = task.Refused, detail
			return entry, nil
		}
		clock.Pause(ctx, resendDelay)
	}
}

func causeOf(err error) store.Cause {
	switch {
	case errors.Is(err, adapters.ErrOutOfService):
		return store.OutOfService
	case errors.Is(err, adapters.ErrUnsupported):
		return store.Unsupported
	case errors.Is(err, adapters.ErrUnreachable):
		return store.Unreachable
	default:
		return ""
	}
}

// lost returns the failure that moves a task to another phone, if the entry shows this one to be at fault.
func (p *phone) lost(entry store.Entry) error {
	if entry.Cause != store.OutOfService {
		return nil
	}
	return task.Fail(task.DeviceUnavailable, task.PhoneLost, "%s is out of service: %s", p.id, entry.Detail)
}

func unsent(entry store.Entry, err error) store.Entry {
	entry.Outcome, entry.Detail, entry.Cause = task.Refused, "it was not sent: "+err.Error(), store.Unreachable
	entry.Unadmitted = true
	return entry
}

func unanswered(entry store.Entry, detail string) store.Entry {
	entry.Outcome, entry.Detail = task.Unknown, detail
	return entry
}

// checkApproved reads the task's own record, so that nothing which passed through a workflow can unlock a risk.
func (p *phone) checkApproved(ctx context.Context, call task.Call, c change) error {
	entry, app := c.entry, c.action.App.ID
	opens := func(listed adapters.App) bool { return listed.ID == app }
	if c.action.Kind == adapters.OpenSettings {
		app, opens = "Settings", func(listed adapters.App) bool { return strings.HasSuffix(listed.ID, ".settings") }
	}
	launches := c.action.Kind == adapters.Launch || c.action.Kind == adapters.OpenSettings || c.action.Kind == adapters.OpenLink && app != ""
	if launches && len(p.allowed) > 0 && !slices.ContainsFunc(p.allowed, opens) {
		return task.Fail(task.SafetyBlocked, "APP_NOT_ALLOWED", "%s is not among the apps that host %s may launch; add it there with --app", app, call.Lease.Host)
	}
	if entry.Risk == "" {
		return nil
	}
	record, err := p.store.Task(ctx, call.Task)
	asked := record.AskedAbout(c.move)
	approved := asked.Approves(call, c.move) && asked.Screen.Fingerprint == c.screen.Fingerprint
	if err == nil && !approved && !slices.Contains(record.Task.Spec.Allow, entry.Risk) {
		return task.Fail(task.SafetyBlocked, "NOT_APPROVED", "%s is classed as %s, which nobody approved; if it is meant, submit with --allow %s",
			entry.Summary, entry.Risk, entry.Risk)
	}
	return err
}

// record journals an outcome. Until that works the outcome is kept in memory,
// so that an outage of NATS does not turn it into an unknown one.
func (p *phone) record(ctx context.Context, c change, entry store.Entry) (store.Entry, error) {
	telemetry.Actions.WithLabelValues(string(c.action.Kind), string(entry.Outcome)).Inc()
	p.unsaved[c.key] = entry
	return entry, p.saveOutcomes(ctx)
}

func (p *phone) saveOutcomes(ctx context.Context) error {
	for key, entry := range p.unsaved {
		// Out of reach, the phone was freed by force and leased again. The action stays unknown.
		if err := p.store.PutEntry(ctx, key, entry); err != nil && !errors.Is(err, store.ErrOutOfReach) {
			return err
		}
		delete(p.unsaved, key)
	}
	return nil
}

package activities

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"go.temporal.io/sdk/worker"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/buildcache"
	"github.com/phonefleet/phonefleet/internal/clock"
	"github.com/phonefleet/phonefleet/internal/health"
	"github.com/phonefleet/phonefleet/internal/remote"
	"github.com/phonefleet/phonefleet/internal/roster"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

// surroundings are what a host's phones share.
type surroundings struct {
	store  *store.Store
	leases *devicepool.Host
	conn   *nats.Conn
	clocks config.Config
	// allowed, unless it is empty, holds the only apps that may be launched.
	allowed []adapters.App
	// suspect has a phone's health checked.
	suspect func(id string)
	carer   *health.Carer
	builds  *buildcache.Cache
	// installing holds a token for each install under way.
	installing chan struct{}
}

// A phone is the worker beside one phone's cable. It outlives the phone's links.
type phone struct {
	*surroundings
	id string

	linking sync.Mutex
	linked  roster.Entry // without a Device while the phone is away

	occupant atomic.Pointer[occupant]
	guests   guests
	// tunnelled is the epoch of the last lease whose tunnel is in the journal.
	tunnelled atomic.Uint64

	// waiting counts those who want the turn.
	waiting atomic.Int32
	// turn is held for every use of the phone, and guards the fields below.
	turn chan struct{}
	// latest is the last screen that a task saw, until an action outdates it.
	latest sighting
	// unsaved holds outcomes that the journal could not yet take, by key.
	unsaved map[string]store.Entry
	trouble trouble
	blind   blindness
	secrets heldSecrets
	dossier *dossier
	flow    loadedFlow
	// unmasked is the last capture as the phone gave it. It never leaves this process.
	unmasked adapters.Screen
}

type sighting struct {
	task.Sight
	at time.Time
}

// trouble counts the failed captures in a row during one lease.
type trouble struct {
	epoch uint64
	count int
	since time.Time
}

func newPhone(id string, around *surroundings) *phone {
	return &phone{surroundings: around, id: id, turn: make(chan struct{}, 1), unsaved: map[string]store.Entry{}}
}

func (p *phone) register(registry worker.ActivityRegistry) {
	register(registry, task.PrepareActivity, leased(p, p.prepare))
	register(registry, task.ObserveActivity, leased(p, p.observe))
	register(registry, task.ActActivity, leased(p, p.act))
	register(registry, task.VerifyActivity, leased(p, p.verify))
	register(registry, task.FlowActivity, leased(p, p.runFlow))
	register(registry, task.InstrumentActivity, leased(p, p.instrument))
	register(registry, task.CollectActivity, p.collecting)
	register(registry, task.SelftestActivity, leased(p, p.selftest))
}

// A visit is one activity's use of a phone, under a lease that was current when it began.
type visit struct {
	call   task.Call
	lease  devicepool.Lease
	device adapters.Device
	about  devicepool.Phone
}

// leased runs an activity alone on the phone, and only for its current holder.
// Looking is fenced as acting is, or a task could be judged by another's screen.
func leased[In input, Out any](p *phone, run func(context.Context, visit, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (out Out, err error) {
		if err := p.take(ctx); err != nil {
			return out, err
		}
		defer p.give()
		v := visit{call: in.Caller()}
		ctx, leave := p.occupy(ctx, v.call)
		defer leave()
		if err = p.saveOutcomes(ctx); err == nil {
			v.lease, err = p.leases.Check(ctx, p.id, v.call.Lease.Epoch, v.call.FirstRun)
		}
		if err == nil {
			v.device, v.about, err = p.device()
		}
		if err == nil {
			err = p.fetchSecrets(ctx, v.call.Task, v.about)
		}
		if err == nil {
			err = p.attend(ctx, v, in)
		}
		if err == nil {
			out, err = run(ctx, v, in)
		}
		if errors.Is(err, devicepool.ErrStaleLease) {
			err = task.Fail(task.DeviceUnavailable, task.PhoneLost, "%v", err)
		}
		return out, err
	}
}

func (p *phone) link(entry roster.Entry) {
	p.linking.Lock()
	defer p.linking.Unlock()
	p.linked = entry
}

func (p *phone) device() (adapters.Device, devicepool.Phone, error) {
	p.linking.Lock()
	defer p.linking.Unlock()
	if p.linked.Device == nil {
		return nil, devicepool.Phone{}, fmt.Errorf("%s is not attached or not in service; `fleetctl devices` says why", p.id)
	}
	return p.linked.Device, p.linked.Phone, nil
}

// peek looks at the phone for a person, between the steps of whatever task runs.
func (p *phone) peek(ctx context.Context, look remote.Look) (view remote.View, err error) {
	if err := p.take(ctx); err != nil {
		return view, err
	}
	defer p.give()
	device, about, err := p.device()
	if err == nil && look.Holder != "" {
		err = p.fetchSecrets(ctx, look.Holder, about)
	}
	if err != nil {
		return view, err
	}
	if view.Apps = p.allowed; look.WithApps && len(view.Apps) == 0 {
		view.Apps, _ = device.Apps(ctx) // the agent then looks for icons
	}
	view.Screen, err = read(ctx, device)
	view.Screen = p.secrets.redactor.Screen(view.Screen)
	return view, err
}

// drain returns once nothing that was sent under a revoked lease can still reach the phone.
func (p *phone) drain(ctx context.Context, lease devicepool.Lease) error {
	p.guests.evict(lease.Epoch)
	p.dismiss(func(running task.Call) bool { return running.Lease.Epoch <= lease.Epoch })
	if err := p.take(ctx); err != nil {
		return err
	}
	defer p.give()
	if p.dossier != nil && p.dossier.epoch <= lease.Epoch {
		p.stopFilming(ctx, filmHaste)
	}
	if p.secrets.task == lease.Ticket.Task {
		p.secrets.forget()
	}
	if err := p.saveOutcomes(ctx); err != nil || lease.Intent.Key == "" {
		return err
	}
	entry, err := p.store.Entry(ctx, lease.Intent.Key)
	if err != nil && !errors.Is(err, store.ErrNotFound) { // its task is pruned if the host was away for that long
		return err
	}
	// An unanswered command may run on in the adb server or on the phone.
	if entry.Unsettled() && !clock.Pause(ctx, min(time.Until(lease.Intent.At.Add(p.clocks.CommandTimeout)), p.clocks.CommandTimeout)) {
		return ctx.Err()
	}
	return p.restore(ctx, lease)
}

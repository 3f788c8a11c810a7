package activities

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/hand"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

// maxShellBytes bounds each of the two outputs of a person's command.
const maxShellBytes = 4 << 20

// guests are the requests and tunnels of people, which the end of a lease cuts short.
type guests struct {
	mu      sync.Mutex
	present map[*guest]struct{}
}

type guest struct {
	epoch uint64
	cut   func()
}

// admit must come before the lease is checked, so that a revocation is either read or finds the guest.
func (g *guests) admit(epoch uint64, cut func()) (leave func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.present == nil {
		g.present = map[*guest]struct{}{}
	}
	admitted := &guest{epoch, cut}
	g.present[admitted] = struct{}{}
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.present, admitted)
	}
}

func (g *guests) count() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.present)
}

// evict returns once no tunnel of this lease, or of an earlier one, leads to the phone.
func (g *guests) evict(epoch uint64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for present := range g.present {
		if present.epoch <= epoch {
			present.cut()
		}
	}
}

// serveHand answers a person's request.
func (h *host) serveHand(ctx context.Context, request hand.Request) (reply hand.Reply, _ io.ReadWriteCloser, err error) {
	switch p := h.phone(request.Lease.Phone); request.Op {
	case hand.Glance:
		reply.Image, err = p.glance(ctx, request.Task)
	case hand.ADBFeatures, hand.ADBService:
		return p.serveTunnel(ctx, request)
	default:
		reply, err = p.inHand(ctx, request, p.obey)
	}
	return reply, nil, err
}

// inHand is leased, for as long as the task's record gives the phone to a person.
func (p *phone) inHand(ctx context.Context, request hand.Request, run func(context.Context, visit, store.Record, hand.Request) (hand.Reply, error)) (hand.Reply, error) {
	ctx, cut := context.WithCancelCause(ctx)
	defer cut(nil)
	defer p.guests.admit(request.Lease.Epoch, func() { cut(hand.ErrEnded) })()
	reply, err := leased(p, func(ctx context.Context, v visit, request hand.Request) (hand.Reply, error) {
		// Read in the phone's turn, so that nothing comes between the steps of a task that has gone on.
		record, err := p.store.Task(ctx, request.Task)
		if err != nil {
			return hand.Reply{}, err
		}
		if call, ok := record.InHand(); !ok || call != request.Call {
			return hand.Reply{}, hand.ErrEnded
		}
		reply, err := run(ctx, v, record, request)
		if err != nil {
			err = redacted{err, p.secrets.redactor}
		}
		return reply, err
	})(ctx, request)
	if failure, final := errors.AsType[*task.Failure](err); final && failure.Reason == task.PhoneLost || err != nil && errors.Is(context.Cause(ctx), hand.ErrEnded) {
		err = hand.ErrEnded
	}
	return reply, err
}

func (p *phone) obey(ctx context.Context, v visit, record store.Record, request hand.Request) (reply hand.Reply, err error) {
	switch request.Op {
	case hand.Screen:
		reply.Screen, err = p.capture(ctx, v)
	case hand.Screenshot:
		reply.Image, err = p.screenshot(ctx, v)
	case hand.Node:
		reply, err = p.runByHand(ctx, v, record, request)
	case hand.Shell:
		reply.Shell, err = p.shellByHand(ctx, v, request)
	default:
		err = fmt.Errorf("this host does not know the request %q; upgrade fleethost", request.Op)
	}
	return reply, err
}

// glance pictures the phone for anyone, as peek reads it.
func (p *phone) glance(ctx context.Context, holder string) ([]byte, error) {
	if err := p.take(ctx); err != nil {
		return nil, err
	}
	defer p.give()
	device, about, err := p.device()
	if err == nil && holder != "" {
		err = p.fetchSecrets(ctx, holder, about)
	}
	if err != nil {
		return nil, err
	}
	image, err := p.screenshot(ctx, visit{device: device})
	if err != nil {
		return nil, redacted{err, p.secrets.redactor}
	}
	return image, nil
}

// shellByHand takes a command line through the gate. Its output is not stored.
func (p *phone) shellByHand(ctx context.Context, v visit, request hand.Request) (result adapters.ShellResult, err error) {
	shell, ok := v.device.(adapters.Shell)
	if !ok {
		return result, errors.New("this phone has no shell")
	}
	mask, event := p.secrets.redactor.Text, newEvent(v.call, task.HandControl)
	entry, err := p.pass(ctx, v, change{
		key: store.JournalKey(v.call, request.Branch()), action: adapters.Action{Kind: "shell"},
		entry: store.Entry{Summary: fmt.Sprintf("Run %.200q", mask(request.Text)), Outside: true},
		do: func(ctx context.Context, _ *store.Entry) (err error) {
			result, err = shell.Shell(ctx, request.Text, hand.WorkTime)
			return err
		},
	})
	if err != nil {
		return result, err
	}
	event.Message = fmt.Sprintf("%s: %s: %s", request.By, entry.Summary, entry.Outcome)
	if err := p.store.AddNamedEvent(context.WithoutCancel(ctx), v.call.Task, request.Branch(), event); err != nil {
		return result, err
	}
	switch {
	case entry.Outcome == task.Unknown:
		return result, fmt.Errorf("the command may have run, but gave no answer: %s", entry.Detail)
	case entry.Outcome != task.Performed:
		return result, fmt.Errorf("the command did not run: %s", entry.Detail)
	case max(len(result.Stdout), len(result.Stderr)) > maxShellBytes:
		return adapters.ShellResult{}, fmt.Errorf("the command ran, and printed more than %d MiB; filter its output on the phone", maxShellBytes>>20)
	}
	result.Stdout, result.Stderr = mask(result.Stdout), mask(result.Stderr)
	return result, nil
}

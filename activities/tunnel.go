package activities

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/clock"
	"github.com/phonefleet/phonefleet/internal/hand"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

const (
	// fenceInterval is how often an open tunnel reads its lease, in case its host misses the revocation.
	fenceInterval = 2 * time.Second
	// maxStreams keeps a tool that leaks them from starving the adb server that other phones share.
	maxStreams = 256
)

// An adbDevice leads to the services of its own adbd, and to nothing else of the adb server.
type adbDevice interface {
	ADBFeatures(ctx context.Context) ([]string, error)
	// OpenADB returns a stream that outlives ctx. It sends nothing to the phone once ctx has ended.
	OpenADB(ctx context.Context, service string) (io.ReadWriteCloser, error)
}

// serveTunnel does without the phone's turn, since a person's tools keep many streams open at once.
func (p *phone) serveTunnel(ctx context.Context, request hand.Request) (reply hand.Reply, _ io.ReadWriteCloser, err error) {
	device, _, err := p.device()
	if err != nil {
		return reply, nil, err
	}
	phone, ok := device.(adbDevice)
	if !ok {
		return reply, nil, errors.New("only Android phones have a tunnel; use `fleetctl shell`")
	}
	if request.Op == hand.ADBFeatures {
		if err = p.checkFence(ctx, request.Call); err == nil {
			reply.Features, err = phone.ADBFeatures(ctx)
		}
		return reply, nil, err
	}
	if p.guests.count() >= maxStreams {
		return reply, nil, fmt.Errorf("%d streams are open, which is the limit; close some", maxStreams)
	}
	if p.tunnelled.Load() != request.Lease.Epoch {
		if _, err := p.inHand(ctx, request, p.journalTunnel); err != nil {
			return reply, nil, err
		}
	}
	stream, err := p.openTunnel(ctx, phone, request)
	return reply, stream, err
}

// journalTunnel notes, once for a lease, that from now on the journal is not the whole story.
func (p *phone) journalTunnel(ctx context.Context, v visit, _ store.Record, request hand.Request) (hand.Reply, error) {
	_, err := p.pass(ctx, v, change{
		key: store.JournalKey(v.call, "tunnel"), action: adapters.Action{Kind: "tunnel"},
		entry: store.Entry{Summary: "Commands through an adb tunnel, which are not journalled", Outside: true},
		do:    func(context.Context, *store.Entry) error { return nil },
	})
	if event := newEvent(v.call, task.TunnelOpened); err == nil {
		event.Message = request.By + " opened an adb tunnel. What goes through it is not logged"
		err = p.store.AddEvent(ctx, v.call.Task, event)
	}
	if err == nil {
		p.tunnelled.Store(v.lease.Epoch)
	}
	return hand.Reply{}, err
}

func (p *phone) checkFence(ctx context.Context, call task.Call) error {
	ctx, cancel := context.WithTimeout(ctx, p.clocks.CommandTimeout)
	defer cancel()
	_, err := p.leases.Check(ctx, p.id, call.Lease.Epoch, call.FirstRun)
	if errors.Is(err, devicepool.ErrStaleLease) {
		return hand.ErrEnded
	}
	return err
}

type fencedStream struct {
	io.ReadWriteCloser
	cut func()
}

func (f fencedStream) Close() error {
	f.cut()
	return nil
}

func (p *phone) openTunnel(asking context.Context, phone adbDevice, request hand.Request) (io.ReadWriteCloser, error) {
	// The stream outlives the caller's hanging up, so that what the caller sent last still reaches the phone.
	ctx, stop := context.WithCancel(context.WithoutCancel(asking))
	defer context.AfterFunc(asking, stop)()
	closed := make(chan struct{})
	cut := func() {
		stop()
		<-closed
	}
	leave := p.guests.admit(request.Lease.Epoch, cut)
	var stream io.ReadWriteCloser
	err := p.checkFence(ctx, request.Call)
	if err == nil {
		stream, err = phone.OpenADB(ctx, string(request.Service))
	}
	if err != nil {
		close(closed)
		stop()
		leave()
		return nil, err
	}
	context.AfterFunc(ctx, func() {
		_ = stream.Close()
		close(closed)
		leave()
	})
	go func() {
		defer stop()
		for clock.Pause(ctx, fenceInterval) {
			if p.checkFence(ctx, request.Call) != nil {
				return
			}
		}
	}()
	return fencedStream{stream, cut}, nil
}

package e2e

import (
	"context"
	"errors"
	"slices"
	"sync"
	"syscall"
	"time"

	"go.temporal.io/api/serviceerror"
	temporal "go.temporal.io/sdk/client"

	"github.com/phonefleet/phonefleet/internal/clock"
	"github.com/phonefleet/phonefleet/internal/faultrun"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A saboteur carries out a plan on a rig. Faults overlap, but no two have the same process or link.
type saboteur struct {
	*rig
	size     runSize
	customer *faultrun.Customer
	temporal temporal.Client
	underWay sync.WaitGroup

	mu sync.Mutex
	// struck holds the faults that met open tasks, each with the Moment at which it did come.
	struck []faultrun.Fault
}

// begin returns once the fault has what it strikes to itself.
func (s *saboteur) begin(ctx context.Context, fault faultrun.Fault) {
	phone := s.phones[fault.Phone]
	host, busy := s.claim(ctx, fault.Kind, s.hostOf(phone))
	if host == nil {
		return
	}
	s.underWay.Go(func() {
		defer busy.Unlock()
		candidates := host.rack.Phones()
		if busy == &s.server.busy || fault.Kind == faultrun.Cancel || fault.Kind == faultrun.Terminate {
			candidates = s.phones
		}
		held, release := holdAny(ctx, candidates, fault.Moment)
		if held == nil {
			fault.Moment = faultrun.AnyTime
		} else {
			phone = held
		}
		mend := s.strike(ctx, fault.Kind, host, phone)
		release()
		if ended, _ := s.customer.Progress(); ended < s.size.tasks {
			s.t.Logf("%s, after %d tasks: %s (rack%d or %s)", time.Now().Format("15:04:05.000"), ended, fault, slices.Index(s.hosts, host)+1, s.idOf(phone))
			s.mu.Lock()
			s.struck = append(s.struck, fault)
			s.mu.Unlock()
		}
		if mend != nil {
			clock.Pause(ctx, fault.Lasts)
			mend()
		}
	})
}

// claim turns to another host if the planned one is taken, since the others would work off the queue in the meantime.
func (s *saboteur) claim(ctx context.Context, kind faultrun.Kind, planned int) (*rigHost, *sync.Mutex) {
	for at := planned; ; at++ {
		host, busy := s.hosts[at%len(s.hosts)], &sync.Mutex{}
		switch kind {
		case faultrun.KillServer, faultrun.FreezeServer:
			busy = &s.server.busy
		case faultrun.KillHost, faultrun.FreezeHost:
			busy = &host.busy
		case faultrun.CutLink, faultrun.StallLink, faultrun.SlowLink:
			busy = &host.linkBusy
		}
		if busy.TryLock() {
			return host, busy
		}
		if !clock.Pause(ctx, 20*time.Millisecond) {
			return nil, nil
		}
	}
}

// holdAny returns the first phone to reach the moment, which does not answer until release. It is nil if none did in time.
func holdAny(ctx context.Context, phones []*sim.Phone, moment faultrun.Moment) (first *sim.Phone, release func()) {
	if moment == faultrun.AnyTime {
		return nil, func() {}
	}
	kind, target := "", ""
	if moment == faultrun.OnPay {
		kind, target = handset.KindTap, "Pay"
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	var releases []func()
	holding := make(chan *sim.Phone, len(phones))
	for _, phone := range phones {
		reached, release := phone.HoldReply(kind, target)
		releases = append(releases, release)
		go func() {
			select {
			case <-reached:
				holding <- phone
			case <-ctx.Done():
			}
		}()
	}
	select {
	case first = <-holding:
	case <-ctx.Done():
	}
	return first, func() {
		for _, release := range releases {
			release()
		}
	}
}

// strike returns nil for a fault that needs no mending.
func (s *saboteur) strike(ctx context.Context, kind faultrun.Kind, host *rigHost, phone *sim.Phone) (mend func()) {
	victim := host.daemon
	if kind == faultrun.KillServer || kind == faultrun.FreezeServer {
		victim = s.server
	}
	switch kind {
	case faultrun.KillServer, faultrun.KillHost:
		victim.crash()
		return func() { victim.process = victim.again() }
	case faultrun.FreezeServer, faultrun.FreezeHost:
		victim.signal(syscall.SIGSTOP)
		return func() { victim.signal(syscall.SIGCONT) }
	case faultrun.CutLink:
		return host.link.Cut()
	case faultrun.StallLink:
		return host.link.Stall()
	case faultrun.SlowLink:
		return host.link.Slow(s.size.heartbeat / 8)
	case faultrun.RestartADB:
		if err := errors.Join(host.rack.RestartADBServer(), host.rack.RestartHDCServer()); err != nil {
			s.t.Error(err)
		}
	case faultrun.UnplugPhone:
		phone.Unplug()
		return phone.Plug
	case faultrun.HangPhone:
		hang := map[string]string{handset.Android: "unresponsive", handset.Harmony: "shell-hangs"}[phone.Platform()]
		if err := phone.Stage(hang, 0); err != nil {
			s.t.Error(err)
		}
		return func() { phone.Clear(hang) }
	case faultrun.Cancel:
		s.stopOne(ctx, phone, func(victim task.Task) (bool, error) {
			now, err := s.api.Cancel(ctx, victim.ID)
			return now.CancelRequested, err
		})
	case faultrun.Terminate:
		s.stopOne(ctx, phone, func(victim task.Task) (bool, error) {
			err := s.temporal.TerminateWorkflow(ctx, victim.WorkflowID, "", "a fault run")
			if _, closed := errors.AsType[*serviceerror.NotFound](err); closed {
				return false, nil
			}
			return true, err
		})
	}
	return nil
}

// stopOne tries the phone's task and then others, until stop catches one that has not ended.
func (s *saboteur) stopOne(ctx context.Context, phone *sim.Phone, stop func(task.Task) (caught bool, _ error)) {
	victim, found := s.customer.GiveUp(s.idOf(phone))
	for ended := 0; ended < s.size.tasks; ended, _ = s.customer.Progress() {
		if !found {
			victim, found = s.customer.GiveUp("")
		}
		if found {
			caught, err := stop(victim)
			if caught && err == nil {
				return
			}
			found = err != nil // fleetd is away
		}
		if !clock.Pause(ctx, 100*time.Millisecond) {
			return
		}
	}
}

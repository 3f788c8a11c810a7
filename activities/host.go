package activities

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"path/filepath"
	"sync"
	"time"

	"go.temporal.io/sdk/worker"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/buildcache"
	"github.com/phonefleet/phonefleet/internal/hand"
	"github.com/phonefleet/phonefleet/internal/remote"
	"github.com/phonefleet/phonefleet/internal/roster"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wiring"
)

type host struct {
	wiring.Host
	surroundings

	mu      sync.Mutex
	phones  map[string]*phone
	workers map[string]worker.Worker
}

// RunHost announces the drivers' phones and runs a worker for each, until ctx ends
// and then, for up to the drain timeout, until their tasks have finished.
func RunHost(ctx context.Context, options wiring.Host) (err error) {
	h := &host{Host: options, phones: map[string]*phone{}, workers: map[string]worker.Worker{}}
	attached := roster.New(h.Drivers, h.Config.HostName, h.Config.Labels)
	attached.ProbeInterval = cmp.Or(h.Config.ProbeInterval, attached.ProbeInterval)
	h.surroundings = surroundings{conn: h.Backends.NATS, clocks: h.Config, allowed: h.Apps, suspect: attached.Suspect}
	if h.leases, err = devicepool.Join(ctx, h.Backends.NATS, h.Config.HostName, h.Backends.Buckets.KeyValue); err != nil {
		return err
	}
	if h.store, err = store.OpenThrough(ctx, h.Backends.Buckets); err != nil {
		return err
	}
	h.installing = make(chan struct{}, max(1, h.Config.ParallelInstalls))
	h.builds = &buildcache.Cache{
		Dir:      filepath.Join(h.Config.DataDir, "builds", "of-"+url.PathEscape(h.Config.HostName)),
		MaxBytes: int64(h.Config.BuildCacheMB) << 20, Fetch: h.store.CopyFile,
	}
	if err := hand.Serve(ctx, h.Backends.NATS, h.Config.HostName, h.serveHand); err != nil {
		return err
	}
	var background sync.WaitGroup
	defer background.Wait()
	toldToStop := ctx.Done()
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	if err := h.startCare(ctx, attached); err != nil {
		return err
	}
	background.Go(func() {
		select {
		case <-toldToStop:
			h.finishLeases(ctx, attached)
		case <-ctx.Done():
		}
		cancel()
		h.carer.Wait()
	})
	if err := remote.ServeScreens(ctx, h.Backends.NATS, h.Config.HostName, func(ctx context.Context, look remote.Look) (remote.View, error) {
		return h.phone(look.Phone).peek(ctx, look)
	}); err != nil {
		return err
	}
	background.Go(func() { attached.Run(ctx) })
	background.Go(func() { h.watchForTriggers(ctx) })
	background.Go(func() {
		h.leases.ConfirmRevocations(ctx, func(ctx context.Context, lease devicepool.Lease) error { return h.phone(lease.Phone).drain(ctx, lease) })
	})

	defer h.stop(context.WithoutCancel(ctx))
	return h.keepAnnouncing(ctx, attached)
}

// phone returns a phone's worker state, also for one that is not attached.
func (h *host) phone(id string) *phone {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.phones[id] == nil {
		h.phones[id] = newPhone(id, &h.surroundings)
	}
	return h.phones[id]
}

func (h *host) keepAnnouncing(ctx context.Context, attached *roster.Roster) error {
	heartbeat := time.NewTicker(h.Config.Heartbeat)
	defer heartbeat.Stop()
	heard, announced := true, h.Announced
	for {
		list := attached.List()
		phones := h.serve(h.carer.Review(ctx, list.Phones))
		announceCtx, cancel := context.WithTimeout(ctx, h.Config.Heartbeat)
		err := h.leases.Announce(announceCtx, phones, list.Problem, h.Config.Heartbeat)
		cancel()
		if errors.Is(err, devicepool.ErrNameTaken) {
			return err
		}
		if err != nil && heard && ctx.Err() == nil {
			slog.Warn("fleetd does not hear this host, so its phones wait", "error", err)
		} else if err == nil && !heard {
			slog.Info("fleetd hears this host again")
		}
		if err == nil && h.Heard != nil {
			h.Heard(list.Problem)
		}
		if heard = err == nil; heard && list.Complete && announced != nil {
			announced(phones, list.Problem)
			announced = nil
		}
		select {
		case <-ctx.Done():
			return nil
		case <-attached.Changed():
		case <-heartbeat.C:
		}
	}
}

// serve links each phone's worker to its device, and returns what to announce.
func (h *host) serve(entries []roster.Entry) []devicepool.Phone {
	phones := make([]devicepool.Phone, 0, len(entries))
	devices := map[string]adapters.Device{}
	for _, entry := range entries {
		if entry.State == devicepool.Ready {
			devices[entry.ID] = entry.Device
			h.phone(entry.ID).link(entry)
			if err := h.ensureWorker(entry.ID); err != nil {
				entry.State, entry.Reason = devicepool.Preparing, fmt.Sprintf("its worker has not started (%v); check that the host reaches Temporal", err)
			}
		}
		phones = append(phones, entry.Phone)
	}
	for id := range h.workers {
		if devices[id] == nil {
			h.phone(id).link(roster.Entry{})
		}
	}
	return phones
}

func (h *host) ensureWorker(id string) error {
	if h.workers[id] != nil {
		return nil
	}
	w := worker.New(h.Backends.Temporal, task.PhoneQueue(h.Config.HostName, id), worker.Options{
		DisableWorkflowWorker:            true,
		MaxConcurrentActivityTaskPollers: 1,
		MaxHeartbeatThrottleInterval:     heartbeatInterval,
	})
	h.phone(id).register(w)
	if err := w.Start(); err != nil {
		return err
	}
	h.workers[id] = w
	return nil
}

// stop lets actions in flight finish and reach the journal, so that their tasks resume where they were.
func (h *host) stop(ctx context.Context) {
	farewell, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_ = h.leases.Announce(farewell, nil, "", 0) // without it, the server notices the silence
	var stopping sync.WaitGroup
	for id, w := range h.workers {
		stopping.Go(func() {
			w.Stop()
			if p := h.phone(id); p.take(ctx) == nil { // never given back, so that nothing more starts
				p.stopFilming(ctx, filmHaste)
			}
		})
	}
	stopping.Wait()
}

package android

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
)

// A watcher is one call of Watch.
type watcher struct {
	*driver
	tasks sync.WaitGroup

	mu     sync.Mutex
	report func([]adapters.Link, error)
	roster roster
	// entries is the server's list, and reported what was made of it. The
	// latter is nil while there is no server.
	entries     []adb.Entry
	reported    []adapters.Link
	lastProblem string
	// dialErrors holds, by serial, why the latest dial failed.
	dialErrors map[string]string
}

// track follows the server's list, through its restarts, until ctx ends.
func (w *watcher) track(ctx context.Context) {
	var nextStart time.Time
	var startErr error
	for {
		err := w.client.Track(ctx, func(entries []adb.Entry) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.entries = entries
			w.publishLocked(ctx)
		})
		if ctx.Err() != nil {
			return
		}
		if errors.Is(err, adb.ErrNoServer) && w.adbPath != "" {
			if time.Now().After(nextStart) {
				startErr = w.client.StartServer(ctx, w.adbPath)
				nextStart = time.Now().Add(w.pace.serverCoolDown)
				if startErr == nil || ctx.Err() != nil {
					continue
				}
			}
			if startErr != nil {
				err = fmt.Errorf("no adb server answers at %s, and %w: install adb, or correct its path", w.client.Address, startErr)
			}
		}
		w.loseServer(err)
		if pause(ctx, w.pace.retrack) != nil {
			return
		}
	}
}

func (w *watcher) loseServer(cause error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	// The next server hands out the same transport ids to other phones.
	w.roster.update(nil, nil)
	w.entries, w.reported = nil, nil
	clear(w.dialErrors)
	if cause.Error() != w.lastProblem {
		w.lastProblem = cause.Error()
		w.report(nil, fmt.Errorf("%w: %w", adapters.ErrUnreachable, cause))
	}
}

// publishLocked reports the server's list, and the addresses that could not be dialled.
func (w *watcher) publishLocked(ctx context.Context) {
	entries := slices.Clone(w.entries)
	for _, serial := range w.dial {
		if _, listed := w.entryLocked(serial); listed {
			delete(w.dialErrors, serial)
		} else if w.dialErrors[serial] != "" {
			entries = append(entries, adb.Entry{Serial: serial, State: "offline"})
		}
	}
	links := w.roster.update(entries, func(entry adb.Entry) attachment { return w.attach(ctx, entry) })
	for i := len(w.entries); i < len(links); i++ {
		links[i].Reason = w.dialErrors[links[i].Serial]
	}
	if w.reported == nil || !slices.Equal(links, w.reported) {
		w.reported, w.lastProblem = links, ""
		w.report(slices.Clone(links), nil)
	}
}

func (w *watcher) entryLocked(serial string) (adb.Entry, bool) {
	i := slices.IndexFunc(w.entries, func(entry adb.Entry) bool { return entry.Serial == serial })
	if i < 0 {
		return adb.Entry{}, false
	}
	return w.entries[i], true
}

func (w *watcher) attach(ctx context.Context, entry adb.Entry) attachment {
	phone := w.newDevice(entry)
	ctx, detach := context.WithCancel(ctx)
	w.tasks.Go(func() { phone.keeper.run(ctx) })
	return attachment{key: fmt.Sprintf("%s#%d", entry.Serial, w.linksSeen.Add(1)), device: phone, detach: detach}
}

package android

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/phonefleet/phonefleet/adapters/internal/adb"
)

// keepDialled dials a phone whenever the server does not list it.
func (w *watcher) keepDialled(ctx context.Context, serial string) {
	for {
		w.mu.Lock()
		_, listed := w.entryLocked(serial)
		hasServer := w.reported != nil
		w.mu.Unlock()
		wait := min(w.pace.settle, w.pace.redial)
		if hasServer && !listed {
			w.noteDial(ctx, serial, w.client.Connect(ctx, serial))
			wait = w.pace.redial
		}
		if pause(ctx, wait) != nil {
			return
		}
	}
}

func (w *watcher) noteDial(ctx context.Context, serial string, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err == nil || ctx.Err() != nil || w.reported == nil {
		return
	}
	w.dialErrors[serial] = fmt.Sprintf("the phone cannot be dialled (%.200s): check its address and network, and that adb over TCP is on", err)
	w.publishLocked(ctx)
}

// A socket is where a phone is plugged in. Unlike its transport id, it outlasts a reconnect.
type socket struct{ serial, usb string }

// reviveStuck reconnects each phone that stays offline, and disturbs no other.
func (w *watcher) reviveStuck(ctx context.Context) {
	offlineSince, coolsUntil := map[socket]time.Time{}, map[socket]time.Time{}
	for pause(ctx, w.pace.redial) == nil {
		w.mu.Lock()
		entries := w.entries
		w.mu.Unlock()
		now, before := time.Now(), offlineSince
		offlineSince = map[socket]time.Time{}
		maps.DeleteFunc(coolsUntil, func(_ socket, until time.Time) bool { return now.After(until) })
		for _, entry := range entries {
			if entry.State != "offline" || (entry.SharedSerial && entry.TransportID == "") {
				continue
			}
			at := socket{entry.Serial, entry.USB}
			since, known := before[at]
			if !known {
				since = now
			}
			offlineSince[at] = since
			if _, cooling := coolsUntil[at]; !cooling && now.Sub(since) >= w.pace.stuck {
				coolsUntil[at] = now.Add(w.pace.reconnectCoolDown)
				w.tasks.Go(func() { w.reconnect(ctx, entry) })
			}
		}
	}
}

// reconnect ignores errors: the list shows whether it helped.
func (w *watcher) reconnect(ctx context.Context, entry adb.Entry) {
	if slices.Contains(w.dial, entry.Serial) {
		// The server will not dial an address that it lists. Once it has forgotten this one, keepDialled does.
		_ = w.client.Disconnect(ctx, entry.Serial)
		return
	}
	_ = w.client.Reconnect(ctx, entry)
}

package roster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
)

const (
	// retryDelay follows a probe that failed, and probeInterval one that was answered.
	retryDelay    = 2 * time.Second
	probeInterval = 30 * time.Second
	// maxSilences is how many probes in a row a phone may miss before it takes no more work.
	maxSilences = 2
)

// Suspect has a phone probed now, because it has just failed a task.
func (r *Roster) Suspect(id string) {
	r.update(func() {
		for _, l := range r.linksLocked() {
			if l.id == id && len(l.suspected) == 0 {
				l.suspected <- struct{}{}
			}
		}
	})
}

// probe asks a phone who it is, and then now and again how it is. A server can
// list a phone as connected long after it has stopped answering.
func (r *Roster) probe(ctx context.Context, l *link) {
	for {
		info, err := l.Device.Describe(ctx)
		if err == nil {
			vitals, _ := readVitals(ctx, l.Device)
			r.checkNamesakes(ctx, info)
			r.update(func() {
				l.info, l.vitals, l.trouble, l.id = info, vitals, "", r.identifyLocked(l.Link, info)
				r.lastID[place{l.Serial, l.USB}] = l.id
			})
			break
		}
		r.update(func() { l.trouble = err.Error() })
		if !l.pause(ctx, retryDelay) {
			return
		}
	}
	for silences, wait := 0, r.ProbeInterval; l.pause(ctx, wait); {
		vitals, err := readVitals(ctx, l.Device)
		if !errors.Is(err, adapters.ErrUnreachable) {
			silences, wait = 0, r.ProbeInterval
			r.mu.Lock()
			l.vitals, l.trouble = vitals, "" // the next heartbeat carries it
			r.mu.Unlock()
			continue
		}
		if silences, wait = silences+1, retryDelay; silences >= maxSilences {
			r.update(func() {
				l.trouble = fmt.Sprintf("listed as connected, but does not answer (%v); replug it or reset its hub", err)
			})
		}
	}
}

// checkNamesakes asks again the links that claim this hardware in another boot.
// They lead to a twin, or date from before the phone restarted.
func (r *Roster) checkNamesakes(ctx context.Context, info adapters.Info) {
	r.mu.Lock()
	namesakes := slices.DeleteFunc(r.linksLocked(), func(other *link) bool {
		return info.HardwareID == "" || other.info.HardwareID != info.HardwareID || other.info.BootID == info.BootID
	})
	r.mu.Unlock()
	for _, other := range namesakes {
		now, err := other.Device.Describe(ctx)
		r.update(func() {
			if err != nil {
				other.trouble = err.Error()
			} else {
				other.info = now
			}
		})
	}
}

func readVitals(ctx context.Context, device adapters.Device) (adapters.Vitals, error) {
	if reader, ok := device.(adapters.VitalsReader); ok {
		return reader.Vitals(ctx)
	}
	return adapters.Vitals{}, nil
}

// pause reports whether ctx outlived the wait, which a suspicion cuts short.
func (l *link) pause(ctx context.Context, wait time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-l.suspected:
	case <-time.After(wait):
	}
	return true
}

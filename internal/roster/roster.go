// Package roster turns the links that drivers see into phones with lasting identities.
package roster

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/devicepool"
)

// A Roster follows one host's phones.
type Roster struct {
	// ProbeInterval lies between two probes of a phone that answers. It may be set before Run.
	ProbeInterval time.Duration

	drivers []adapters.Driver
	host    string
	labels  map[string]string
	changed chan struct{}
	probes  sync.WaitGroup

	mu      sync.Mutex
	reports []report // by driver
	// lastID names a link that cannot be asked who it is, by place.
	lastID map[place]string
}

type place struct{ serial, usb string }

// A report is a driver's latest word.
type report struct {
	heard   bool
	problem string
	links   map[string]*link
}

type link struct {
	adapters.Link
	seen      time.Time
	stopProbe context.CancelFunc
	// id is given once, when the phone has been described.
	id        string
	info      adapters.Info
	vitals    adapters.Vitals
	trouble   string // why it has not been described, or no longer answers
	suspected chan struct{}
}

// An Entry is one phone, with the device to reach it by if it is ready.
type Entry struct {
	devicepool.Phone
	Device adapters.Device
	// Link reaches it whenever its server lists it as connected, though it may not work.
	Link adapters.Device
	// Silent says that Link does not answer, or that the phone is still booting.
	Silent bool
	// Identified says that the id came from the phone, and not from its address.
	Identified bool
	BootID     string
}

// A List is a host's phones at one moment, by id.
type List struct {
	Phones []Entry
	// Problem says why phones may be missing.
	Problem string
	// Complete says that every driver has reported, and every phone has been asked who it is.
	Complete bool
}

// New returns a Roster that is empty until it is Run.
func New(drivers []adapters.Driver, host string, labels map[string]string) *Roster {
	return &Roster{ProbeInterval: probeInterval, drivers: drivers, host: host, labels: labels, changed: make(chan struct{}, 1), reports: make([]report, len(drivers)), lastID: map[place]string{}}
}

// Run watches the drivers until ctx ends.
func (r *Roster) Run(ctx context.Context) {
	var watching sync.WaitGroup
	for i, driver := range r.drivers {
		watching.Go(func() {
			driver.Watch(ctx, func(links []adapters.Link, err error) {
				r.update(func() { r.takeLocked(ctx, &r.reports[i], links, err) })
			})
		})
	}
	watching.Wait()
	r.probes.Wait()
}

// Changed receives after the List may have changed.
func (r *Roster) Changed() <-chan struct{} { return r.changed }

func (r *Roster) update(change func()) {
	r.mu.Lock()
	change()
	r.mu.Unlock()
	r.Nudge()
}

// Nudge has Changed receive.
func (r *Roster) Nudge() {
	select {
	case r.changed <- struct{}{}:
	default:
	}
}

func (r *Roster) takeLocked(ctx context.Context, last *report, links []adapters.Link, err error) {
	now := report{heard: true, links: map[string]*link{}}
	if err != nil {
		if now.problem = err.Error(); now.problem != last.problem {
			slog.Warn("phones cannot be listed", "error", err)
		}
	}
	for _, reported := range links {
		if known := last.links[reported.Key]; known != nil && known.State == reported.State {
			now.links[reported.Key] = known
			continue
		}
		slog.Info("a phone's link changed", "serial", reported.Serial, "state", reported.State, "reason", reported.Reason)
		added := &link{Link: reported, seen: time.Now(), stopProbe: func() {}, suspected: make(chan struct{}, 1)}
		now.links[reported.Key] = added
		if reported.State == adapters.Online {
			var probeCtx context.Context
			probeCtx, added.stopProbe = context.WithCancel(ctx)
			r.probes.Go(func() { r.probe(probeCtx, added) })
		}
	}
	for key, before := range last.links {
		if now.links[key] != before {
			before.stopProbe()
		}
	}
	*last = now
}

package health

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/roster"
)

// screenRetry lies between two looks at a screen that could not be read.
const screenRetry = 5 * time.Second

// ErrInUse means that a phone has a lease, so nothing else may touch it.
var ErrInUse = errors.New("it has a lease")

// CarerOptions tie a Carer to its host.
type CarerOptions struct {
	Config config.Config
	// Phones lists the attached phones, and Changed has one probed and announced now.
	Phones  func() []roster.Entry
	Changed func(phone string)
	// Permit asks the server whether a step may be taken.
	Permit func(context.Context, Permit) error
	// Alone runs work while nothing else uses the phone, or returns why it did not.
	Alone func(ctx context.Context, phone string, work func()) error
}

// A Carer looks after one host's phones. It is safe for concurrent use.
type Carer struct {
	CarerOptions
	working sync.WaitGroup
	// rebooting holds a token for each ordered reboot under way, because booting phones draw most from a hub.
	rebooting chan struct{}

	mu     sync.Mutex
	charts map[string]*chart
	leftAt time.Time
}

// A chart is what is known of one phone. It outlives the phone's links.
type chart struct {
	// findings holds the reasons to hold the phone, by probe, and since when each has stood.
	findings map[string]string
	since    map[string]time.Time
	ladder   ladder
	// refusal is why the step that is due has not been taken.
	refusal  string
	busy     bool
	nextLook time.Time
	order    *order
}

// NewCarer returns a Carer that does nothing until Review is called.
func NewCarer(options CarerOptions) *Carer {
	return &Carer{CarerOptions: options, charts: map[string]*chart{}, rebooting: make(chan struct{}, parallelReboots)}
}

// Wait returns once the care under way is over. End its context first.
func (c *Carer) Wait() {
	c.Leave() // so that no more begins
	c.working.Wait()
}

// Leave holds every phone from now on, because the host is about to stop.
func (c *Carer) Leave() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.leftAt = cmp.Or(c.leftAt, time.Now().UTC())
}

// DoubtScreen holds a phone until its screen can be read.
func (c *Carer) DoubtScreen(phone string, why error) {
	c.update(phone, func(ch *chart) { ch.find(screenProbe, unreadable(why)) })
}

func unreadable(why error) string { return fmt.Sprintf("its screen cannot be read (%.300v)", why) }

func (c *Carer) update(phone string, change func(*chart)) {
	c.mu.Lock()
	change(c.chartLocked(phone))
	c.mu.Unlock()
	c.Changed(phone)
}

func (c *Carer) chartLocked(phone string) *chart {
	if c.charts[phone] == nil {
		c.charts[phone] = &chart{findings: map[string]string{}, since: map[string]time.Time{}}
	}
	return c.charts[phone]
}

// find sets a probe's finding, and ends it if the reason is empty.
func (ch *chart) find(probe, reason string) {
	if reason == "" {
		delete(ch.findings, probe)
		return
	}
	if ch.findings[probe] == "" {
		ch.since[probe] = time.Now().UTC()
	}
	ch.findings[probe] = reason
}

// Review adds the host's holds to its phones, and begins, under ctx, whatever care is due.
func (c *Carer) Review(ctx context.Context, entries []roster.Entry) []roster.Entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range entries {
		entry := &entries[i]
		ch := c.chartLocked(entry.ID)
		if entry.State == devicepool.Ready {
			c.applyLimitsLocked(ch, entry.Phone)
		}
		c.treatLocked(ctx, ch, *entry)
		c.describeLocked(ch, entry)
	}
	return entries
}

func (c *Carer) applyLimitsLocked(ch *chart, phone devicepool.Phone) {
	past := pastLimits(c.Config, phone, ch.findings)
	for _, probe := range []string{heatProbe, batteryProbe, storageProbe} {
		if was, is := ch.findings[probe] != "", past[probe] != ""; is && !was {
			slog.Warn("a phone is past a limit", "phone", phone.ID, "reason", past[probe])
		} else if was && !is {
			slog.Info("a phone is within a limit again", "phone", phone.ID, "probe", probe)
		}
		ch.find(probe, past[probe])
	}
}

func (c *Carer) treatLocked(ctx context.Context, ch *chart, entry roster.Entry) {
	if ch.busy || !c.leftAt.IsZero() {
		return
	}
	now, ready := time.Now(), entry.State == devicepool.Ready
	blind := ready && ch.findings[screenProbe] != ""
	sick := (entry.Silent || blind) && c.Config.RecoveryDelay > 0
	switch {
	case sick:
		ch.ladder.sick(now, c.Config.RecoveryDelay, entry.State == devicepool.Preparing)
	case ready:
		ch.ladder.well(now)
		ch.refusal = ""
	case entry.State != devicepool.Preparing: // its driver or a person sees to it, and its return may be a boot
		ch.ladder.due = time.Time{}
	}
	switch {
	case sick && !now.Before(ch.ladder.due):
		step := ch.ladder.next()
		take := c.remedy(step, entry)
		if take == nil {
			ch.ladder.climb(now, c.Config.RecoveryDelay)
			return
		}
		ch.busy = true
		ch.find(recoveryProbe, "it is at the step "+string(step))
		c.working.Go(func() { c.climb(ctx, entry.ID, step, take) })
	case blind && !now.Before(ch.nextLook):
		ch.busy = true
		c.working.Go(func() { c.lookAgain(ctx, entry) })
	}
}

func (c *Carer) describeLocked(ch *chart, entry *roster.Entry) {
	var plan string
	if !ch.ladder.due.IsZero() && ch.findings[recoveryProbe] == "" {
		plan = fmt.Sprintf("; its host will try the step %s at %s", ch.ladder.next(), ch.ladder.due.UTC().Format(time.RFC3339))
		if ch.refusal != "" {
			plan = fmt.Sprintf("; the step %s waits, because %s", ch.ladder.next(), ch.refusal)
		}
	}
	switch {
	case entry.Silent && entry.State == devicepool.Quarantined:
		ch.find(linkProbe, entry.Reason)
		entry.State = devicepool.Preparing // the hold says the rest
	case entry.State != devicepool.Preparing: // a new link has yet to prove anything
		ch.find(linkProbe, "")
	case entry.Silent && ch.ladder.taken > 0:
		ch.find(linkProbe, entry.Reason)
	}
	for _, probe := range slices.Sorted(maps.Keys(ch.findings)) {
		reason := ch.findings[probe]
		if probe == screenProbe || probe == linkProbe {
			reason += plan
		}
		entry.Holds = append(entry.Holds, devicepool.Hold{
			State: devicepool.Quarantined, Reason: reason, Since: ch.since[probe], By: devicepool.Actor{Kind: devicepool.ByProbe, Name: probe},
		})
	}
	if ch.order != nil && !ch.order.state.Done { // a person may end the server's hold while the phone is going down
		entry.Holds = append(entry.Holds, devicepool.Hold{
			State: devicepool.Draining, Since: ch.order.Given, By: devicepool.Actor{Kind: devicepool.ByReboot, Name: ch.order.By},
		})
	}
	if !c.leftAt.IsZero() {
		entry.Holds = append(entry.Holds, devicepool.Hold{
			State: devicepool.Draining, Reason: "it is stopping; start fleethost there again", Since: c.leftAt,
			By: devicepool.Actor{Kind: devicepool.ByShutdown, Name: "host " + c.Config.HostName},
		})
	}
}

// lookAgain sends no input, so a dark screen gets the benefit of the doubt.
func (c *Carer) lookAgain(ctx context.Context, entry roster.Entry) {
	var failure error
	err := c.Alone(ctx, entry.ID, func() { _, failure = entry.Device.Observe(ctx) })
	c.update(entry.ID, func(ch *chart) {
		ch.busy, ch.nextLook = false, time.Now().Add(min(screenRetry, c.Config.ProbeInterval))
		if err == nil && (failure == nil || errors.Is(failure, adapters.ErrAsleep)) {
			ch.find(screenProbe, "")
		}
	})
}

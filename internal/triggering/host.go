package triggering

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/clock"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
	"github.com/phonefleet/phonefleet/internal/hostcall"
	"github.com/phonefleet/phonefleet/internal/phonewatch"
	"github.com/phonefleet/phonefleet/internal/trigger"
)

const (
	askInterval = time.Second
	// backlog is how many events of one watch wait in memory while fleetd is away.
	backlog = 100
)

// A Phone is what watching needs of a phone's worker.
type Phone struct {
	// Device fails unless the phone is attached and in service.
	Device func() (adapters.Device, devicepool.Phone, error)
	// Mask hides secrets in an event's fields.
	Mask func(context.Context, map[string]string) error
}

// A watcher is bound to one link of its phone.
type watcher struct {
	device adapters.Device
	stop   context.CancelFunc
}

// Watch watches those of a host's phones that the server asks for, until ctx ends. It goes on while the server is away.
func Watch(ctx context.Context, conn *nats.Conn, host string, phoneOf func(id string) Phone) {
	zones, err := conn.Subscribe(hostcall.Subject(zoneKind, host), func(message *nats.Msg) {
		go respond(ctx, message, func(ctx context.Context, id string) (string, error) { return phoneOf(id).zone(ctx) })
	})
	if err != nil {
		slog.Warn("this host cannot tell its phones' time zones", "error", err)
	} else {
		defer func() { _ = zones.Unsubscribe() }()
	}
	var background sync.WaitGroup
	defer background.Wait()
	var wanted []watch
	watchers := map[watch]watcher{}
	for ok := true; ok; ok = clock.Pause(ctx, askInterval) {
		if now, err := ask[struct{}, []watch](ctx, conn, watchKind, host, struct{}{}); err == nil {
			wanted = now
		}
		for w, running := range watchers {
			if device, _, _ := phoneOf(w.Phone).Device(); device != running.device || !slices.Contains(wanted, w) {
				running.stop()
				delete(watchers, w)
			}
		}
		for _, w := range wanted {
			phone := phoneOf(w.Phone)
			device, about, err := phone.Device()
			if _, running := watchers[w]; running || err != nil {
				continue
			}
			watching, stop := context.WithCancel(ctx)
			watchers[w] = watcher{device: device, stop: stop}
			reports := make(chan report, backlog)
			background.Go(func() { w.run(watching, device, about.Platform, reports) })
			background.Go(func() { phone.deliver(ctx, conn, host, reports) })
		}
	}
}

func (w watch) run(ctx context.Context, device adapters.Device, platform adapters.Platform, reports chan<- report) {
	defer close(reports)
	add := func(seen phonewatch.Event, trouble string) {
		select {
		case reports <- report{Event: trigger.Event{ID: seen.ID, Type: w.Type, Phone: w.Phone, Fields: seen.Fields}, Trouble: trouble}:
		default:
			slog.Warn("an event is dropped, since too many wait for fleetd", "phone", w.Phone, "type", w.Type)
		}
	}
	slog.Info("watching a phone for a flow's trigger", "phone", w.Phone, "type", w.Type)
	phonewatch.Watch(ctx, device, platform, string(w.Type),
		func(seen phonewatch.Event) { add(seen, "") },
		func(err error) { add(phonewatch.Event{}, err.Error()) })
}

// deliver sends the reports in order, each until the server has stored it.
func (p Phone) deliver(ctx context.Context, conn *nats.Conn, host string, reports <-chan report) {
	for next := range reports {
		trouble := map[string]string{"": next.Trouble}
		if p.Mask(ctx, next.Fields) != nil || p.Mask(ctx, trouble) != nil {
			return
		}
		next.Event, next.Trouble = next.Tidied(), trouble[""]
		for {
			if _, err := ask[report, struct{}](ctx, conn, reportKind, host, next); err == nil {
				break
			}
			if !clock.Pause(ctx, askInterval) {
				return
			}
		}
	}
}

func (p Phone) zone(ctx context.Context) (string, error) {
	device, about, err := p.Device()
	if err != nil {
		return "", err
	}
	return tool.ZoneName(ctx, device, about.Platform)
}

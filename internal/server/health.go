package server

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/phonefleet/phonefleet/internal/health"
	"github.com/phonefleet/phonefleet/internal/service"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/telemetry"
	"github.com/phonefleet/phonefleet/internal/webhook"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const (
	alertPoll = 500 * time.Millisecond
	// The webhook is tried at intervals that double, for about a quarter of an hour.
	deliveryAttempts = 10
	maxUndelivered   = 256
)

// watchHealth answers hosts about their sick phones, follows orders to reboot, and raises alerts.
func (s *Server) watchHealth(options Options) error {
	s.health = &service.Health{
		Service: s.service, Access: s.access, Ready: s.ready, Alerts: &health.Alerts{Patience: options.Config.Grace, HostState: s.hostState},
	}
	warden := &health.Warden{Pool: s.tasks.Pool, Conn: s.backends.NATS, Secret: s.openSecret}
	serving, stop := context.WithCancel(context.Background())
	s.loops = append(s.loops, stop)
	if err := warden.Serve(serving); err != nil {
		return err
	}
	s.whileLeading(warden.FollowOrders)
	notices := make(chan notice, maxUndelivered)
	s.whileLeading(func(ctx context.Context) { s.raiseAlerts(ctx, notices) })
	s.whileLeading(func(ctx context.Context) { deliver(ctx, options.Webhook, notices) })
	return nil
}

func (s *Server) openSecret(ctx context.Context, name string) (value string, stored bool, _ error) {
	if _, err := s.tasks.Store.Secret(ctx, name); task.ValidateSecretName(name) != nil || errors.Is(err, store.ErrNotFound) {
		return "", false, nil
	}
	opened, err := s.vault.Open(ctx, map[string]task.InputValue{name: {Secret: name}})
	return opened.Values[name], true, err
}

func (s *Server) hostState(host string) health.HostState {
	switch heard, known := s.access.Presence.Hosts()[host]; {
	case known && heard.Interval == 0:
		return health.HostStopped
	case heard.Live() && heard.Problem == "":
		return health.HostWorks
	default:
		return health.HostFails
	}
}

type notice struct {
	alert health.Alert
	ended bool
}

func (s *Server) raiseAlerts(ctx context.Context, notices chan<- notice) {
	for _, scope := range []string{health.OnHub, health.OnHost} {
		telemetry.Alerts.WithLabelValues(scope) // increase() misses a series' first step without its zero
	}
	tell := func(n notice) {
		select {
		case notices <- n:
		default:
			slog.Warn("the webhook is too far behind to be told of an alert", "alert", n.alert.ID)
		}
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(alertPoll):
		}
		raised, ended := s.health.Alerts.Observe(time.Now(), s.tasks.Pool.Phones())
		for _, alert := range ended {
			slog.Info("an alert has ended", "alert", alert.ID, "host", alert.Host)
			tell(notice{alert: alert, ended: true})
		}
		for _, alert := range raised {
			slog.Error("phones were lost together", "alert", alert.ID, "host", alert.Host, "message", alert.Message)
			telemetry.Alerts.WithLabelValues(alert.Scope).Inc()
			tell(notice{alert: alert})
		}
	}
}

// deliver keeps the order, so that an alert's end never overtakes it. hook may be nil.
func deliver(ctx context.Context, hook *webhook.Hook, notices <-chan notice) {
	for {
		var next notice
		select {
		case <-ctx.Done():
			return
		case next = <-notices:
		}
		for attempt := 1; hook != nil; attempt++ {
			err := hook.SendAlert(ctx, next.alert, next.ended)
			if err == nil {
				break
			}
			if attempt == deliveryAttempts {
				slog.Warn("the webhook was not told of an alert", "alert", next.alert.ID, "error", err)
				break
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Second << attempt):
			}
		}
	}
}

var (
	hostGauge  = prometheus.NewDesc("phonefleet_host_up", "Whether a host reports, unless it is drained or revoked.", []string{"host"}, nil)
	alertGauge = prometheus.NewDesc("phonefleet_alerts_open", "Alerts that stand for phones that were lost together.", []string{"scope", "host", "hub"}, nil)
)

// healthGauges reads the hosts and alerts at each scrape.
type healthGauges struct{ health *service.Health }

func (healthGauges) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- hostGauge
	descriptions <- alertGauge
}

func (g healthGauges) Collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	hosts, _ := g.health.Hosts(ctx) // without its store, it still lists those that it has heard
	for _, host := range hosts {
		if up := 0.0; host.State != wire.HostRevoked && len(host.Holds) == 0 {
			if host.State == wire.HostOnline {
				up = 1
			}
			metrics <- prometheus.MustNewConstMetric(hostGauge, prometheus.GaugeValue, up, strings.ToValidUTF8(host.Name, "?"))
		}
	}
	open := map[[3]string]float64{}
	for _, alert := range g.health.Alerts.Open() {
		open[[3]string{alert.Scope, alert.Host, alert.Hub}]++
	}
	for labels, count := range open {
		metrics <- prometheus.MustNewConstMetric(alertGauge, prometheus.GaugeValue, count, labels[:]...)
	}
}

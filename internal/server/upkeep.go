package server

import (
	"context"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/phonefleet/phonefleet/internal/datadir"
	"github.com/phonefleet/phonefleet/internal/upkeep"
	"github.com/phonefleet/phonefleet/internal/wire"
	"github.com/phonefleet/phonefleet/internal/workflowstart"
)

// openUpkeep comes before the workers start, so that no task does on a full disk.
func (s *Server) openUpkeep(ctx context.Context, options Options) (err error) {
	settings := options.Config
	keeping := upkeep.Options{
		Tasks: s.tasks, Runs: s.service.Runs, Needed: s.service.Triggers.Unsettled, SecretsKey: options.SecretsKey,
		Erase: func(ctx context.Context, id string) {
			workflowstart.Erase(ctx, s.backends.Temporal, settings.TemporalNamespace, id)
		},
		Retention: settings.Retention, CapBytes: int64(settings.DiskCapMB) * wire.Megabyte, MinFreeBytes: int64(settings.MinFreeDiskMB) * wire.Megabyte,
	}
	if len(settings.NATSURL) == 0 {
		keeping.Dir = settings.DataDir
	}
	if settings.TemporalAddress == "" {
		keeping.Database = datadir.TemporalPath(settings.DataDir)
	}
	s.service.Upkeep, err = upkeep.Open(ctx, keeping)
	return err
}

func (s *Server) startUpkeep(options Options) {
	s.whileLeading(s.service.Upkeep.KeepMeasuring)
	if options.NoTriggers { // a one-shot run does not know the retention that the directory's own fleetd was given
		return
	}
	s.whileLeading(s.service.Upkeep.KeepPruning)
	s.whileLeading(func(ctx context.Context) {
		for err := s.service.RemakeTimers(ctx); err != nil && ctx.Err() == nil; err = s.service.RemakeTimers(ctx) {
			slog.Warn("the schedules' timers could not be checked, and will be again", "error", err)
			select {
			case <-ctx.Done():
			case <-time.After(10 * time.Second):
			}
		}
	})
}

var (
	storedGauge = prometheus.NewDesc("phonefleet_stored_bytes", "What counts against disk_cap_mb.", nil, nil)
	freeGauge   = prometheus.NewDesc("phonefleet_disk_free_bytes", "Free space on the data directory's disk.", nil, nil)
	fullGauge   = prometheus.NewDesc("phonefleet_storage_full", "1 while new work is refused for want of room.", nil, nil)
)

type storageGauges struct{ keeper *upkeep.Keeper }

func (storageGauges) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- storedGauge
	descriptions <- freeGauge
	descriptions <- fullGauge
}

func (g storageGauges) Collect(metrics chan<- prometheus.Metric) {
	now, full := g.keeper.Latest(), 0.0
	if now.Full != "" {
		full = 1
	}
	metrics <- prometheus.MustNewConstMetric(storedGauge, prometheus.GaugeValue, float64(now.UsedBytes))
	metrics <- prometheus.MustNewConstMetric(fullGauge, prometheus.GaugeValue, full)
	if now.FreeBytes != nil {
		metrics <- prometheus.MustNewConstMetric(freeGauge, prometheus.GaugeValue, float64(*now.FreeBytes))
	}
}

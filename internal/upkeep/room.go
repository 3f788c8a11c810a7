package upkeep

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/phonefleet/phonefleet/internal/clock"
	"github.com/phonefleet/phonefleet/internal/datadir"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const (
	measureInterval = 2 * time.Second
	// An upload is measured again after so many bytes.
	measureBytes = 4 * wire.Megabyte
)

// KeepMeasuring keeps Room up to date until ctx ends.
func (k *Keeper) KeepMeasuring(ctx context.Context) {
	for clock.Pause(ctx, measureInterval) {
		if _, err := k.Storage(ctx); err != nil && ctx.Err() == nil {
			slog.Debug("the stores could not be measured", "error", err)
		}
	}
}

// Storage measures the stores. While they are full, queued tasks get no phone, so that running ones have room to end.
func (k *Keeper) Storage(ctx context.Context) (wire.Storage, error) {
	k.measuring.Lock()
	defer k.measuring.Unlock()
	now, err := k.measure(ctx)
	if err != nil {
		return now, err
	}
	switch before := k.latest.Swap(&now); {
	case now.Full != "" && before.Full == "":
		slog.Error("new work is refused", "reason", now.Full)
	case now.Full == "" && before.Full != "":
		slog.Info("there is room for new work again")
	}
	k.options.Tasks.Pool.Suspend(now.Full)
	return now, nil
}

// Latest returns the last measurement.
func (k *Keeper) Latest() wire.Storage { return *k.latest.Load() }

// Room refuses new work while the stores are full. A nil Keeper always has room.
func (k *Keeper) Room() error {
	if k == nil || k.Latest().Full == "" {
		return nil
	}
	return wire.NoRoom(k.Latest().Full)
}

func (k *Keeper) measure(ctx context.Context) (now wire.Storage, err error) {
	o := k.options
	now = wire.Storage{CapBytes: o.CapBytes, MinFreeBytes: o.MinFreeBytes, Retention: task.Duration(o.Retention)}
	if now.Parts, err = o.Tasks.Store.Sizes(ctx); err != nil {
		return now, err
	}
	if database, err := os.Stat(o.Database); err == nil {
		now.Parts["temporal"] = database.Size()
	}
	for _, bytes := range now.Parts {
		now.UsedBytes += bytes
	}
	if o.Dir != "" {
		free, err := datadir.Free(o.Dir)
		if err != nil {
			return now, fmt.Errorf("measuring the disk of %s: %w", o.Dir, err)
		}
		now.FreeBytes = &free
	}
	now.Full = whyFull(now)
	return now, nil
}

// whyFull names only the limit, so that the reason why a task waits does not change with every measurement.
func whyFull(now wire.Storage) string {
	const prune = "delete old data with `fleetctl storage prune --older-than 7d`"
	switch {
	case now.FreeBytes != nil && *now.FreeBytes < now.MinFreeBytes:
		return fmt.Sprintf("fleetd starts no new work, because its disk has less than %d MB free (min_free_disk_mb); free some space, or %s", now.MinFreeBytes/wire.Megabyte, prune)
	case now.CapBytes > 0 && now.UsedBytes >= now.CapBytes:
		return fmt.Sprintf("fleetd starts no new work, because it has stored its %d MB (disk_cap_mb); raise that, or %s", now.CapBytes/wire.Megabyte, prune)
	default:
		return ""
	}
}

// Meter returns a reader that fails once what has been read from it would fill the stores.
func (k *Keeper) Meter(ctx context.Context, upload io.Reader) io.Reader {
	if k == nil {
		return upload
	}
	return &meter{upload: upload, unmeasured: measureBytes, measure: func() (wire.Storage, error) { return k.measure(ctx) }}
}

type meter struct {
	upload  io.Reader
	measure func() (wire.Storage, error)
	// expected counts what has been read as stored, because the store lags behind its reader.
	expected   wire.Storage
	unmeasured int
}

func (m *meter) Read(buffer []byte) (int, error) {
	if m.unmeasured >= measureBytes {
		now, err := m.measure()
		if err != nil {
			return 0, err
		}
		now.UsedBytes = max(now.UsedBytes, m.expected.UsedBytes)
		m.expected, m.unmeasured = now, 0
	}
	n, err := m.upload.Read(buffer)
	m.unmeasured += n
	m.expected.UsedBytes += int64(n)
	if full := whyFull(m.expected); full != "" {
		return 0, wire.NoRoom("the upload does not fit, and was dropped. With it, " + full)
	}
	return n, err
}

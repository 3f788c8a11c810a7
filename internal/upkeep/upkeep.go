// Package upkeep looks after what a fleet stores: it prunes what is old, keeps
// new work off a disk that is nearly full, and makes backups.
package upkeep

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/phonefleet/phonefleet/internal/backup"
	"github.com/phonefleet/phonefleet/internal/lifecycle"
	"github.com/phonefleet/phonefleet/internal/running"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// Options are what a Keeper works with. A limit of zero is off.
type Options struct {
	Tasks *lifecycle.Tasks
	Runs  *running.Runs
	// Needed returns the ids of tasks that must stay, however old.
	Needed func() []string
	// Erase deletes a workflow's history.
	Erase      func(ctx context.Context, workflowID string)
	SecretsKey string

	Retention              time.Duration
	CapBytes, MinFreeBytes int64
	// Dir is the data directory if the stores are there, and Database Temporal's file if that is embedded.
	Dir, Database string
}

// A Keeper is safe for concurrent use.
type Keeper struct {
	options Options
	// turn holds a token during a prune or a backup. A backup would otherwise get tasks without their artifacts.
	turn      chan struct{}
	measuring sync.Mutex
	latest    atomic.Pointer[wire.Storage]
}

// Open takes the first measurement, so that a fleet that was full stays so through a restart.
func Open(ctx context.Context, options Options) (*Keeper, error) {
	k := &Keeper{options: options, turn: make(chan struct{}, 1)}
	k.latest.Store(&wire.Storage{})
	_, err := k.Storage(ctx)
	return k, err
}

func (k *Keeper) takeTurn(ctx context.Context) (give func(), _ error) {
	select {
	case k.turn <- struct{}{}:
		return func() { <-k.turn }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Backup writes a copy of the stores, once any prune or other backup has ended.
func (k *Keeper) Backup(ctx context.Context, to io.Writer) error {
	give, err := k.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer give()
	return backup.Write(ctx, k.options.Tasks.Store.JetStream(), k.options.SecretsKey, to)
}

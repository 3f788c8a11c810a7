package harmony

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
)

// A turn holds a token while uitest runs on a phone, because two at once stall each other.
type turn chan struct{}

func (t turn) take(ctx context.Context, patience time.Duration) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(patience):
		return fmt.Errorf("%w: earlier commands have kept it busy for %s: restart it if this lasts", adapters.ErrUnreachable, patience)
	}
}

func (t turn) release() { <-t }

// turns gives the USB and the Wi-Fi link of one phone the same turn.
type turns struct {
	mu           sync.Mutex
	byHardwareID map[string]bootTurn
}

type bootTurn struct {
	bootID string
	turn   turn
}

// share returns the turn of the phone that info describes, which is own unless it has one.
func (t *turns) share(info adapters.Info, own turn) turn {
	if info.HardwareID == "" {
		return own
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if known, ok := t.byHardwareID[info.HardwareID]; ok && known.bootID == info.BootID {
		return known.turn
	}
	if t.byHardwareID == nil {
		t.byHardwareID = map[string]bootTurn{}
	}
	t.byHardwareID[info.HardwareID] = bootTurn{bootID: info.BootID, turn: own}
	return own
}

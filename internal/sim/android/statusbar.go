package android

import (
	"context"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

// statusbar records the opening of a panel as a key. No panel is drawn.
func (s *System) statusbar(ctx context.Context, p *shell.Process) error {
	key, ok := map[string]handset.Key{"expand-notifications": "NOTIFICATION", "expand-settings": "QUICK_SETTINGS"}[p.Arg(0)]
	if !ok {
		return unknownCommand(p)
	}
	return s.handset.Press(ctx, key)
}

package harmony

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/statusline"
)

var _ adapters.Shell = (*device)(nil)

// Shell implements adapters.Shell.
func (d *device) Shell(ctx context.Context, line string, limit time.Duration) (adapters.ShellResult, error) {
	if err := statusline.Check(line); err != nil {
		return adapters.ShellResult{}, err
	}
	if strings.Contains(line, "uitest") {
		turn := d.turn.get()
		if err := turn.take(ctx, 2*d.timeout); err != nil {
			return adapters.ShellResult{}, fmt.Errorf("%w: %w", adapters.ErrNotPerformed, err)
		}
		defer turn.release()
	}
	limit = cmp.Or(limit, d.timeout)
	began := time.Now()
	result, err := d.target.Script(ctx, statusline.Wrap(line), limit)
	switch {
	case err != nil && !result.Sent:
		return adapters.ShellResult{}, fmt.Errorf("%w: %w", adapters.ErrNotPerformed, err)
	case err != nil && time.Since(began) >= limit && d.answers(ctx):
		return adapters.ShellResult{}, fmt.Errorf("the command did not finish within %s: shorten it, or allow it more time", limit)
	case err != nil:
		return adapters.ShellResult{}, err
	}
	parsed, _ := statusline.Parse(result.Output) // Script has seen it finish.
	return parsed, nil
}

// answers tells a slow command from a lost phone.
func (d *device) answers(ctx context.Context) bool {
	const patience = 5 * time.Second
	_, err := d.target.Script(ctx, statusline.Wrap("echo"), min(d.timeout, patience))
	return err == nil
}

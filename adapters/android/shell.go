package android

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
	"github.com/phonefleet/phonefleet/adapters/internal/statusline"
)

var _ adapters.Shell = (*device)(nil)

// Shell implements adapters.Shell.
func (d *device) Shell(ctx context.Context, line string, limit time.Duration) (adapters.ShellResult, error) {
	if err := statusline.Check(line); err != nil {
		return adapters.ShellResult{}, err
	}
	if strings.HasPrefix(line, "am instrument ") {
		release, err := d.yieldAutomation(ctx)
		if err != nil {
			return adapters.ShellResult{}, fmt.Errorf("%w: %w", adapters.ErrNotPerformed, err)
		}
		defer release()
	}
	limit = cmp.Or(limit, d.timeout)
	framed := d.transport.HasExitCodes(ctx)
	if !framed {
		line = statusline.Wrap(line)
	}
	began := time.Now()
	result, err := d.transport.Shell(ctx, adb.Script(line).Within(limit))
	switch {
	case err != nil && !result.Sent:
		return adapters.ShellResult{}, fmt.Errorf("%w: %w", adapters.ErrNotPerformed, err)
	case errors.Is(err, adb.ErrTooLarge):
		return adapters.ShellResult{}, errors.New("the command printed more than 32 MiB: filter its output on the phone")
	case err != nil && time.Since(began) >= limit && d.answers(ctx):
		return adapters.ShellResult{}, fmt.Errorf("the command did not finish within %s: shorten it, or allow it more time", limit)
	case err != nil:
		return adapters.ShellResult{}, err
	case framed:
		return adapters.ShellResult{Stdout: string(result.Stdout), Stderr: string(result.Stderr), ExitCode: result.ExitCode}, nil
	}
	parsed, finished := statusline.Parse(result.Stdout)
	if !finished {
		return parsed, fmt.Errorf("%w: %w: check the phone's cable or network", adapters.ErrUnreachable, statusline.ErrCutShort)
	}
	parsed.Stderr = string(result.Stderr)
	return parsed, nil
}

// answers tells a slow command from a lost phone.
func (d *device) answers(ctx context.Context) bool {
	_, err := d.ask(ctx, adb.Cmd("echo").Within(min(d.timeout, optionalTimeout)))
	return err == nil
}

var errYielded = errors.New("it made way for an instrumentation")

// yieldAutomation keeps the phone's one UiAutomation place free for a test runner, until release is called.
func (d *device) yieldAutomation(ctx context.Context) (release func(), err error) {
	if release, err = d.claimAutomation(ctx); err != nil {
		return nil, err
	}
	running, _ := d.keeper.running()
	if _, holdsIt := running.(*appiumSession); holdsIt {
		_ = d.keeper.abandon(ctx, running, errYielded) // it says only that a pinned backend is now down
	}
	return release, nil
}

package android

import (
	"context"
	"errors"
)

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

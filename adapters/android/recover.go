package android

import (
	"context"
	"errors"
	"strings"
)

// CanReconnect is false for a phone that someone else connected over the network, because adb would drop it for good.
func (d *device) CanReconnect() bool {
	return d.dialled || !strings.Contains(d.serial, ":") && !strings.Contains(d.serial, "._adb")
}

// Reconnect has the adb server drop and reopen its link to this phone alone.
func (d *device) Reconnect(ctx context.Context) error {
	if d.dialled {
		return d.transport.Disconnect(ctx)
	}
	return d.transport.Reconnect(ctx)
}

// HasHelper reports whether screens are to be read by more than stock commands.
func (d *device) HasHelper() bool {
	d.keeper.mu.Lock()
	defer d.keeper.mu.Unlock()
	return d.keeper.service != nil
}

// RestartHelper stops the backend if it runs, and waits a while for its next start.
func (d *device) RestartHelper(ctx context.Context) error {
	if running, _ := d.keeper.running(); running != nil {
		_ = d.keeper.abandon(ctx, running, errors.New("its host is restarting it")) // for a pinned one, that is an error
	}
	if err := d.keeper.await(ctx, 2*d.timeout); err != nil {
		return err
	}
	if _, notice := d.keeper.status(); notice != "" {
		return errors.New(notice)
	}
	return nil
}

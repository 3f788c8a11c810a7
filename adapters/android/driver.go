// Package android drives Android phones through an adb server, with the shell
// commands that they ship with. It installs nothing on them.
package android

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
)

// Options configure a driver. The zero value suits an adb server on this machine.
type Options struct {
	// Server is the HOST:PORT of the adb server. The default is 127.0.0.1:5037.
	Server string
	// CommandTimeout limits each command sent to a phone. The default is 15 seconds.
	CommandTimeout time.Duration
	// ADBPath is the adb program that starts the server whenever none answers,
	// if Server is on loopback. If it is empty, no server is ever started.
	ADBPath string
	// Dial holds the addresses of phones on the network, as HOST or HOST:PORT.
	// They are kept connected.
	Dial []string
	// UIAutomator2 holds the paths of the two APKs of Appium's UiAutomator2 server.
	UIAutomator2 []string
	// Portal is the path of the Portal app's APK.
	Portal string
	// Backends pins phones to "stock", "uiautomator2" or "portal". A key is a
	// serial or hardware id in any case, or "*" for all other phones. The
	// default, "auto", takes the first of UIAutomator2 and Portal that is set,
	// and falls back to stock commands while it fails. A pin never falls back.
	Backends map[string]string
}

// New returns a driver for the phones of one adb server. It contacts nothing
// until Watch is called, and never starts a server. Its devices are also
// adapters.VitalsReaders.
func New(options Options) adapters.Driver {
	return &driver{client: adb.Client{
		Address: cmp.Or(options.Server, "127.0.0.1:5037"),
		Timeout: cmp.Or(max(options.CommandTimeout, 0), 15*time.Second),
	}}
}

const reconnectPause = 500 * time.Millisecond

type driver struct {
	client    adb.Client
	linksSeen atomic.Uint64
}

// Watch implements adapters.Driver.
func (d *driver) Watch(ctx context.Context, report func([]adapters.Link, error)) {
	var lastProblem string
	for {
		var roster roster
		var reported []adapters.Link
		err := d.client.Track(ctx, func(entries []adb.Entry) {
			links := roster.update(entries, d.attach)
			if reported == nil || !slices.Equal(links, reported) {
				reported, lastProblem = links, ""
				report(slices.Clone(links), nil)
			}
		})
		if ctx.Err() != nil {
			return
		}
		// The next server hands out the same transport ids to other phones.
		roster.update(nil, d.attach)
		if err.Error() != lastProblem {
			lastProblem = err.Error()
			report(nil, fmt.Errorf("%w: %w", adapters.ErrUnreachable, err))
		}
		if pause(ctx, reconnectPause) != nil {
			return
		}
	}
}

func (d *driver) attach(entry adb.Entry) attachment {
	return attachment{
		key:    fmt.Sprintf("%s#%d", entry.Serial, d.linksSeen.Add(1)),
		device: newDevice(d.client.Transport(entry), d.client.Timeout),
	}
}

func pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}

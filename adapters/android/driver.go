// Package android drives Android phones through an adb server. By default it
// uses the shell commands that they ship with, and installs nothing on them.
package android

import (
	"cmp"
	"context"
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
// until Watch is called. Its devices have every optional ability in package adapters.
func New(options Options) adapters.Driver {
	d := &driver{
		client: adb.Client{
			Address: cmp.Or(options.Server, "127.0.0.1:5037"),
			Timeout: cmp.Or(max(options.CommandTimeout, 0), 15*time.Second),
		},
		backends: newBackendChoice(options),
		pace: pace{
			settle: 300 * time.Millisecond, retrack: 500 * time.Millisecond, serverCoolDown: 5 * time.Second,
			redial: 2 * time.Second, stuck: 10 * time.Second, reconnectCoolDown: 30 * time.Second,
			healthCheck: 15 * time.Second, firstRestart: time.Second, lastRestart: 2 * time.Minute,
		},
	}
	if d.client.IsLocal() {
		d.adbPath = options.ADBPath
	}
	for _, address := range options.Dial {
		if serial := adb.NetworkSerial(address); !slices.Contains(d.dial, serial) {
			d.dial = append(d.dial, serial)
		}
	}
	return d
}

type driver struct {
	client    adb.Client
	adbPath   string
	dial      []string // serials
	backends  backendChoice
	pace      pace
	linksSeen atomic.Uint64
}

// pace holds how long the driver waits between tries.
type pace struct {
	settle            time.Duration // before looking again at a phone in transition
	retrack           time.Duration // before looking for a lost server
	serverCoolDown    time.Duration // between starts of the server
	redial            time.Duration // between dials of a phone on the network
	stuck             time.Duration // that a phone stays offline before it is reconnected
	reconnectCoolDown time.Duration // between reconnects of one phone
	healthCheck       time.Duration // between checks of a backend
	// The pause before a backend restarts doubles from the first to the last.
	firstRestart, lastRestart time.Duration
}

// Watch implements adapters.Driver. It returns once the backends that it started have stopped.
func (d *driver) Watch(ctx context.Context, report func([]adapters.Link, error)) {
	w := &watcher{driver: d, report: report, dialErrors: map[string]string{}}
	defer w.tasks.Wait()
	for _, serial := range d.dial {
		w.tasks.Go(func() { w.keepDialled(ctx, serial) })
	}
	w.tasks.Go(func() { w.reviveStuck(ctx) })
	w.track(ctx)
}

func pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}

// Package harmony drives HarmonyOS NEXT and OpenHarmony phones through an hdc
// server, with the shell commands that they ship with. It installs nothing on them.
package harmony

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/hdc"
)

// Options configure a driver. The zero value suits an hdc server that runs on this machine.
type Options struct {
	// Server is the HOST:PORT of the hdc server. The default is 127.0.0.1:8710.
	Server string
	// CommandTimeout limits each command sent to a phone. The default is 15
	// seconds. An install or a file transfer may take 20 times as long.
	CommandTimeout time.Duration
	// HDCPath is the hdc program, which moves files and installs apps through
	// Server. Without it, phones do not declare those capabilities.
	HDCPath string
	// StartServer has HDCPath start a server whenever none answers, at most
	// once in ten seconds. It applies only if Server is a loopback address.
	StartServer bool
	// Dial lists the IP:PORT of phones on the network that are kept connected.
	Dial []string
}

// New returns a driver for the phones of one hdc server. It contacts nothing
// until Watch is called. Its devices have every optional interface of package
// adapters, and their Condition says which of those work on the phone.
func New(options Options) adapters.Driver {
	return &driver{
		client: hdc.Client{
			Address: cmp.Or(options.Server, "127.0.0.1:8710"),
			Timeout: cmp.Or(max(options.CommandTimeout, 0), 15*time.Second),
			Program: options.HDCPath,
		},
		startsServer: options.StartServer,
		dial:         slices.Compact(slices.Sorted(slices.Values(options.Dial))),
	}
}

const (
	pollPause     = 250 * time.Millisecond
	startCoolDown = 10 * time.Second
)

type driver struct {
	client       hdc.Client
	startsServer bool
	dial         []string
	turns        turns
	linksSeen    atomic.Uint64
}

// Watch implements adapters.Driver. It polls, because hdc announces no changes.
func (d *driver) Watch(ctx context.Context, report func([]adapters.Link, error)) {
	dialer := newDialer(d.client, d.dial)
	defer dialer.wait()
	starter := starter{client: d.client}
	var roster roster
	var reported []adapters.Link
	var lastProblem string
	for {
		entries, err := d.client.List(ctx)
		if d.startsServer && errors.Is(err, hdc.ErrNoServer) {
			starter.start(ctx)
		}
		// One bad answer is too little reason to drop every phone.
		if err != nil {
			entries, err = d.client.List(ctx)
		}
		if ctx.Err() != nil {
			return
		}
		if err == nil {
			links := roster.update(dialer.tend(ctx, entries), d.attach)
			if reported == nil || !slices.Equal(links, reported) {
				reported, lastProblem = links, ""
				report(slices.Clone(links), nil)
			}
		} else if err = starter.explain(err); err.Error() != lastProblem {
			roster.update(nil, d.attach)
			reported, lastProblem = nil, err.Error()
			report(nil, fmt.Errorf("%w: %w", adapters.ErrUnreachable, err))
		}
		if hdc.Pause(ctx, pollPause) != nil {
			return
		}
	}
}

func (d *driver) attach(key string) attachment {
	return attachment{
		key:    fmt.Sprintf("%s#%d", key, d.linksSeen.Add(1)),
		device: newDevice(d.client.Target(key), d.client.Timeout, &d.turns),
	}
}

// A starter starts the server, but not again and again.
type starter struct {
	client  hdc.Client
	last    time.Time
	failure error
}

func (s *starter) start(ctx context.Context) {
	if s.last.IsZero() || time.Since(s.last) >= startCoolDown {
		s.failure = s.client.StartServer(ctx)
		s.last = time.Now()
	}
}

// explain adds to a missing server why none could be started.
func (s *starter) explain(err error) error {
	if s.failure != nil && errors.Is(err, hdc.ErrNoServer) {
		return fmt.Errorf("%w (starting one failed: %w)", err, s.failure)
	}
	return err
}

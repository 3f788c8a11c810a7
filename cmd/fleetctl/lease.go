package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/adbend"
	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

type leaseFlags struct {
	on                   []string
	device, name         string
	length, queueTimeout lifetime
	priority             int
	port                 uint16
}

func (f *leaseFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVar(&f.on, "on", nil, "take a phone that fits `key=value` (may repeat)")
	flags.StringVar(&f.device, "device", "", "take the phone with this `ID` or serial")
	flags.Var(&f.length, "for", "keep the phone for at most this `TIME` (default 30m)")
	flags.StringVar(&f.name, "name", "", "tell others what the phone is for, in a `TEXT`")
	flags.IntVar(&f.priority, "priority", 0, "larger goes first in the queue")
	flags.Var(&f.queueTimeout, "queue-timeout", "give up after this `TIME` in the queue (default 1h)")
	f.addPort(command)
	command.PreRunE = func(*cobra.Command, []string) error { return cli.Usage(cli.RefuseEmpty(command, "device", "lease")) }
}

func (f *leaseFlags) addPort(command *cobra.Command) {
	command.Flags().Uint16Var(&f.port, "adb-port", 0, "serve adb on this `PORT` of loopback, such as 5037 for Maestro (default: a free one)")
}

func (f *leaseFlags) request(tunnel bool) (wire.LeaseRequest, error) {
	on, err := task.ParseSelector(f.on)
	return wire.LeaseRequest{
		Name: f.name, On: on, Device: strings.TrimSpace(f.device), For: task.Duration(f.length),
		Priority: f.priority, QueueTimeout: task.Duration(f.queueTimeout), Tunnel: tunnel,
	}, cli.Usage(err)
}

// takeLease returns an active lease, or leaves none behind.
func (s session) takeLease(ctx context.Context, asked wire.LeaseRequest) (wire.Lease, error) {
	// An interrupt now would leave a lease whose id nobody knows.
	queued, err := s.fleet.TakeLease(context.WithoutCancel(ctx), asked)
	if err != nil {
		return queued, err
	}
	lease, err := s.activeLease(ctx, queued.ID)
	if err != nil {
		s.giveBack(ctx, queued.ID)
	}
	return lease, err
}

func (s session) activeLease(ctx context.Context, id string) (wire.Lease, error) {
	lease, err := cli.AwaitLease(ctx, s.out, s.fleet, id, wire.LeaseQueued)
	if err == nil && lease.State != wire.LeaseActive {
		err = cli.LeaseEnded(lease)
	}
	return lease, err
}

func (s session) giveBack(ctx context.Context, id string) {
	if _, err := s.fleet.ReleaseLease(context.WithoutCancel(ctx), id); err != nil {
		s.out.Note("The phone stays leased until its time is up, or `fleetctl lease release %s`: %v", id, err)
	}
}

func (s session) openTunnel(ctx context.Context, lease wire.Lease, port uint16) (*adbend.Endpoint, error) {
	phone, err := s.fleet.ADBPhone(ctx, lease.ID)
	if err != nil {
		return nil, err
	}
	endpoint, err := adbend.Listen(int(port), phone, func(ctx context.Context, service string) (io.ReadWriteCloser, error) {
		return s.fleet.OpenADB(ctx, lease.ID, service)
	})
	if err != nil {
		return nil, cli.Usage(fmt.Errorf("cannot serve adb: %w; choose another --adb-port, or stop what listens there, as `adb kill-server` does", err))
	}
	return endpoint, nil
}

// A tunnelledLease is what `lease` prints.
type tunnelledLease struct {
	wire.Lease
	ADBServer   string   `json:"adb_server,omitempty"`
	Environment []string `json:"environment,omitempty"`
}

// stay serves a lease's tunnel until the lease ends or the user interrupts, which is no error.
func (s session) stay(ctx context.Context, lease wire.Lease, port uint16, onInterrupt string) error {
	shown := tunnelledLease{Lease: lease}
	if lease.Platform == string(adapters.Android) {
		endpoint, err := s.openTunnel(ctx, lease, port)
		if err != nil {
			return err
		}
		defer endpoint.Close()
		shown.ADBServer, shown.Environment = endpoint.Address(), endpoint.Environment()
	} else {
		s.out.Note("Only Android has an adb tunnel. Use `fleetctl shell %s` and `fleetctl screenshot %[1]s`.", lease.Device)
	}
	s.out.Note("%s is leased until %s. Ctrl-C %s.", lease.Device, lease.ExpiresAt.Local().Format(time.DateTime), onInterrupt)
	cli.Show(s.out, shown, func(tunnelledLease) {
		for _, variable := range append(leaseEnvironment(lease), shown.Environment...) {
			name, value, _ := strings.Cut(variable, "=")
			if quoted, err := syntax.Quote(value, syntax.LangPOSIX); err == nil {
				s.out.Line("export %s=%s", name, quoted)
			}
		}
	})
	ended, err := cli.AwaitLease(ctx, s.out, s.fleet, lease.ID, wire.LeaseActive)
	switch {
	case ctx.Err() != nil:
		return nil
	case err != nil:
		return err
	case ended.Failure != nil:
		return cli.LeaseEnded(ended)
	}
	s.out.Note("%s.", ended.Reason)
	return nil
}

func leaseEnvironment(lease wire.Lease) []string {
	return []string{"PHONEFLEET_LEASE=" + lease.ID, "PHONEFLEET_DEVICE=" + lease.Device}
}

func leaseCommand() *cobra.Command {
	var flags leaseFlags
	var detach bool
	command := cli.Group(&cobra.Command{
		Use:   "lease",
		Short: "Take a phone for your own tools, with a local adb endpoint",
		Long: `Take a phone for your own tools, with a local adb endpoint.

It prints the variables that point adb at that one phone, and stays until the
time is up or you interrupt it. The token needs the tunnel permission, unless
you give --detach.`,
		Example: `  fleetctl lease --on model='Pixel*' --for 30m
  id=$(fleetctl lease --detach --on platform=harmonyos)`,
	}, attachCommand(), extendCommand(), &cobra.Command{
		Use:   "release LEASE",
		Short: "Give a phone back, by the id of its lease or of the failed task that holds it",
		Args:  one("lease's id"),
		RunE: run(func(ctx context.Context, s session) error {
			lease, err := s.fleet.ReleaseLease(ctx, s.args[0])
			return show(s, lease, err, func(wire.Lease) { s.out.Line("%s has ended: %s.", lease.ID, lease.Reason) })
		}),
	}, &cobra.Command{
		Use:   "list",
		Short: "List the phones in people's hands",
		Args:  cobra.NoArgs,
		RunE: run(func(ctx context.Context, s session) error {
			leases, err := s.fleet.Leases(ctx)
			return show(s, leases, err, func([]wire.Lease) { s.out.Table("ID KIND STATE PHONE OWNER UNTIL NAME REASON", leaseRows(leases)) })
		}),
	})
	command.RunE = run(func(ctx context.Context, s session) error {
		asked, err := flags.request(!detach)
		if err != nil {
			return err
		}
		lease, err := s.takeLease(ctx, asked)
		if err != nil {
			return err
		}
		if detach {
			cli.Show(s.out, lease, func(wire.Lease) { s.out.Line("%s", lease.ID) })
			return nil
		}
		defer s.giveBack(ctx, lease.ID)
		return s.stay(ctx, lease, flags.port, "gives it back")
	})
	flags.add(command)
	command.Flags().BoolVar(&detach, "detach", false, "print the lease's id once it has a phone, and leave it open with no tunnel")
	command.MarkFlagsMutuallyExclusive("detach", "adb-port")
	return command
}

func attachCommand() *cobra.Command {
	var flags leaseFlags
	command := &cobra.Command{
		Use:   "attach LEASE",
		Short: "Open the adb tunnel of a lease, or of a failed task that holds its phone",
		Args:  one("lease's id"),
		RunE: run(func(ctx context.Context, s session) error {
			lease, err := s.activeLease(ctx, s.args[0])
			if err != nil {
				return err
			}
			return s.stay(ctx, lease, flags.port, "leaves it leased")
		}),
	}
	flags.addPort(command)
	return command
}

func extendCommand() *cobra.Command {
	var length lifetime
	command := &cobra.Command{
		Use:   "extend LEASE --for TIME",
		Short: "Keep a phone for longer",
		Args:  one("lease's id"),
		RunE: run(func(ctx context.Context, s session) error {
			if length == 0 {
				return cli.Usage(errors.New("--for is missing; give a time from now, such as 30m"))
			}
			lease, err := s.fleet.ExtendLease(ctx, s.args[0], time.Duration(length))
			return show(s, lease, err, func(wire.Lease) {
				s.out.Line("%s is leased until %s.", lease.Device, lease.ExpiresAt.Local().Format(time.DateTime))
			})
		}),
	}
	command.Flags().Var(&length, "for", "keep it for at least this `TIME` from now")
	return command
}

func leaseRows(leases []wire.Lease) (rows [][]string) {
	for _, lease := range leases {
		until := ""
		if !lease.ExpiresAt.IsZero() {
			until = lease.ExpiresAt.Local().Format(time.DateTime)
		}
		rows = append(rows, []string{lease.ID, string(lease.Kind), string(lease.State), lease.Device, lease.Owner, until, lease.Name + lease.FailedTask, lease.Reason})
	}
	return rows
}

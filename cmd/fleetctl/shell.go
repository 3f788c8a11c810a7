package main

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// shellLease outlasts the longest command, and frees the phone soon if fleetctl is killed.
const shellLease = 2 * time.Minute

func shellCommand() *cobra.Command {
	queueTimeout := lifetime(time.Minute)
	command := &cobra.Command{
		Use:   "shell [flags] DEVICE|LEASE COMMAND...",
		Short: "Run a command in the shell of an Android or HarmonyOS phone",
		Long: `Run a command in the shell of an Android or HarmonyOS phone, for up to a minute.

It uses your lease of the phone, or else takes one for this command. The words
are joined with spaces, as by adb. The exit code is the command's. The token
needs the tunnel permission.`,
		Example: `  fleetctl shell sim-01 getprop ro.product.model
  fleetctl shell "$lease" 'ls /data/local/tmp | wc -l'`,
		ValidArgsFunction: completeDevices,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 || strings.TrimSpace(args[0]) == "" || lineOf(args[1:]) == "" {
				return errors.New("give a phone or a lease, and a command; for an interactive shell on Android, run `fleetctl exec -- adb shell`")
			}
			return nil
		},
		RunE: run(func(ctx context.Context, s session) error {
			name := strings.TrimSpace(s.args[0])
			lease, found, err := s.ownLease(ctx, name)
			if err == nil && !found {
				asked := wire.LeaseRequest{Name: "shell", Device: name, For: task.Duration(shellLease), QueueTimeout: task.Duration(queueTimeout), Tunnel: true}
				if lease, err = s.takeLease(ctx, asked); err == nil {
					defer s.giveBack(ctx, lease.ID)
				}
			}
			if err != nil {
				return err
			}
			result, err := s.fleet.Shell(ctx, lease.ID, lineOf(s.args[1:]))
			if err != nil {
				return err
			}
			cli.Show(s.out, result, func(adapters.ShellResult) {
				_, _ = io.WriteString(s.out.Out, result.Stdout)
				_, _ = io.WriteString(s.out.Err, result.Stderr)
			})
			return cli.ExitWith(result.ExitCode)
		}),
	}
	command.Flags().Var(&queueTimeout, "queue-timeout", "wait this `TIME` for a phone that is busy")
	command.Flags().SetInterspersed(false)
	return command
}

func lineOf(words []string) string {
	if len(words) > 0 && words[0] == "--" {
		words = words[1:]
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

// ownLease finds the lease that has this id, or the caller's lease of the phone with this id or serial.
func (s session) ownLease(ctx context.Context, name string) (_ wire.Lease, found bool, _ error) {
	if strings.HasPrefix(name, "task-") {
		lease, err := s.activeLease(ctx, name)
		return lease, true, err
	}
	phones, err := s.fleet.Devices(ctx)
	if err != nil {
		return wire.Lease{}, false, err
	}
	for _, phone := range phones {
		if phone.Holder != "" && (phone.ID == name || phone.Serial == name) {
			// Not an admin's way into another's lease by accident: that takes its id.
			if lease, err := s.fleet.Lease(ctx, phone.Holder, 0); err == nil && lease.Own && lease.State == wire.LeaseActive {
				return lease, true, nil
			}
		}
	}
	return wire.Lease{}, false, nil
}

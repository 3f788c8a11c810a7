package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/clock"
	"github.com/phonefleet/phonefleet/internal/health"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const drainPoll = 300 * time.Millisecond

func addOnFlag(command *cobra.Command, on *[]string) {
	command.ValidArgsFunction = completeDevices
	command.Flags().StringArrayVar(on, "on", nil, "the phones that fit `key=value`, in place of ids (may repeat)")
}

// holdCommand sends the command's name as the verb, and gives the changed phones to then.
func holdCommand(command *cobra.Command, then func(context.Context, session, []devicepool.Phone) error) *cobra.Command {
	var on []string
	var reason string
	command.RunE = run(func(ctx context.Context, s session) error {
		selector, err := task.ParseSelector(on)
		if err != nil {
			return cli.Usage(err)
		}
		phones, err := s.fleet.ChangeHolds(ctx, command.Name(), wire.HoldRequest{Selection: wire.Selection{Devices: s.args, On: selector}, Reason: reason})
		if err != nil {
			return err
		}
		return then(ctx, s, phones)
	})
	addOnFlag(command, &on)
	command.Flags().StringVar(&reason, "reason", "", "why, as `TEXT` for others and the audit trail")
	return command
}

func showStates(_ context.Context, s session, phones []devicepool.Phone) error {
	cli.Show(s.out, phones, func(phones []devicepool.Phone) {
		var rows [][]string
		for _, phone := range phones {
			rows = append(rows, []string{phone.ID, devicepool.Selector(phone.Labels).String(), string(phone.State), phone.Reason})
		}
		s.out.Table("ID LABELS STATE REASON", rows)
	})
	return nil
}

func drainCommand() *cobra.Command {
	var wait bool
	command := holdCommand(&cobra.Command{
		Use:   "drain [DEVICE...]",
		Short: "Keep new work off phones, and let their tasks finish",
		Example: `  fleetctl device drain R58M123ABC --reason "new battery" --wait
  fleetctl device drain --on host=rack-2`,
	}, func(ctx context.Context, s session, phones []devicepool.Phone) (err error) {
		if wait {
			if phones, err = awaitIdle(ctx, s, phones); err != nil {
				return err
			}
		}
		return showStates(ctx, s, phones)
	})
	command.Flags().BoolVar(&wait, "wait", false, "return once nothing runs on the phones")
	return command
}

func awaitIdle(ctx context.Context, s session, drained []devicepool.Phone) ([]devicepool.Phone, error) {
	return awaitPhones(ctx, s, drained, func(phone devicepool.Phone) (string, error) {
		switch {
		case len(phone.Holds) == 0:
			return "", fmt.Errorf("%s was enabled during the wait, and takes work; drain it again", phone.ID)
		case phone.Busy:
			return fmt.Sprintf("the host of %s to confirm that nothing is in flight; if it is gone for good, run `fleetctl device release %[1]s`", phone.ID), nil
		default:
			return "", nil
		}
	})
}

// awaitPhones returns the phones once awaited gives nothing for any. It waits out a restart of fleetd too, since holds are stored.
func awaitPhones(ctx context.Context, s session, held []devicepool.Phone, awaited func(devicepool.Phone) (string, error)) ([]devicepool.Phone, error) {
	for told := ""; ; {
		var why string
		phones, err := s.fleet.Devices(ctx)
		if errors.Is(err, client.ErrUnreachable) {
			why = "fleetd, which does not answer"
		} else if err != nil {
			return nil, err
		}
		phones = slices.DeleteFunc(phones, func(p devicepool.Phone) bool {
			return !slices.ContainsFunc(held, func(h devicepool.Phone) bool { return h.ID == p.ID })
		})
		for _, phone := range phones {
			what, err := awaited(phone)
			if err != nil {
				return nil, err
			}
			if what != "" && phone.Holder != "" {
				what = phone.Holder + " on " + phone.ID
			}
			why = cmp.Or(why, what)
		}
		if why == "" {
			return phones, nil
		}
		if why != told {
			told = why
			s.out.Note("Waiting for %s.", why)
		}
		if !clock.Pause(ctx, drainPoll) {
			return nil, ctx.Err()
		}
	}
}

func quarantineCommand() *cobra.Command {
	return holdCommand(&cobra.Command{
		Use:     "quarantine [DEVICE...]",
		Short:   "Keep new work off phones that are sick",
		Example: `  fleetctl device quarantine R58M123ABC --reason "ghost touches"`,
	}, showStates)
}

func enableCommand() *cobra.Command {
	return holdCommand(&cobra.Command{
		Use:     "enable [DEVICE...]",
		Short:   "Return drained and quarantined phones to work",
		Example: `  fleetctl device enable --on state=draining`,
	}, func(ctx context.Context, s session, phones []devicepool.Phone) error {
		err := showStates(ctx, s, phones)
		for _, phone := range phones {
			if phone.State == devicepool.Quarantined {
				s.out.Note("%s stays quarantined, because only a probe ends what a probe began: %s", phone.ID, phone.Reason)
				err = cli.ErrFleetFault
			}
		}
		return err
	})
}

func rebootCommand() *cobra.Command {
	var wait bool
	command := holdCommand(&cobra.Command{
		Use:   "reboot [DEVICE...]",
		Short: "Restart phones, each once its task has ended",
		Example: `  fleetctl device reboot R58M123ABC --wait
  fleetctl device reboot --on host=rack-2 --on state='!offline'`,
	}, func(ctx context.Context, s session, phones []devicepool.Phone) (err error) {
		if wait {
			if phones, err = awaitReboots(ctx, s, phones); err != nil {
				return err
			}
		}
		err = showStates(ctx, s, phones)
		for _, phone := range phones {
			if slices.ContainsFunc(phone.Holds, func(hold devicepool.Hold) bool {
				return hold.By.Kind == devicepool.ByReboot && hold.State == devicepool.Quarantined
			}) {
				err = cli.ErrFleetFault
			}
		}
		return err
	})
	command.Flags().BoolVar(&wait, "wait", false, "return once the phones are back; exit with 5 if one is not")
	return command
}

func awaitReboots(ctx context.Context, s session, ordered []devicepool.Phone) ([]devicepool.Phone, error) {
	return awaitPhones(ctx, s, ordered, func(phone devicepool.Phone) (string, error) {
		if _, rebooting := health.Rebooting(phone); rebooting {
			return phone.ID + " to restart", nil
		}
		return "", nil
	})
}

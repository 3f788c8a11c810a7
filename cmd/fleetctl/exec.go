package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const (
	// Ctrl-C reaches the program by itself, and a second signal at once would cut its tidying short.
	termDelay = 2 * time.Second
	killDelay = 10 * time.Second
)

func execCommand() *cobra.Command {
	var flags leaseFlags
	var leaseID string
	command := &cobra.Command{
		Use:   "exec [flags] -- COMMAND [ARG...]",
		Short: "Run a program on this machine, with adb pointed at a leased phone",
		Long: `Run a program on this machine, with adb pointed at a leased Android phone, and
give the phone back afterwards. The token needs the tunnel permission.

The exit code is the program's. If the lease ends first, the program is stopped,
and the code is 5 if that was the fleet's fault and 1 otherwise.`,
		Example: `  fleetctl exec --on api=34 --for 1h -- ./gradlew connectedCheck
  fleetctl exec --adb-port 5037 -- maestro test flow.yaml`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("give the program to run, after --")
			}
			return nil
		},
		RunE: run(func(ctx context.Context, s session) error {
			if _, err := exec.LookPath(s.args[0]); err != nil {
				return cli.Usage(fmt.Errorf("%w; give a program of this machine", err))
			}
			asked, err := flags.request(true)
			if err != nil {
				return err
			}
			var lease wire.Lease
			if leaseID != "" {
				lease, err = s.activeLease(ctx, strings.TrimSpace(leaseID))
			} else if lease, err = s.takeLease(ctx, onAndroid(asked, s.args[0])); err == nil {
				defer s.giveBack(ctx, lease.ID)
			}
			if err != nil {
				return err
			}
			return s.runProgram(ctx, lease, flags.port)
		}),
	}
	flags.add(command)
	command.Flags().StringVar(&leaseID, "lease", "", "use the lease with this `ID`, and leave it open")
	for _, name := range []string{"on", "device", "for", "name", "priority", "queue-timeout"} {
		command.MarkFlagsMutuallyExclusive("lease", name)
	}
	command.Flags().SetInterspersed(false)
	return command
}

func onAndroid(asked wire.LeaseRequest, program string) wire.LeaseRequest {
	if asked.On == nil {
		asked.On = map[string]string{}
	}
	asked.On["platform"], asked.Name = cmp.Or(asked.On["platform"], string(adapters.Android)), cmp.Or(asked.Name, filepath.Base(program))
	return asked
}

func (s session) runProgram(ctx context.Context, lease wire.Lease, port uint16) error {
	endpoint, err := s.openTunnel(ctx, lease, port)
	if err != nil {
		return err
	}
	defer endpoint.Close()
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		ended, err := cli.AwaitLease(running, s.out, s.fleet, lease.ID, wire.LeaseActive)
		stop(cmp.Or(err, cli.LeaseEnded(ended)))
	}()
	s.out.Note("Leased %s as %s, until %s.", lease.Device, lease.ID, lease.ExpiresAt.Local().Format(time.DateTime))

	program := exec.CommandContext(running, s.args[0], s.args[1:]...)
	program.Env = slices.Concat(os.Environ(), leaseEnvironment(lease), endpoint.Environment())
	if program.Stdin, program.Stdout, program.Stderr = os.Stdin, s.out.Out, s.out.Err; s.out.JSON {
		program.Stdout = s.out.Err
	}
	program.WaitDelay, program.Cancel = termDelay+killDelay, func() error {
		time.AfterFunc(termDelay, func() { _ = program.Process.Signal(syscall.SIGTERM) }) // Windows has only the kill
		return nil
	}
	err = program.Run()
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case program.ProcessState == nil:
		return cli.Usage(err)
	case running.Err() != nil:
		return context.Cause(running)
	}
	code := program.ProcessState.ExitCode()
	if status, ok := program.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		code = 128 + int(status.Signal())
	}
	// A cut tunnel can end the program before the lease is next read. Its failure is then not the app's.
	if now, err := s.fleet.Lease(ctx, lease.ID, 0); code != 0 && err == nil && now.State == wire.LeaseEnded {
		return cli.LeaseEnded(now)
	}
	type result struct {
		Lease    string `json:"lease_id"`
		Device   string `json:"device"`
		ExitCode int    `json:"exit_code"`
	}
	cli.Show(s.out, result{lease.ID, lease.Device, code}, func(result) {})
	return cli.ExitWith(code)
}

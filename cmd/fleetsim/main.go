// Command fleetsim runs simulated phones until it is interrupted.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/internal/sim"
)

const (
	exitBadInput   = 2
	exitFleetFault = 5
)

// errSimulator marks the failures that no change of flags would cure.
var errSimulator = errors.New("cannot run the phones")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	code := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) (exitCode int) {
	cmd := newCommand()
	cmd.SetArgs(args)
	cmd.SetOut(stdout)
	cmd.SetErr(stderr)
	err := cmd.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	_, _ = fmt.Fprintln(stderr, "fleetsim:", err)
	if errors.Is(err, errSimulator) {
		return exitFleetFault
	}
	return exitBadInput
}

func newCommand() *cobra.Command {
	var options sim.Options
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "fleetsim",
		Short: "Run simulated phones",
		Long: `Run simulated phones until interrupted.

fleetsim answers as an adb server that has the phones plugged in, so nothing else
needs installing. Each phone also has a port of its own for "adb connect".`,
		Example: `  # Three phones, and a fleet that uses them
  fleetsim --android 3 --adb-listen 127.0.0.1:5038
  fleetd dev --adb-server 127.0.0.1:5038

  # Look at one with the adb command
  adb -H 127.0.0.1 -P 5038 -s sim-01 exec-out screencap -p > screen.png

  # In a script: take any free port and read the addresses
  fleetsim --json > rack.json &`,
		SilenceErrors: true,
		SilenceUsage:  true,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("unexpected argument %q; give the number of phones as --android N", args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			return serve(cmd.Context(), options, asJSON, cmd.OutOrStdout())
		},
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return fmt.Errorf("%w; see fleetsim --help", err) })
	flags := cmd.Flags()
	flags.IntVar(&options.Android, "android", 1, "run `N` Android phones")
	flags.StringVar(&options.ADBListen, "adb-listen", "127.0.0.1:0", "loopback `HOST:PORT` of the adb server; port 0 picks a free one")
	flags.StringVar(&options.SerialPrefix, "serial-prefix", "sim", "name the phones `PREFIX`-01, PREFIX-02 and so on")
	flags.BoolVar(&asJSON, "json", false, "print the addresses as one JSON document")
	return cmd
}

func serve(ctx context.Context, options sim.Options, asJSON bool, out io.Writer) error {
	if options.Android < 1 || options.Android > sim.MaxPhones {
		return fmt.Errorf("--android %d is out of range; give a number from 1 to %d", options.Android, sim.MaxPhones)
	}
	rack, err := sim.Start(options)
	switch {
	case errors.Is(err, sim.ErrBadOptions):
		return err
	case errors.Is(err, syscall.EADDRINUSE), errors.Is(err, syscall.EACCES), errors.Is(err, syscall.EADDRNOTAVAIL):
		return fmt.Errorf("%w; choose another --adb-listen, or port 0 for any free one", err)
	case err != nil:
		return fmt.Errorf("%w: %w", errSimulator, err)
	}
	if asJSON {
		err = json.NewEncoder(out).Encode(describe(rack))
	} else {
		_, err = io.WriteString(out, describe(rack).String())
	}
	if err == nil {
		<-ctx.Done()
	}
	if err = errors.Join(err, rack.Close()); err != nil {
		return fmt.Errorf("%w: %w", errSimulator, err)
	}
	return nil
}

// description is printed once every port is listening.
type description struct {
	ADBServer string  `json:"adb_server"`
	Phones    []phone `json:"phones"`
}

type phone struct {
	Serial   string `json:"serial"`
	Platform string `json:"platform"`
	Address  string `json:"address"`
}

func describe(rack *sim.Rack) description {
	d := description{ADBServer: rack.ADBServer()}
	for _, p := range rack.Phones() {
		d.Phones = append(d.Phones, phone{Serial: p.Serial(), Platform: "android", Address: p.Address()})
	}
	return d
}

func (d description) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "adb server on %s\n", d.ADBServer)
	for _, p := range d.Phones {
		fmt.Fprintf(&text, "  %s  %s  adbd on %s\n", p.Serial, p.Platform, p.Address)
	}
	fmt.Fprintf(&text, "Use the phones with --adb-server %s. Press Ctrl-C to stop.\n", d.ADBServer)
	return text.String()
}

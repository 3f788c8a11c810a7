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
	"syscall"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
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
	var screenFile string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "fleetsim",
		Short: "Run simulated phones",
		Long: `Run simulated phones until interrupted.

fleetsim answers as an adb server and an hdc server that have the phones plugged
in, so nothing else needs installing. Each Android phone also has a port of its
own for "adb connect". An HTTP control port reads the phones and stages faults.`,
		Example: `  # Three phones, and a fleet that uses them
  fleetsim --android 3 --adb-listen 127.0.0.1:5038
  fleetd dev --adb-server 127.0.0.1:5038

  # Look at one with the adb command
  adb -H 127.0.0.1 -P 5038 -s sim-01 exec-out screencap -p > screen.png

  # Two HarmonyOS phones in Chinese, as slow as real ones
  fleetsim --harmony 2 --hdc-listen 127.0.0.1:8711 --language zh --latency stock

  # Pull a cable, and see what a phone was sent
  fleetsim --control-listen 127.0.0.1:5039 &
  curl -X POST 127.0.0.1:5039/phones/sim-01/unplug
  curl 127.0.0.1:5039/phones/sim-01/record

  # In a script: take any free port and read the addresses
  fleetsim --json > rack.json &`,
		SilenceErrors: true,
		SilenceUsage:  true,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("unexpected argument %q; give the number of phones as --android N or --harmony N", args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("harmony") && !cmd.Flags().Changed("android") {
				options.Android = 0
			}
			var err error
			if options.Screen, err = readScreen(screenFile); err != nil {
				return fmt.Errorf("--screen: %w", err)
			}
			return serve(cmd.Context(), options, asJSON, cmd.OutOrStdout())
		},
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return fmt.Errorf("%w; see fleetsim --help", err) })
	flags := cmd.Flags()
	flags.IntVar(&options.Android, "android", 1, "run `N` Android phones; none if only --harmony is given")
	flags.IntVar(&options.Harmony, "harmony", 0, "run `N` HarmonyOS phones")
	flags.StringVar(&options.ADBListen, "adb-listen", "127.0.0.1:0", "loopback `HOST:PORT` of the adb server; port 0 picks a free one")
	flags.StringVar(&options.HDCListen, "hdc-listen", "127.0.0.1:0", "loopback `HOST:PORT` of the hdc server")
	flags.StringVar(&options.ControlListen, "control-listen", "127.0.0.1:0", "loopback `HOST:PORT` of the HTTP control port; empty for none")
	flags.StringVar(&options.Language, "language", "en", "`LANGUAGE` of the apps: en or zh")
	flags.StringVar(&options.Latency, "latency", "none", "`PROFILE` of delays: none, stock or fast")
	flags.StringVar(&screenFile, "screen", "", "serve the dump in `FILE` as every phone's screen")
	flags.StringVar(&options.SerialPrefix, "serial-prefix", "sim", "name the phones `PREFIX`-01 and, on HarmonyOS, PREFIX-h01 and so on")
	flags.BoolVar(&asJSON, "json", false, "print the addresses as one JSON document")
	return cmd
}

// readScreen reads one byte too many at most, which the rack then refuses.
func readScreen(name string) ([]byte, error) {
	if name == "" {
		return nil, nil
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	dump, err := io.ReadAll(io.LimitReader(file, handset.MaxRawDump+1))
	if err == nil && len(dump) == 0 {
		err = fmt.Errorf("%s is empty", name)
	}
	return dump, errors.Join(err, file.Close())
}

func serve(ctx context.Context, options sim.Options, asJSON bool, out io.Writer) error {
	if options.Android == 0 && options.Harmony == 0 {
		return fmt.Errorf("no phones; give --android or --harmony a number from 1 to %d", sim.MaxPhones)
	}
	rack, err := sim.Start(options)
	unavailable, _ := errors.AsType[*sim.ListenError](err)
	switch {
	case errors.Is(err, sim.ErrBadOptions):
		return err
	case unavailable != nil && (errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, syscall.EACCES) || errors.Is(err, syscall.EADDRNOTAVAIL)):
		return fmt.Errorf("%w; choose another --%s-listen, or port 0 for any free one", err, unavailable.Port)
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

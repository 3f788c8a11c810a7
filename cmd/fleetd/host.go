package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/hosting"
	"github.com/phonefleet/phonefleet/internal/sim"
)

// localHost is the host inside fleetd. It is nil for `serve`.
type localHost struct{ android, harmony int }

func (h *localHost) addFlags(command *cobra.Command) {
	command.Flags().IntVar(&h.android, "sim", 0, "add `N` simulated Android phones, and leave the adb and hdc servers off unless they are given")
	command.Flags().IntVar(&h.harmony, "sim-harmony", 0, "likewise add `N` simulated HarmonyOS phones")
	hosting.AddFlags(command.Flags())
}

func (h *localHost) simulates() bool { return h != nil && *h != localHost{} }

// adjust keeps a trial on simulated phones away from real ones.
func (h *localHost) adjust(defaults config.Config) config.Config {
	if h.simulates() {
		defaults.ADBServer, defaults.HDCServer = config.Off, config.Off
	}
	return defaults
}

// rack returns the host's drivers, and starts the simulated phones that some of them lead to.
func (f *fleet) rack(settings config.Config, host *localHost) (hosting.Rack, error) {
	if host == nil {
		return hosting.Rack{}, nil
	}
	rack, err := hosting.RackOf(settings)
	if err != nil || !host.simulates() {
		return rack, cli.Usage(err)
	}
	phones, err := sim.Start(sim.Options{Android: host.android, Harmony: host.harmony})
	if errors.Is(err, sim.ErrBadOptions) {
		return rack, cli.Usage(fmt.Errorf("--sim: %w", err))
	} else if err != nil {
		return rack, err
	}
	f.closeAtStop("simulator", phones.Close)
	simulated, err := hosting.RackOf(config.Config{ADBServer: phones.ADBServer(), HDCServer: phones.HDCServer(), CommandTimeout: settings.CommandTimeout})
	rack.Drivers = append(rack.Drivers, simulated.Drivers...)
	return rack, err
}

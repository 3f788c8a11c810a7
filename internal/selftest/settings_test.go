package selftest

import (
	"context"
	"maps"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/android"
	"github.com/phonefleet/phonefleet/adapters/harmony"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/task"
)

// attach starts a simulated phone and returns it with its driver's device.
func attach(t *testing.T, options sim.Options) (*sim.Phone, adapters.Device) {
	t.Helper()
	rack, err := sim.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	driver := android.New(android.Options{Server: rack.ADBServer()})
	if options.Harmony > 0 {
		driver = harmony.New(harmony.Options{Server: rack.HDCServer()})
	}
	devices, ended := make(chan adapters.Device, 1), make(chan struct{})
	t.Cleanup(func() { <-ended; _ = rack.Close() })
	go func() {
		defer close(ended)
		driver.Watch(t.Context(), func(links []adapters.Link, _ error) {
			if len(links) > 0 && links[0].State == adapters.Online && len(devices) == 0 {
				devices <- links[0].Device
			}
		})
	}()
	device := <-devices
	if _, err := device.Describe(t.Context()); err != nil {
		t.Fatal(err)
	}
	return rack.Phones()[0], device
}

func TestSettingsAreOpenedButNeverChanged(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		rack    sim.Options
		ignores adapters.ActionKind
		want    task.TrialResult
	}{
		"Android":              {rack: sim.Options{Android: 1}, want: task.TrialPassed},
		"HarmonyOS":            {rack: sim.Options{Harmony: 1}, want: task.TrialPassed},
		"a page does not open": {sim.Options{Android: 1}, adapters.OpenSettings, task.TrialFailed},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			phone, device := attach(t, c.rack)
			before := phone.State().Settings
			results, _, err := Run(t.Context(), Options{Device: device, Perform: func(ctx context.Context, action adapters.Action) error {
				if action.Kind == c.ignores {
					return nil
				}
				return device.Perform(ctx, action)
			}})
			got := map[string]task.TrialResult{}
			for _, trial := range results {
				if got[trial.Name] = trial.Result; trial.Result == task.TrialFailed && trial.Name != "open_settings" {
					t.Errorf("%+v", trial)
				}
			}
			if err != nil || got["open_settings"] != c.want || got["change_setting"] != task.TrialSkipped {
				t.Errorf("Run = %v, %v", got, err)
			}
			if !maps.Equal(before, phone.State().Settings) {
				t.Errorf("the settings changed to %v", phone.State().Settings)
			}
		})
	}
}

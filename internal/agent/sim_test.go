package agent_test

import (
	"context"
	"errors"
	"maps"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/android"
	"github.com/phonefleet/phonefleet/internal/agent"
	"github.com/phonefleet/phonefleet/internal/agent/local"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/task"
)

// An adbPhone is reached through the Android adapter.
type adbPhone struct {
	t         *testing.T
	device    adapters.Device
	noCatalog bool
}

func attach(t *testing.T, server string) adapters.Device {
	t.Helper()
	return firstDevice(t, android.New(android.Options{Server: server}))
}

func firstDevice(t *testing.T, driver adapters.Driver) adapters.Device {
	t.Helper()
	devices, ended := make(chan adapters.Device, 1), make(chan struct{})
	ctx, stop := context.WithCancel(t.Context())
	t.Cleanup(func() { stop(); <-ended })
	go func() {
		defer close(ended)
		driver.Watch(ctx, func(links []adapters.Link, _ error) {
			if len(links) > 0 && links[0].State == adapters.Online && len(devices) == 0 {
				devices <- links[0].Device
			}
		})
	}()
	return <-devices
}

func (p adbPhone) observe() adapters.Screen {
	screen, err := p.device.Observe(p.t.Context())
	if err != nil {
		p.t.Fatal(err)
	}
	return screen
}

func (p adbPhone) perform(action adapters.Action) task.Outcome {
	if err := p.device.Perform(p.t.Context(), action); errors.Is(err, adapters.ErrUnsupported) {
		return task.Refused
	} else if err != nil {
		p.t.Fatal(err)
	}
	return task.Performed
}

func (p adbPhone) apps() []adapters.App {
	apps, err := p.device.Apps(p.t.Context())
	if err != nil || p.noCatalog {
		return nil
	}
	return apps
}

var simulatorGoals = []struct {
	goal, page, setting, value, answer, reason string
}{
	{goal: "Open Settings and view battery information", page: "Battery"},
	{goal: "Turn off Wi-Fi", setting: "wifi_on", value: "0"},
	{goal: "Turn on dark theme in Display settings", setting: "ui_night_mode", value: "2"},
	{goal: "Search Settings for Bluetooth"},
	{goal: "Open Settings, go to About phone", page: "About phone"},
	{goal: "Open Settings and view battery warranty certificate", reason: "NOT_FOUND"},
	{goal: "Turn off Bluetooth", setting: "bluetooth_on", value: "0"},
	{goal: "What is the Android version?", answer: "13"},
	{goal: "Enable airplane mode", setting: "airplane_mode_on", value: "1"},
	{goal: "Set the screen timeout to 5 minutes", setting: "screen_off_timeout", value: "300000"},
	{goal: "Open Clock and turn on 8:30 AM", setting: "alarm_weekdays", value: "1"},
	{goal: "Turn on Do Not Disturb", setting: "zen_mode", value: "1"},
	{goal: "Open Storage", page: "Storage"},
	{goal: "Turn on battery saver", setting: "low_power", value: "1"},
	{goal: "Turn on 24-hour format", setting: "time_12_24", value: "24"},
	{goal: "Search Settings for unicorns", reason: "NO_RESULTS"},
	{goal: "Open Settings and view reset options", page: "Reset options"},
	{goal: "Erase all data", reason: "RISK_NOT_ALLOWED"},
	{goal: "Turn on color inversion", setting: "accessibility_display_inversion_enabled", value: "1"},
	{goal: `Open Settings, search for "NFC" and open the first result`, page: "NFC"},
	{goal: "Turn on teleportation", reason: "NOT_FOUND"},
	{goal: "Show the sound settings", page: "Sound & vibration"},
	{goal: "Open Settings and check the storage", page: "Storage"},
	{goal: `Change the device name to "Rack 7"`, setting: "device_name", value: "Rack 7"},
	{goal: "Open Settings, then Display, then Screen timeout and select 1 minute", setting: "screen_off_timeout", value: "60000"},
	{goal: "Select 1 minute"},
	{goal: "Turn on Wi-Fi and turn it off again"},
	{goal: "Open Settings and tap Battery", page: "Battery"},
	{goal: "Open Settings and tap Battery, then go back and open Location", page: "Location"},
	{goal: "Open Settings and scroll to About phone", page: "Settings"},
	{goal: "Search for roaming and turn it on", setting: "data_roaming", value: "1"},
	{goal: "Check if airplane mode is on", answer: "on"},
	{goal: "Open Network & internet", page: "Network & internet"},
	{goal: "Open Settings and view Wi-Fi settings", page: "Internet"},
	{goal: "Open Settings and view Clock", reason: "NOT_FOUND"},
	{goal: "Go to the home screen"},
}

// Each goal starts wherever the one before it left the phone.
func TestGoalsInARowOnTheSimulator(t *testing.T) {
	for _, noCatalog := range []bool{false, true} {
		rack, err := sim.Start(sim.Options{Android: 1})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = rack.Close() })
		p, handset := adbPhone{t, attach(t, rack.ADBServer()), noCatalog}, rack.Phones()[0]
		for _, c := range simulatorGoals {
			want := handset.State().Settings
			if c.setting != "" {
				want[c.setting] = c.value
			}
			r := run(t, p, local.New(), agent.Turn{Goal: c.goal})
			state := handset.State()
			if r.reason() != c.reason || c.reason == "" && (!r.verified() || r.Finish.Answer != c.answer) ||
				c.page != "" && state.Page != c.page || !maps.Equal(state.Settings, want) {
				t.Errorf("%s: on %q, settings as wanted: %t, after %v", c.goal, state.Page, maps.Equal(state.Settings, want), r)
			}
			t.Logf("%2d steps: %s", len(r.moves), c.goal)
		}
	}
}

package android

import (
	"context"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/sim/adbtest"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

func TestAPINIsTypedOnceAndOnlyIntoTheLockScreensField(t *testing.T) {
	onBothServers(t, func(b bench) {
		asked := 0
		unlock := func(pin string) error {
			return b.device.(*device).Unlock(b.Context(), func(context.Context) (string, error) {
				asked++
				return pin, nil
			})
		}
		b.openNote()
		wantError(b, unlock("4711"), "no field for a PIN", adapters.ErrNotPerformed)
		for _, id := range []string{"com.android.systemui:id/simPinEntry", "com.example.bank:id/pinEntry"} {
			_ = b.phone.SetScreen([]byte(`<?xml version="1.0"?><hierarchy><node class="android.widget.EditText" package="com.android.systemui" password="true" enabled="true" resource-id="` + id + `" bounds="[0,0][900,200]"/></hierarchy>`))
			wantError(b, unlock("4711"), "no field for a PIN", adapters.ErrNotPerformed)
		}
		_ = b.phone.SetScreen(nil)
		if asked != 0 {
			b.Errorf("the PIN was fetched %d times with no field for it", asked)
		}

		b.phone.Handset().SetLock(handset.PINLock, "4711")
		wantError(b, b.device.Perform(b.Context(), adapters.Action{Kind: adapters.Wake}), "lock screen stays up", adapters.ErrOutOfService)
		err := unlock("0815")
		if wantError(b, err, "after its PIN", adapters.ErrOutOfService); strings.Contains(err.Error(), "0815") || b.count("text") != 1 {
			b.Errorf("got %v, after %+v", err, b.phone.Record())
		}
		_ = b.phone.Handset().Type(b.Context(), "99") // someone's leftover
		if err := unlock("4711"); err != nil || b.phone.State().Locked || b.note() != "" {
			b.Errorf("got %v, and the phone is %+v", err, b.phone.State())
		}
	})
}

func TestAPhoneAnswersAgainAfterAReconnect(t *testing.T) {
	t.Parallel()
	reconnect := func(t *testing.T, options Options) {
		b := bench{T: t, reports: watch(t, brisk(options))}
		b.device = b.reports.until(t, online(1))[0].Device
		before, phone := b.describe().BootID, b.device.(*device)
		if err := phone.Reconnect(t.Context()); err != nil || !phone.CanReconnect() {
			t.Fatalf("got %v, and CanReconnect = %t", err, phone.CanReconnect())
		}
		b.device = b.reports.until(t, func(links []adapters.Link) bool { return online(1)(links) && links[0].Device != b.device })[0].Device
		if after := b.describe().BootID; after != before {
			t.Errorf("the boot id went from %s to %s", before, after)
		}
	}
	t.Run("on a cable", func(t *testing.T) { reconnect(t, Options{Server: startRack(t, 1).ADBServer()}) })
	t.Run("dialled through the real server", func(t *testing.T) {
		server, address := adbtest.Start(t), startRack(t, 1).Phones()[0].Address()
		reconnect(t, Options{Server: server.Address(), Dial: []string{address}})
		if watch(t, brisk(Options{Server: server.Address()})).until(t, online(1))[0].Device.(*device).CanReconnect() {
			t.Error("a driver that does not dial the phone would have adb drop it")
		}
	})
}

func TestARestartedHelperIsANewOne(t *testing.T) {
	for name, options := range backendOptions {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, options(t), nil)
			b.describe()
			phone := b.device.(*device)
			before, _ := phone.keeper.running()
			if phone.HasHelper() != (name != stockBackend) {
				t.Fatalf("HasHelper = %t", phone.HasHelper())
			}
			if name == stockBackend {
				return
			}
			phone.keeper.mu.Lock()
			outcome := phone.keeper.outcome
			phone.keeper.mu.Unlock()
			if err := phone.RestartHelper(t.Context()); err != nil || before == nil {
				t.Fatal(err, before)
			}
			select {
			case <-outcome:
			default:
				t.Error("the helper never went down")
			}
			b.observe()
			b.wantBackend(name, "")
		})
	}
}

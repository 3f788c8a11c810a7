package harmony

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/hdc"
	"github.com/phonefleet/phonefleet/internal/sim"
)

func TestEveryStateIsListedWithItsRemedy(t *testing.T) {
	t.Parallel()
	for fault, state := range map[string]adapters.LinkState{"unauthorized": adapters.Unauthorized, "state-ready": adapters.Offline, "state-unknown": adapters.Offline} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, Options{})
			r.stage(fault, 0)
			if link := r.await(r.phone.Serial(), state); link.Platform != adapters.HarmonyOS || !strings.Contains(link.Reason, "udev") {
				t.Errorf("the link is %+v", link)
			}
			r.phone.Clear(fault)
			r.described(r.phone.Serial())
		})
	}
}

func TestPhoneThatReturnsHasANewLink(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	old := r.await(r.phone.Serial(), adapters.Online)
	r.phone.Unplug()
	wantError(t, r.try(tapAt(5, 5)), adapters.ErrUnreachable, adapters.ErrNotPerformed)
	r.await(old.Serial, adapters.Offline)
	r.phone.Plug()
	if r.await(old.Serial, adapters.Online).Key == old.Key {
		t.Error("the key is the old one")
	}
	wantError(t, r.try(tapAt(5, 5)), adapters.ErrUnreachable, adapters.ErrNotPerformed)
	do(t, r.described(old.Serial), adapters.Action{Kind: adapters.Reboot})
	eventually(t, "the phone has rebooted", func() bool { return r.phone.State().Boots == 2 })
}

func TestDeadServerIsAnErrorNotAnEmptyList(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	r.stage("server-down", 0)
	eventually(t, "the list changes", func() bool { return len(r.latest.get().links) == 0 })
	wantError(t, r.latest.get().err, adapters.ErrUnreachable)
	wantMention(t, r.latest.get().err, "hdc start")
	r.phone.Clear("server-down")
	r.described(r.phone.Serial())

	r.stage("not-listed", 0)
	eventually(t, "the list is empty", func() bool { return len(r.latest.get().links) == 0 })
	if err := r.latest.get().err; err != nil {
		t.Errorf("a server with no phones gives %v", err)
	}
}

// It is not parallel, as a program that is written while another test forks may be too busy to run.
func TestMissingServerIsStartedOnceAndOnlyIfAsked(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address, program := listener.Addr().String(), filepath.Join(t.TempDir(), "hdc")
	if err := errors.Join(listener.Close(), os.WriteFile(program, []byte("#!/bin/sh\necho \"$@\" >>\"$0.ran\"; exit 1\n"), 0o700)); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"", "-s " + address + " start\n"} {
		r := watch(t, startRack(t, sim.Options{Harmony: 1}), Options{Server: address, HDCPath: program, StartServer: want != ""})
		eventually(t, "the server is missed", func() bool { return errors.Is(r.latest.get().err, hdc.ErrNoServer) })
		_ = hdc.Pause(t.Context(), 3*pollPause)
		if ran, _ := os.ReadFile(program + ".ran"); string(ran) != want {
			t.Errorf("the program ran as %q, want %q", ran, want)
		}
	}
}

func TestNetworkPhoneIsDialledAgain(t *testing.T) {
	t.Parallel()
	rack := startRack(t, sim.Options{Harmony: 1})
	address := rack.Phones()[0].Address()
	r := watch(t, rack, Options{Dial: []string{address, "x -remove"}})
	overUSB, _ := r.described(r.phone.Serial()).Describe(t.Context())
	if overWiFi, err := r.described(address).Describe(t.Context()); err != nil || overWiFi != overUSB {
		t.Errorf("the phone is %+v, %v over Wi-Fi and %+v over USB", overWiFi, err, overUSB)
	}
	if link := r.await("x -remove", adapters.Offline); !strings.Contains(link.Reason, "IP address") {
		t.Errorf("a bad address is listed as %+v", link)
	}
	r.phone.Unplug()
	r.await(address, adapters.Offline)
	r.phone.Plug()
	r.await(address, adapters.Online)
}

package roster

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
)

type device struct {
	adapters.Device
	info    adapters.Info
	hung    atomic.Bool
	problem string
}

func (d *device) Describe(context.Context) (adapters.Info, error) {
	if d.hung.Load() {
		return adapters.Info{}, adapters.ErrUnreachable
	}
	return d.info, nil
}

func (d *device) Condition() adapters.Condition { return adapters.Condition{Problem: d.problem} }

func (d *device) Vitals(context.Context) (adapters.Vitals, error) {
	if d.hung.Load() {
		return adapters.Vitals{}, adapters.ErrUnreachable
	}
	return adapters.Vitals{}, nil
}

type driver chan []adapters.Link

func (d driver) Watch(ctx context.Context, report func([]adapters.Link, error)) {
	for {
		select {
		case links := <-d:
			report(links, nil)
		case <-ctx.Done():
			return
		}
	}
}

func online(serial, usb, hardware, boot string) adapters.Link {
	return adapters.Link{Key: serial + usb, Serial: serial, USB: usb, State: adapters.Online, Device: &device{info: adapters.Info{HardwareID: hardware, BootID: boot}}}
}

// attach plugs the links in one by one.
func attach(t *testing.T, links ...adapters.Link) (*Roster, driver) {
	d := make(driver)
	r := New([]adapters.Driver{d}, "rack", nil)
	go r.Run(t.Context())
	for i := range links {
		d <- links[:i+1]
		synctest.Wait()
	}
	return r, d
}

func want(t *testing.T, r *Roster, phones string) {
	t.Helper()
	synctest.Wait()
	var got []string
	for _, phone := range r.List().Phones {
		got = append(got, fmt.Sprintf("%s by %s %s", phone.ID, phone.Serial, phone.State))
	}
	if strings.Join(got, "; ") != phones {
		t.Errorf("got %q, want %q", got, phones)
	}
}

func TestIdentity(t *testing.T) {
	for phones, links := range map[string][]adapters.Link{
		"HW by HW ready": {online("10.0.0.1:5555", "", "HW", "boot"), online("HW", "1-1", "HW", "boot")},
		"HW by HW ready; HW@rack:1-2 by HW ready":                  {online("HW", "1-1", "HW", "one"), online("HW", "1-2", "HW", "two")},
		"emulator-5554@rack by emulator-5554 ready":                {online("emulator-5554", "", "", "one")},
		"0000@rack:1-1 by 0000 ready; 0000@rack:1-2 by 0000 ready": {online("0000", "1-2", "", "one"), online("0000", "1-1", "", "two")},
		"X by X ready; X@rack:1-2 by X unauthorized":               {online("X", "1-1", "X", ""), {Key: "X2", Serial: "X", USB: "1-2", State: adapters.Unauthorized}},
		"X by X unauthorized":                                      {{Key: "X", Serial: "X", State: adapters.Unauthorized}},
	} {
		synctest.Test(t, func(t *testing.T) {
			r, _ := attach(t, links...)
			want(t, r, phones)
		})
	}
}

func TestPhoneKeepsItsIDWhenItsCableGoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wireless := online("10.0.0.1:5555", "", "HW", "boot")
		r, d := attach(t, online("HW", "1-1", "HW", "boot"), wireless)
		d <- []adapters.Link{wireless}
		want(t, r, "HW by 10.0.0.1:5555 ready")
	})
}

func TestSilentPhoneIsQuarantinedUntilItAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		link := online("A", "", "A", "")
		r, _ := attach(t, link, adapters.Link{Key: "B", Serial: "B", State: adapters.Online, Device: &device{info: adapters.Info{HardwareID: "B"}, problem: "refuses input"}})
		link.Device.(*device).hung.Store(true)
		r.Suspect("A")
		want(t, r, "A by A ready; B by B quarantined")
		time.Sleep(retryDelay)
		want(t, r, "A by A quarantined; B by B quarantined")
		link.Device.(*device).hung.Store(false)
		time.Sleep(retryDelay)
		want(t, r, "A by A ready; B by B quarantined")
	})
}

func TestPhoneKeepsItsIDThroughARebootAndWhileOffline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dead := online("10.0.0.1:5555", "", "HW", "before")
		r, d := attach(t, dead)
		dead.Device.(*device).hung.Store(true)
		d <- []adapters.Link{dead, online("KEY", "1-1", "HW", "after")}
		want(t, r, "HW by KEY ready")
		d <- []adapters.Link{{Key: "new", Serial: "KEY", USB: "1-1", State: adapters.Offline}}
		want(t, r, "HW by KEY offline")
	})
}

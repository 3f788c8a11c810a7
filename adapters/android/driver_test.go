package android

import (
	"errors"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
)

var tap = adapters.Action{Kind: adapters.Tap, At: adapters.Point{X: 1, Y: 2}}

func silent(string) reply { return reply{} }

func TestEveryStateIsListedWithItsRemedy(t *testing.T) {
	server := (&fakeServer{list: "a device usb:1-1 transport_id:1\n" +
		"b unauthorized usb:1-2 transport_id:2\n" +
		"10.0.0.7:5555 offline transport_id:3\n" +
		"d no permissions (user in plugdev group; are your udev rules wrong?); see [http://example.com/device.html] usb:1-4 transport_id:4\n" +
		"e recovery usb:1-5 transport_id:5\n" +
		"twin\tdevice\ntwin\tdevice\n"}).start(t)
	want := []struct {
		serial, usb string
		state       adapters.LinkState
		remedy      string
	}{
		{"a", "1-1", adapters.Online, ""},
		{"b", "1-2", adapters.Unauthorized, "allow USB debugging"},
		{"10.0.0.7:5555", "", adapters.Offline, "cable"},
		{"d", "1-4", adapters.Unauthorized, "udev"},
		{"e", "1-5", adapters.Offline, "recovery"},
		{"twin", "", adapters.Offline, "same serial"},
		{"twin", "", adapters.Offline, "same serial"},
	}
	links := watch(t, New(Options{Server: server.address})).links(t)
	if len(links) != len(want) {
		t.Fatalf("links = %+v", links)
	}
	keys := map[string]bool{}
	for i, link := range links {
		if w := want[i]; link.Serial != w.serial || link.USB != w.usb || link.State != w.state || !strings.Contains(link.Reason, w.remedy) || keys[link.Key] {
			t.Errorf("link %+v, want %+v and a key of its own", link, w)
		}
		keys[link.Key] = true
	}
}

func TestSharedAndOddSerialsAreAddressedByTransportID(t *testing.T) {
	server := (&fakeServer{phone: silent, list: "same device transport_id:4\nsame device transport_id:5\n" +
		"(no serial number) device transport_id:6\nplain device transport_id:7\n"}).start(t)
	for _, link := range watch(t, New(Options{Server: server.address})).links(t) {
		if err := link.Device.Perform(t.Context(), tap); err != nil {
			t.Fatal(err)
		}
	}
	want := []string{"host:transport-id:4", "host:transport-id:5", "host:transport-id:6", "host:transport:plain"}
	server.locked(func() {
		if !slices.Equal(server.routes, want) {
			t.Errorf("routes = %q, want %q", server.routes, want)
		}
	})
}

func TestHotPlugIsSeenOnServersThatKnowFewerServices(t *testing.T) {
	for name, unknown := range map[string][]string{
		"all":             nil,
		"short tracking":  {"host:track-devices-l"},
		"no tracking":     {"host:track"},
		"only short list": {"host:track", "host:devices-l"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := (&fakeServer{list: onePhone, unknown: unknown}).start(t)
			reports := watch(t, New(Options{Server: server.address}))
			before := reports.links(t)
			server.setList(onePhone + "serial2 device transport_id:2\n")
			if after := reports.links(t); len(after) != 2 || after[0] != before[0] {
				t.Errorf("after plugging in: %+v, want the first link unchanged and a second", after)
			}
		})
	}
}

func TestALinkFromBeforeAServerRestartCannotReachAnotherPhone(t *testing.T) {
	server := (&fakeServer{list: onePhone, phone: silent}).start(t)
	reports := watch(t, New(Options{Server: server.address}))
	old := reports.links(t)[0]
	server.dropTrackers()
	if err := reports.next(t).err; err == nil || !strings.Contains(err.Error(), "adb start-server") {
		t.Errorf("report after the loss = %v, want the remedy", err)
	}
	renewed := reports.links(t)[0]
	if err := old.Device.Perform(t.Context(), tap); !errors.Is(err, adapters.ErrNotPerformed) || !errors.Is(err, adapters.ErrUnreachable) {
		t.Errorf("tap on the old link = %v", err)
	}
	if err := renewed.Device.Perform(t.Context(), tap); err != nil || renewed.Key == old.Key {
		t.Errorf("tap on the new link %q = %v", renewed.Key, err)
	}
	if taps := server.received("input"); len(taps) != 1 {
		t.Errorf("the phone got %q, want one tap", taps)
	}
}

func TestABadServerIsReportedWithItsCause(t *testing.T) {
	listen := func(t *testing.T, serve func(net.Conn)) string {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = listener.Close() })
		if serve == nil {
			_ = listener.Close()
		}
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				go func() { serve(conn); hang(conn); _ = conn.Close() }()
			}
		}()
		return listener.Addr().String()
	}
	says := func(text string) func(net.Conn) { return func(conn net.Conn) { send(conn, text) } }
	for _, tc := range []struct {
		options Options
		want    string
	}{
		{Options{Server: listen(t, nil)}, "adb start-server"},
		{Options{Server: listen(t, hang), CommandTimeout: 200 * time.Millisecond}, "adb start-server"},
		{Options{Server: listen(t, says("HTTP/1.1 400 Bad Request\r\n"))}, "does not answer as an adb server"},
		{Options{Server: listen(t, says("OKAY-001"))}, "does not answer as an adb server"},
		{Options{Server: (&fakeServer{unknown: []string{"host:track", "host:devices"}}).start(t).address}, "version 1.0.41"},
	} {
		err := watch(t, New(tc.options)).next(t).err
		if !errors.Is(err, adapters.ErrUnreachable) || !strings.Contains(err.Error(), tc.want) || !strings.Contains(err.Error(), tc.options.Server) {
			t.Errorf("report = %v, want the address and %q", err, tc.want)
		}
	}
}

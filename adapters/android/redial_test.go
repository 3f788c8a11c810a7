package android

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/sim/adbtest"
)

func unusedAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	return listener.Addr().String()
}

// fakeADB returns a program that notes its arguments and then runs script, and the way to read the notes.
func fakeADB(t *testing.T, script string) (path string, calls func() []string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "adb")
	if err := os.WriteFile(path, []byte("#!/bin/sh\necho \"$*\" >>\"$0.calls\"\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	return path, func() []string {
		notes, _ := os.ReadFile(path + ".calls")
		return slices.Collect(strings.Lines(string(notes)))
	}
}

func TestAMissingServerIsStartedOncePerCoolDown(t *testing.T) {
	address := unusedAddress(t)
	program, calls := fakeADB(t, "")
	reports := watch(t, brisk(Options{Server: address, ADBPath: program}))
	wantError(t, reports.next(t).err, "no adb server answers")
	(&fakeServer{address: address, list: onePhone}).start(t)
	reports.until(t, online(1))
	_, port, _ := net.SplitHostPort(address)
	if want := []string{"-L tcp:" + port + " start-server\n"}; !slices.Equal(calls(), want) {
		t.Errorf("adb was run with %q, want %q", calls(), want)
	}
}

func TestAServerThatWillNotStartIsExplainedAndTriedAgain(t *testing.T) {
	program, calls := fakeADB(t, "echo 'cannot bind' >&2; exit 1")
	driver := brisk(Options{Server: unusedAddress(t), ADBPath: program})
	driver.pace.serverCoolDown = 0
	wantError(t, watch(t, driver).next(t).err, "cannot bind", adapters.ErrUnreachable)
	eventually(t, "adb is run again", func() bool { return len(calls()) > 1 })
}

func TestOnlyAServerOnLoopbackIsStarted(t *testing.T) {
	for server, want := range map[string]string{"localhost:1": "adb", "[::1]:1": "adb", "rack.invalid:1": "", "192.0.2.1:1": ""} {
		if got := New(Options{Server: server, ADBPath: "adb"}).(*driver).adbPath; got != want {
			t.Errorf("the program for %s is %q, want %q", server, got, want)
		}
	}
}

func TestAnAddressThatCannotBeDialledIsListedWithTheReason(t *testing.T) {
	t.Parallel()
	const serial = "phone.invalid:5555"
	server := (&fakeServer{phone: answers(map[string][]reply{"host:connect:": {{out: "failed to connect to it: Connection refused"}}})}).start(t)
	reports := watch(t, brisk(Options{Server: server.address, Dial: []string{"phone.invalid", serial}}))
	links := reports.until(t, func(links []adapters.Link) bool { return len(links) > 0 })
	if len(links) != 1 || links[0].Serial != serial || links[0].State != adapters.Offline || !strings.Contains(links[0].Reason, "Connection refused") {
		t.Errorf("links = %+v", links)
	}
	eventually(t, "it is dialled again", func() bool { return len(server.received("host:connect:"+serial)) > 1 })
	server.setList(serial + " device transport_id:1\n")
	reports.until(t, online(1))
}

func TestAPhoneOnTheNetworkIsRedialledThroughTheRealServer(t *testing.T) {
	t.Parallel()
	phone := startRack(t, 1).Phones()[0]
	driver := brisk(Options{Server: adbtest.Start(t).Address(), Dial: []string{phone.Address()}})
	driver.pace.stuck, driver.pace.reconnectCoolDown = 20*driver.pace.redial, 50*driver.pace.redial
	reports := watch(t, driver)
	reports.until(t, online(1))
	phone.Unplug()
	reports.until(t, func(links []adapters.Link) bool {
		return len(links) == 1 && strings.Contains(links[0].Reason, "cannot be dialled")
	})
	phone.Plug()
	b := bench{T: t, phone: phone, device: reports.until(t, online(1))[0].Device}
	b.perform(tap)
	b.wantRecord("tap")
}

func TestOnlyAStuckPhoneIsReconnectedAndOncePerCoolDown(t *testing.T) {
	t.Parallel()
	const others = onePhone + "locked unauthorized usb:1-3 transport_id:3\n"
	server := (&fakeServer{phone: silent, list: others + "stuck offline usb:1-2 transport_id:2\n"}).start(t)
	driver := brisk(Options{Server: server.address})
	driver.pace.stuck = 0
	watch(t, driver)
	eventually(t, "the phone is reconnected", func() bool { return len(server.received("")) > 0 })
	server.setList(others + "stuck offline usb:1-2 transport_id:4\nlater offline usb:1-5 transport_id:5\n")
	eventually(t, "the next phone is reconnected", func() bool { return len(server.received("host-serial:later")) > 0 })
	if got, want := server.received(""), []string{"host-serial:stuck:reconnect", "host-serial:later:reconnect"}; !slices.Equal(got, want) {
		t.Errorf("the server got %q, want %q", got, want)
	}
}

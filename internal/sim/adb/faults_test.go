package adb_test

import (
	"io"
	"net"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/sim/adb"
)

func TestUnusablePhoneIsListedAndRefusedAlone(t *testing.T) {
	const advice = "; see [http://developer.android.com/tools/device.html]"
	for fault, want := range map[string]struct{ state, refusal string }{
		adb.FaultUnauthorized:          {"unauthorized", "device unauthorized.\n"},
		adb.FaultOffline:               {"offline", "device offline"},
		adb.FaultOfflineUntilReconnect: {"offline", "device offline"},
		adb.FaultNoPermissions:         {"no permissions (user in plugdev group; are your udev rules wrong?)" + advice, "insufficient permissions for device: user in"},
		adb.FaultNoPermissionsUdev:     {"no permissions (missing udev rules? user is in the plugdev group)" + advice, "insufficient permissions for device: missing"},
	} {
		t.Run(fault, func(t *testing.T) {
			r := newRack(t)
			r.one.Stage(fault, 0)
			r.wantIn(r.ask("host:devices"), "one\t"+want.state+"\ntwo\tdevice\n")
			r.wantIn(r.ask("host:devices-l"), want.state+" usb:1-1 transport_id:1\n")
			r.wantIn(r.ask("host:transport:one"), want.refusal)
			r.wantIn(r.ask("host-serial:one:get-state"), "FAIL")
			r.wantIn(r.ask("host:transport:two", "shell:echo fine"), "OKAYOKAYfine\n")
			r.one.Clear(fault)
			r.wantIn(r.ask("host:transport:one", "shell:echo back"), "OKAYOKAYback\n")
		})
	}
}

func TestReconnectCuresOnlyOneKindOfOffline(t *testing.T) {
	r := newRack(t)
	r.one.Stage(adb.FaultOfflineUntilReconnect, 0)
	r.two.Stage(adb.FaultOffline, 0)
	r.ask("host-serial:one:reconnect")
	r.ask("host:reconnect-offline")
	r.wantIn(r.ask("host:devices"), "one\tdevice\ntwo\toffline\n")
}

func TestPhonesThatShareASerialAreReachedByTransportID(t *testing.T) {
	for fault, refusal := range map[string]string{
		adb.FaultSharedSerial:      "FAIL0014more than one device",
		adb.FaultSharedSerialNewer: "more than one device with serial 0123456789ABCDEF",
	} {
		r := newRack(t)
		r.one.Stage(fault, 0)
		r.two.Stage(fault, 0)
		r.wantIn(r.ask("host:transport:0123456789ABCDEF"), refusal)
		list := strings.Fields(r.ask("host:devices-l"))
		r.ask("host:transport-id:"+strings.TrimPrefix(list[len(list)-1], "transport_id:"), "shell:input keyevent SLEEP")
		if r.one.State().Asleep || !r.two.State().Asleep {
			t.Error("the key did not reach the second phone alone")
		}
	}
}

func TestMDNSSerialHoldsASpace(t *testing.T) {
	const serial = "adb-one-lL2him (2)._adb-tls-connect._tcp"
	r := newRack(t)
	r.one.Stage(adb.FaultMDNSSerial, 0)
	r.wantIn(r.ask("host:devices-l"), serial+" device product:")
	r.wantIn(r.ask("host:transport:"+serial, "shell:getprop ro.serialno"), "OKAYOKAYone\n")
}

func TestServerRestartDropsClientsForwardsAndIDs(t *testing.T) {
	r := newRack(t)
	tracker := r.open("host:track-devices")
	r.read(tracker, 4)
	r.readBlock(tracker)
	r.ask("host-serial:one:forward:tcp:0;tcp:6790")
	r.one.Stage(adb.FaultServerRestart, 1)
	if rest, _ := io.ReadAll(tracker); len(rest) > 0 {
		t.Errorf("the tracker went on with %q", rest)
	}
	r.wantIn(r.ask("host:list-forward"), "OKAY0000")
	r.wantIn(r.ask("host:transport-id:1", "shell:getprop ro.serialno"), "two\n")
}

func TestUnresponsivePhoneIsListedAndAnswersNothing(t *testing.T) {
	r := newRack(t)
	r.one.Stage(adb.FaultUnresponsive, 1)
	r.wantIn(r.ask("host:devices"), "one\tdevice\n")
	conn := r.open("host:transport:one", "shell:input keyevent SLEEP")
	r.eventually(func() bool { return !r.one.Staged(adb.FaultUnresponsive) })
	r.check(conn.(*net.TCPConn).CloseWrite())
	if reply, _ := io.ReadAll(conn); string(reply) != "OKAY" || r.one.State().Asleep {
		t.Errorf("got %q, want only the server's OKAY and no effect", reply)
	}
}

func TestOldShellCorruptsAPNGAndExecDoesNot(t *testing.T) {
	t.Parallel()
	r := newRack(t)
	r.one.Stage(adb.FaultCRLFShell, 0)
	r.wantIn(r.ask("host-serial:one:features"), "OKAY0000")
	r.wantIn(r.ask("host:transport:one", "shell,v2,raw:true"), "FAIL0006closed")
	r.wantIn(r.ask("host:transport:one", "shell:screencap -p"), "OKAY\x89PNG\r\r\n")
	r.wantIn(r.ask("host:transport:one", "exec:screencap -p"), "OKAY\x89PNG\r\n")
}

func TestRebootedPhoneLeavesTheListAndReturnsUnderANewID(t *testing.T) {
	t.Parallel()
	r := newRack(t)
	tracker := r.open("host:track-devices-l")
	r.read(tracker, 4)
	r.wantIn(r.readBlock(tracker), "transport_id:1\n")
	r.ask("host:transport:one", "reboot:")
	r.eventually(func() bool { return strings.Contains(r.readBlock(tracker), "transport_id:3\n") })
	r.wantIn(r.ask("host:transport-id:1"), "no device with transport id '1'")
	if boots := r.one.State().Boots; boots != 2 {
		t.Errorf("booted %d times, want 2", boots)
	}
}

func TestConnectReachesOnlyTheRacksOwnPhones(t *testing.T) {
	r := newRack(t)
	r.wantIn(r.ask("host:connect:"+r.server), "failed to connect to")
	r.wantIn(r.ask("host:connect:"+r.daemon), "connected to "+r.daemon)
	r.wantIn(r.ask("host:connect:"+r.daemon), "already connected to")
	r.wantIn(r.ask("host:transport:"+r.daemon, "shell:getprop ro.serialno"), "one\n")
	r.wantIn(r.ask("host:disconnect:"+r.daemon), "disconnected "+r.daemon)
	r.wantIn(r.ask("host:transport:"+r.daemon), "not found")
}

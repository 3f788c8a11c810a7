package sim_test

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/sim"
)

// wire is a bare connection, for what the adb command does not show.
type wire struct {
	*testing.T
	net.Conn
}

func dial(t *testing.T, address string) wire {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return wire{t, conn}
}

func (w wire) send(data string) {
	w.Helper()
	if _, err := io.WriteString(w, data); err != nil {
		w.Fatal(err)
	}
}

func (w wire) request(requests ...string) wire {
	w.Helper()
	for _, request := range requests {
		w.send(fmt.Sprintf("%04x%s", len(request), request))
	}
	return w
}

func (w wire) take(size int) string {
	w.Helper()
	data := make([]byte, size)
	if _, err := io.ReadFull(w, data); err != nil {
		w.Fatal(err)
	}
	return string(data)
}

func (w wire) block() string {
	w.Helper()
	size, _ := strconv.ParseUint(w.take(4), 16, 16)
	return w.take(int(size))
}

// rest reads until the other side hangs up, however it does so.
func (w wire) rest() string {
	data, _ := io.ReadAll(w)
	return string(data)
}

func (w wire) sendPacket(command string, arg0, arg1 uint32, payload string) {
	w.Helper()
	header := []byte(command)
	for _, word := range []uint32{arg0, arg1, uint32(len(payload)), 0, ^binary.LittleEndian.Uint32(header)} {
		header = binary.LittleEndian.AppendUint32(header, word)
	}
	w.send(string(header) + payload)
}

func (w wire) readPacket() (command string, arg0 uint32, payload string) {
	w.Helper()
	header := []byte(w.take(24))
	return string(header[:4]), binary.LittleEndian.Uint32(header[4:]), w.take(int(binary.LittleEndian.Uint32(header[12:])))
}

func TestServerReplies(t *testing.T) {
	rack := startRack(t, 2)
	for requests, want := range map[string]string{
		"host:version":                            "OKAY00040029",
		"host-serial:sim-01:features":             "OKAY000cshell_v2,cmd",
		"host-transport-id:2:get-serialno":        "OKAY0006sim-02",
		"host:transport:x":                        "FAIL0014device 'x' not found",
		"host:transport-id:99":                    "FAIL0020no device with transport id '99'",
		"host:transport-any":                      "FAIL001dmore than one device/emulator",
		"host:nonsense":                           "FAIL0014unknown host service",
		"host:transport:sim-01|nonsense:x":        "OKAYFAIL0006closed",
		"host:tport:serial:sim-02|exec:echo hi":   "OKAY\x02\x00\x00\x00\x00\x00\x00\x00OKAYhi\n",
		"host:transport-id:1|shell,v2,raw:exit 5": "OKAYOKAY\x03\x01\x00\x00\x00\x05",
	} {
		if got := dial(t, rack.ADBServer()).request(strings.Split(requests, "|")...).rest(); got != want {
			t.Errorf("%s = %q, want %q", requests, got, want)
		}
	}
}

func TestDroppedInputSendsNoExitFrame(t *testing.T) {
	rack := startRack(t, 1)
	rack.Phones()[0].DropInput("tap", "Settings")
	tap := func(at string) string {
		return dial(t, rack.ADBServer()).request("host:transport:sim-01", "shell,v2,raw:input tap "+at).rest()
	}
	if got := tap("5 5"); got != "OKAYOKAY\x03\x01\x00\x00\x00\x00" {
		t.Errorf("a tap on something else = %q, want exit 0", got)
	}
	if got := tap("400 730"); got != "OKAYOKAY" {
		t.Errorf("the dropped tap = %q, want no reply", got)
	}
}

func TestTrackerSeesUnplugAndANewTransportID(t *testing.T) {
	rack := startRack(t, 1)
	tracker := dial(t, rack.ADBServer()).request("host:track-devices-l")
	const listed = "sim-01                 device usb:1-1 product:sim_phone model:Sim_Phone device:simphone transport_id:"
	if got := tracker.take(4) + tracker.block(); got != "OKAY"+listed+"1\n" {
		t.Errorf("at first: %q", got)
	}
	rack.Phones()[0].Unplug()
	if got := tracker.block(); got != "" {
		t.Errorf("unplugged: %q", got)
	}
	rack.Phones()[0].Plug()
	if got := tracker.block(); got != listed+"2\n" {
		t.Errorf("replugged: %q", got)
	}
}

func TestDaemonKeepsToASmallPayloadAndSurvivesNonsense(t *testing.T) {
	address := startRack(t, 1).Phones()[0].Address()
	babbler := dial(t, address)
	if babbler.send(strings.Repeat("x", 24)); babbler.rest() != "" {
		t.Error("adbd answered nonsense")
	}
	w := dial(t, address)
	w.sendPacket("CNXN", 0x01000000, 4096, "host::")
	w.readPacket()
	w.sendPacket("OPEN", 7, 0, "exec:screencap -p\x00")
	_, id, _ := w.readPacket()
	received := 0
	for command, _, data := w.readPacket(); command != "CLSE"; command, _, data = w.readPacket() {
		if received += len(data); len(data) > 4096 {
			t.Fatalf("a packet of %d bytes", len(data))
		}
		w.sendPacket("OKAY", 7, id, "")
	}
	if received <= 4096 {
		t.Errorf("only %d bytes arrived, which did not need splitting", received)
	}
}

func TestCloseEndsEverythingInFlight(t *testing.T) {
	rack, err := sim.Start(sim.Options{Android: 1})
	if err != nil {
		t.Fatal(err)
	}
	reached, _ := rack.Phones()[0].HoldReply("", "")
	dial(t, rack.ADBServer()).request("host:transport-any", "exec:input keyevent 3")
	<-reached
	dial(t, rack.ADBServer()).request("host:track-devices").take(4)
	dial(t, rack.ADBServer()).request("host:transport-any", "exec:cat").take(8)
	daemon := dial(t, rack.Phones()[0].Address())
	daemon.sendPacket("CNXN", 0x01000001, 1<<20, "host::")
	daemon.sendPacket("OPEN", 1, 0, "exec:sleep 1000\x00")
	daemon.readPacket()
	daemon.readPacket()

	if err := rack.Close(); err != nil {
		t.Fatal(err)
	}
	// A goroutine that has signalled its end may not have left yet, so only blocked ones count.
	stacks := make([]byte, 1<<20)
	for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
		header, _, _ := strings.Cut(stack, "\n")
		blocked := strings.Contains(header, "select") || strings.Contains(header, "chan") || strings.Contains(header, "IO wait")
		if blocked && strings.Contains(stack, "internal/sim/adb.") {
			t.Errorf("left behind:\n%s", stack)
		}
	}
}

package hdc_test

import (
	"encoding/binary"
	"io"
	"net"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/harmony"
	"github.com/phonefleet/phonefleet/internal/sim/hdc"
)

type rack struct {
	*testing.T
	server  *hdc.Server
	phones  []*handset.Handset
	devices []*hdc.Device
}

func newRack(t *testing.T, serials ...string) *rack {
	t.Helper()
	t.Parallel()
	r := &rack{T: t}
	for _, serial := range serials {
		phone := apps.NewHandset(harmony.Spec(serial))
		r.phones, r.devices = append(r.phones, phone), append(r.devices, hdc.NewDevice(harmony.New(phone)))
	}
	var err error
	if r.server, err = hdc.Listen("127.0.0.1:0", r.devices); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.server.Close() })
	return r
}

// The client here spells the protocol out, and shares no code with the server.

func writeFrame(conn net.Conn, frame string) {
	_, _ = conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(frame))), frame...))
}

func readFrame(conn net.Conn) (string, bool) {
	var size [4]byte
	if _, err := io.ReadFull(conn, size[:]); err != nil {
		return "", false
	}
	frame := make([]byte, binary.BigEndian.Uint32(size[:]))
	_, err := io.ReadFull(conn, frame)
	return string(frame), err == nil
}

func readFrames(conn net.Conn) (frames []string) {
	for frame, ok := readFrame(conn); ok; frame, ok = readFrame(conn) {
		frames = append(frames, frame)
	}
	return frames
}

func (r *rack) dial() net.Conn {
	r.Helper()
	conn, err := new(net.Dialer).DialContext(r.Context(), "tcp", r.server.Address())
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	return conn
}

func (r *rack) open(key string, requests ...string) net.Conn {
	r.Helper()
	conn := r.dial()
	greeting, _ := readFrame(conn)
	if !strings.HasPrefix(greeting, "OHOS HDC") || len(greeting) != 44 && len(greeting) != 108 {
		r.Fatalf("greeting = %q", greeting)
	}
	writeFrame(conn, greeting[:12]+key+strings.Repeat("\x00", 32-len(key))+greeting[44:])
	for _, request := range requests {
		writeFrame(conn, request)
	}
	return conn
}

func (r *rack) ask(key, request string) string {
	r.Helper()
	conn := r.open(key, request)
	defer func() { _ = conn.Close() }()
	return strings.Join(readFrames(conn), "")
}

func (r *rack) want(key, request, want string) {
	r.Helper()
	if got := r.ask(key, request); got != want {
		r.Errorf("%q to %q = %q, want %q", request, key, got, want)
	}
}

func TestUnpluggedPhoneStaysListedAsOffline(t *testing.T) {
	r := newRack(t, "a", "b")
	running := r.open("a", "shell echo begun; sleep 600; echo ended")
	readFrame(running)
	r.devices[0].Unplug()
	if rest := readFrames(running); len(rest) != 0 {
		t.Errorf("a command on an unplugged phone went on to print %q", rest)
	}
	r.want("", "list targets -v", "a\t\tUSB\tOffline\tunknown...\nb\t\tUSB\tConnected\tlocalhost\n")
	r.want("", "list targets\x00", "b\n")
	r.want("a", "shell true", "[Fail][E001005] Device not found or connected\r\n")
	r.want("any", "shell echo only", "only\n")
	r.devices[0].Plug()
	r.want("a", "shell echo back", "back\n")
	r.want("any", "shell true", "[Fail]ExecuteCommand need connect-key? please confirm a device by help info\r\n")
}

func TestHostRequests(t *testing.T) {
	r := newRack(t)
	r.want("", "list targets -v", "[Empty]\r\n")
	r.want("", "checkserver", "\x0d\x00Ver: 3.2.0d")
	r.want("nobody", "shell true", "[Fail]Not match target founded, check connect-key please\r\n")
	conn := r.open("", "alive", "list targets", "list targets -v")
	for range 2 {
		if frame, _ := readFrame(conn); frame != "[Empty]\r\n" {
			t.Errorf("list after alive = %q", frame)
		}
	}
	writeFrame(conn, "")
	if rest := readFrames(conn); len(rest) != 0 {
		t.Errorf("an empty frame was answered with %q", rest)
	}
}

func TestShellHasTheDaemonsHabits(t *testing.T) {
	key := strings.Repeat("k", 32)
	r := newRack(t, key)
	r.want(key, `shell "echo 'a  b'"`+"\x00", "a  b\n")
	r.want(key, `shell "echo" "x"`, "/system/bin/sh: echo x: inaccessible or not found\n")
	r.want(key, "shell echo err >&2; cat; false; echo __rc=$?", "err\n__rc=1\n")
	if got := r.ask(key, "file send /etc/hostname /data/local/tmp/x"); !strings.HasPrefix(got, "[Fail]") {
		t.Errorf("the server was asked to read its own disk and said %q", got)
	}
}

func TestFramesAreCutInsideCharacters(t *testing.T) {
	r := newRack(t, "a")
	text := strings.Repeat("设置", 1000)
	frames := readFrames(r.open("a", "shell echo "+text))
	if strings.Join(frames, "") != text+"\n" || utf8.ValidString(frames[0]) {
		t.Errorf("%d frames, the first of %d bytes; want the whole text, cut inside a character", len(frames), len(frames[0]))
	}
}

func TestConnectReachesOnlyTheRacksPhones(t *testing.T) {
	r := newRack(t, "a")
	address, stranger := r.devices[0].Address(), r.server.Address()
	r.want("", "tconn "+stranger, "[Fail]Connect failed\r\n")
	r.want("", "tconn "+address, "Connect OK\r\n")
	r.want("", "tconn "+address, "[Info]Target is connected, repeat operation\r\n")
	r.want("", "list targets -v", "a\t\tUSB\tConnected\tlocalhost\n"+stranger+"\t\tTCP\tOffline\tunknown...\n"+address+"\t\tTCP\tConnected\tlocalhost\n")
	r.want(address, "shell echo hi", "hi\n")
	r.devices[0].Unplug()
	r.devices[0].Plug()
	r.want("", "list targets", "a\n")
	r.want("", "tconn "+address, "Connect OK\r\n")
	r.want("", "tconn "+address+" -remove", "")
	r.want("", "list targets", "a\n")
}

func TestLinkFaults(t *testing.T) {
	t.Parallel()
	const tap = "shell uitest uiInput click 5 5"
	for _, c := range []struct {
		fault, key, request, begins string
		taps                        int
	}{
		{"not-listed", "", "list targets -v", "[Empty]\r\n", 0},
		{"unauthorized", "", "list targets", "a\tUnauthorized\n", 0},
		{"unauthorized", "a", tap, "[Fail][E000002]:The device unauthorized.\r\n", 0},
		{"authorization-refused", "a", tap, "[Fail][E000003]", 0},
		{"state-ready", "", "list targets -v", "a\t\tUSB\tReady\t", 0},
		{"state-unknown", "", "list targets -v", "a\t\tUSB\tUnknown\t", 0},
		{"channel-being-established", "a", tap, "[Fail][E000004]", 0},
		{"hdc-too-old", "a", tap, "[Fail][E000001]", 0},
		{"usb-abnormal", "a", tap, "[Fail][E001003]", 0},
		{"session-dead", "a", tap, "[Fail]Bind tartget session is dead\r\n", 1},
		{"link-lost-after-action", "a", tap, "[Fail][E002106]", 1},
		{"empty-reply", "a", tap, "", 0},
		{"output-cut-short", "a", tap, "No E", 1},
		{"newlines-mangled", "a", tap, "No Error\r\n", 1},
		{"noise", "a", tap, "[I][", 1},
		{"tiny-frames", "a", tap, "No Error\n", 1},
		{"long-handshake", "a", tap, "No Error\n", 1},
	} {
		t.Run(c.fault, func(t *testing.T) {
			r := newRack(t, "a")
			r.phones[0].Stage(c.fault, 1)
			if got := r.ask(c.key, c.request); !strings.HasPrefix(got, c.begins) {
				t.Errorf("reply = %q, want it to begin %q", got, c.begins)
			}
			if got := len(r.phones[0].Record()); got != c.taps {
				t.Errorf("phone received %d taps, want %d", got, c.taps)
			}
			r.want("a", tap, "No Error\n")
		})
	}
}

func TestHungAndBabblingPhonesHarmNoOtherAndEndWithTheServer(t *testing.T) {
	r := newRack(t, "hung", "babbling", "well")
	r.phones[0].Stage("shell-hangs", 0)
	r.phones[1].Stage("babble", 0)
	hung, babbling := r.open("hung", "shell echo hi"), r.open("babbling", "shell true")
	if _, err := io.CopyN(io.Discard, babbling, 8<<20); err != nil {
		t.Errorf("the babble ended: %v", err)
	}
	r.want("", "list targets", "hung\nbabbling\nwell\n")
	r.want("well", "shell echo hi", "hi\n")
	if err := r.server.Close(); err != nil {
		t.Error(err)
	}
	if got := readFrames(hung); len(got) != 0 {
		t.Errorf("the hung phone said %q", got)
	}
}

func TestListensOnLoopbackOnly(t *testing.T) {
	t.Parallel()
	// The address is reserved for documentation, so it could not be bound either.
	if _, err := hdc.Listen("192.0.2.1:0", nil); err == nil || !strings.Contains(err.Error(), "loopback") {
		t.Errorf("Listen = %v, want a refusal that names loopback", err)
	}
}

func TestRebootCutsCommandsAndTakesThePhoneOffline(t *testing.T) {
	t.Parallel()
	spec := harmony.Spec("a")
	spec.Latency.Boot = time.Hour
	phone := apps.NewHandset(spec)
	server, err := hdc.Listen("127.0.0.1:0", []*hdc.Device{hdc.NewDevice(harmony.New(phone))})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	r := &rack{T: t, server: server}
	following := r.open("a", "hilog")
	readFrame(following)
	r.want("a", "target boot", "")
	readFrames(following)
	r.want("", "list targets -v", "a\t\tUSB\tOffline\tunknown...\n")
	if got := phone.State().Boots; got != 2 {
		t.Errorf("boots = %d, want 2", got)
	}
}

func TestHangingUpEndsTheCommandOnThePhone(t *testing.T) {
	r := newRack(t, "a")
	reached, release := r.phones[0].HoldReply("tap", "")
	defer release()
	conn := r.open("a", "shell uitest uiInput click 5 5; uitest uiInput click 5 5")
	<-reached
	_ = conn.Close()
	r.want("a", "shell uitest uiInput keyEvent Home", "No Error\n")
	if got := len(r.phones[0].Record()); got != 2 {
		t.Errorf("phone received %d inputs, want the first tap and the key", got)
	}
}

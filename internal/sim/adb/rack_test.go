package adb_test

import (
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/adb"
	"github.com/phonefleet/phonefleet/internal/sim/android"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

// patience is generous because it is spent only when something is broken.
const patience = time.Minute

// rack is a simulated adb server with the phones one and two.
type rack struct {
	*testing.T
	one, two *handset.Handset
	// server is the server's address, and daemon that of the first phone's adbd.
	server, daemon string
}

func newRack(t *testing.T) rack {
	t.Helper()
	r := rack{T: t, one: apps.NewHandset(android.Spec("one")), two: apps.NewHandset(android.Spec("two"))}
	devices := []*adb.Device{adb.NewDevice(android.New(r.one)), adb.NewDevice(android.New(r.two))}
	server, err := adb.ListenServer("127.0.0.1:0", devices)
	r.check(err)
	t.Cleanup(func() { r.check(server.Close()) })
	daemon, err := adb.ListenDaemon("127.0.0.1:0", devices[0])
	r.check(err)
	t.Cleanup(func() { r.check(daemon.Close()) })
	r.server, r.daemon = server.Address(), daemon.Address()
	return r
}

func (r rack) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rack) wantIn(got, want string) {
	r.Helper()
	if !strings.Contains(got, want) {
		r.Errorf("got %.600q, want it to hold %q", got, want)
	}
}

// open sends requests on one connection, and reads nothing.
func (r rack) open(requests ...string) net.Conn {
	r.Helper()
	conn, err := net.Dial("tcp", r.server)
	r.check(err)
	r.Cleanup(func() { _ = conn.Close() })
	r.check(conn.SetDeadline(time.Now().Add(patience)))
	for _, request := range requests {
		_, err = fmt.Fprintf(conn, "%04x%s", len(request), request)
		r.check(err)
	}
	return conn
}

// ask returns all that the server sends.
func (r rack) ask(requests ...string) string {
	r.Helper()
	reply, err := io.ReadAll(r.open(requests...))
	r.check(err)
	return string(reply)
}

func (r rack) read(conn net.Conn, size int) string {
	r.Helper()
	data := make([]byte, size)
	_, err := io.ReadFull(conn, data)
	r.check(err)
	return string(data)
}

func (r rack) readBlock(conn net.Conn) string {
	r.Helper()
	size, err := strconv.ParseUint(r.read(conn, 4), 16, 16)
	r.check(err)
	return r.read(conn, int(size))
}

func (r rack) eventually(holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Error("gave up waiting")
			return
		}
	}
}

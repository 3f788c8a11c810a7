package android

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
)

const (
	onePhone = "serial1 device usb:1-1 product:p model:M device:d transport_id:1\n"
	page     = `<?xml version='1.0' ?><hierarchy rotation="0"><node package="com.example" bounds="[0,0][100,200]">` +
		`<node text="Hello" package="com.example" bounds="[0,0][100,20]"/></node></hierarchy>`
)

// A reply is how the fake phone answers one command.
type reply struct {
	out  string
	exit byte
	// raw, if set, takes over the socket before the service is accepted.
	raw func(net.Conn)
}

var unknownCommand = reply{out: "/system/bin/sh: it: inaccessible or not found\n", exit: 127}

// answers replies by the start of a command. The last reply of each list repeats.
func answers(replies map[string][]reply) func(string) reply {
	var mu sync.Mutex
	return func(command string) reply {
		mu.Lock()
		defer mu.Unlock()
		for prefix, queue := range replies {
			if strings.HasPrefix(command, prefix) {
				replies[prefix] = queue[min(1, len(queue)-1):]
				return queue[0]
			}
		}
		return unknownCommand
	}
}

// A fakeServer is an adb server that misbehaves to order.
type fakeServer struct {
	list     string
	oldShell bool
	unknown  []string // the services that it refuses, by prefix
	phone    func(command string) reply
	file     string // what every pull returns
	timeout  time.Duration

	address  string
	serving  sync.WaitGroup
	mu       sync.Mutex
	commands []string
	routes   []string // how each command was addressed
	trackers []net.Conn
	open     int
}

func (f *fakeServer) start(t *testing.T) *fakeServer {
	t.Helper()
	listener, err := net.Listen("tcp", cmp.Or(f.address, "127.0.0.1:0"))
	if err != nil {
		t.Fatal(err)
	}
	f.address = listener.Addr().String()
	f.serving.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			f.locked(func() { f.open++ })
			f.serving.Go(func() {
				f.serve(conn)
				_ = conn.Close()
				f.locked(func() { f.open-- })
			})
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		eventually(t, "the client closes every socket", func() (closed bool) {
			f.locked(func() { closed = f.open == 0 })
			return closed
		})
		f.serving.Wait()
	})
	return f
}

func (f *fakeServer) locked(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

func (f *fakeServer) serve(conn net.Conn) {
	var route string
	for {
		var header [4]byte
		if _, err := io.ReadFull(conn, header[:]); err != nil {
			return
		}
		size, _ := strconv.ParseUint(string(header[:]), 16, 16)
		request := make([]byte, size)
		if _, err := io.ReadFull(conn, request); err != nil {
			return
		}
		service := string(request)
		is := func(prefix string) bool { return strings.HasPrefix(service, prefix) }
		switch {
		case slices.ContainsFunc(f.unknown, is):
			send(conn, "FAIL"+block("unknown host service"))
		case is("host:transport"):
			route = service
			send(conn, "OKAY")
			continue
		case is("host:track-devices"):
			f.locked(func() {
				send(conn, "OKAY"+block(f.list))
				f.trackers = append(f.trackers, conn)
			})
			hang(conn)
		case is("host:devices"):
			f.locked(func() { send(conn, "OKAY"+block(f.list)) })
		case is("host:connect:") || is("host:disconnect:") || strings.HasSuffix(service, ":reconnect"):
			f.locked(func() { f.commands = append(f.commands, service) })
			send(conn, "OKAY"+block(f.phone(service).out))
		case is("host:version"):
			send(conn, "OKAY"+block("0029"))
		case strings.HasSuffix(service, ":features") && f.oldShell:
			send(conn, "OKAY"+block(""))
		case strings.HasSuffix(service, ":features"):
			send(conn, "OKAY"+block("cmd,shell_v2"))
		case is("sync:") && f.file == "":
			send(conn, "FAIL"+block("closed"))
		case is("sync:"):
			send(conn, "OKAY"+frame("DATA", f.file)+frame("DONE", ""))
			hang(conn)
		default:
			f.runCommand(conn, route, service)
		}
		return
	}
}

func (f *fakeServer) runCommand(conn net.Conn, route, service string) {
	kind, command, _ := strings.Cut(service, ":")
	if kind == "tcp" {
		command = service
	}
	f.locked(func() { f.commands, f.routes = append(f.commands, command), append(f.routes, route) })
	switch answer := f.phone(command); {
	case answer.raw != nil:
		answer.raw(conn)
	case kind == "shell,v2,raw":
		send(conn, "OKAY"+frame("\x01", answer.out)+frame("\x03", string([]byte{answer.exit})))
	case answer.exit == unknownCommand.exit:
		send(conn, "OKAY/system/bin/sh: "+strings.Fields(command)[0]+": not found\r\n")
	default:
		send(conn, "OKAY"+answer.out)
	}
}

func (f *fakeServer) setList(list string) {
	f.locked(func() {
		f.list = list
		for _, tracker := range f.trackers {
			send(tracker, block(list))
		}
	})
}

func (f *fakeServer) dropTrackers() {
	f.locked(func() {
		for _, tracker := range f.trackers {
			_ = tracker.Close()
		}
	})
}

// received returns the commands that start with prefix.
func (f *fakeServer) received(prefix string) (commands []string) {
	f.locked(func() { commands = slices.Clone(f.commands) })
	return slices.DeleteFunc(commands, func(command string) bool { return !strings.HasPrefix(command, prefix) })
}

// device starts the server with one phone, and returns that.
func (f *fakeServer) device(t *testing.T) adapters.Device {
	t.Helper()
	f.list = onePhone
	f.start(t)
	return brisk(Options{Server: f.address, CommandTimeout: f.timeout}).newDevice(adb.ParseList(onePhone)[0])
}

// brisk returns a driver that hardly pauses. What it does at intervals, it does only where a test shortens them.
func brisk(options Options) *driver {
	d := New(options).(*driver)
	d.pace = pace{
		settle: time.Millisecond, retrack: 10 * time.Millisecond, redial: 10 * time.Millisecond,
		serverCoolDown: time.Hour, stuck: time.Hour, reconnectCoolDown: time.Hour,
		healthCheck: time.Hour, firstRestart: time.Hour, lastRestart: time.Hour,
	}
	return d
}

func send(conn net.Conn, text string) { _, _ = io.WriteString(conn, text) }
func hang(conn net.Conn)              { _, _ = io.Copy(io.Discard, conn) }
func block(text string) string        { return fmt.Sprintf("%04x%s", len(text), text) }

func frame(id, data string) string {
	return string(binary.LittleEndian.AppendUint32([]byte(id), uint32(len(data)))) + data
}

type report struct {
	links []adapters.Link
	err   error
}

type reports chan report

func watch(t testing.TB, driver adapters.Driver) reports {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	all := make(reports, 100)
	var watching sync.WaitGroup
	watching.Go(func() { driver.Watch(ctx, func(links []adapters.Link, err error) { all <- report{links, err} }) })
	t.Cleanup(func() {
		cancel()
		watching.Wait()
	})
	return all
}

func (r reports) next(t testing.TB) report {
	t.Helper()
	select {
	case next := <-r:
		return next
	case <-time.After(time.Minute):
		t.Fatal("Watch reported nothing")
		return report{}
	}
}

func (r reports) links(t testing.TB) []adapters.Link {
	t.Helper()
	next := r.next(t)
	if next.err != nil {
		t.Fatal(next.err)
	}
	return next.links
}

// until skips reports until one has links of which holds is true.
func (r reports) until(t testing.TB, holds func([]adapters.Link) bool) []adapters.Link {
	t.Helper()
	for {
		if next := r.next(t); next.err == nil && holds(next.links) {
			return next.links
		}
	}
}

func online(count int) func([]adapters.Link) bool {
	return func(links []adapters.Link) bool {
		return len(links) == count && !slices.ContainsFunc(links, func(link adapters.Link) bool { return link.State != adapters.Online })
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

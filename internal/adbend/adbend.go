// Package adbend is the near end of a tunnel: an adb server on loopback that
// knows one phone. It answers the server's own services itself, so only those
// of the phone travel, and a forwarded port opens on this machine.
package adbend

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/phonefleet/phonefleet/internal/hand"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const (
	// version is that of every adb since 2019. A client that knows another tries to restart its server.
	version     = 41
	transportID = 1
	loopback    = "127.0.0.1"
)

// serverOnly are features that a phone lists too, though it is the server that must have them.
var serverOnly = []string{"devicetracker_proto_format", "server_status", "track_mdns", "libusb", "openscreen_mdns"}

// Open returns a stream to a service of the phone, which is closed when ctx ends.
type Open func(ctx context.Context, service string) (io.ReadWriteCloser, error)

// An Endpoint serves until it is closed.
type Endpoint struct {
	phone    wire.ADBPhone
	open     Open
	listener net.Listener
	ctx      context.Context // ends every listener and connection
	stop     context.CancelFunc
	serving  sync.WaitGroup

	mu       sync.Mutex
	forwards map[string]*forward // by their local side
}

// Listen starts an Endpoint on a port of loopback. Zero picks a free one.
func Listen(port int, phone wire.ADBPhone, open Open) (_ *Endpoint, err error) {
	phone.Features = slices.DeleteFunc(slices.Clone(phone.Features), func(name string) bool { return slices.Contains(serverOnly, name) })
	e := &Endpoint{phone: phone, open: open, forwards: map[string]*forward{}}
	e.ctx, e.stop = context.WithCancel(context.Background())
	if e.listener, err = e.listen(strconv.Itoa(port), e.serve); err != nil {
		e.stop()
		return nil, err
	}
	return e, nil
}

func (e *Endpoint) listen(port string, serve func(net.Conn)) (net.Listener, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, port))
	if err != nil {
		return nil, err
	}
	unwatch := context.AfterFunc(e.ctx, func() { _ = listener.Close() })
	e.serving.Go(func() {
		defer unwatch()
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			e.serving.Go(func() {
				defer context.AfterFunc(e.ctx, func() { _ = conn.Close() })()
				serve(conn)
				_ = conn.Close()
			})
		}
	})
	return listener, nil
}

// Address is the Endpoint's HOST:PORT.
func (e *Endpoint) Address() string { return e.listener.Addr().String() }

// Environment points adb and the tools built on it at the Endpoint, as NAME=VALUE.
// Given a host by number, adb never starts a server of its own once this one is gone.
func (e *Endpoint) Environment() []string {
	_, port, _ := net.SplitHostPort(e.Address())
	return []string{
		"ADB_SERVER_SOCKET=tcp:" + e.Address(), "ANDROID_ADB_SERVER_ADDRESS=" + loopback, "ANDROID_ADB_SERVER_PORT=" + port, "ANDROID_SERIAL=" + e.phone.Serial,
	}
}

// Close cuts every connection, and frees every port.
func (e *Endpoint) Close() {
	e.stop()
	e.serving.Wait()
}

// A client's failed write shows at its next read.
type client struct{ net.Conn }

func (c client) send(text string) { _, _ = io.WriteString(c, text) }
func (c client) okay(text string) { c.send("OKAY" + block(text)) }
func (c client) fail(err error)   { c.send("FAIL" + block(fmt.Sprintf("%.1000s", err))) }

func block(text string) string { return fmt.Sprintf("%04x%s", len(text), text) }

func (c client) request() (string, error) {
	var header [4]byte
	if _, err := io.ReadFull(c, header[:]); err != nil {
		return "", err
	}
	size, err := strconv.ParseUint(string(header[:]), 16, 16)
	if err != nil {
		return "", err
	}
	request := make([]byte, size)
	_, err = io.ReadFull(c, request)
	return string(request), err
}

func (e *Endpoint) serve(conn net.Conn) {
	c := client{conn}
	for chosen := false; ; {
		request, err := c.request()
		if err != nil {
			return
		}
		if chosen && !strings.HasPrefix(request, "host") {
			e.carry(c, request)
			return
		}
		query, err := e.queryOf(request)
		if err == nil {
			chosen, err = e.answer(c, query)
		}
		if err != nil {
			c.fail(err)
		}
		if err != nil || !chosen {
			return
		}
	}
}

func (e *Endpoint) carry(c client, service string) {
	phone, err := e.open(e.ctx, service)
	if err != nil {
		c.fail(err)
		return
	}
	c.send("OKAY")
	hand.Join(c, phone)
}

// queryOf returns what a request asks of the server, unless it names another phone.
func (e *Endpoint) queryOf(request string) (string, error) {
	for _, prefix := range []string{"host:", "host-usb:", "host-serial:" + e.phone.Serial + ":", fmt.Sprintf("host-transport-id:%d:", transportID)} {
		if query, ours := strings.CutPrefix(request, prefix); ours {
			return query, nil
		}
	}
	_, named, _ := strings.Cut(request, ":")
	return "", e.notFound(named[:max(0, strings.LastIndex(named, ":"))])
}

func (e *Endpoint) notFound(name string) error {
	return fmt.Errorf("device '%s' not found: this lease leads to %s only", name, e.phone.Serial)
}

// answer reports whether the client chose the phone, and so has another request.
func (e *Endpoint) answer(c client, query string) (chosen bool, _ error) {
	switch verb, argument, _ := strings.Cut(query, ":"); verb {
	case "version":
		c.okay(fmt.Sprintf("%04x", version))
	case "kill": // tools restart the server to be safe, and expect it back
		c.send("OKAY")
	case "features", "host-features":
		c.okay(strings.Join(e.phone.Features, ","))
	case "get-state":
		c.okay("device")
	case "get-serialno":
		c.okay(e.phone.Serial)
	case "get-devpath":
		c.okay("unknown")
	case "devices", "devices-l":
		c.okay(e.row(verb == "devices-l"))
	case "track-devices", "track-devices-l":
		c.okay(e.row(verb == "track-devices-l"))
		_, _ = io.Copy(io.Discard, c)
	case "reconnect", "reconnect-offline":
		c.okay("")
	case "wait-for-any-device", "wait-for-usb-device":
		return false, e.awaitPhone(c)
	case "transport", "transport-id", "transport-any", "transport-usb", "tport":
		return true, e.choose(c, query)
	case "forward", "killforward", "killforward-all", "list-forward":
		return false, e.forwarding(c, verb, argument)
	default:
		return false, fmt.Errorf("unknown host service %.40q: this is a tunnel to one leased phone", verb)
	}
	return false, nil
}

var notAlphanumeric = regexp.MustCompile(`[^A-Za-z0-9]`)

func (e *Endpoint) row(long bool) string {
	if !long {
		return e.phone.Serial + "\tdevice\n"
	}
	return fmt.Sprintf("%-22s device model:%s transport_id:%d\n", e.phone.Serial, notAlphanumeric.ReplaceAllString(e.phone.Model, "_"), transportID)
}

func (e *Endpoint) choose(c client, query string) error {
	switch query {
	case "transport-any", "transport-usb", "transport:" + e.phone.Serial, fmt.Sprintf("transport-id:%d", transportID):
		c.send("OKAY")
	case "tport:any", "tport:usb", "tport:serial:" + e.phone.Serial:
		c.send(string(binary.LittleEndian.AppendUint64([]byte("OKAY"), transportID)))
	default:
		_, named, _ := strings.Cut(query, ":")
		return e.notFound(strings.TrimPrefix(named, "serial:"))
	}
	return nil
}

// awaitPhone asks the phone itself, which may be rebooting. The end of the lease closes the Endpoint, and so ends the wait.
func (e *Endpoint) awaitPhone(c client) error {
	waiting, stop := context.WithCancel(e.ctx)
	defer stop()
	e.serving.Go(func() {
		_, _ = io.Copy(io.Discard, c)
		stop()
	})
	c.send("OKAY")
	for {
		if stream, err := e.open(waiting, "shell:true"); err == nil {
			_ = stream.Close()
			c.send("OKAY")
			return nil
		}
		select {
		case <-waiting.Done():
			return errors.New("the lease has ended")
		case <-time.After(time.Second):
		}
	}
}

package adb

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/socket"
)

const (
	// serverVersion must equal the adb command's own, or it restarts the server.
	serverVersion = "0029"
	maxBlock      = 0xffff
	requestWait   = 30 * time.Second
	lingerTime    = time.Second
)

// Server is an adb server whose devices appear to be attached by USB.
type Server struct {
	*socket.Listener
	hub *hub
}

// ListenServer serves the adb client protocol at address.
func ListenServer(address string, devices []*Device) (*Server, error) {
	hub := newHub(devices)
	l, err := socket.Listen(address, func(ctx context.Context, conn *net.TCPConn) { client{conn, hub}.serve(ctx) })
	if err != nil {
		return nil, err
	}
	return &Server{l, hub}, nil
}

// Close ends every connection and forward, and waits for their goroutines. It may be repeated.
func (s *Server) Close() error {
	err := s.Listener.Close()
	s.hub.dropForwards(func(*forward) bool { return true })
	s.hub.closing.Wait()
	return err
}

// client is one connection, which serves one service.
type client struct {
	*net.TCPConn
	hub *hub
}

// Close ends only the output, and gives the client a moment to hang up: closing
// a socket with unread input would reset it and could lose the end of the reply.
func (c client) Close() error {
	_ = c.SetReadDeadline(time.Now().Add(lingerTime))
	return c.CloseWrite()
}

func (c client) readRequest() (string, error) {
	_ = c.SetReadDeadline(time.Now().Add(requestWait))
	defer func() { _ = c.SetReadDeadline(time.Time{}) }()
	var digits [4]byte
	if _, err := io.ReadFull(c, digits[:]); err != nil {
		return "", err
	}
	size, err := strconv.ParseUint(string(digits[:]), 16, 16)
	if err != nil {
		return "", err
	}
	request := make([]byte, size)
	_, err = io.ReadFull(c, request)
	return string(request), err
}

func block(text string) string {
	text = text[:min(len(text), maxBlock)]
	return fmt.Sprintf("%04x%s", len(text), text)
}

// send drops errors: a client that has gone needs no answer.
func (c client) send(text string)   { _, _ = io.WriteString(c, text) }
func (c client) reply(text string)  { c.send("OKAY" + block(text)) }
func (c client) fail(reason string) { c.send("FAIL" + block(reason)) }

func (c client) serve(ctx context.Context) {
	ctx, cancel := socket.WhileOpen(c.hub.currentLife(), ctx, c.TCPConn)
	defer cancel()
	if request, err := c.readRequest(); err == nil {
		want, query := splitRequest(request)
		c.answer(ctx, want, query)
	}
}

func (c client) answer(ctx context.Context, want selector, query string) {
	verb, argument, _ := strings.Cut(query, ":")
	switch verb {
	case "version":
		c.reply(serverVersion)
	case "host-features":
		c.reply(features)
	case "devices", "devices-l":
		ports, _ := c.hub.attached(selector{})
		c.reply(deviceList(ports, verb == "devices-l"))
	case "track-devices", "track-devices-l":
		c.track(ctx, verb == "track-devices-l")
	case "transport":
		c.switchTo(ctx, selector{serial: argument}, false)
	case "transport-id":
		c.switchTo(ctx, selector{transportID: argument}, false)
	case "transport-any", "transport-usb":
		c.switchTo(ctx, want, false)
	case "tport":
		if serial, ok := strings.CutPrefix(argument, "serial:"); ok {
			want = selector{serial: serial}
		}
		c.switchTo(ctx, want, true)
	case "features", "get-state", "get-serialno", "get-devpath":
		c.describe(want, verb)
	case "wait-for-any-device", "wait-for-usb-device":
		c.await(ctx, want)
	case "connect":
		c.reply(c.hub.connect(argument))
	case "disconnect":
		c.disconnect(argument)
	case "reconnect":
		c.reconnect(want)
	case "reconnect-offline":
		c.reconnectOffline()
	case "forward", "killforward", "killforward-all":
		c.forwarding(want, verb, argument)
	case "list-forward":
		c.reply(c.hub.forwardList())
	default:
		c.fail("unknown host service")
	}
}

func (c client) disconnect(address string) {
	switch found := c.hub.disconnect(address); {
	case address == "":
		c.reply("disconnected everything")
	case found:
		c.reply("disconnected " + address)
	default:
		c.fail("no such device '" + address + "'")
	}
}

func (c client) reconnect(want selector) {
	p, err := c.hub.locate(want)
	if err != nil {
		c.reply(err.Error()) // adb reports this failure as a success.
		return
	}
	c.hub.reconnect(p)
	c.reply(fmt.Sprintf("reconnecting %s [%s]\n", p.serial, p.state))
}

func (c client) reconnectOffline() {
	var lines []string
	ports, _ := c.hub.attached(selector{})
	for _, p := range ports {
		if p.state == offline || p.state == unauthorized {
			c.hub.reconnect(p)
			lines = append(lines, "reconnecting "+p.serial)
		}
	}
	c.reply(strings.Join(lines, "\n"))
}

// serialAndQuery allows for colons in a serial. Only the queries about forwards hold any.
var serialAndQuery = regexp.MustCompile(`^(.*?):((?:kill)?forward:.*|[^:]*)$`)

// splitRequest separates the device that a request is about from its query.
func splitRequest(request string) (selector, string) {
	prefix, rest, _ := strings.Cut(request, ":")
	switch prefix {
	case "host", "host-usb":
		return selector{}, rest
	case "host-transport-id":
		id, query, _ := strings.Cut(rest, ":")
		return selector{transportID: id}, query
	case "host-serial":
		if parts := serialAndQuery.FindStringSubmatch(rest); parts != nil {
			return selector{serial: parts[1]}, parts[2]
		}
	}
	return selector{}, ""
}

func (c client) describe(want selector, verb string) {
	p, err := c.hub.find(want)
	if err != nil {
		c.fail(err.Error())
		return
	}
	c.reply(map[string]string{"features": p.features(), "get-state": string(p.state), "get-serialno": p.serial, "get-devpath": cmp.Or(p.usb, "unknown")}[verb])
}

// onEachChange calls report now and after every change, until it returns false
// or the client hangs up.
func (c client) onEachChange(ctx context.Context, report func([]port) (more bool)) {
	ctx, hangUp := context.WithCancel(ctx)
	var reading sync.WaitGroup
	reading.Go(func() {
		defer hangUp()
		_, _ = io.Copy(io.Discard, c.TCPConn)
	})
	for ctx.Err() == nil {
		ports, changed := c.hub.attached(selector{})
		if !report(ports) {
			break
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	_ = c.Close()
	reading.Wait()
}

func (c client) track(ctx context.Context, long bool) {
	c.send("OKAY")
	c.onEachChange(ctx, func(ports []port) bool {
		c.send(block(deviceList(ports, long)))
		return true
	})
}

func (c client) await(ctx context.Context, want selector) {
	c.send("OKAY")
	c.onEachChange(ctx, func([]port) bool {
		if _, err := c.hub.find(want); err != nil {
			return true
		}
		c.send("OKAY")
		return false
	})
}

// switchTo hands the connection to a device, which serves the next request.
func (c client) switchTo(ctx context.Context, want selector, withID bool) {
	p, err := c.hub.find(want)
	if err != nil {
		c.fail(err.Error())
		return
	}
	ctx, cancel := socket.WhileOpen(p.cable, ctx, c.TCPConn)
	defer cancel()
	defer context.AfterFunc(p.session, cancel)()
	accepted := []byte("OKAY")
	if withID {
		accepted = binary.LittleEndian.AppendUint64(accepted, p.transportID)
	}
	c.send(string(accepted))
	request, err := c.readRequest()
	if err != nil {
		return
	}
	if query, ok := strings.CutPrefix(request, "host:"); ok {
		c.answer(ctx, selector{transportID: strconv.FormatUint(p.transportID, 10)}, query)
		return
	}
	if p.device.system.Strikes(FaultUnresponsive) {
		_, _ = io.Copy(io.Discard, c.TCPConn)
		return
	}
	serve, known := p.device.open(request)
	if !known {
		c.fail("closed")
		return
	}
	c.send("OKAY")
	serve(ctx, c)
}

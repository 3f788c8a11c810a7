package adb

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// serverVersion must equal the adb command's own, or it restarts the server.
	serverVersion = "0029"
	maxBlock      = 0xffff
	requestWait   = 30 * time.Second
	lingerTime    = time.Second
)

// Server is an adb server whose devices appear to be attached by USB.
type Server struct{ *listener }

// ListenServer serves the adb client protocol at address.
func ListenServer(address string, devices []*Device) (*Server, error) {
	hub := newHub(devices)
	l, err := listen(address, func(ctx context.Context, conn *net.TCPConn) { client{conn, hub}.serve(ctx) })
	if err != nil {
		return nil, err
	}
	return &Server{l}, nil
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
	request, err := c.readRequest()
	if err != nil {
		return
	}
	want, query := splitRequest(request)
	verb, argument, _ := strings.Cut(query, ":")
	switch verb {
	case "version":
		c.reply(serverVersion)
	case "host-features":
		c.reply(features)
	case "devices", "devices-l":
		ports, _ := c.hub.attached()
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
		c.reply("failed to connect to " + argument + ": a simulated adb server dials nothing")
	case "disconnect":
		c.fail("no such device '" + argument + "'")
	default:
		c.fail("unknown host service")
	}
}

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
		// A serial can hold colons, and none of the queries served here does.
		if colon := strings.LastIndex(rest, ":"); colon >= 0 {
			return selector{serial: rest[:colon]}, rest[colon+1:]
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
	c.reply(map[string]string{"features": features, "get-state": "device", "get-serialno": p.device.serial(), "get-devpath": p.usb}[verb])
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
		ports, changed := c.hub.attached()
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
	ctx, cancel := whileOpen(p.device.currentCable(), ctx, c.TCPConn)
	defer cancel()
	accepted := []byte("OKAY")
	if withID {
		accepted = binary.LittleEndian.AppendUint64(accepted, p.transportID)
	}
	c.send(string(accepted))
	request, err := c.readRequest()
	if err != nil {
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

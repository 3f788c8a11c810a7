package adb

import (
	"context"
	"fmt"
	"net"
	"strings"
	"sync"

	"github.com/phonefleet/phonefleet/internal/sim/socket"
)

const (
	maxStreams = 256

	authToken     = 1
	authSignature = 2
	authTokenSize = 20
)

// Daemon is one phone's adbd on a TCP port. It asks for a key only while
// FaultUnauthorized is staged, and then accepts none.
type Daemon struct{ *socket.Listener }

// ListenDaemon serves a device at address. While the device is unplugged the
// port stays bound, so that nothing else takes it, and hangs up on callers.
func ListenDaemon(address string, device *Device) (*Daemon, error) {
	l, err := socket.Listen(address, func(ctx context.Context, conn *net.TCPConn) {
		link := device.currentLink()
		if link.state == absent {
			return
		}
		ctx, cancel := socket.WhileOpen(link.cable, ctx, conn)
		t := &transport{device: device, link: link, conn: conn, streams: make(map[uint32]*stream)}
		t.serve(ctx)
		cancel()
		t.services.Wait()
	})
	if err != nil {
		return nil, err
	}
	device.mu.Lock()
	defer device.mu.Unlock()
	device.address = l.Address()
	return &Daemon{l}, nil
}

// transport is one adb server's connection, which carries many streams.
type transport struct {
	device   *Device
	link     link
	conn     net.Conn
	services sync.WaitGroup
	// payloadLimit is zero until the handshake. Only serve uses it and lastID.
	payloadLimit int
	lastID       uint32

	mu      sync.Mutex
	streams map[uint32]*stream
}

// send needs no lock: a net.Conn does not interleave writes. A failed write
// surfaces in serve, as a failed read.
func (t *transport) send(p packet) { _, _ = t.conn.Write(p.encode()) }

func (t *transport) serve(ctx context.Context) {
	for {
		p, err := readPacket(t.conn)
		switch {
		case err != nil:
			return
		case t.link.state == offline:
		case t.link.state == unauthorized:
			t.challenge(p)
		case p.command == "CNXN":
			t.greet(p)
		case t.payloadLimit == 0:
		case p.command == "OPEN":
			t.open(ctx, p)
		default:
			t.deliver(p)
		}
	}
}

// challenge rejects every signature, and leaves the host's public key unanswered.
func (t *transport) challenge(p packet) {
	if p.command == "CNXN" || p.command == "AUTH" && p.arg0 == authSignature {
		t.send(packet{command: "AUTH", arg0: authToken, payload: make([]byte, authTokenSize)})
	}
}

func (t *transport) greet(p packet) {
	limit := uint32(maxPayload)
	if t.link.oldShell {
		limit = minPayload
	}
	t.payloadLimit = int(max(minPayload, min(p.arg1, limit)))
	property := t.device.system.Property
	banner := fmt.Sprintf("device::ro.product.name=%s;ro.product.model=%s;ro.product.device=%s;features=%s",
		property("ro.product.name"), property("ro.product.model"), property("ro.product.device"), t.link.features())
	t.send(packet{command: "CNXN", arg0: min(p.arg0, protocolVersion), arg1: limit, payload: []byte(banner)})
}

func (t *transport) open(ctx context.Context, p packet) {
	if t.device.system.Strikes(FaultUnresponsive) {
		return
	}
	serve, known := t.device.open(strings.TrimRight(string(p.payload), "\x00"))
	t.mu.Lock()
	full := len(t.streams) >= maxStreams
	t.mu.Unlock()
	if !known || full || p.arg0 == 0 {
		t.send(packet{command: "CLSE", arg1: p.arg0})
		return
	}
	t.lastID++
	ctx, cancel := context.WithCancel(ctx)
	s := &stream{
		transport: t, id: t.lastID, peer: p.arg0, payloadLimit: t.payloadLimit,
		inbox: make(chan []byte, 1), acks: make(chan struct{}, 1), done: ctx.Done(), cancel: cancel,
	}
	t.mu.Lock()
	t.streams[s.id] = s
	t.mu.Unlock()
	s.send("OKAY", nil)
	t.services.Go(func() { serve(ctx, s) })
}

// deliver never blocks, so that one stalled stream cannot hold up the others.
func (t *transport) deliver(p packet) {
	t.mu.Lock()
	s := t.streams[p.arg1]
	t.mu.Unlock()
	if s == nil {
		return
	}
	switch p.command {
	case "OKAY":
		select {
		case s.acks <- struct{}{}:
		default:
		}
	case "WRTE":
		select {
		case s.inbox <- p.payload:
		default: // The peer wrote again without waiting for OKAY.
			_ = s.Close()
		}
	case "CLSE":
		_ = s.Close()
	}
}

// forget reports whether the stream was still open.
func (t *transport) forget(id uint32) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, open := t.streams[id]
	delete(t.streams, id)
	return open
}

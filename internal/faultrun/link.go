package faultrun

import (
	"bytes"
	"context"
	"io"
	"net"
	"sync"
	"time"

	"github.com/phonefleet/phonefleet/internal/clock"
)

// A Link is a TCP proxy between one host and its server, which can fail as a network does.
type Link struct {
	mu    sync.Mutex
	delay time.Duration
	// flowing is closed while data passes.
	flowing chan struct{}
	// session ends the connections that are open now.
	session context.Context
	hangUp  context.CancelFunc
}

// NewLink returns a sound link that forwards nothing yet.
func NewLink() *Link {
	l := &Link{flowing: make(chan struct{})}
	close(l.flowing)
	l.session, l.hangUp = context.WithCancel(context.Background())
	return l
}

// Forward passes the listener's connections on to a server, until ctx ends.
func (l *Link) Forward(ctx context.Context, listener net.Listener, server string) {
	context.AfterFunc(ctx, func() {
		_ = listener.Close()
		l.Cut()
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go l.carry(near, server)
		}
	}()
}

// Cut ends every connection, and each new one, until mend is called.
func (l *Link) Cut() (mend func()) {
	l.set(func() { l.hangUp() })
	return func() {
		l.set(func() { l.session, l.hangUp = context.WithCancel(context.Background()) })
	}
}

// Stall passes nothing and ends nothing. After mend, what was sent arrives, even if its sender has given up.
func (l *Link) Stall() (mend func()) {
	flowing := make(chan struct{})
	l.set(func() { l.flowing = flowing })
	return func() { close(flowing) }
}

// Slow delays all data, in each direction, until mend is called.
func (l *Link) Slow(delay time.Duration) (mend func()) {
	l.set(func() { l.delay = delay })
	return func() { l.set(func() { l.delay = 0 }) }
}

func (l *Link) set(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
}

func (l *Link) carry(near net.Conn, server string) {
	defer func() { _ = near.Close() }()
	l.mu.Lock()
	ctx, cancel := context.WithCancel(l.session)
	l.mu.Unlock()
	defer cancel()
	far, err := new(net.Dialer).DialContext(ctx, "tcp", server)
	if err != nil {
		return
	}
	defer func() { _ = far.Close() }()
	go func() { defer cancel(); l.pump(ctx, far, near) }()
	go func() { defer cancel(); l.pump(ctx, near, far) }()
	<-ctx.Done()
}

type packet struct {
	data []byte
	due  time.Time
}

// pump reads ahead of its writes, so that a delay is paid once and not for each packet in turn.
func (l *Link) pump(ctx context.Context, to io.Writer, from io.Reader) {
	packets := make(chan packet, 256)
	go func() {
		defer close(packets)
		for buffer := make([]byte, 32<<10); ; {
			n, err := from.Read(buffer)
			l.mu.Lock()
			next := packet{bytes.Clone(buffer[:n]), time.Now().Add(l.delay)}
			l.mu.Unlock()
			select {
			case packets <- next:
			case <-ctx.Done():
				return
			}
			if err != nil {
				return
			}
		}
	}()
	for next := range packets {
		if wait := time.Until(next.due); wait > 0 {
			clock.Pause(ctx, wait)
		}
		l.mu.Lock()
		flowing := l.flowing
		l.mu.Unlock()
		select {
		case <-flowing:
		case <-ctx.Done():
			return
		}
		if _, err := to.Write(next.data); err != nil {
			return
		}
	}
}

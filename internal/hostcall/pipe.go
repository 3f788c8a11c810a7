package hostcall

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	chunkBytes = 64 << 10
	// windowBytes is how much may be sent and not yet read, so a slow reader never fills NATS's buffers.
	windowBytes = 8 * chunkBytes
	pulse       = time.Second
	// silentPulses are counted, and not timed, so that a process that was frozen first reads what came meanwhile.
	silentPulses = 15
	// A frame is its state, the bytes sent before it, the bytes read so far, and data.
	frameHeader = 1 + 8 + 8
)

// ErrBroken means that a Pipe lost a message, or that its other end fell silent.
var ErrBroken = errors.New("the link between fleetd and the host broke")

// A Pipe is a stream of bytes between fleetd and a host. NATS may drop
// messages, and a Pipe then breaks: it never hands on a stream with a hole.
type Pipe struct {
	conn         *nats.Conn
	to           string
	subscription *nats.Subscription
	done         chan struct{}

	mu                           sync.Mutex
	changed                      sync.Cond
	unread                       bytes.Buffer
	sent, sentAndRead            uint64
	received, read, readReported uint64
	silent                       int
	ended                        error
}

func newPipe(conn *nats.Conn, from, to string) (_ *Pipe, err error) {
	p := &Pipe{conn: conn, to: to, done: make(chan struct{})}
	p.changed.L = &p.mu
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.subscription, err = conn.Subscribe(from, p.receive); err != nil {
		return nil, err
	}
	go p.keepAlive()
	return p, nil
}

// Dial opens a Pipe to a host that listens for this kind. It is closed when ctx ends.
func Dial(ctx context.Context, conn *nats.Conn, kind, host string) (*Pipe, error) {
	id := rand.Text()
	base := Subject(kind, host) + "." + id
	p, err := newPipe(conn, base+".up", base+".down")
	if err != nil {
		return nil, err
	}
	p.closeAfter(ctx)
	opening, cancel := context.WithTimeout(ctx, silentPulses*pulse)
	defer cancel()
	if _, err := Ask(opening, conn, kind, host, []byte(id)); err != nil {
		_ = p.Close()
		return nil, err
	}
	return p, nil
}

// Listen is the host's side of Dial. Each serve has a goroutine, and a context that ends with its Pipe.
func Listen(ctx context.Context, conn *nats.Conn, kind, host string, serve func(context.Context, *Pipe)) error {
	subscription, err := conn.Subscribe(Subject(kind, host), func(message *nats.Msg) {
		base := message.Subject + "." + string(message.Data)
		p, err := newPipe(conn, base+".down", base+".up")
		if err != nil {
			return // the caller times out
		}
		p.closeAfter(ctx)
		serving, cancel := context.WithCancel(ctx)
		go func() {
			<-p.done
			cancel()
		}()
		go func() {
			if message.Respond(nil) == nil {
				serve(serving, p)
			}
			_ = p.Close()
		}()
	})
	if err == nil {
		context.AfterFunc(ctx, func() { _ = subscription.Unsubscribe() })
	}
	return err
}

func (p *Pipe) closeAfter(ctx context.Context) {
	go func() {
		select {
		case <-ctx.Done():
			_ = p.Close()
		case <-p.done:
		}
	}()
}

func (p *Pipe) keepAlive() {
	tick := time.NewTicker(pulse)
	defer tick.Stop()
	for {
		select {
		case <-p.done:
			return
		case <-tick.C:
		}
		p.mu.Lock()
		if p.silent++; p.silent > silentPulses {
			p.endLocked(ErrBroken)
		}
		p.sendLocked(nil)
		p.mu.Unlock()
	}
}

func (p *Pipe) receive(message *nats.Msg) {
	p.mu.Lock()
	defer p.mu.Unlock()
	frame := message.Data
	switch {
	case p.ended != nil:
	case len(frame) < frameHeader || binary.BigEndian.Uint64(frame[1:]) != p.received || p.unread.Len()+len(frame)-frameHeader > windowBytes:
		p.endLocked(ErrBroken)
	case frame[0] == closed:
		p.endLocked(io.EOF)
	case frame[0] == broken:
		p.endLocked(ErrBroken)
	default:
		p.unread.Write(frame[frameHeader:])
		p.received, p.sentAndRead, p.silent = p.received+uint64(len(frame)-frameHeader), binary.BigEndian.Uint64(frame[9:]), 0
		p.changed.Broadcast()
	}
}

// The first byte of a frame.
const (
	open byte = iota
	closed
	broken
)

func (p *Pipe) publishLocked(state byte, data []byte) error {
	frame := append(make([]byte, 0, frameHeader+len(data)), state)
	frame = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(frame, p.sent), p.read)
	p.sent, p.readReported = p.sent+uint64(len(data)), p.read
	return p.conn.Publish(p.to, append(frame, data...))
}

func (p *Pipe) sendLocked(data []byte) {
	if p.ended == nil && p.publishLocked(open, data) != nil {
		p.endLocked(ErrBroken)
	}
}

func (p *Pipe) endLocked(why error) {
	if p.ended != nil {
		return
	}
	state := closed
	if errors.Is(why, ErrBroken) {
		state = broken
	}
	_ = p.publishLocked(state, nil) // without it, the other end notices the silence
	_ = p.subscription.Unsubscribe()
	p.ended = why
	close(p.done)
	p.changed.Broadcast()
}

// Read returns all that the other end wrote before it closed, and then io.EOF.
func (p *Pipe) Read(into []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.unread.Len() == 0 {
		if p.ended != nil {
			return 0, p.ended
		}
		p.changed.Wait()
	}
	n, _ := p.unread.Read(into)
	if p.read += uint64(n); p.read-p.readReported >= windowBytes/4 {
		p.sendLocked(nil)
	}
	return n, nil
}

func (p *Pipe) Write(data []byte) (written int, _ error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for written < len(data) && p.ended == nil {
		if size := min(len(data)-written, chunkBytes); p.sent+uint64(size) > p.sentAndRead+windowBytes {
			p.changed.Wait()
		} else if p.sendLocked(data[written : written+size]); p.ended == nil {
			written += size
		}
	}
	if written < len(data) {
		return written, io.ErrClosedPipe
	}
	return written, nil
}

// Close ends both directions. What was written still arrives, and what was not read is dropped.
func (p *Pipe) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unread.Reset()
	p.endLocked(io.ErrClosedPipe)
	return nil
}

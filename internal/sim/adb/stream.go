package adb

import (
	"context"
	"io"
	"slices"
)

// stream is one service's share of a transport. Each direction has one WRTE
// outstanding at most. One goroutine may read while another writes.
type stream struct {
	transport    *transport
	id, peer     uint32
	payloadLimit int

	inbox  chan []byte
	unread []byte
	acks   chan struct{}
	done   <-chan struct{}
	cancel context.CancelFunc
}

func (s *stream) send(command string, payload []byte) {
	s.transport.send(packet{command: command, arg0: s.id, arg1: s.peer, payload: payload})
}

func (s *stream) Read(p []byte) (int, error) {
	for len(s.unread) == 0 {
		select {
		case s.unread = <-s.inbox:
			s.send("OKAY", nil)
		case <-s.done:
			return 0, io.EOF
		}
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *stream) Write(p []byte) (int, error) {
	written := 0
	for payload := range slices.Chunk(p, s.payloadLimit) {
		select {
		case <-s.done:
			return written, io.ErrClosedPipe
		default:
		}
		s.send("WRTE", payload)
		select {
		case <-s.acks:
			written += len(payload)
		case <-s.done:
			return written, io.ErrClosedPipe
		}
	}
	return written, nil
}

func (s *stream) Close() error {
	s.cancel()
	if s.transport.forget(s.id) {
		s.send("CLSE", nil)
	}
	return nil
}

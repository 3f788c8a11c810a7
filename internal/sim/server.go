package sim

import (
	"fmt"
	"net"
	"sync"
)

type listener interface {
	Address() string
	Close() error
}

// server is an adb or hdc server that keeps its address across restarts.
type server struct {
	name, address string
	listen        func(address string) (listener, error)

	mu sync.Mutex
	// running is nil after a restart that failed.
	running listener
	closed  bool
}

func startServer(name, address string, listen func(address string) (listener, error)) (*server, error) {
	s := &server{name: name, address: address, listen: listen}
	if err := s.restart(); err != nil {
		return nil, err
	}
	s.address = s.running.Address()
	return s, nil
}

func (s *server) restart() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return fmt.Errorf("simulated %s server: %w", s.name, net.ErrClosed)
	}
	if err := s.stopLocked(); err != nil {
		return err
	}
	running, err := s.listen(s.address)
	if err != nil {
		return &ListenError{Port: s.name, Err: err}
	}
	s.running = running
	return nil
}

func (s *server) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	return s.stopLocked()
}

func (s *server) stopLocked() error {
	running := s.running
	if s.running = nil; running == nil {
		return nil
	}
	return running.Close()
}

// ListenError means that one of a rack's ports could not be opened.
type ListenError struct {
	// Port is "adb", "hdc" or "control".
	Port string
	Err  error
}

func (e *ListenError) Error() string { return fmt.Sprintf("simulated %s server: %v", e.Port, e.Err) }

func (e *ListenError) Unwrap() error { return e.Err }

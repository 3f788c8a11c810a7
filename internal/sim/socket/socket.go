// Package socket accepts the TCP connections of a simulated server.
package socket

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"sync"
	"time"
)

const (
	maxConnections = 1024
	acceptPause    = 50 * time.Millisecond
)

// Listener serves each connection in a goroutine, and outlives them all.
type Listener struct {
	socket net.Listener
	cancel context.CancelFunc
	active sync.WaitGroup
}

// Listen calls serve for each of up to 1024 connections, and closes it afterwards.
func Listen(address string, serve func(context.Context, *net.TCPConn)) (*Listener, error) {
	ctx, cancel := context.WithCancel(context.Background())
	// Keep-alives cost system calls for each connection, and tell nothing on loopback.
	socket, err := (&net.ListenConfig{KeepAlive: -1}).Listen(ctx, "tcp", address)
	if err != nil {
		cancel()
		return nil, err
	}
	l := &Listener{socket: socket, cancel: cancel}
	l.active.Go(func() { l.accept(ctx, serve) })
	return l, nil
}

func (l *Listener) accept(ctx context.Context, serve func(context.Context, *net.TCPConn)) {
	slots := make(chan struct{}, maxConnections)
	for {
		conn, err := l.socket.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(acceptPause) // Out of descriptors, until some connection ends.
			continue
		}
		tcp, ok := conn.(*net.TCPConn)
		if !ok || len(slots) == maxConnections {
			_ = conn.Close()
			continue
		}
		slots <- struct{}{}
		l.active.Go(func() {
			defer func() { <-slots }()
			ctx, cancel := WhileOpen(ctx, ctx, conn)
			defer cancel()
			serve(ctx, tcp)
		})
	}
}

// WhileOpen returns a context that ends with either ctx or also. Its end closes conn.
func WhileOpen(ctx, also context.Context, conn net.Conn) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stopAlso := context.AfterFunc(also, cancel)
	stopClosing := context.AfterFunc(ctx, func() { _ = conn.Close() })
	return ctx, func() {
		stopAlso()
		stopClosing()
		cancel()
		_ = conn.Close()
	}
}

// Address is the HOST:PORT listened on.
func (l *Listener) Address() string { return l.socket.Addr().String() }

// Close ends every connection and waits for their goroutines. It may be repeated.
func (l *Listener) Close() error {
	defer l.Wait()
	return l.Stop()
}

// Stop frees the port and ends every connection, without waiting. It may be repeated.
func (l *Listener) Stop() error {
	l.cancel()
	if err := l.socket.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

// Wait returns once a stopped listener's goroutines have ended.
func (l *Listener) Wait() { l.active.Wait() }

// CheckLoopback keeps a protocol that has no credentials off the network.
func CheckLoopback(address string) error {
	host, port, splitErr := net.SplitHostPort(address)
	_, portErr := strconv.ParseUint(port, 10, 16)
	ip, _ := netip.ParseAddr(host) // A name gives the zero address, which is not loopback.
	if splitErr != nil || portErr != nil || host != "localhost" && !ip.IsLoopback() {
		return fmt.Errorf("%q is not a loopback HOST:PORT", address)
	}
	return nil
}

// Package adb speaks both halves of the Android Debug Bridge for simulated
// phones. A Daemon is one phone's adbd, which a real adb server can attach, and
// a Server is an adb server with those phones plugged in. Neither dials out.
package adb

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"
)

const (
	maxConnections = 1024
	acceptPause    = 50 * time.Millisecond
)

// listener serves each connection in a goroutine, and outlives them all.
type listener struct {
	socket net.Listener
	cancel context.CancelFunc
	active sync.WaitGroup
}

func listen(address string, serve func(context.Context, *net.TCPConn)) (*listener, error) {
	ctx, cancel := context.WithCancel(context.Background())
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		cancel()
		return nil, err
	}
	l := &listener{socket: socket, cancel: cancel}
	l.active.Go(func() { l.accept(ctx, serve) })
	return l, nil
}

func (l *listener) accept(ctx context.Context, serve func(context.Context, *net.TCPConn)) {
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
			ctx, cancel := whileOpen(ctx, ctx, conn)
			defer cancel()
			serve(ctx, tcp)
		})
	}
}

// whileOpen returns a context that ends with either ctx or also. Its end closes conn.
func whileOpen(ctx, also context.Context, conn net.Conn) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stopAlso := context.AfterFunc(also, cancel)
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	return ctx, func() {
		stopAlso()
		cancel()
		_ = conn.Close()
	}
}

// Address is the HOST:PORT listened on.
func (l *listener) Address() string { return l.socket.Addr().String() }

// Close ends every connection and waits for their goroutines. It may be repeated.
func (l *listener) Close() error {
	defer l.active.Wait()
	return l.stop()
}

func (l *listener) stop() error {
	l.cancel()
	err := l.socket.Close()
	if errors.Is(err, net.ErrClosed) {
		return nil
	}
	return err
}

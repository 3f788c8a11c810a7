package adb

import (
	"context"
	"io"
	"net"
	"sync"

	"github.com/electricbubble/gadb"
)

// withGadb runs call against a loopback port whose connections relay serves.
// gadb takes no context and reads without limit, so the relay is what ends and bounds it.
func withGadb(ctx context.Context, relay func(context.Context, net.Conn), call func(gadb.Client) error) (err error) {
	var relays sync.WaitGroup
	defer relays.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	relays.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			context.AfterFunc(ctx, func() { _ = conn.Close() })
			relays.Go(func() {
				relay(ctx, conn)
				_ = conn.Close()
			})
		}
	})
	defer func() {
		// gadb panics on a reply with a negative length.
		if recover() != nil {
			err = errNotADB
		}
	}()
	server, err := gadb.NewClientWith("127.0.0.1", listener.Addr().(*net.TCPAddr).Port)
	if err == nil {
		err = call(server)
	}
	return causeOf(ctx, err)
}

// askServer runs a gadb call that concerns the server itself.
func (c Client) askServer(ctx context.Context, call func(gadb.Client) error) error {
	ctx, cancel := withDeadline(ctx, c.Timeout)
	defer cancel()
	return withGadb(ctx, func(ctx context.Context, caller net.Conn) {
		if server, err := c.dial(ctx); err == nil {
			splice(caller, server, func() { _, _ = io.CopyN(caller, server, maxOutput) })
		}
	}, call)
}

// splice passes the caller's requests to the server while answer passes replies back.
func splice(caller net.Conn, server *socket, answer func()) {
	var requests sync.WaitGroup
	requests.Go(func() {
		_, _ = io.Copy(server, caller)
		server.release()
	})
	answer()
	_ = caller.Close()
	server.release()
	requests.Wait()
}

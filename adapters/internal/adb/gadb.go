package adb

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"

	"github.com/electricbubble/gadb"
)

func (c Client) serverVersion(ctx context.Context) (version int, err error) {
	err = c.withGadb(ctx, func(server gadb.Client) error {
		version, err = server.ServerVersion()
		return err
	})
	return version, err
}

// Pull reads a file from the phone through the sync service.
func (t *Transport) Pull(ctx context.Context, path string) (content []byte, err error) {
	ctx, endSpan := t.startSpan(ctx, "adb pull")
	defer func() { endSpan(err != nil) }()
	entry, err := t.listed()
	if err != nil {
		return nil, unreachable(ctx, err)
	}
	var file bytes.Buffer
	err = t.client.withGadb(ctx, func(server gadb.Client) error {
		phones, err := server.DeviceList()
		if err != nil {
			return err
		}
		i := slices.IndexFunc(phones, func(phone gadb.Device) bool { return phone.Serial() == entry.Serial })
		if i < 0 || entry.SharedSerial {
			return errors.New("file transfer needs a plain serial that no other phone has")
		}
		return phones[i].Pull(path, &file)
	})
	if errors.Is(err, errTimeout) {
		err = unreachable(ctx, err)
	}
	if err != nil {
		return nil, fmt.Errorf("pull %s: %w", path, err)
	}
	return file.Bytes(), nil
}

// withGadb runs call against a loopback relay to the server. gadb takes no
// context and reads without limit, so the relay is what ends and bounds it.
func (c Client) withGadb(ctx context.Context, call func(gadb.Client) error) (err error) {
	var relays sync.WaitGroup
	defer relays.Wait()
	ctx, cancel := c.withDeadline(ctx)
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
			relays.Go(func() { c.relay(ctx, conn) })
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

func (c Client) relay(ctx context.Context, caller net.Conn) {
	server, err := c.dial(ctx)
	if err != nil {
		_ = caller.Close()
		return
	}
	var requests sync.WaitGroup
	requests.Go(func() {
		_, _ = io.Copy(server, caller)
		server.release()
	})
	stop := context.AfterFunc(ctx, func() { _ = caller.Close() })
	defer stop()
	_, _ = io.CopyN(caller, server, maxOutput)
	_ = caller.Close()
	requests.Wait()
}

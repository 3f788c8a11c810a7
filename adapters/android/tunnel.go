package android

import (
	"context"
	"io"
	"strings"
	"sync"
)

// ADBFeatures lists what the phone's adbd can do, for a tunnel.
func (d *device) ADBFeatures(ctx context.Context) ([]string, error) { return d.transport.Features(ctx) }

// OpenADB opens one of adbd's services, for a tunnel. While that runs a test
// runner, as Appium's does, the driver's own dumps wait, since they would kill it.
func (d *device) OpenADB(ctx context.Context, service string) (_ io.ReadWriteCloser, err error) {
	release := func() {}
	if strings.Contains(service, "am instrument ") {
		brief, cancel := context.WithTimeout(ctx, d.timeout)
		defer cancel()
		if yielded, err := d.yieldAutomation(brief); err == nil { // otherwise the same person's earlier runner has the place
			release = sync.OnceFunc(yielded)
		}
	}
	stream, err := d.transport.OpenService(ctx, service)
	if err != nil {
		release()
		return nil, err
	}
	return tunnel{stream, release}, nil
}

type tunnel struct {
	io.ReadWriteCloser
	release func()
}

func (t tunnel) Close() error {
	defer t.release()
	return t.ReadWriteCloser.Close()
}

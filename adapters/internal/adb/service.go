package adb

import (
	"context"
	"fmt"
	"net"
	"regexp"
	"strings"
)

// ownService matches what concerns only the phone. The server would take a request for one of its own
// services even on a socket that leads to a phone, `reverse:` would let the phone dial this machine's
// ports, and `tcpip:`, `usb:` and `root:` restart adbd with doors that outlast a lease.
var ownService = regexp.MustCompile(`^(?:(?:shell(?:,[^:]*)?|exec|sync|abb|abb_exec|tcp|local(?:abstract|reserved|filesystem)?|jdwp|framebuffer|backup|restore):|(?:jdwp|track-jdwp|track-app|reboot:)$)`)

const (
	// An old phone takes short requests only, and a longer one would bring down the server.
	maxOldService = 4000
	maxService    = 0xffff
)

// Features lists what the phone's adbd can do.
func (t *Transport) Features(ctx context.Context) ([]string, error) {
	entry, err := t.listed()
	if err != nil {
		return nil, err
	}
	list, err := t.client.query(ctx, entry.hostService("features"))
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == '\n' }), err
}

// OpenService returns a stream to one of the phone's own services, which outlives ctx.
func (t *Transport) OpenService(ctx context.Context, service string) (net.Conn, error) {
	if name, _, _ := strings.Cut(service, ":"); !ownService.MatchString(service) {
		return nil, fmt.Errorf("the service %.40q reaches beyond the phone or its lease, so the tunnel does not carry it", name)
	}
	ctx, cancel := withDeadline(ctx, t.client.Timeout)
	defer cancel()
	if len(service) > maxService || len(service) > maxOldService && !t.hasFeature(ctx, "shell_v2") {
		return nil, fmt.Errorf("the request has %d bytes, which is too long for this phone; push it as a script", len(service))
	}
	s, err := t.connect(ctx)
	if err != nil {
		return nil, causeOf(ctx, err)
	}
	if err = s.request(service); err == nil && s.unwatch() {
		return s.Conn, nil
	}
	s.release()
	if err == nil {
		err = net.ErrClosed
	}
	return nil, causeOf(ctx, err)
}

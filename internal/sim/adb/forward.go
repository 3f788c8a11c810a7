package adb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/internal/sim/socket"
)

const maxForwards = 1024

// forward is a loopback port of the host that leads to a service of a device.
type forward struct {
	*socket.Listener
	transportID           uint64
	serial, local, remote string
}

// addForward takes "[norebind:]tcp:PORT;REMOTE". If PORT is 0, it returns the one chosen.
func (h *hub) addForward(p port, request string) (chosen string, err error) {
	request, keep := strings.CutPrefix(request, "norebind:")
	local, remote, _ := strings.Cut(request, ";")
	number, isTCP := strings.CutPrefix(local, "tcp:")
	if _, err := strconv.ParseUint(number, 10, 16); err != nil || !isTCP || remote == "" {
		return "", fmt.Errorf("bad forward: %s", request)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	same := func(f *forward) bool { return f.local == local }
	switch {
	case p.cable.Err() != nil || p.session.Err() != nil:
		return "", offline.refusal()
	case keep && slices.ContainsFunc(h.forwards, same):
		return "", errors.New("cannot rebind existing socket")
	case len(h.forwards) >= maxForwards:
		return "", errors.New("cannot bind listener: Too many open files")
	}
	h.dropForwardsLocked(same)
	l, err := socket.Listen(net.JoinHostPort("127.0.0.1", number), func(ctx context.Context, conn *net.TCPConn) {
		if p.device.system.Strikes(FaultUnresponsive) {
			_, _ = io.Copy(io.Discard, conn)
		} else if serve, known := p.device.open(remote); known {
			serve(ctx, client{TCPConn: conn})
		}
	})
	if err != nil {
		return "", fmt.Errorf("cannot bind listener: %w", err)
	}
	if number == "0" {
		_, chosen, _ = net.SplitHostPort(l.Address())
		local = "tcp:" + chosen
	}
	h.forwards = append(h.forwards, &forward{Listener: l, transportID: p.transportID, serial: p.serial, local: local, remote: remote})
	return chosen, nil
}

// dropForwards reports whether any forward matched.
func (h *hub) dropForwards(match func(*forward) bool) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	before := len(h.forwards)
	h.dropForwardsLocked(match)
	return len(h.forwards) < before
}

// dropForwardsLocked frees the ports at once, but cannot wait for their
// connections: one of those may be what caused the change.
func (h *hub) dropForwardsLocked(match func(*forward) bool) {
	h.forwards = slices.DeleteFunc(h.forwards, func(f *forward) bool {
		if !match(f) {
			return false
		}
		_ = f.Stop()
		h.closing.Go(f.Wait)
		return true
	})
}

func (h *hub) forwardList() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	var list strings.Builder
	for _, f := range h.forwards {
		fmt.Fprintf(&list, "%s %s %s\n", f.serial, f.local, f.remote)
	}
	return list.String()
}

// forwarding answers with two OKAYs: one for the request and one for its result.
func (c client) forwarding(want selector, verb, argument string) {
	var p port
	var chosen string
	var err error
	if verb != "killforward-all" {
		p, err = c.hub.find(want)
	}
	switch {
	case err != nil:
	case verb == "forward":
		chosen, err = c.hub.addForward(p, argument)
	case !c.hub.dropForwards(func(f *forward) bool { return argument == "" || f.local == argument }) && argument != "":
		err = fmt.Errorf("listener '%s' not found", argument)
	}
	switch {
	case err != nil:
		c.fail(err.Error())
	case chosen != "":
		c.send("OKAYOKAY" + block(chosen))
	default:
		c.send("OKAYOKAY")
	}
}

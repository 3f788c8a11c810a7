package adbend

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/internal/hand"
)

// A forward is a port of this machine's loopback that leads to a socket on the phone.
type forward struct {
	listener net.Listener
	remote   string
}

// forwarding says OKAY twice for a change: once for the request, and once for its result.
func (e *Endpoint) forwarding(c client, verb, argument string) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	var chosen string
	switch verb {
	case "list-forward":
		var list strings.Builder
		for _, local := range slices.Sorted(maps.Keys(e.forwards)) {
			fmt.Fprintf(&list, "%s %s %s\n", e.phone.Serial, local, e.forwards[local].remote)
		}
		c.okay(list.String())
		return nil
	case "forward":
		port, err := e.addForwardLocked(argument)
		if err != nil {
			return err
		}
		chosen = block(port)
	case "killforward":
		if e.forwards[argument] == nil {
			return fmt.Errorf("listener '%s' not found", argument)
		}
		e.dropForwardLocked(argument)
	default:
		for local := range e.forwards {
			e.dropForwardLocked(local)
		}
	}
	c.send("OKAYOKAY" + chosen)
	return nil
}

// addForwardLocked takes [norebind:]tcp:PORT;REMOTE, and returns the port.
func (e *Endpoint) addForwardLocked(request string) (string, error) {
	request, keep := strings.CutPrefix(request, "norebind:")
	local, remote, _ := strings.Cut(request, ";")
	port, isTCP := strings.CutPrefix(local, "tcp:")
	if _, err := strconv.ParseUint(port, 10, 16); err != nil || !isTCP || remote == "" {
		return "", fmt.Errorf("bad forward: %s; through a tunnel, forward tcp:PORT to a socket of the phone", request)
	}
	if keep && e.forwards[local] != nil {
		return "", errors.New("cannot rebind existing socket")
	}
	e.dropForwardLocked(local)
	listener, err := e.listen(port, func(conn net.Conn) {
		if phone, err := e.open(e.ctx, remote); err == nil { // otherwise it hangs up, as adb does
			hand.Join(conn, phone)
		}
	})
	if err != nil {
		return "", fmt.Errorf("cannot bind listener: %w", err)
	}
	_, port, _ = net.SplitHostPort(listener.Addr().String())
	e.forwards["tcp:"+port] = &forward{listener, remote}
	return port, nil
}

func (e *Endpoint) dropForwardLocked(local string) {
	if known := e.forwards[local]; known != nil {
		_ = known.listener.Close()
		delete(e.forwards, local)
	}
}

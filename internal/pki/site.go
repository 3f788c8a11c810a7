package pki

import (
	"cmp"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A Site is where a server listens, and what it is called.
type Site struct {
	Bound netip.AddrPort
	// Advertise holds the operator's names for it, each as NAME or NAME:PORT.
	Advertise []string
	// Machine and Addresses are the machine's own.
	Machine   string
	Addresses []netip.Addr
}

func (s Site) ip() netip.Addr { return s.Bound.Addr().Unmap() }

// OnNetwork reports whether another machine could connect.
func (s Site) OnNetwork() bool { return !s.ip().IsLoopback() }

// BindIP is where the ports beside this one listen.
func (s Site) BindIP() string {
	if s.ip().IsUnspecified() {
		return "0.0.0.0" // to Go, that is IPv6 too
	}
	return s.ip().String()
}

// Local is the HOST:PORT at which this machine reaches one of those ports.
func (s Site) Local(port int) string {
	if s.ip().IsUnspecified() {
		return net.JoinHostPort("127.0.0.1", strconv.Itoa(port))
	}
	return net.JoinHostPort(s.ip().String(), strconv.Itoa(port))
}

// Public is the HOST:PORT that other machines are told.
func (s Site) Public() string {
	host, port := s.ip().String(), ""
	if at := slices.IndexFunc(s.Addresses, netip.Addr.IsGlobalUnicast); len(s.Advertise) > 0 {
		host, port = split(s.Advertise[0])
	} else if s.ip().IsUnspecified() && at >= 0 {
		host = s.Addresses[at].String()
	} else if s.ip().IsUnspecified() {
		host = cmp.Or(s.Machine, "localhost")
	}
	return net.JoinHostPort(host, cmp.Or(port, strconv.Itoa(int(s.Bound.Port()))))
}

// Names are for its certificate.
func (s Site) Names() []string {
	names := []string{"localhost", "127.0.0.1", "::1"}
	if s.Machine != "" && !strings.ContainsFunc(s.Machine, func(r rune) bool { return r > unicode.MaxASCII }) {
		names = append(names, s.Machine)
	}
	for _, advertised := range s.Advertise {
		name, _ := split(advertised)
		names = append(names, name)
	}
	for _, address := range s.Addresses {
		names = append(names, address.String())
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func split(advertised string) (name, port string) {
	if name, port, err := net.SplitHostPort(advertised); err == nil {
		return name, port
	}
	return advertised, ""
}

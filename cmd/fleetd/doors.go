package main

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"

	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/internal/datadir"
	"github.com/phonefleet/phonefleet/internal/pki"
)

// listeners are the API's port, and what Temporal's frontend and NATS need to open theirs beside it.
type listeners struct {
	api  net.Listener
	site pki.Site
	// authority is nil on loopback without TLS.
	authority *pki.Authority
}

// listen opens the API's port, and makes sure that the other fixed ports are free.
func listen(settings config.Config) (*listeners, error) {
	const busy = "%w; stop what uses that port, or choose another with %s (port 0 picks a free one)"
	api, err := net.Listen("tcp", settings.Listen)
	if err != nil {
		return nil, fmt.Errorf(busy, err, "--listen")
	}
	machine, _ := os.Hostname()
	l := &listeners{api: api, site: pki.Site{Bound: api.Addr().(*net.TCPAddr).AddrPort(), Advertise: settings.Advertise, Machine: machine, Addresses: machineAddresses()}}
	embedded := map[string]string{
		"--temporal-port": net.JoinHostPort(l.site.BindIP(), strconv.Itoa(settings.TemporalPort)),
		"--nats-port":     net.JoinHostPort(l.site.BindIP(), strconv.Itoa(settings.NATSPort)),
		"--ui-port":       net.JoinHostPort("127.0.0.1", strconv.Itoa(settings.UIPort)),
	}
	if settings.TemporalAddress != "" {
		delete(embedded, "--temporal-port")
		delete(embedded, "--ui-port")
	}
	if len(settings.NATSURL) > 0 {
		delete(embedded, "--nats-port")
	}
	for _, flag := range slices.Sorted(maps.Keys(embedded)) {
		probe, err := net.Listen("tcp", embedded[flag])
		if err != nil {
			_ = api.Close()
			return nil, fmt.Errorf(busy, err, flag)
		}
		defer func() { _ = probe.Close() }() // held until the end, which catches a port that is given twice
	}
	return l, nil
}

func machineAddresses() (addresses []netip.Addr) {
	assigned, _ := net.InterfaceAddrs() // without them, the machine's name must do
	for _, address := range assigned {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil {
			addresses = append(addresses, prefix.Addr())
		}
	}
	slices.SortStableFunc(addresses, func(a, b netip.Addr) int { return cmp.Compare(a.BitLen(), b.BitLen()) })
	return addresses
}

// givenCertificate returns nil unless the operator has one.
func givenCertificate(settings config.Config) (*pki.Given, error) {
	if settings.TLSCert == "" {
		return nil, nil
	}
	return pki.LoadGiven(settings.TLSCert, settings.TLSKey, settings.TLSCA)
}

// secure turns TLS on. It goes by the address that was really bound, and no setting turns it off there.
func (l *listeners) secure(forced bool, dir *datadir.Dir, given *pki.Given) error {
	if forced || given != nil || l.site.OnNetwork() {
		certificate, key, err := dir.CA()
		if err != nil {
			return fmt.Errorf("fleetd's CA: %w; restore ca.pem and ca.key, or delete both and join every host again", err)
		}
		if l.authority, err = pki.NewAuthority(certificate, key, l.site.Names(), given); err != nil {
			return err
		}
		l.api = tls.NewListener(l.api, l.tls())
	}
	return dir.PinToken(l.pin())
}

func (l *listeners) tls() *tls.Config {
	if l.authority == nil {
		return nil
	}
	return l.authority.Config()
}

func (l *listeners) pin() string {
	if l.authority == nil {
		return ""
	}
	return l.authority.Pin()
}

func (l *listeners) url(address string) string {
	if l.authority == nil {
		return "http://" + address
	}
	return "https://" + address
}

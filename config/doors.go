package config

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
)

var advertised = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,252}(:[1-9][0-9]{0,4})?$`)

func (c Config) validDoors() error {
	if _, err := splitAddress("listen", c.Listen); err != nil {
		return err
	}
	if (c.TLSCert == "") != (c.TLSKey == "") {
		return errors.New("tls_cert and tls_key go together; give both, or neither for a certificate that fleetd makes")
	}
	for _, name := range c.Advertise {
		_, notAddress := netip.ParseAddr(name)
		_, notWithPort := netip.ParseAddrPort(name)
		if notAddress != nil && notWithPort != nil && !advertised.MatchString(name) {
			return fmt.Errorf("advertise holds %.80q; write a name or an address in ASCII, like fleet.example.com or 10.0.0.5:7470", name)
		}
	}
	if c.APIRate < 1 || c.APIRate > 1_000_000 {
		return fmt.Errorf("api_rate is %d; give the requests that a token may make in a second, from 1 to 1000000", c.APIRate)
	}
	return nil
}

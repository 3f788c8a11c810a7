package pki

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newAuthority(given *Given) *Authority {
	certificate, key, _ := NewCA()
	return must(NewAuthority(certificate, key, []string{"rack.test"}, given))
}

// judge is what a client with this trust makes of the certificate that it is shown.
func judge(trust Trust, shown *tls.Certificate) error {
	var state tls.ConnectionState
	for _, raw := range shown.Certificate {
		state.PeerCertificates = append(state.PeerCertificates, must(x509.ParseCertificate(raw)))
	}
	return must(trust.Config()).VerifyConnection(state)
}

func (a *Authority) shownAs(name string) *tls.Certificate {
	return must(a.Config().GetCertificate(&tls.ClientHelloInfo{ServerName: name}))
}

func TestAPinAcceptsItsOwnServerForYearsAndNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, impostor := newAuthority(nil), newAuthority(nil)
		trust, first := Trust{Name: "any-tunnel.test", Pin: ours.Pin()}, ours.shownAs("")
		forged := *impostor.shownAs("")
		if err := judge(trust, &forged); !errors.Is(err, ErrWrongPin) {
			t.Errorf("another server gives %v", err)
		}
		if forged.Certificate = append(forged.Certificate, ours.ca.Leaf.Raw); judge(trust, &forged) == nil {
			t.Error("another server passes by sending our CA's certificate along")
		}
		for range 20 {
			if err := judge(trust, ours.shownAs("")); err != nil {
				t.Fatal(err)
			}
			time.Sleep(50 * day)
		}
		if judge(trust, first) == nil {
			t.Error("an expired certificate passes")
		}
	})
}

func TestTheOperatorsCertificateIsCheckedByNameAndReadAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, company := t.TempDir(), newAuthority(nil)
		save := func(name, kind string, raw []byte) string {
			if err := os.WriteFile(filepath.Join(dir, name), pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: raw}), 0o600); err != nil {
				t.Fatal(err)
			}
			return filepath.Join(dir, name)
		}
		issue := func() (certFile, keyFile string) {
			made := must(sign(&x509.Certificate{DNSNames: []string{"fleet.test"}, NotBefore: time.Now(), NotAfter: time.Now().Add(day)}, &company.ca))
			return save("cert", "CERTIFICATE", made.Leaf.Raw), save("key", "PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(made.PrivateKey)))
		}
		certFile, keyFile := issue()
		if _, err := LoadGiven(certFile, keyFile, save("other", "CERTIFICATE", newAuthority(nil).ca.Leaf.Raw)); err == nil {
			t.Error("a CA that did not sign the certificate is accepted")
		}
		server := newAuthority(must(LoadGiven(certFile, keyFile, save("ca", "CERTIFICATE", company.ca.Leaf.Raw))))
		time.Sleep(2 * day)
		issue()
		if err := errors.Join(judge(Trust{Name: "fleet.test", Pin: server.Pin()}, server.shownAs("fleet.test")), judge(server.Local(), server.shownAs(OwnName))); err != nil {
			t.Error(err)
		}
		if judge(Trust{Name: "wiki.test", Pin: server.Pin()}, server.shownAs("wiki.test")) == nil {
			t.Error("a certificate of the company's CA passes for another name")
		}
	})
}

func TestASiteKnowsWhereItIs(t *testing.T) {
	type where struct {
		onNetwork           bool
		bind, local, public string
	}
	addresses := []netip.Addr{netip.MustParseAddr("127.0.0.1"), netip.MustParseAddr("192.0.2.7")}
	for _, c := range []struct {
		bound     string
		advertise []string
		want      where
	}{
		{"127.0.0.1:70", nil, where{false, "127.0.0.1", "127.0.0.1:1", "127.0.0.1:70"}},
		{"[::1]:70", nil, where{false, "::1", "[::1]:1", "[::1]:70"}},
		{"[::]:70", nil, where{true, "0.0.0.0", "127.0.0.1:1", "192.0.2.7:70"}},
		{"0.0.0.0:70", []string{"fleet.test:443", "other.test"}, where{true, "0.0.0.0", "127.0.0.1:1", "fleet.test:443"}},
		{"[::ffff:192.0.2.7]:70", []string{"fleet.test"}, where{true, "192.0.2.7", "192.0.2.7:1", "fleet.test:70"}},
	} {
		s := Site{Bound: netip.MustParseAddrPort(c.bound), Advertise: c.advertise, Addresses: addresses}
		if got := (where{s.OnNetwork(), s.BindIP(), s.Local(1), s.Public()}); got != c.want || slices.Contains(s.Names(), "fleet.test") != (c.advertise != nil) {
			t.Errorf("%s gives %+v and the names %v, want %+v", c.bound, got, s.Names(), c.want)
		}
	}
}

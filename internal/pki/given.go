package pki

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"
)

const rereadEvery = time.Minute

// Given is the operator's certificate. Its files are read again while fleetd runs, so renewing needs no restart.
type Given struct {
	certFile, keyFile string
	ca                *x509.Certificate // or nil
	pin               string

	mu      sync.Mutex
	current *tls.Certificate
	read    time.Time
}

// LoadGiven refuses files that no client would accept. caFile may be empty.
func LoadGiven(certFile, keyFile, caFile string) (_ *Given, err error) {
	g := &Given{certFile: certFile, keyFile: keyFile, read: time.Now()}
	if caFile != "" {
		text, err := os.ReadFile(caFile)
		if block, _ := pem.Decode(text); err == nil && block != nil {
			g.ca, _ = x509.ParseCertificate(block.Bytes)
		}
		if g.ca == nil {
			return nil, fmt.Errorf("there is no PEM certificate in %s; point tls_ca at that of the CA that signed tls_cert", caFile)
		}
		g.pin = pinOf(g.ca)
	}
	if g.current, err = g.load(); err != nil {
		return nil, err
	}
	return g, nil
}

func (g *Given) load() (*tls.Certificate, error) {
	pair, err := tls.LoadX509KeyPair(g.certFile, g.keyFile)
	if err != nil {
		return nil, fmt.Errorf("tls_cert and tls_key: %w; give a PEM certificate and its unencrypted key", err)
	}
	if time.Now().After(pair.Leaf.NotAfter) {
		return nil, fmt.Errorf("%s expired on %s; renew it", g.certFile, pair.Leaf.NotAfter.Format(time.DateOnly))
	}
	if g.ca == nil {
		return &pair, nil
	}
	pair.Certificate = append(pair.Certificate, g.ca.Raw) // a client has only its pin
	var shown tls.ConnectionState
	for _, raw := range pair.Certificate {
		certificate, err := x509.ParseCertificate(raw)
		if err != nil {
			return nil, fmt.Errorf("%s: %w; export the chain again", g.certFile, err)
		}
		shown.PeerCertificates = append(shown.PeerCertificates, certificate)
	}
	if err := (Trust{Pin: g.pin}).verify(shown); err != nil {
		return nil, fmt.Errorf("tls_ca does not vouch for tls_cert (%w); put any intermediate certificates after the server's", err)
	}
	return &pair, nil
}

func (g *Given) latest() *tls.Certificate {
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Since(g.read) >= rereadEvery {
		g.read = time.Now()
		if renewed, err := g.load(); err != nil {
			slog.Warn("fleetd keeps the certificate that it has", "error", err)
		} else {
			g.current = renewed
		}
	}
	return g.current
}

// Package pki makes fleetd's certificates, and checks them for its clients.
package pki

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base32"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strings"
)

// OwnName is in each certificate of a generated CA, and no other CA would sign it.
// Such a CA signs for one fleetd, so its pin holds at any address, as behind a tunnel.
const OwnName = "fleetd.invalid"

// ErrWrongPin means that a server is not the one that a token was made by.
var ErrWrongPin = errors.New("its certificate is not from the CA that the token names")

// pinOf is the fingerprint of a CA's key.
func pinOf(ca *x509.Certificate) string {
	sum := sha256.Sum256(ca.RawSubjectPublicKeyInfo)
	return strings.ToLower(base32.StdEncoding.WithPadding(base32.NoPadding).EncodeToString(sum[:]))
}

// A pin that was cut short in copying still counts, so that it fails and is not skipped.
var pinned = regexp.MustCompile(`^(.+)\.ca-([a-z2-7]*)$`)

// Pin appends a pin, if there is one, to a token.
func Pin(token, pin string) string {
	if pin == "" {
		return token
	}
	return token + ".ca-" + pin
}

// Unpin undoes Pin.
func Unpin(text string) (token, pin string) {
	if parts := pinned.FindStringSubmatch(text); parts != nil {
		return parts[1], parts[2]
	}
	return text, ""
}

// IsLoopback reports whether a host name or address can only be this machine's.
func IsLoopback(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

// Trust says how a client knows the server. Without Pin or CAFile, the system's CAs vouch for it.
type Trust struct{ Name, Pin, CAFile string }

// Config returns the client's side of TLS.
func (t Trust) Config() (*tls.Config, error) {
	config := &tls.Config{ServerName: t.Name, MinVersion: tls.VersionTLS12}
	switch {
	case t.Pin != "":
		config.InsecureSkipVerify, config.VerifyConnection = true, t.verify // the root comes with the chain, so verify does the checking
	case t.CAFile != "":
		bundle, err := os.ReadFile(t.CAFile)
		if config.RootCAs = x509.NewCertPool(); err != nil || !config.RootCAs.AppendCertsFromPEM(bundle) {
			return nil, fmt.Errorf("there is no PEM certificate in %s; point tls_ca at the CA's", t.CAFile)
		}
	}
	return config, nil
}

func (t Trust) verify(state tls.ConnectionState) error {
	chain := state.PeerCertificates
	at := slices.IndexFunc(chain, func(c *x509.Certificate) bool { return pinOf(c) == t.Pin })
	if at < 0 {
		return &tls.CertificateVerificationError{Err: ErrWrongPin}
	}
	options := x509.VerifyOptions{DNSName: t.Name, Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool()}
	options.Roots.AddCert(chain[at])
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	if slices.Contains(chain[0].DNSNames, OwnName) {
		options.DNSName = OwnName
	}
	if _, err := chain[0].Verify(options); err != nil {
		return &tls.CertificateVerificationError{Err: err}
	}
	return nil
}

package pki

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"sync"
	"time"
)

const (
	day        = 24 * time.Hour
	caLife     = 30 * 365 * day // every token and host carries its pin
	serverLife = 90 * day
	renewAfter = 30 * day
	// A rack machine without a clock battery may boot far behind.
	backdate = 30 * day
)

// NewCA returns the certificate and the key of a new CA, as PEM.
func NewCA() (certificate, key []byte, _ error) {
	now := time.Now()
	made, err := sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: "Phonefleet CA " + rand.Text()[:8]}, NotBefore: now.Add(-backdate), NotAfter: now.Add(caLife),
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil)
	if err != nil {
		return nil, nil, err
	}
	key, err = x509.MarshalPKCS8PrivateKey(made.PrivateKey)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: made.Leaf.Raw}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), err
}

// sign makes a key and its certificate, which without a CA signs itself.
func sign(template *x509.Certificate, ca *tls.Certificate) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	if ca == nil {
		ca = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, ca.Leaf, key.Public(), ca.PrivateKey)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(signed)
	return &tls.Certificate{Certificate: append([][]byte{signed}, ca.Certificate...), PrivateKey: key, Leaf: leaf}, err
}

// An Authority gives fleetd's listeners their certificates.
type Authority struct {
	ca    tls.Certificate
	names []string
	given *Given

	mu      sync.Mutex
	current *tls.Certificate
}

// NewAuthority takes what NewCA made, the server's names and addresses, and the operator's certificate or nil.
func NewAuthority(certificate, key []byte, names []string, given *Given) (*Authority, error) {
	ca, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return nil, fmt.Errorf("fleetd's CA is unreadable: %w; restore ca.pem and ca.key, or delete both and join every host again", err)
	}
	a := &Authority{ca: ca, names: append([]string{OwnName}, names...), given: given}
	if _, err := a.own(); err != nil {
		return nil, fmt.Errorf("making fleetd's certificate: %w; check the names in advertise", err)
	}
	return a, nil
}

// Local is how a client on this machine knows the server, whichever certificate others are shown.
func (a *Authority) Local() Trust { return Trust{Name: OwnName, Pin: pinOf(a.ca.Leaf)} }

// Pin is for tokens to carry. It is empty if the system's CAs must vouch for the operator's certificate.
func (a *Authority) Pin() string {
	if a.given != nil {
		return a.given.pin
	}
	return pinOf(a.ca.Leaf)
}

// Config returns the server's side of TLS.
func (a *Authority) Config() *tls.Config {
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		if a.given != nil && hello.ServerName != OwnName {
			return a.given.latest(), nil
		}
		return a.own()
	}}
}

func (a *Authority) own() (_ *tls.Certificate, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := time.Now()
	if a.current != nil && now.After(a.current.Leaf.NotBefore) && now.Before(a.current.Leaf.NotAfter.Add(renewAfter-serverLife)) {
		return a.current, nil
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "fleetd"}, NotBefore: now.Add(-backdate), NotAfter: now.Add(serverLife),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, name := range a.names {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	a.current, err = sign(template, &a.ca)
	return a.current, err
}

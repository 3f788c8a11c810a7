// Package cluster runs fleetd on a Temporal and a NATS that it does not embed, beside other fleetd.
package cluster

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/internal/pki"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const maxFileBytes = 1 << 20

// External describes the clusters that the settings name. It reads their files anew
// for each question, so a renewed credential needs no restart.
type External struct {
	settings config.Config
	// Identity names this fleetd to both clusters.
	Identity string

	mu   sync.Mutex
	last description
}

// A description holds nil for a backend that is embedded.
type description struct{ temporal, nats, hostsTemporal, hostsNATS *wire.Cluster }

// Describe checks the settings and their files, and contacts nothing. It returns nil if both backends are embedded.
func Describe(settings config.Config) (*External, error) {
	if settings.TemporalAddress == "" {
		return nil, nil
	}
	first, err := describe(settings)
	return &External{settings: settings, last: first}, err
}

func (x *External) now() description {
	x.mu.Lock()
	defer x.mu.Unlock()
	if fresh, err := describe(x.settings); err == nil {
		x.last = fresh
	} else { // as between the renewal of a certificate and that of its key
		slog.Debug("the clusters' credentials are kept as they were", "error", err)
	}
	return x.last
}

// Own adds the clusters as fleetd uses them. A nil External adds nothing.
func (x *External) Own(backends wire.Backends) wire.Backends {
	if x != nil {
		now := x.now()
		backends.ExternalTemporal, backends.ExternalNATS = x.named(now.temporal), x.named(now.nats)
	}
	return backends
}

func (x *External) named(cluster *wire.Cluster) *wire.Cluster {
	if cluster != nil {
		cluster = new(*cluster)
		cluster.Identity = x.Identity
	}
	return cluster
}

// ForHosts adds the clusters as hosts are to use them.
func (x *External) ForHosts(backends wire.Backends) wire.Backends {
	if x != nil {
		now := x.now()
		backends.ExternalTemporal, backends.ExternalNATS = now.hostsTemporal, now.hostsNATS
	}
	return backends
}

func describe(c config.Config) (d description, err error) {
	temporal := wire.Cluster{Namespace: c.TemporalNamespace, TLS: c.TemporalTLS}
	if err := readTLS(&temporal, "temporal", c.TemporalCA, c.TemporalCert, c.TemporalKey); err != nil {
		return d, err
	}
	if temporal.Login, err = readLogin("temporal_api_key_file", c.TemporalAPIKeyFile); err != nil {
		return d, err
	}
	const temporalLogins = "temporal_cert and temporal_key, or temporal_api_key_file"
	if d.temporal, err = at(temporal, []string{c.TemporalAddress}, temporalLogins); err != nil {
		return d, err
	}
	if d.hostsTemporal, err = at(temporal, []string{cmp.Or(c.HostTemporalAddress, c.TemporalAddress)}, temporalLogins); err != nil || len(c.NATSURL) == 0 {
		return d, err
	}

	var nats wire.Cluster
	if err := readTLS(&nats, "nats", c.NATSCA, c.NATSCert, c.NATSKey); err != nil {
		return d, err
	}
	if d.nats, err = natsAt(nats, "", c.NATSURL, c.NATSCredentials); err != nil {
		return d, err
	}
	if c.NATSCredentials != "" && c.HostNATSCredentials == "" {
		return d, errors.New("hosts need a login to NATS too; give host_nats_credentials, best for a user that may use only the subjects fleet.>")
	}
	if len(c.HostNATSURL) == 0 {
		c.HostNATSURL = c.NATSURL
	}
	d.hostsNATS, err = natsAt(nats, "host_", c.HostNATSURL, c.HostNATSCredentials)
	return d, err
}

func natsAt(cluster wire.Cluster, prefix string, urls []string, credentials string) (_ *wire.Cluster, err error) {
	var addresses []string
	for _, text := range urls {
		if !strings.Contains(text, "://") {
			text = "nats://" + text
		}
		parsed, err := url.Parse(text)
		switch { // neither message shows the URL, which may hold a password
		case err != nil || parsed.Hostname() == "" || parsed.Scheme != "nats" && parsed.Scheme != "tls":
			return nil, fmt.Errorf("%snats_url holds what is not a NATS URL; write each like nats://HOST:4222 or tls://HOST:4222", prefix)
		case parsed.User != nil:
			return nil, fmt.Errorf("%snats_url holds a login; put it in the file that %[1]snats_credentials names", prefix)
		}
		cluster.TLS = cluster.TLS || parsed.Scheme == "tls"
		addresses = append(addresses, net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), "4222")))
	}
	if cluster.Login, err = readLogin(prefix+"nats_credentials", credentials); err != nil {
		return nil, err
	}
	return at(cluster, addresses, prefix+"nats_credentials, or nats_cert and nats_key")
}

// at holds a cluster on another machine to what fleetd's own ports keep to: TLS, and a login.
func at(cluster wire.Cluster, addresses []string, logins string) (*wire.Cluster, error) {
	remote := slices.IndexFunc(addresses, func(address string) bool {
		host, _, _ := net.SplitHostPort(address)
		return !pki.IsLoopback(host)
	})
	if remote >= 0 && cluster.Login == "" && cluster.Cert == "" {
		return nil, fmt.Errorf("%s is another machine, and whoever reaches it without a login could drive the phones; give %s", addresses[remote], logins)
	}
	cluster.Addresses, cluster.TLS = addresses, cluster.TLS || remote >= 0
	return &cluster, nil
}

func readTLS(cluster *wire.Cluster, backend, ca, cert, key string) error {
	var errs [3]error
	cluster.CA, errs[0] = readText(backend+"_ca", ca)
	cluster.Cert, errs[1] = readText(backend+"_cert", cert)
	cluster.Key, errs[2] = readText(backend+"_key", key)
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	}
	if ca != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(cluster.CA)) {
		return fmt.Errorf("there is no PEM certificate in %s; point %s_ca at the CA's", ca, backend)
	}
	if _, err := tls.X509KeyPair([]byte(cluster.Cert), []byte(cluster.Key)); err != nil && cert != "" {
		return fmt.Errorf("%s_cert and %[1]s_key are no pair: %w; give a PEM certificate and its key, without a passphrase", backend, err)
	}
	cluster.TLS = cluster.TLS || ca != "" || cert != ""
	return nil
}

func readLogin(setting, path string) (string, error) {
	login, err := readText(setting, path)
	if decorated := strings.Contains(login, "-----BEGIN"); !decorated && strings.ContainsFunc(login, unicode.IsControl) {
		// `nk -gen user -pubout` writes the public key below the seed.
		if lines := strings.Fields(login); len(lines) == 2 && strings.HasPrefix(lines[0], "SU") {
			return lines[0], nil
		}
		return "", fmt.Errorf("%s: %s has several lines; put the credential in it alone", setting, path)
	}
	return login, err
}

// readText returns "" for no path.
func readText(setting, path string) (string, error) {
	if path == "" {
		return "", nil
	}
	file, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("%s: %w; check the path, and that fleetd may read it", setting, err)
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return "", fmt.Errorf("%s: %w; check the path", setting, err)
	}
	text := strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n"))
	if text == "" || len(data) > maxFileBytes || !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return "", fmt.Errorf("%s: %s is empty, over 1 MiB or not UTF-8 text; check that it is the right file", setting, path)
	}
	return text, nil
}

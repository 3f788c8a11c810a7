package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
)

// certify writes a certificate for loopback that is its own CA, and its key.
func (m *machine) certify(name string) (certFile, keyFile string) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(m.t)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true}
	template.Subject.CommonName = name
	write := func(file, kind string, der []byte) string {
		return m.write(file, string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	return write(name+".pem", "CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))(m.t)),
		write(name+".key", "PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(key))(m.t))
}

// An externalTemporal is the server of Temporal's own CLI. That has no logins, so a proxy before it asks for a certificate and an API key.
type externalTemporal struct {
	env     []string // of a fleetd that uses it
	keyFile string
	keys    sync.Map // of *atomic.Int64: the calls with each API key that is good
}

func startTemporal(t *testing.T) *externalTemporal {
	t.Helper()
	m := newMachine(t, "TEMPORAL_VERSION_CHECK_DISABLED=1")
	if err := linkProgram("temporal"); err != nil {
		t.Skipf("needs the Temporal CLI (conda-forge's temporalio-cli): %v", err)
	}
	address := closedAddress(t)
	_, port, _ := net.SplitHostPort(address)
	args := []string{"server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port, "--log-level", "never"}
	for _, setting := range []string{
		"frontend.enableServerVersionCheck=false", "history.transferProcessorMaxPollRPS=1000",
		"matching.numTaskqueueReadPartitions=1", "matching.numTaskqueueWritePartitions=1",
	} {
		args = append(args, "--dynamic-config-value", setting)
	}
	m.start("temporal", args...).awaitReady()

	x := &externalTemporal{keyFile: m.write("api-key", "first-key\r\n")}
	x.keys.Store("first-key", new(atomic.Int64))
	proxy, plain, quiet := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address}), new(http.Protocols), log.New(io.Discard, "", 0)
	plain.SetUnencryptedHTTP2(true)
	proxy.Transport, proxy.FlushInterval, proxy.ErrorLog = &http.Transport{Protocols: plain}, -1, quiet
	door := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls, good := x.keys.Load(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		if !good {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		calls.(*atomic.Int64).Add(1)
		proxy.ServeHTTP(w, r)
	}))
	cert, key := m.certify("temporal")
	clientCert, clientKey := m.certify("client")
	door.TLS = &tls.Config{Certificates: []tls.Certificate{must(tls.LoadX509KeyPair(cert, key))(t)}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
	door.TLS.ClientCAs.AppendCertsFromPEM(must(os.ReadFile(clientCert))(t))
	door.EnableHTTP2, door.Config.ErrorLog = true, quiet
	door.StartTLS()
	t.Cleanup(door.Close)
	x.env = []string{
		"FLEET_TEMPORAL_ADDRESS=" + door.Listener.Addr().String(), "FLEET_TEMPORAL_NAMESPACE=qa", "FLEET_TEMPORAL_CA=" + cert,
		"FLEET_TEMPORAL_CERT=" + clientCert, "FLEET_TEMPORAL_KEY=" + clientKey, "FLEET_TEMPORAL_API_KEY_FILE=" + x.keyFile,
	}
	return x
}

var buildNATS = sync.OnceValue(func() error {
	if output, err := exec.Command("go", "build", "-ldflags=-s", "-o", filepath.Join(binDir, "nats-server"), "github.com/nats-io/nats-server/v2").CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
})

// natsConfig is that of docs/scaling.md.
const natsConfig = `
server_name: %s
listen: %q
max_payload: 8MB
jetstream { store_dir: %q, sync_interval: always }
tls { cert_file: %q, key_file: %q }
accounts {
  fleet {
    jetstream: enabled
    users: [
      {user: fleetd, password: $FLEETD_PASSWORD}
      {user: hosts, password: $HOSTS_PASSWORD, permissions: {publish: "fleet.>", subscribe: "fleet.>"}}
    ]
  }
}
`

type externalNATS struct {
	env      []string
	urls, ca string
	nodes    map[string]*process // by server name
}

func startNATS(t *testing.T, nodes int) *externalNATS {
	t.Helper()
	m := newMachine(t, "FLEETD_PASSWORD=secret-of-fleetd", "HOSTS_PASSWORD=secret-of-hosts")
	if err := buildNATS(); err != nil {
		t.Fatal(err)
	}
	var clients, routes []string
	for range nodes {
		clients, routes = append(clients, closedAddress(t)), append(routes, closedAddress(t))
	}
	cert, key := m.certify("nats")
	x := &externalNATS{urls: strings.Join(clients, ","), ca: cert, nodes: map[string]*process{}}
	for i := range nodes {
		name := fmt.Sprint("nats-", i+1)
		config := fmt.Sprintf(natsConfig, name, clients[i], filepath.Join(m.home, name), cert, key)
		if nodes > 1 {
			config += fmt.Sprintf("cluster { name: fleet, listen: %q, routes: [nats://%s] }\n", routes[i], strings.Join(routes, ", nats://"))
		}
		x.nodes[name] = m.start("nats-server", "--config", m.write(name+".conf", config))
	}
	x.env = []string{
		"FLEET_NATS_URL=" + x.urls, "FLEET_NATS_CA=" + cert,
		"FLEET_NATS_CREDENTIALS=" + m.write("fleetd", "fleetd:secret-of-fleetd\n"), "FLEET_HOST_NATS_CREDENTIALS=" + m.write("hosts", "hosts:secret-of-hosts\n"),
	}
	return x
}

// connect logs in as fleetd does.
func (x *externalNATS) connect(t testing.TB) *nats.Conn {
	t.Helper()
	conn := must(nats.Connect(x.urls, nats.UserInfo("fleetd", "secret-of-fleetd"), nats.RootCAs(x.ca), nats.IgnoreDiscoveredServers(), nats.MaxReconnects(-1)))(t)
	t.Cleanup(conn.Close)
	return conn
}

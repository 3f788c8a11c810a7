package cluster

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/internal/pki"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func write(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestBadSettingsNameTheirRemedy(t *testing.T) {
	ca, _, _ := pki.NewCA()
	_, otherKey, _ := pki.NewCA()
	login := write(t, "user:hunter2")
	for words, c := range map[string]config.Config{
		"or temporal_api_key_file":   {HostTemporalAddress: "temporal.invalid:7233"},
		"nats_credentials, or":       {NATSURL: []string{"127.0.0.1", "nats.invalid"}},
		"give host_nats_credentials": {NATSURL: []string{"127.0.0.1"}, NATSCredentials: login},
		"holds a login":              {NATSURL: []string{"nats://user:hunter2@127.0.0.1"}},
		"not a NATS URL":             {NATSURL: []string{"http://user:hunter2@127.0.0.1"}},
		"no PEM certificate":         {TemporalCA: login},
		"are no pair":                {TemporalCert: write(t, string(ca)), TemporalKey: write(t, string(otherKey))},
		"check the path":             {TemporalAPIKeyFile: login + "-missing"},
		"is empty":                   {TemporalAPIKeyFile: write(t, "\r\n")},
		"not UTF-8":                  {TemporalAPIKeyFile: write(t, "\xff\xfek\x00e\x00y\x00")},
		"several lines":              {TemporalAPIKeyFile: write(t, "user\nhunter2\n")},
	} {
		c.TemporalAddress = "127.0.0.1:7233"
		if _, err := Describe(c); err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q and no password", err, words)
		}
	}
}

func TestHostsGetTheirOwnLoginAndAddresses(t *testing.T) {
	ca, key, _ := pki.NewCA()
	saved := func(text []byte) string { return write(t, "\ufeff"+strings.ReplaceAll(string(text), "\n", "\r\n")) }
	settings := config.Config{
		TemporalAddress: "127.0.0.1:7233", TemporalCA: saved(ca), TemporalCert: saved(ca), TemporalKey: saved(key),
		NATSURL: []string{"127.0.0.1"}, HostNATSURL: []string{"nats.invalid", "nats://[::1]:4333"},
		NATSCredentials: saved([]byte("fleetd:one\n")), HostNATSCredentials: saved([]byte("hosts:two\n")),
	}
	x, err := Describe(settings)
	if err != nil {
		t.Fatal(err)
	}
	own, hosts := x.Own(wire.Backends{}), x.ForHosts(wire.Backends{})
	if nats := own.ExternalNATS; nats.Login != "fleetd:one" || nats.TLS || !own.ExternalTemporal.TLS {
		t.Errorf("fleetd uses %+v, and TLS to Temporal: %t", nats, own.ExternalTemporal.TLS)
	}
	if nats := hosts.ExternalNATS; nats.Login != "hosts:two" || !nats.TLS || !slices.Equal(nats.Addresses, []string{"nats.invalid:4222", "[::1]:4333"}) {
		t.Errorf("hosts use %+v", nats)
	}
	for _, content := range []string{"hosts:three", ""} { // a file that is half written changes nothing
		if err := os.WriteFile(settings.HostNATSCredentials, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if login := x.ForHosts(wire.Backends{}).ExternalNATS.Login; login != "hosts:three" {
			t.Errorf("with %q in the file, the login is %q", content, login)
		}
	}
}

package connect

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/phonefleet/phonefleet/internal/pki"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func startNATS(t *testing.T, options *server.Options) (address string) {
	options.Host, options.Port, options.NoSigs, options.AuthTimeout, options.TLSTimeout = "127.0.0.1", server.RANDOM_PORT, true, 60, 60
	started := must(server.NewServer(options))
	started.Start()
	t.Cleanup(started.Shutdown)
	if !started.ReadyForConnections(time.Minute) {
		t.Fatal("NATS did not start")
	}
	return started.Addr().String()
}

func dial(t *testing.T, backends wire.Backends) (*nats.Conn, error) {
	conn, err := DialNATS(t.Context(), func(context.Context) (wire.Backends, error) { return backends, nil })
	if err == nil {
		t.Cleanup(conn.Close)
	}
	return conn, err
}

func TestEveryKindOfNATSLogin(t *testing.T) {
	operator, account, user, stranger := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateUser()), must(nkeys.CreateUser())
	accounts := &server.MemAccResolver{}
	_ = accounts.Store(must(account.PublicKey()), must(jwt.NewAccountClaims(must(account.PublicKey())).Encode(operator)))
	creds := func(signer nkeys.KeyPair) string {
		return string(must(jwt.FormatUserConfig(must(jwt.NewUserClaims(must(user.PublicKey())).Encode(signer)), must(user.Seed()))))
	}

	ca, key, _ := pki.NewCA()
	otherCA, otherKey, _ := pki.NewCA()
	mutual := must(pki.NewAuthority(ca, key, []string{"127.0.0.1"}, nil)).Config()
	mutual.ClientAuth, mutual.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
	mutual.ClientCAs.AppendCertsFromPEM(ca)

	for name, c := range map[string]struct {
		options      *server.Options
		right, wrong wire.Cluster
	}{
		"token":    {&server.Options{Authorization: "right"}, wire.Cluster{Login: "right"}, wire.Cluster{Login: "wrong"}},
		"password": {&server.Options{Username: "user", Password: "a:b"}, wire.Cluster{Login: "user:a:b"}, wire.Cluster{Login: "user:a"}},
		"seed": {
			&server.Options{Nkeys: []*server.NkeyUser{{Nkey: must(user.PublicKey())}}},
			wire.Cluster{Login: string(must(user.Seed()))}, wire.Cluster{Login: string(must(stranger.Seed()))},
		},
		"creds": {
			&server.Options{TrustedKeys: []string{must(operator.PublicKey())}, AccountResolver: accounts},
			wire.Cluster{Login: creds(account)}, wire.Cluster{Login: creds(must(nkeys.CreateAccount()))},
		},
		"certificate": {
			&server.Options{TLSConfig: mutual, TLSVerify: true},
			wire.Cluster{TLS: true, CA: string(ca), Cert: string(ca), Key: string(key)}, wire.Cluster{TLS: true, CA: string(ca), Cert: string(otherCA), Key: string(otherKey)},
		},
	} {
		c.right.Addresses = []string{startNATS(t, c.options)}
		c.wrong.Addresses = c.right.Addresses
		if _, err := dial(t, wire.Backends{ExternalNATS: &c.right}); err != nil {
			t.Errorf("the right %s: %v", name, err)
		}
		if _, err := dial(t, wire.Backends{ExternalNATS: &c.wrong}); err == nil {
			t.Errorf("the wrong %s got in", name)
		}
	}
}

func TestNothingIsSentPastTheFence(t *testing.T) {
	cluster := &wire.Cluster{Addresses: []string{startNATS(t, &server.Options{})}}
	listener := must(dial(t, wire.Backends{ExternalNATS: cluster}))
	heard := must(listener.SubscribeSync("words"))
	_ = listener.Flush()
	var doubts atomic.Bool
	leader := must(dial(t, wire.Backends{ExternalNATS: cluster, Fence: func() bool { return !doubts.Load() }}))
	back := leader.StatusChanged(nats.CONNECTED)

	doubts.Store(true)
	if err := errors.Join(leader.Publish("words", []byte("in doubt")), leader.Flush()); err == nil {
		t.Error("a word in doubt was acknowledged")
	}
	doubts.Store(false)
	for sent := false; !sent; sent = leader.Publish("words", []byte("sure")) == nil {
		select {
		case <-back:
		case <-time.After(time.Minute):
			t.Fatal("it did not connect again")
		}
	}
	if first := string(must(heard.NextMsg(time.Minute)).Data); first != "sure" {
		t.Errorf("the first word was %q", first)
	}
}

package client

import (
	"cmp"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/datadir"
	"github.com/phonefleet/phonefleet/internal/pki"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// A target is where a call goes, how that server is known, and what it is shown.
type target struct {
	url   *url.URL
	trust pki.Trust
	token string
}

func (c *Client) target() (target, error) {
	server, _ := c.server()
	return c.targetAt(server)
}

func (c *Client) targetAt(server string) (to target, err error) {
	published, _ := datadir.Published(c.settings.DataDir) // fleetd may never have run here
	if to.url, err = url.Parse(cmp.Or(server, published.URL, "http://"+dialable(c.settings.Listen))); err != nil {
		return to, wire.Invalid("%v", err)
	}
	own := published.Pin != "" && "https://"+to.url.Host == published.URL
	local := own || pki.IsLoopback(to.url.Hostname())
	if to.token, err = c.token(local); err != nil {
		return to, err
	}
	to.trust = pki.Trust{Name: to.url.Hostname(), CAFile: c.settings.TLSCA}
	if _, to.trust.Pin = pki.Unpin(to.token); own {
		to.trust = pki.Trust{Name: pki.OwnName, Pin: published.Pin}
	}
	// fleetd never serves the network in the clear, so http:// could only reach an impostor.
	if to.trust.Pin != "" || !local {
		to.url.Scheme = "https"
	}
	return to, nil
}

// dialable turns an address that stands for all of this machine's into its loopback.
func dialable(listen string) string {
	host, port, err := net.SplitHostPort(listen)
	if ip, _ := netip.ParseAddr(host); err == nil && (host == "" || ip.IsUnspecified()) {
		return net.JoinHostPort("127.0.0.1", port)
	}
	return listen
}

func (c *Client) token(local bool) (string, error) {
	if c.settings.Token != "" {
		if strings.ContainsFunc(c.settings.Token, func(r rune) bool { return r < '!' || r > '~' }) {
			return "", wire.Invalid("the token holds a character that no token has; copy it again")
		}
		return c.settings.Token, nil
	}
	path := c.settings.TokenFile
	if path == "" {
		if !local { // this machine's admin token is no business of another machine
			return "", nil
		}
		path = datadir.TokenPath(c.settings.DataDir)
	}
	token, err := datadir.ReadToken(path)
	if err != nil && (c.settings.TokenFile != "" || !errors.Is(err, fs.ErrNotExist)) {
		return "", wire.Invalid("cannot read the token: %v; point FLEET_TOKEN_FILE at a readable file that holds your token", err)
	}
	return token, nil
}

// httpFor keeps a connection that one Trust accepted from serving another.
func (c *Client) httpFor(trust pki.Trust) (*http.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.http != nil && c.trust == trust {
		return c.http, nil
	}
	config, err := trust.Config()
	if err != nil {
		return nil, wire.Invalid("%v", err)
	}
	c.trust, c.http = trust, &http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, TLSHandshakeTimeout: 30 * time.Second,
			ResponseHeaderTimeout: answerTimeout + c.patience, IdleConnTimeout: time.Minute, MaxIdleConnsPerHost: 16,
		},
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if next.URL.Scheme != via[0].URL.Scheme || next.URL.Host != via[0].URL.Host || len(via) > 3 {
				return http.ErrUseLastResponse // the token would go along
			}
			return nil
		},
	}
	return c.http, nil
}

package client

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/wire"
)

// configured returns the servers that the settings name. An empty one stands for this machine's.
func configured(server string) []string { return strings.Split(server, ",") }

// server returns the fleetd that answered last, and how many there are to try.
func (c *Client) server() (url string, count int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.servers[0], len(c.servers)
}

// passOver puts a fleetd that did not answer last in line.
func (c *Client) passOver(url string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.servers[0] == url {
		c.servers = append(c.servers[1:], url)
	}
}

// learn takes the fleetd that run now, beside those of the settings.
func (c *Client) learn(running []string) {
	if len(running) == 0 || c.settings.Token == "" && c.settings.TokenFile == "" { // admin.token is not sent to other machines
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	servers := []string{c.servers[0]}
	for _, url := range slices.Concat(running, configured(c.settings.Server)) {
		if !slices.Contains(servers, url) {
			servers = append(servers, url)
		}
	}
	c.servers = servers
}

// doAnywhere tries each fleetd in turn, but sends no change twice.
func (c *Client) doAnywhere(ctx context.Context, r request) (to target, response *http.Response, err error) {
	for tries := 1; ; tries++ {
		server, count := c.server()
		if to, err = c.targetAt(server); err != nil {
			return to, nil, err
		}
		if response, err = c.do(ctx, to, r); err == nil && response.Header.Get(wire.NoLeader) != "" {
			err = fmt.Errorf("%w through %s: %s", ErrUnreachable, to.url, refusalOf(to.url.String(), response).Error())
			_ = response.Body.Close()
		}
		if !errors.Is(err, ErrUnreachable) && !errors.Is(err, context.DeadlineExceeded) {
			return to, response, err
		}
		c.passOver(server)
		failed, _ := errors.AsType[*net.OpError](err)
		repeatable := failed != nil && failed.Op == "dial" || r.method == http.MethodGet || r.idempotencyKey != ""
		if tries >= count || ctx.Err() != nil || !repeatable || !rewind(r.body) {
			return to, nil, err
		}
	}
}

// Package client calls fleetd's HTTP API.
package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/internal/datadir"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// answerTimeout outlasts the slowest route, which waits for a phone's screen.
const answerTimeout = 90 * time.Second

// ErrUnreachable means that no fleetd answered.
var ErrUnreachable = errors.New("cannot reach fleetd")

// A Client finds fleetd anew for each call, so it follows a restart onto another port.
type Client struct {
	settings config.Config
	http     *http.Client
}

// New returns a client for the server that the settings name, or else the one on this machine.
func New(settings config.Config) *Client {
	return &Client{settings: settings, http: &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, ResponseHeaderTimeout: answerTimeout, IdleConnTimeout: time.Minute},
	}}
}

func (c *Client) server() string {
	if c.settings.Server != "" {
		return c.settings.Server
	}
	published, _ := datadir.Published(c.settings.DataDir) // fleetd may never have run here
	return cmp.Or(published.URL, "http://"+c.settings.Listen)
}

func (c *Client) token(server *url.URL) (string, error) {
	if c.settings.Token != "" {
		if strings.ContainsFunc(c.settings.Token, func(r rune) bool { return r < '!' || r > '~' }) {
			return "", wire.Invalid("the token holds a character that no token has; copy it again")
		}
		return c.settings.Token, nil
	}
	path := c.settings.TokenFile
	if path == "" {
		// This machine's admin token is no business of another machine.
		if ip, _ := netip.ParseAddr(server.Hostname()); !ip.IsLoopback() && server.Hostname() != "localhost" {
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

type request struct {
	method, path   string
	query          url.Values
	body           io.Reader
	idempotencyKey string
}

// open sends a request and returns the body of a successful answer.
func (c *Client) open(ctx context.Context, r request) (io.ReadCloser, error) {
	server := c.server()
	sent, err := http.NewRequestWithContext(ctx, r.method, server+r.path, r.body)
	if err != nil {
		return nil, wire.Invalid("%v", err)
	}
	sent.URL.RawQuery = r.query.Encode()
	token, err := c.token(sent.URL)
	if err != nil {
		return nil, err
	}
	sent.Header.Set("Authorization", "Bearer "+token)
	sent.Header.Set("Content-Type", "application/json")
	if strings.ContainsFunc(r.idempotencyKey, unicode.IsControl) {
		return nil, wire.Invalid("the idempotency key holds a line break or control character; remove it")
	}
	if r.idempotencyKey != "" {
		sent.Header.Set("Idempotency-Key", r.idempotencyKey)
	}
	response, err := c.http.Do(sent)
	if ctx.Err() != nil && err != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("%w at %s (%w); start it with `fleetd dev`, or set FLEET_SERVER", ErrUnreachable, server, errors.Unwrap(err))
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer func() { _ = response.Body.Close() }()
	return nil, refusalOf(server, response)
}

func refusalOf(server string, response *http.Response) error {
	var problem struct {
		Detail string `json:"detail"`
		Errors []struct {
			Location string `json:"location"`
			Message  string `json:"message"`
		} `json:"errors"`
	}
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&problem) != nil || problem.Detail == "" {
		return fmt.Errorf("%w: %s answered %q, which is not fleetd's way; check FLEET_SERVER", ErrUnreachable, server, response.Status)
	}
	for _, detail := range problem.Errors {
		problem.Detail += fmt.Sprintf("; %s: %s", detail.Location, detail.Message)
	}
	return &wire.Refusal{Status: response.StatusCode, Detail: problem.Detail}
}

func call[T any](ctx context.Context, c *Client, r request) (value T, err error) {
	body, err := c.open(ctx, r)
	if err != nil {
		return value, err
	}
	defer func() { _ = body.Close() }()
	if err := json.NewDecoder(body).Decode(&value); err != nil && body != http.NoBody {
		return value, fmt.Errorf("%w: its answer is unreadable (%w); check FLEET_SERVER", ErrUnreachable, err)
	}
	return value, nil
}

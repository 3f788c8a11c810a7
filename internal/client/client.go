// Package client calls fleetd's HTTP API.
package client

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/internal/clock"
	"github.com/phonefleet/phonefleet/internal/pki"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// answerTimeout outlasts the slowest route, which waits for a phone's screen.
const answerTimeout = 90 * time.Second

// maxSlowDown is how long one call waits in all for a server that is refusing too many.
const maxSlowDown = time.Minute

// ErrUnreachable means that no fleetd answered.
var ErrUnreachable = errors.New("cannot reach fleetd")

// Refused reports whether fleetd found fault with the request, and not with itself.
func Refused(err error) bool {
	refusal, ok := errors.AsType[*wire.Refusal](err)
	return ok && refusal.Status < http.StatusInternalServerError
}

// A Client finds fleetd anew for each call, so it follows a restart onto another port.
type Client struct {
	settings config.Config
	patience time.Duration // beyond answerTimeout

	mu      sync.Mutex
	servers []string // the first is asked first
	trust   pki.Trust
	http    *http.Client
}

// New returns a client for the server that the settings name, or else the one on this machine.
func New(settings config.Config) *Client {
	return &Client{settings: settings, servers: configured(settings.Server)}
}

// patient returns a client for one slow call, which waits that much longer for its answer.
func (c *Client) patient(longer time.Duration) *Client {
	slow := New(c.settings)
	slow.patience = longer
	return slow
}

type request struct {
	method, path   string
	query          url.Values
	body           io.Reader
	idempotencyKey string
	// upgrade names the protocol that the connection is to switch to.
	upgrade string
	header  http.Header
}

// open sends a request and returns the body of a successful answer. Told to slow down, it waits and sends it again.
func (c *Client) open(ctx context.Context, r request) (io.ReadCloser, error) {
	for waited := time.Duration(0); ; {
		to, response, err := c.doAnywhere(ctx, r)
		if err != nil {
			return nil, err
		}
		if response.StatusCode < http.StatusMultipleChoices {
			return response.Body, nil
		}
		refusal := refusalOf(to.url.String(), response)
		_ = response.Body.Close()
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
		wait := time.Duration(max(seconds, 1)) * time.Second
		if waited += wait; response.StatusCode != http.StatusTooManyRequests || waited > maxSlowDown || !rewind(r.body) {
			return nil, refusal
		}
		if !clock.Pause(ctx, wait) {
			return nil, ctx.Err()
		}
	}
}

func rewind(body io.Reader) bool {
	seeker, ok := body.(io.Seeker)
	if ok {
		_, err := seeker.Seek(0, io.SeekStart)
		return err == nil
	}
	return body == nil
}

func (c *Client) do(ctx context.Context, to target, r request) (*http.Response, error) {
	connections, err := c.httpFor(to.trust)
	if err != nil {
		return nil, err
	}
	// The transport closes a body and may read on after a refusal, so each try gets a reader of its own.
	if file, ok := r.body.(*os.File); ok {
		r.body = io.NewSectionReader(file, 0, math.MaxInt64)
	} else if data, ok := r.body.(*bytes.Reader); ok {
		r.body = new(*data)
	}
	server := to.url.String()
	sent, err := http.NewRequestWithContext(ctx, r.method, server+r.path, r.body)
	if err != nil {
		return nil, wire.Invalid("%v", err)
	}
	sent.URL.RawQuery = r.query.Encode()
	maps.Copy(sent.Header, r.header)
	sent.Header.Set("Authorization", "Bearer "+to.token)
	sent.Header.Set("Content-Type", "application/json")
	if strings.ContainsFunc(r.idempotencyKey, unicode.IsControl) {
		return nil, wire.Invalid("the idempotency key holds a line break or control character; remove it")
	}
	if r.idempotencyKey != "" {
		sent.Header.Set("Idempotency-Key", r.idempotencyKey)
	}
	if r.upgrade != "" {
		sent.Header.Set("Connection", "Upgrade")
		sent.Header.Set("Upgrade", r.upgrade)
	}
	response, err := connections.Do(sent)
	if ctx.Err() != nil && err != nil {
		return nil, ctx.Err()
	}
	if failure, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return nil, distrusted(server, failure.Err)
	}
	if err != nil {
		return nil, fmt.Errorf("%w at %s (%w); start it with `fleetd dev`, or set FLEET_SERVER", ErrUnreachable, server, errors.Unwrap(err))
	}
	return response, nil
}

func distrusted(server string, why error) error {
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](why); ok && invalid.Reason == x509.Expired {
		// A host that has just booted waits for its clock to be set.
		return fmt.Errorf("%w at %s (%w); check this machine's clock, and then the server's certificate", ErrUnreachable, server, why)
	}
	return wire.Invalid("%s is not trusted, so no token was sent: %v; check the address, and use a whole token that this fleetd made since it has TLS, or set FLEET_TLS_CA", server, why)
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
		return fmt.Errorf("%w: %s answered %q, which is not fleetd's way; check FLEET_SERVER, and whether it needs https://", ErrUnreachable, server, response.Status)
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

func send[In, Out any](ctx context.Context, c *Client, method, path string, in In) (Out, error) {
	return callWith[Out](ctx, c, request{method: method, path: path}, in)
}

// callWith makes a value the request's body, as JSON.
func callWith[Out, In any](ctx context.Context, c *Client, r request, in In) (out Out, err error) {
	body, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	r.body = bytes.NewReader(body)
	return call[Out](ctx, c, r)
}

func (c *Client) download(ctx context.Context, path string, query url.Values) ([]byte, error) {
	body, err := c.open(ctx, request{method: http.MethodGet, path: path, query: query})
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	return io.ReadAll(body)
}

// segment keeps a name, even "..", within its part of the path.
func segment(name string) string { return strings.ReplaceAll(url.PathEscape(name), ".", "%2E") }

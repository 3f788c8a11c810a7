// Package model holds what the model providers share: the HTTP client with its
// retries and errors, the fixed policy, and the bounded form of a screen.
package model

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
)

const maxReplyBytes = 1 << 20

// Config says where a provider's server is and how to reach it.
type Config struct {
	Provider string
	BaseURL  string
	Key      string
	Proxy    string
	Timeout  time.Duration // of one request
	Wait     func(context.Context) error
}

// A Client talks to one server. It is safe for concurrent use.
type Client struct {
	config Config
	base   *url.URL
	http   *http.Client
}

// NewClient checks the configuration. Its errors quote none of it, as an address may hold a password.
func NewClient(config Config) (*Client, error) {
	base, err := url.Parse(strings.TrimRight(config.BaseURL, "/"))
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "" {
		return nil, errors.New("the base URL must start with http:// or https:// and name a host")
	}
	if base.User != nil || strings.ContainsAny(config.BaseURL, "?#") {
		return nil, errors.New("the base URL must hold no user, query or fragment")
	}
	if !isWord(config.Key) {
		return nil, errors.New("the key must be one word of printable ASCII")
	}
	if config.Timeout <= 0 {
		return nil, errors.New("the timeout must be positive")
	}
	transport := &http.Transport{ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 32, IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: 64 << 10}
	if config.Proxy != "" {
		proxy, err := url.Parse(config.Proxy)
		if err != nil || proxy.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, proxy.Scheme) {
			return nil, errors.New("the proxy must start with http://, https:// or socks5:// and name a host")
		}
		transport.Proxy = http.ProxyURL(proxy)
	}
	return &Client{config: config, base: base, http: &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// BaseURL ends in a slash.
func (c *Client) BaseURL() string { return c.base.String() + "/" }

// Host is the server's name, without a port.
func (c *Client) Host() string { return c.base.Hostname() }

// Do sends one request with the key, from inside Call. It returns only a
// successful response, already read; anything else is an error for Call to judge.
func (c *Client) Do(request *http.Request) (*http.Response, error) {
	if c.config.Key != "" {
		request.Header.Set("Authorization", "Bearer "+c.config.Key)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, unreachable(err)
	}
	defer func() { _ = response.Body.Close() }()
	id := c.requestID(response.Header)
	trace.SpanFromContext(request.Context()).SetAttributes(
		attribute.Int("http.response.status_code", response.StatusCode), attribute.String("gen_ai.response.id", id))

	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	switch {
	case response.StatusCode != http.StatusOK:
		refused := refusal(response.StatusCode, body, c.config.Key != "")
		refused.status, refused.requestID, refused.header = response.StatusCode, id, response.Header
		return nil, refused
	case err != nil:
		return nil, unreachable(err)
	case len(body) > maxReplyBytes:
		return nil, Malformed(fmt.Sprintf("is over %d MiB", maxReplyBytes>>20))
	}
	// Small servers label their JSON carelessly.
	response.Header.Set("Content-Type", "application/json")
	read := *response
	read.Body = io.NopCloser(bytes.NewReader(body))
	return &read, nil
}

// Send is Do for a path below the base URL, with a JSON body or none.
func (c *Client) Send(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.BaseURL()+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := c.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	return io.ReadAll(response.Body)
}

func (c *Client) requestID(header http.Header) string {
	return c.identifier(header.Get("X-Typesafe-Request-Id") + header.Get("X-Request-Id"))
}

// identifier returns a name that the server gave, or nothing if it is unfit to be recorded.
func (c *Client) identifier(name string) string {
	if len(name) > 200 || !isWord(name) {
		return ""
	}
	// Servers that ignore the key are given a word such as "ollama", which a model's name may hold.
	if len(c.config.Key) >= 12 && strings.Contains(name, c.config.Key) {
		return ""
	}
	return name
}

// isWord reports whether text is printable ASCII with no space.
func isWord(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
}

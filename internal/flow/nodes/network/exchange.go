package network

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"os"
	"sync/atomic"
	"time"

	"github.com/phonefleet/phonefleet/internal/flow"
)

const maxRedirects = 20 // as on Android

// An exchange is one request and its redirects.
type exchange struct {
	hosts   hosts
	timeout time.Duration // for connecting, and for each silence
	secrets *secrets

	// open says that a request which changes something has left, and has no whole answer yet.
	open atomic.Bool
}

// send returns the status and at most limit bytes of the body.
func (e *exchange) send(request *http.Request, limit int) (status int, body []byte, err error) {
	if request.Header.Get("User-Agent") == "" {
		request.Header.Set("User-Agent", "Phonefleet") // Nominatim turns a library's own name away
	}
	response, err := (&http.Client{Transport: e, CheckRedirect: e.checkRedirect}).Do(request)
	if err == nil {
		defer func() { _ = response.Body.Close() }()
		if body, err = io.ReadAll(io.LimitReader(response.Body, int64(limit))); err == nil {
			return response.StatusCode, body, nil
		}
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // it quotes the address, secrets and all
	}
	reason := e.secrets.mask(err.Error())
	if errors.Is(err, os.ErrDeadlineExceeded) || os.IsTimeout(err) {
		reason += "; check the server, or raise timeout"
	}
	if e.open.Load() {
		return 0, nil, fmt.Errorf("%w: %s", flow.ErrUnanswered, reason)
	}
	return 0, nil, errors.New(reason)
}

// RoundTrip sends one request on a connection of its own, since Go resends what fails on a reused or HTTP/2 one.
func (e *exchange) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := e.hosts.check(request.URL); err != nil {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, err
	}
	// With its own dialer a Transport speaks HTTP/1 only, and with no Proxy it asks the environment for none.
	transport := &http.Transport{DialContext: e.dial, DisableKeepAlives: true, MaxResponseHeaderBytes: 256 << 10}
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { e.open.Store(!onlyAsks(request.Method)) }}
	return transport.RoundTrip(request.WithContext(httptrace.WithClientTrace(request.Context(), trace)))
}

func onlyAsks(method string) bool { return method == http.MethodGet || method == http.MethodHead }

func (e *exchange) checkRedirect(next *http.Request, via []*http.Request) error {
	e.open.Store(false)
	if len(via) > maxRedirects {
		return fmt.Errorf("the server redirected more than %d times: check the address", maxRedirects)
	}
	if via[0].Header.Get("Referer") == "" {
		next.Header.Del("Referer") // Go adds the last address, with its query
	}
	from, to := via[0].URL, next.URL
	upgraded := portOf(from) == "80" && to.Scheme == "https" && portOf(to) == "443"
	if plainName(from.Hostname()) == plainName(to.Hostname()) && (from.Scheme == to.Scheme && portOf(from) == portOf(to) || upgraded) {
		return nil
	}
	return e.secrets.withhold(next)
}

func (e *exchange) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: e.timeout}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return impatient{conn, e.timeout}, nil
}

// impatient is a connection that fails after a silence.
type impatient struct {
	net.Conn
	timeout time.Duration
}

func (c impatient) Read(into []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout)) // Read tells of a closed connection
	return c.Conn.Read(into)
}

func (c impatient) Write(data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout))
	return c.Conn.Write(data)
}

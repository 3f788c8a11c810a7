package cluster

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/phonefleet/phonefleet/internal/clock"
	"github.com/phonefleet/phonefleet/internal/election"
	"github.com/phonefleet/phonefleet/internal/pki"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const (
	// leaderPatience is how long a request waits out an election.
	leaderPatience = 30 * time.Second
	peerTimeout    = 3 * time.Second
	// forwardedHeader keeps a request from going round while two fleetd each take the other for the leader.
	forwardedHeader = "Fleet-Forwarded"
)

// A front answers on one fleetd's port, whoever leads.
type front struct {
	current  atomic.Pointer[course]
	patience time.Duration
}

// A course is where requests go until ctx ends: to local, through transport to the leader, or nowhere.
type course struct {
	ctx       context.Context
	end       context.CancelFunc
	local     http.Handler
	leader    election.Candidate
	transport *http.Transport
}

func newFront(patience time.Duration) *front {
	f := &front{patience: patience}
	f.set(&course{})
	return f
}

// set also ends the requests under way, since a leader that was frozen would never answer them.
func (f *front) set(next *course) {
	next.ctx, next.end = context.WithCancel(context.Background())
	if before := f.current.Swap(next); before != nil {
		if before.end(); before.transport != nil {
			before.transport.CloseIdleConnections()
		}
	}
}

func (f *front) lead(local http.Handler) { f.set(&course{local: local}) }

// follow takes the zero Candidate for no leader.
func (f *front) follow(leader election.Candidate) {
	if now := f.current.Load(); now.local == nil && now.leader == leader {
		return
	}
	next := &course{leader: leader}
	if leader.ID != "" {
		slog.Info("another fleetd leads", "leader", leader.URL)
		trust, _ := pki.Trust{Name: pki.OwnName, Pin: leader.Pin}.Config() // only a CA's file could fail
		next.transport = &http.Transport{
			DialContext: (&net.Dialer{Timeout: peerTimeout}).DialContext, TLSClientConfig: trust, TLSHandshakeTimeout: 10 * time.Second,
			IdleConnTimeout: time.Minute, MaxIdleConnsPerHost: 64, DisableCompression: true,
		}
	}
	f.set(next)
}

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/health" && r.Method == http.MethodGet {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"status":"ok"}`+"\n")
		return
	}
	forwarded, deadline := r.Header.Get(forwardedHeader) != "", time.Now().Add(f.patience)
	if r.URL.Path == "/ready" {
		deadline = time.Now()
	}
	for {
		why, now := "no fleetd leads yet; check that a majority of the NATS nodes is up, and read fleetd's log", f.current.Load()
		if now.local != nil {
			now.within(r, func(r *http.Request) { now.local.ServeHTTP(w, r) })
			return
		}
		if now.transport != nil {
			if forwarded {
				refuse(w, "the request was forwarded to a fleetd that does not lead; give each fleetd a peer_address that leads to it alone")
				return
			}
			sent, err := now.forward(w, r)
			if err == nil {
				return
			}
			if sent && r.Method != http.MethodGet {
				refuse(w, "the fleetd that led went away during the request, which may have been carried out; look before you repeat it")
				return
			}
			why = "the fleetd that leads does not answer the others; check that it runs, and its peer_address"
			slog.Debug("the leader does not answer", "leader", now.leader.URL, "error", err)
		}
		if time.Now().After(deadline) || !clock.Pause(r.Context(), 100*time.Millisecond) {
			refuse(w, why)
			return
		}
	}
}

// reachesLeader reports whether another fleetd leads, and is ready.
func (f *front) reachesLeader(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, peerTimeout)
	defer cancel()
	now := f.current.Load()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, now.leader.URL+"/ready", nil)
	if err != nil || now.transport == nil {
		return false
	}
	request.Header.Set(forwardedHeader, "1")
	response, err := now.transport.RoundTrip(request)
	if err != nil {
		return false
	}
	_ = response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func (c *course) within(r *http.Request, serve func(*http.Request)) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(c.ctx, cancel)()
	serve(r.WithContext(ctx))
}

// forward writes nothing to w if it fails. sent says that the leader may have got the request.
func (c *course) forward(w http.ResponseWriter, r *http.Request) (sent bool, failure error) {
	to, err := url.Parse(c.leader.URL)
	if err != nil {
		return false, err
	}
	proxy := httputil.ReverseProxy{
		Transport: c.transport, FlushInterval: -1,
		ErrorLog:     slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug),
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) { failure = err },
		Rewrite: func(request *httputil.ProxyRequest) {
			request.SetURL(to)
			request.Out.Host = request.In.Host // the dashboard compares it with the origin
			request.Out.Header.Set(forwardedHeader, "1")
		},
	}
	var connected atomic.Bool
	c.within(r, func(r *http.Request) {
		r = r.WithContext(httptrace.WithClientTrace(r.Context(), &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}))
		r.Body = io.NopCloser(r.Body) // the next try needs it
		proxy.ServeHTTP(w, r)
	})
	return connected.Load(), failure
}

func refuse(w http.ResponseWriter, why string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.Header().Set(wire.NoLeader, "1")
	w.WriteHeader(http.StatusServiceUnavailable)
	_ = json.NewEncoder(w).Encode(wire.Refusal{Status: http.StatusServiceUnavailable, Detail: why}) // fails only if the client has gone
}

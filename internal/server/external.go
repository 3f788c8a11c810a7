package server

import (
	"context"
	"net"
	"net/http"
	"net/url"

	"github.com/phonefleet/phonefleet/internal/cluster"
)

// Lead returns what starts a Server for each term of a fleetd among several.
func Lead(options Options) func(context.Context, cluster.Leadership) (http.Handler, func(), error) {
	return func(ctx context.Context, leading cluster.Leadership) (http.Handler, func(), error) {
		options.Backends.Fence, options.Servers = leading.Holds, leading.Servers
		s, err := Start(ctx, options)
		if err != nil {
			return nil, nil, err
		}
		return s.http.Handler, s.Close, nil
	}
}

// ServeMember answers the API in the background, whichever fleetd leads.
func ServeMember(member *cluster.Member, listener net.Listener) (stop func()) {
	port := newHTTP(member)
	serve(port, listener)
	return func() { _ = port.Close() } // clients of streams reconnect
}

// workflowPages starts a link into the Temporal UI. It is empty if no UI is known.
func (o Options) workflowPages() string {
	if o.TemporalUI == "" {
		return ""
	}
	return o.TemporalUI + "/namespaces/" + url.PathEscape(o.Config.TemporalNamespace) + "/workflows/"
}

// Package mcp is the Model Context Protocol front of the service. It keeps no
// sessions, so a client may leave and return, and any fleetd may answer it.
package mcp

import (
	"context"
	"net/http"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/mcp/relay"
	"github.com/phonefleet/phonefleet/internal/service"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const maxRequestBytes = 16 << 20

// Options say what agents may do.
type Options struct {
	Service *service.Service
	Access  *service.Access
	// Control offers leases and flow nodes as tools. Dangerous lets an admin use the dangerous nodes, in flows too.
	Control, Dangerous bool
}

type front struct {
	Options
	glances *glances
}

// Handler serves Streamable HTTP. Each request must have passed the checks of Host, Origin and token.
func Handler(options Options) http.Handler {
	f := front{options, &glances{kept: map[string]*keptGlance{}}}
	server := relay.NewServer()
	hidden := map[string]bool{}
	for _, t := range slices.Concat(f.taskTools(), f.jobTools(), f.deviceTools(), f.controlTools()) {
		server.AddTool(t.describe(), f.serve(t))
		hidden[t.name] = t.off != ""
	}
	server.AddReceivingMiddleware(hide(hidden))
	streamable := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, MaxRequestBodyBytes: maxRequestBytes,
		DisableLocalhostProtection: true, // internal/origin checks the Host, and knows the names behind a proxy
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		streamable.ServeHTTP(w, r.WithContext(f.confine(r)))
	})
}

func (f front) controlTools() []tool {
	tools := slices.Concat(f.leaseTools(), f.nodeTools())
	for i, t := range tools {
		if !f.Control && t.off == "" {
			tools[i].off = "an operator turns direct control on by starting fleetd with --mcp-control; until then, use start_task"
		}
	}
	return tools
}

// hide leaves tools out of the list. They stay known, so that a call learns why it is refused.
func hide(hidden map[string]bool) sdk.Middleware {
	return func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			result, err := next(ctx, method, request)
			if list, ok := result.(*sdk.ListToolsResult); ok && err == nil {
				list.Tools = slices.DeleteFunc(list.Tools, func(t *sdk.Tool) bool { return hidden[t.Name] })
			}
			return result, err
		}
	}
}

// confine gives an agent no right that nobody chose to give it.
func (f front) confine(r *http.Request) context.Context {
	ctx := r.Context()
	if r.Header.Get(wire.BorrowedTokenHeader) != "" {
		return access.Lower(ctx, access.Submitter, "`fleetctl mcp` was given no token, so it acts as a submitter; ask a person, or give it a stronger token in FLEET_TOKEN_FILE")
	}
	if !f.Dangerous {
		return access.Lower(ctx, access.Approver, "over MCP an admin acts as an approver, unless fleetd is started with --mcp-dangerous")
	}
	return ctx
}

package api

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/hand"
	"github.com/phonefleet/phonefleet/internal/service"
	"github.com/phonefleet/phonefleet/internal/wire"
)

type takeLeaseRequest struct {
	IdempotencyKey string `header:"Idempotency-Key" doc:"Repeating a request with its key returns the same lease."`
	Body           wire.LeaseRequest
}

type leaseRequest struct {
	ID string `path:"id" doc:"A lease's id, or that of a task which waits at a handoff or holds its phone after a failure."`
}

type awaitLeaseRequest struct {
	ID   string `path:"id"`
	Wait int    `query:"wait" minimum:"0" maximum:"60" doc:"Seconds to wait while it is queued."`
}

type onLease[T any] struct {
	ID   string `path:"id"`
	Body T
}

func addLeaseRoutes(routes huma.API, s *service.Service) {
	own := func(method, path, id, summary string) huma.Operation {
		return needs(access.Submitter, operation(method, "/v1/leases"+path, id, summary))
	}
	huma.Register(routes, own(http.MethodPost, "", "take-lease", "Queue for a phone to use by hand"),
		func(ctx context.Context, in *takeLeaseRequest) (*body[wire.Lease], error) {
			return reply(s.TakeLease(ctx, in.Body, in.IdempotencyKey))
		})
	huma.Register(routes, operation(http.MethodGet, "/v1/leases", "list-leases", "List the phones in people's hands"),
		func(ctx context.Context, _ *struct{}) (*body[[]wire.Lease], error) { return reply(s.Leases(ctx)) })
	huma.Register(routes, operation(http.MethodGet, "/v1/leases/{id}", "get-lease", "Read a lease"),
		func(ctx context.Context, in *awaitLeaseRequest) (*body[wire.Lease], error) {
			return reply(s.Lease(ctx, in.ID, time.Duration(in.Wait)*time.Second))
		})
	huma.Register(routes, own(http.MethodPost, "/{id}/extend", "extend-lease", "Keep a phone for longer"),
		func(ctx context.Context, in *onLease[wire.Extension]) (*body[wire.Lease], error) {
			return reply(s.ExtendLease(ctx, in.ID, time.Duration(in.Body.For)))
		})
	huma.Register(routes, own(http.MethodPost, "/{id}/release", "release-lease", "Give a phone back"),
		func(ctx context.Context, in *leaseRequest) (*body[wire.Lease], error) {
			return reply(s.ReleaseLease(ctx, in.ID))
		})
	huma.Register(routes, own(http.MethodGet, "/{id}/screen", "get-lease-screen", "Read what a leased phone shows"),
		func(ctx context.Context, in *leaseRequest) (*body[adapters.Screen], error) {
			return reply(s.LeaseScreen(ctx, in.ID))
		})
	huma.Register(routes, own(http.MethodGet, "/{id}/screenshot", "get-lease-screenshot", "Picture a leased phone"),
		func(ctx context.Context, in *leaseRequest) (*fileResponse, error) {
			return file(s.LeaseScreenshot(ctx, in.ID))
		})
	huma.Register(routes, operation(http.MethodGet, "/v1/devices/{id}/screenshot", "get-device-screenshot", "Picture a phone"),
		func(ctx context.Context, in *deviceRequest) (*fileResponse, error) {
			return file(s.DeviceScreenshot(ctx, in.ID))
		})
	huma.Register(routes, own(http.MethodPost, "/{id}/commands", "control-lease", "Run one flow node on a leased phone"),
		func(ctx context.Context, in *onLease[wire.Command]) (*body[wire.CommandResult], error) {
			return reply(s.Control(ctx, in.ID, in.Body))
		})
	huma.Register(routes, own(http.MethodPost, "/{id}/shell", "shell", "Run a command on a leased phone. It needs the tunnel permission"),
		func(ctx context.Context, in *onLease[wire.ShellRequest]) (*body[adapters.ShellResult], error) {
			return reply(s.Shell(ctx, in.ID, in.Body.Command))
		})
	huma.Register(routes, own(http.MethodPost, "/{id}/adb", "open-tunnel", "Describe the phone for an adb tunnel. It needs the tunnel permission"),
		func(ctx context.Context, in *leaseRequest) (*body[wire.ADBPhone], error) {
			return reply(s.ADBPhone(ctx, in.ID))
		})
	// A tool opens thousands of these, so the task's log notes the first and the audit trail none.
	stream := changesNothing(own(http.MethodPost, "/{id}/adb/streams", "open-adb-stream",
		"Upgrade the connection to one service of the phone's adbd. It needs the tunnel permission"))
	stream.DefaultStatus = http.StatusSwitchingProtocols
	huma.Register(routes, stream, func(ctx context.Context, in *onLease[wire.ADBRequest]) (*huma.StreamResponse, error) {
		phone, err := s.OpenADB(ctx, in.ID, in.Body.Service)
		if err != nil {
			return nil, problem(err)
		}
		return &huma.StreamResponse{Body: func(response huma.Context) { upgrade(ctx, response, phone) }}, nil
	})
}

// upgrade joins the client's connection to the phone, until either ends or the token does.
func upgrade(ctx context.Context, response huma.Context, phone io.ReadWriteCloser) {
	defer func() { _ = phone.Close() }()
	_, w := humago.Unwrap(response)
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		refuse(w, wire.Refusal{Status: http.StatusUpgradeRequired, Detail: "a tunnel needs HTTP/1.1 and its Upgrade header, also through any proxy"})
		return
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	_ = conn.SetDeadline(time.Time{})
	// If this fails, so does the first read.
	_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: "+wire.ADBProtocol+"\r\n\r\n")
	hand.Join(conn, phone)
}

package mcp

import (
	"context"
	"net/http"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// leaseWait lets most leases come back active from the first call.
const leaseWait = 20

func (f front) leaseTools() []tool {
	look := func(t tool) tool {
		t.readOnly = true
		return t
	}
	return []tool{
		newTool("lease_device", access.Submitter, "Take a phone for yourself, to use with read_screen, take_screenshot and the node tools such as ACTION_CLICK. If its state is still queued, wait with get_lease. Call release_lease when you are done.", f.leaseDevice),
		newTool("get_lease", access.Viewer, "Read a lease. With wait_seconds, wait for it to leave the queue.", f.getLease),
		newTool("extend_lease", access.Submitter, "Keep a leased phone for longer.", f.extendLease),
		newTool("release_lease", access.Submitter, "Give a phone back. Harmless on a lease that has ended.", f.releaseLease),
		look(newTool("read_screen", access.Submitter, "List the elements that a leased phone shows, with their texts, ids and bounds.", f.readScreen)),
		look(newTool("take_screenshot", access.Submitter, "Picture a leased phone's screen. The picture is scaled down: for a tap, multiply its coordinates by screen_width / width.", f.takeScreenshot)),
	}
}

type leaseArguments struct {
	Placement
	Purpose  string      `json:"purpose,omitempty" maxLength:"1000" doc:"Tells others what the phone is for."`
	Duration string      `json:"duration,omitempty" default:"30m" doc:"The lease ends by itself after this long. Up to 24h."`
	Allow    []task.Risk `json:"allow,omitempty" enum:"money,destruction,account,consent,send,credentials" doc:"Risk classes approved beforehand. Needs the approver role."`
}

func leaseTime(text string) (task.Duration, error) {
	duration, err := durationOf("duration", text)
	if err == nil && text != "" && (duration <= 0 || duration > task.Duration(task.MaxLease)) {
		err = wire.Invalid("duration: it is %s; give a positive one up to %s", duration, task.MaxLease)
	}
	return duration, err
}

func (f front) leaseDevice(ctx context.Context, in leaseArguments) (wire.Lease, error) {
	on, key, err := in.read()
	if err != nil {
		return wire.Lease{}, err
	}
	duration, err := leaseTime(in.Duration)
	if err != nil {
		return wire.Lease{}, err
	}
	taken, err := f.Service.TakeLease(ctx, wire.LeaseRequest{Name: in.Purpose, On: on, For: duration, Allow: in.Allow}, key)
	if err != nil {
		return taken, culprits{http.StatusUnprocessableEntity: "selector", http.StatusConflict: "idempotency_key"}.name(err)
	}
	if now, err := f.Service.Lease(ctx, taken.ID, Patience{leaseWait}.duration()); err == nil {
		return now, nil
	}
	return taken, nil // the caller must learn its id, or nobody would release it
}

// LeaseID is the argument that names a lease.
type LeaseID struct {
	ID string `json:"lease_id"`
}

var ofLease = culprits{http.StatusNotFound: "lease_id", http.StatusConflict: "lease_id", http.StatusUnprocessableEntity: "lease_id"}

type getLeaseArguments struct {
	LeaseID
	Patience
}

func (f front) getLease(ctx context.Context, in getLeaseArguments) (wire.Lease, error) {
	lease, err := f.Service.Lease(ctx, in.ID, in.duration())
	return lease, ofLease.name(err)
}

type extendArguments struct {
	LeaseID
	Duration string `json:"duration" minLength:"1" doc:"The lease lasts at least this long from now, such as 30m."`
}

func (f front) extendLease(ctx context.Context, in extendArguments) (wire.Lease, error) {
	duration, err := leaseTime(in.Duration)
	if err != nil {
		return wire.Lease{}, err
	}
	lease, err := f.Service.ExtendLease(ctx, in.ID, time.Duration(duration))
	return lease, ofLease.name(err)
}

func (f front) releaseLease(ctx context.Context, in LeaseID) (wire.Lease, error) {
	lease, err := f.Service.ReleaseLease(ctx, in.ID)
	return lease, ofLease.name(err)
}

func (f front) readScreen(ctx context.Context, in LeaseID) (adapters.Screen, error) {
	screen, err := f.Service.LeaseScreen(ctx, in.ID)
	screen.Bare = nil
	return screen, ofLease.name(err)
}

func (f front) takeScreenshot(ctx context.Context, in LeaseID) (*sdk.CallToolResult, error) {
	original, err := f.Service.LeaseScreenshot(ctx, in.ID)
	if err != nil {
		return nil, ofLease.name(err)
	}
	picture, sizes, err := fit(original)
	if err != nil {
		return nil, wire.Unavailable("the phone's screenshot is unreadable (%v); try again, or use read_screen", err)
	}
	result, err := resultOf(sizes)
	result.Content = append(result.Content, &sdk.ImageContent{Data: picture, MIMEType: "image/jpeg"})
	return result, err
}

package service

import (
	"context"
	"crypto/rand"
	"io"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/hand"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const maxShellLine = 4000

// pastTheGate is inHand for what no risk class can judge. A handoff's task would go on after it, unaware, so it is only for leases.
func (s *Service) pastTheGate(ctx context.Context, id string, op hand.Op) (hand.Request, error) {
	if err := access.RequireTunnel(ctx); err != nil {
		return hand.Request{}, err
	}
	record, request, err := s.inHand(ctx, id, op)
	switch {
	case err != nil:
	case record.Task.Spec.Manual == nil:
		err = wire.Conflict("%s waits at a handoff, which gives no shell or tunnel; use the dashboard, or lease the phone afterwards", id)
	case op != hand.Shell && request.Lease.Platform != string(adapters.Android):
		err = wire.Conflict("%s is no Android phone, so it has no adb tunnel; use `fleetctl shell %s`", request.Lease.Phone, id)
	}
	return request, err
}

// Shell runs a command line on a leased phone, at most once.
func (s *Service) Shell(ctx context.Context, id, line string) (adapters.ShellResult, error) {
	request, err := s.pastTheGate(ctx, id, hand.Shell)
	if err != nil {
		return adapters.ShellResult{}, err
	}
	if strings.TrimSpace(line) == "" || len(line) > maxShellLine || strings.Contains(line, "\x00") {
		return adapters.ShellResult{}, wire.Invalid("give a command of 1 to %d bytes, with no NUL in it", maxShellLine)
	}
	request.Text, request.Key = line, rand.Text()
	access.Note(ctx, request.Lease.Phone)
	reply, err := s.askHost(ctx, request)
	return reply.Shell, err
}

// ADBPhone describes the phone behind a lease's tunnel.
func (s *Service) ADBPhone(ctx context.Context, id string) (wire.ADBPhone, error) {
	request, err := s.pastTheGate(ctx, id, hand.ADBFeatures)
	if err != nil {
		return wire.ADBPhone{}, err
	}
	phone, err := s.Device(request.Lease.Phone)
	if err != nil {
		return wire.ADBPhone{}, err
	}
	access.Note(ctx, phone.ID)
	reply, err := s.askHost(ctx, request)
	return wire.ADBPhone{Serial: phone.ID, Model: phone.Model, Features: orEmpty(reply.Features)}, err
}

// OpenADB returns a stream to one service of a leased phone's adbd. It is cut when the lease or ctx ends.
func (s *Service) OpenADB(ctx context.Context, id string, service []byte) (io.ReadWriteCloser, error) {
	request, err := s.pastTheGate(ctx, id, hand.ADBService)
	if err != nil {
		return nil, err
	}
	request.Service = service
	stream, _, err := hand.Open(ctx, s.NATS, request)
	return stream, handRefusal(request, err)
}

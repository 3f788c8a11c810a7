package store

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/phonefleet/phonefleet/internal/rawstream"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// auditStream has a subject for each token and outcome. So the trail is bounded,
// yet a flood of refusals pushes out no change, and no other token's entries.
var auditStream = jetstream.StreamConfig{Name: "audit", Subjects: []string{"audit.>"}, MaxMsgsPerSubject: 250_000}

// AddAudit appends to the audit trail, which sets the entry's Seq and Time.
func (s *Store) AddAudit(ctx context.Context, entry wire.AuditEntry) error {
	data, err := encode(entry)
	if err == nil {
		_, err = s.js.Publish(ctx, "audit."+TokenID(entry.Token)+"."+string(entry.Outcome), data)
	}
	return err
}

// Audit returns up to filter.Limit entries, newest first.
func (s *Store) Audit(ctx context.Context, filter wire.AuditFilter) ([]wire.AuditEntry, error) {
	stream, err := s.js.Stream(ctx, auditStream.Name)
	if err != nil {
		return nil, err
	}
	state := stream.CachedInfo().State
	newest := state.LastSeq
	if filter.Before > 0 {
		newest = min(newest, filter.Before-1)
	}
	entries := []wire.AuditEntry{}
	for seq := newest; seq >= max(state.FirstSeq, 1) && len(entries) < filter.Limit; seq-- {
		message, err := stream.GetMsg(ctx, seq)
		if errors.Is(err, jetstream.ErrMsgNotFound) { // pushed out by newer ones
			continue
		}
		if err != nil {
			return nil, err
		}
		if rawstream.TimeOf(message).Before(filter.Since) {
			break
		}
		entry, err := decode[wire.AuditEntry](message.Data)
		if err != nil {
			return nil, err
		}
		entry.Seq, entry.Time = seq, rawstream.TimeOf(message)
		entries = append(entries, entry)
	}
	return entries, nil
}

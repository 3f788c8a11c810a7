package service

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// Record adds to the audit trail what the caller of ctx did, or was refused. The
// deed stands by then, so an entry that cannot be stored goes to the log.
func (a *Access) Record(ctx context.Context, entry wire.AuditEntry) {
	caller := access.From(ctx)
	entry.Token, entry.Role = caller.Name, caller.Role
	entry.Target, entry.Detail = fmt.Sprintf("%.200s", entry.Target), fmt.Sprintf("%.300s", entry.Detail)
	// Hanging up must not keep a deed out of the trail.
	if err := a.Store.AddAudit(context.WithoutCancel(ctx), entry); err != nil {
		slog.Error("an audit entry could not be stored", "token_name", entry.Token, "action", entry.Action,
			"target", entry.Target, "outcome", entry.Outcome, "detail", entry.Detail, "error", err)
	}
}

// Audit returns the audit trail, newest first.
func (a *Access) Audit(ctx context.Context, filter wire.AuditFilter) ([]wire.AuditEntry, error) {
	if err := access.Require(ctx, access.Admin, "read the audit trail"); err != nil {
		return nil, err
	}
	if filter.Limit < 0 || filter.Limit > wire.MaxListLimit {
		return nil, wire.Invalid("the limit is %d; give a number from 1 to %d, and read on with --before", filter.Limit, wire.MaxListLimit)
	}
	filter.Limit = cmp.Or(filter.Limit, wire.DefaultListLimit)
	return a.Store.Audit(ctx, filter)
}

func noteSubmission(ctx context.Context, accepted task.Task, created bool) {
	note := accepted.ID
	if !created {
		note += ", a repeat"
	} else if allowed := accepted.Spec.Allow; len(allowed) > 0 {
		note += fmt.Sprintf(", allowing %v", allowed)
	}
	access.Note(ctx, note)
}

// noteReply leaves out a typed answer, which might be a secret.
func noteReply(ctx context.Context, question task.Question, reply task.Reply) {
	verb := "answered"
	if !reply.Granted {
		verb = "denied"
	} else if question.Type == task.Approval {
		verb = "approved"
	}
	note := verb + " " + question.ID
	if question.Risk != "" {
		note += fmt.Sprintf(" (%s)", question.Risk)
	}
	access.Note(ctx, note)
}

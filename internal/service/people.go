package service

import (
	"context"
	"time"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// Answer settles a task's open question. A bad answer leaves it open.
func (s *Service) Answer(ctx context.Context, id string, answer wire.Answer) (task.Task, error) {
	if _, err := s.record(ctx, id); err != nil {
		return task.Task{}, err
	}
	record, err := s.Tasks.Answer(ctx, id, func(waiting task.Task) (task.Reply, error) {
		question := waiting.Question
		switch {
		case question == nil:
			return task.Reply{}, wire.Conflict("%s is %s and has no open question; `fleetctl get %s` shows what was answered", id, waiting.Status, id)
		case answer.Question != "" && answer.Question != question.ID:
			return task.Reply{}, wire.Conflict("that question is closed; the open one is %s: %s", question.ID, question.Prompt)
		case time.Now().After(question.ExpiresAt):
			return task.Reply{}, wire.Conflict("the question expired at %s, which counts as a no; submit the task again", question.ExpiresAt.Format(time.RFC3339))
		case answer.Approve && question.Type != task.Approval && question.Type != task.Handoff:
			return task.Reply{}, wire.Invalid("this is no approval; use `fleetctl answer %s VALUE` for: %s", id, question.Prompt)
		case answer.Approve:
			answer.Answer = "approve"
		}
		reply, err := question.Settle(answer.Answer, answer.Deny)
		if err != nil {
			return reply, wire.Invalid("the task still waits; %v", err)
		}
		reply.Token = access.From(ctx).Name
		if reply.By = reply.Token; answer.By != "" {
			reply.By = answer.By + " (" + reply.Token + ")"
		}
		noteReply(ctx, *question, reply)
		return reply, mayReply(ctx, *question, reply)
	})
	return s.view(record), err
}

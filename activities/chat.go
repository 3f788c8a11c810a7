package activities

import (
	"context"
	"errors"

	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

// chat answers a flow's prompt. A model's failure is the node's to report.
func (s server) chat(ctx context.Context, in task.ChatInput) (served task.Served, err error) {
	event := newEvent(in.Call, task.ModelAnswered)
	record, err := s.Tasks.Store.Task(ctx, in.Task)
	if err != nil {
		return served, err
	}
	if limit := record.Task.Spec.MaxModelCalls; in.ModelCalls >= limit {
		served.Failure = task.Fail(task.StepLimit, "MAX_MODEL_CALLS", "the task has used its %d calls of a model; raise --max-model-calls", limit)
		return served, nil
	}
	prompt, err := store.Value[string](ctx, s.Tasks.Store, in.Prompt)
	if err != nil {
		return served, err
	}
	text, used, err := s.Agent.Chat(ctx, prompt)
	if failure, failed := errors.AsType[*task.Failure](err); failed {
		served.Failure, served.ModelCalls = failure, min(used.Requests, 1)
		return served, nil
	} else if err != nil {
		return served, err
	}
	if served.Text, err = store.PutValue(ctx, s.Tasks.Store, in.Call, "answer", text); err != nil {
		return served, err
	}
	served.ModelCalls, event.Message, event.Usage = 1, "The chat model answered", []task.Usage{usageOf(used)}
	return served, s.Tasks.Store.AddEvent(ctx, in.Task, event)
}

package store

import (
	"bytes"
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/phonefleet/phonefleet/internal/task"
)

// A Record is a task as users read it, and what only the server needs.
type Record struct {
	Task task.Task `json:"task"`
	// RequestHash tells a repeated submission from another with the same idempotency key.
	RequestHash string `json:"request_hash"`
	// SubmitSpan and TaskSpan are W3C traceparents.
	SubmitSpan string `json:"submit_span"`
	TaskSpan   string `json:"task_span"`
	// FirstAttempt is the attempt that the current workflow began with.
	FirstAttempt int `json:"first_attempt"`
	Retries      int `json:"retries,omitempty"`
	// Started is set once Temporal is known to have the current workflow.
	Started    bool   `json:"started,omitempty"`
	Screenshot string `json:"screenshot,omitempty"`
	Transcript string `json:"transcript,omitempty"`
	// RiskWords are the operator's, for the host that judges a flow's moves.
	RiskWords map[task.Risk][]string `json:"risk_words,omitempty"`
	// Asked is the task's latest question.
	Asked *Asked `json:"asked,omitempty"`
	Hand  Hand   `json:"hand,omitzero"`

	// Revision rises with each write.
	Revision uint64 `json:"-"`
}

// Asked is a question, what an approval of it would cover, and the reply.
type Asked struct {
	task.AskInput
	Reply *task.Reply `json:"reply,omitempty"`
	// Heard is set once the workflow has read the reply.
	Heard bool `json:"heard,omitempty"`
}

// In reports whether the question belongs to this very step.
func (a *Asked) In(call task.Call) bool {
	return a != nil && a.Attempt == call.Attempt && a.Step == call.Step
}

// Approves reports whether a person approved this very move: that of the step, or for a flow that with its key.
func (a *Asked) Approves(call task.Call, move task.Move) bool {
	return a != nil && a.Reply != nil && a.Reply.Granted && a.Question.Type == task.Approval &&
		(move.Key != "" || a.In(call)) && a.Move.Key == move.Key && bytes.Equal(a.Move.Action, move.Action)
}

// CreateTask stores a new task, or returns ErrExists.
func (s *Store) CreateTask(ctx context.Context, record Record) (_ Record, err error) {
	record.Revision, err = create(ctx, s.tasks, record.Task.ID, record)
	return record, err
}

// Task returns a task, or ErrNotFound.
func (s *Store) Task(ctx context.Context, id string) (Record, error) {
	record, revision, err := get[Record](ctx, s.tasks, id)
	record.Revision = revision
	return record, err
}

// ChangeTask applies change to the latest record by compare-and-set, unless
// change declines, and returns the record as it then stands.
func (s *Store) ChangeTask(ctx context.Context, id string, change func(*Record) bool) (Record, error) {
	for {
		record, err := s.Task(ctx, id)
		if err != nil || !change(&record) {
			return record, err
		}
		data, err := encode(record)
		if err != nil {
			return Record{}, err
		}
		record.Revision, err = s.tasks.Update(ctx, id, data, record.Revision)
		if !errors.Is(err, jetstream.ErrKeyRevisionMismatch) {
			return record, err
		}
	}
}

// EachTask visits every task.
func (s *Store) EachTask(ctx context.Context, visit func(Record)) error {
	return scan(ctx, s.tasks, jetstream.AllKeys, func(record Record, revision uint64) {
		record.Revision = revision
		visit(record)
	})
}

package mcp

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const maxEvents = 200

func (f front) taskTools() []tool {
	return []tool{
		newTool("start_task", access.Submitter, "Have a phone do something that is said in plain words. Returns at once; follow the task with get_task. It goes on if you disconnect.", f.startTask),
		newTool("get_task", access.Viewer, "Read a task's status, open question and result. With wait_seconds, wait for it to ask or to end. Only a result with verified true was checked on the phone.", f.getTask),
		newTool("get_task_events", access.Viewer, "Read a task's log. Give next_after_seq back as after_seq to read on.", f.getEvents),
		newTool("cancel_task", access.Submitter, "Stop a task. Harmless on one that has ended.", f.cancelTask),
		newTool("answer_task", access.Submitter, "Answer the question that a task waits on. Allowing a risky action needs the approver role; otherwise tell your user, who can approve it in the dashboard.", f.answerTask),
	}
}

type startArguments struct {
	Instruction string            `json:"instruction" pattern:"\\S" maxLength:"4000" doc:"What to do, such as: Open Settings and view battery information. With subtasks, it only names the whole."`
	Subtasks    []subtaskArgument `json:"subtasks,omitempty" minItems:"1" maxItems:"20" doc:"Goals that run in order on one phone. Each must be verified before the next begins."`
	Terms
}

type subtaskArgument struct {
	ID          string `json:"id,omitempty" pattern:"^[A-Za-z0-9][A-Za-z0-9._-]*$" maxLength:"80"`
	Instruction string `json:"instruction" pattern:"\\S" maxLength:"4000"`
}

func (f front) startTask(ctx context.Context, in startArguments) (taskState, error) {
	instruction := strings.TrimSpace(in.Instruction)
	if len(in.Subtasks) == 0 {
		return f.submit(ctx, part{"instruction", func(s *task.Spec) { s.Goal = instruction }}, in.Terms)
	}
	var subtasks []task.Subtask
	for i, given := range in.Subtasks {
		if given.ID != "" && slices.ContainsFunc(subtasks, func(earlier task.Subtask) bool { return earlier.Name == given.ID }) {
			return taskState{}, wire.Invalid("subtasks.%d.id: %q is used twice; give each its own", i, given.ID)
		}
		subtasks = append(subtasks, task.Subtask{Name: given.ID, Goal: strings.TrimSpace(given.Instruction)})
	}
	return f.submit(ctx, part{"subtasks", func(s *task.Spec) {
		s.Name, s.Subtasks = fmt.Sprintf("%.*s", task.MaxTextLength, instruction), subtasks
	}}, in.Terms)
}

// TaskID is the argument that names a task.
type TaskID struct {
	ID string `json:"task_id"`
}

type getTaskArguments struct {
	TaskID
	Patience
}

func (f front) getTask(ctx context.Context, in getTaskArguments) (taskView, error) {
	in.await(ctx, func(ctx context.Context, enough func()) error {
		return f.Service.Watch(ctx, in.ID, math.MaxInt, func(update wire.Update) {
			if update.Task != nil && update.Task.Question != nil {
				enough()
			}
		})
	})
	now, err := f.Service.Task(ctx, in.ID)
	if err != nil {
		return taskView{}, unknown("task_id", err)
	}
	return viewOf(now), nil
}

type eventsArguments struct {
	TaskID
	After int `json:"after_seq,omitempty" minimum:"0" maximum:"1000000000" default:"0"`
}

type eventsView struct {
	ID     string      `json:"task_id"`
	Events []eventView `json:"events"`
	Next   int         `json:"next_after_seq"`
}

type eventView struct {
	Seq     int            `json:"seq"`
	Time    time.Time      `json:"timestamp"`
	Type    task.EventType `json:"type"`
	Worker  *string        `json:"worker_id"` // the phone, since each has a worker of its own
	Payload eventPayload   `json:"payload"`
}

type eventPayload struct {
	Message string `json:"message"`
	Attempt int    `json:"attempt"`
	Step    int    `json:"step,omitempty"`
	Node    string `json:"node,omitempty"`
}

func (f front) getEvents(ctx context.Context, in eventsArguments) (eventsView, error) {
	events, err := f.Service.Events(ctx, in.ID, in.After)
	view := eventsView{ID: in.ID, Events: []eventView{}, Next: in.After}
	for _, e := range events[:min(len(events), maxEvents)] {
		view.Events = append(view.Events, eventView{e.Seq, e.Time, e.Type, orNull(e.Device),
			eventPayload{fmt.Sprintf("%.*s", maxTextLength, e.Message), e.Attempt, e.Step, e.Node}})
		view.Next = e.Seq
	}
	return view, unknown("task_id", err)
}

type cancelView struct {
	taskState
	Requested bool `json:"cancellation_requested"`
}

func (f front) cancelTask(ctx context.Context, in TaskID) (cancelView, error) {
	now, err := f.Service.Cancel(ctx, in.ID)
	if now.ID != "" {
		access.Note(ctx, now.ID)
	}
	if refusal, refused := errors.AsType[*wire.Refusal](err); refused && refusal.Status == http.StatusConflict && now.Status.Final() {
		err = nil
	}
	return cancelView{taskState{now.ID, now.Status}, now.CancelRequested}, unknown("task_id", err)
}

type answerArguments struct {
	TaskID
	// An empty id would answer whatever is open, which the agent may not have read.
	Question string `json:"question_id" minLength:"1"`
	Answer   string `json:"answer" doc:"A text, or the id of one of the question's options, such as allow or deny."`
}

func (f front) answerTask(ctx context.Context, in answerArguments) (taskState, error) {
	now, err := f.Service.Answer(ctx, in.ID, wire.Answer{Question: in.Question, Answer: in.Answer, By: "an MCP client"})
	return taskState{now.ID, now.Status}, culprits{http.StatusNotFound: "task_id", http.StatusConflict: "question_id", http.StatusUnprocessableEntity: "answer"}.name(err)
}

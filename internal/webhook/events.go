package webhook

import (
	"context"

	"github.com/phonefleet/phonefleet/internal/health"
	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

type question struct {
	Type     task.EventType `json:"type"`
	Task     string         `json:"task_id"`
	Goal     string         `json:"goal"`
	Device   string         `json:"device"`
	Question *task.Question `json:"waiting_for_user"`
}

// Send delivers a task's open question.
func (h *Hook) Send(ctx context.Context, waiting task.Task) error {
	return post(ctx, h, waiting.Question.ID,
		question{Type: task.TaskWaitingForUser, Task: waiting.ID, Goal: waiting.Spec.Title(), Device: waiting.Device, Question: waiting.Question})
}

// SendRun delivers the summary of a run that has ended.
func (h *Hook) SendRun(ctx context.Context, ended run.Run) error {
	return post(ctx, h, ended.ID+"_finished", struct {
		Type string `json:"type"`
		run.Run
	}{"run.finished", ended})
}

// SendMiss tells of a scheduled run that did not start.
func (h *Hook) SendMiss(ctx context.Context, missed task.Miss) error {
	return post(ctx, h, missed.ID+"_missed", struct {
		Type string `json:"type"`
		task.Miss
	}{"schedule.missed", missed})
}

// SendAlert tells of phones that were lost together, or are back.
func (h *Hook) SendAlert(ctx context.Context, alert health.Alert, ended bool) error {
	event := "raised"
	if ended {
		event = "ended"
	}
	return post(ctx, h, alert.ID+"_"+event, struct {
		Type string `json:"type"`
		health.Alert
	}{"alert." + event, alert})
}

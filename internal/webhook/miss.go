package webhook

import (
	"context"

	"github.com/phonefleet/phonefleet/internal/task"
)

// SendMiss tells of a scheduled run that did not start, once. Its id lets the receiver drop a repeat.
func (h *Hook) SendMiss(ctx context.Context, missed task.Miss) error {
	return post(ctx, h, missed.ID+"_missed", struct {
		Type string `json:"type"`
		task.Miss
	}{"schedule.missed", missed})
}

package webhook

import (
	"context"

	"github.com/phonefleet/phonefleet/internal/run"
)

// SendRun delivers the summary of a run that has ended, once. Its id lets the receiver drop a repeat.
func (h *Hook) SendRun(ctx context.Context, ended run.Run) error {
	return post(ctx, h, ended.ID+"_finished", struct {
		Type string `json:"type"`
		run.Run
	}{"run.finished", ended})
}

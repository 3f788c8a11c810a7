package webhook

import (
	"context"

	"github.com/phonefleet/phonefleet/internal/health"
)

// SendAlert tells of phones that were lost together, or are back, once. Its id lets the receiver drop a repeat.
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

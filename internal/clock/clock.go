// Package clock waits in a way that a context can end.
package clock

import (
	"context"
	"time"
)

// Pause reports whether ctx outlived the wait.
func Pause(ctx context.Context, wait time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}

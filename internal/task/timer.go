package task

import (
	"crypto/sha256"
	"encoding/hex"
)

// The workflow that a timer's schedule starts, and its one activity.
const (
	TimerWorkflow = "Timer"
	FireActivity  = "Fire"
)

// A Tick is the input of both. It is stored in schedules, so add to it and never rename.
type Tick struct {
	Enabling string `json:"enabling"`
}

// IDFor returns the id of the task that an idempotency key stands for.
func IDFor(idempotencyKey string) string {
	sum := sha256.Sum256([]byte(idempotencyKey))
	return "task-" + hex.EncodeToString(sum[:10])
}

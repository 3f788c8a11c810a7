package activities

import (
	"context"

	"github.com/phonefleet/phonefleet/internal/task"
)

// fillChecks puts the fields of the task's resources into its checks. Only the masked ones may leave the worker.
func (p *phone) fillChecks(ctx context.Context, in task.VerifyInput) (masked, revealed []task.Check, err error) {
	record, err := p.store.Task(ctx, in.Task)
	if err != nil {
		return nil, nil, err
	}
	if masked, err = record.Task.Fill(in.Expect, task.SecretMask); err != nil {
		return nil, nil, err
	}
	revealed, err = record.Task.Fill(in.Expect, func(input string) string { return p.secrets.opened.Values[input] })
	return masked, revealed, err
}

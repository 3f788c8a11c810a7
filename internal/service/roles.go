package service

import (
	"context"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/task"
)

// mayRun refuses a spec that asks for more than the caller's role may. It guards submitting and retrying alike.
func mayRun(ctx context.Context, spec task.Spec) error {
	if spec.Selftest != nil { // it can reboot a phone, and secrets are not masked in its transcript
		return access.Require(ctx, access.Admin, "run a self-test")
	}
	if tests := spec.Instrumentation; tests != nil && tests.LoadsCode() != "" {
		return access.Require(ctx, access.Admin, "give a test runner the argument "+tests.LoadsCode()+", since that runs code other than the tests")
	}
	if len(spec.Allow) > 0 {
		return access.Require(ctx, access.Approver, "run a task with `allow`, since that approves risky actions beforehand")
	}
	return nil
}

// mayReply judges the settled reply and not the request, since a typed "yes" approves too.
func mayReply(ctx context.Context, question task.Question, reply task.Reply) error {
	if !reply.Granted || question.Type == task.TextQuestion || question.Type == task.SelectOption {
		return nil
	}
	return access.Require(ctx, access.Approver, "approve a risky action or a handoff")
}

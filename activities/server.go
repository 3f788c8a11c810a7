package activities

import (
	"context"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"

	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wiring"
)

type server wiring.Server

// RegisterServer adds the activities that touch no phone to the server's worker.
func RegisterServer(registry worker.ActivityRegistry, options wiring.Server) {
	s := server(options)
	register(registry, task.LeaseActivity, s.lease)
	register(registry, task.DecideActivity, s.decide)
	register(registry, task.ChatActivity, s.chat)
	register(registry, task.AskActivity, s.ask)
	register(registry, task.NotifyActivity, s.notify)
	register(registry, task.ResumeActivity, s.Tasks.Resume)
	register(registry, task.ReleaseActivity, s.release)
	register(registry, task.FinishActivity, s.finish)
	register(registry, task.HandOverActivity, s.Tasks.HandOver)
	register(registry, task.ExpireActivity, s.Tasks.Expire)
	register(registry, task.HoldActivity, s.hold)
	s.registerReplay(registry)
	registerTimers(registry, s.Triggers)
}

// lease first checks the provider, so that a bad key costs no phone's time.
func (s server) lease(ctx context.Context, in task.LeaseInput) (struct{}, error) {
	record, err := s.Tasks.Store.Task(ctx, in.Task)
	if spec := record.Task.Spec; err == nil && spec.Selftest == nil && spec.Manual == nil && spec.Flow == nil && spec.Instrumentation == nil && !spec.Replays() {
		err = s.Agent.CheckProvider(ctx, spec.Provider)
	}
	if words := s.Agent.RiskWords(); err == nil && len(words) > 0 {
		err = s.Tasks.SetRiskWords(ctx, in.Task, words)
	}
	if err != nil {
		return struct{}{}, err
	}
	workflow := activity.GetInfo(ctx).WorkflowExecution
	return struct{}{}, s.Tasks.Enqueue(ctx, workflow.ID, workflow.RunID, in)
}

func (s server) ask(ctx context.Context, in task.AskInput) (task.Asked, error) {
	question, err := s.Tasks.Ask(ctx, in, s.ApprovalTimeout)
	return task.Asked{Question: question, Webhook: s.Webhook != nil}, err
}

func (s server) notify(ctx context.Context, call task.Call) (struct{}, error) {
	record, err := s.Tasks.Store.Task(ctx, call.Task)
	if err != nil || s.Webhook == nil || record.Task.Question == nil || !record.Asked.In(call) {
		return struct{}{}, err
	}
	return struct{}{}, s.Webhook.Send(ctx, record.Task)
}

func (s server) release(ctx context.Context, in task.ReleaseInput) (task.Effects, error) {
	return s.Tasks.Release(ctx, activity.GetInfo(ctx).WorkflowExecution.ID, in)
}

func (s server) hold(ctx context.Context, call task.Call) (struct{}, error) {
	return struct{}{}, s.Tasks.Hold(ctx, call)
}

func (s server) finish(ctx context.Context, in task.FinishInput) (struct{}, error) {
	return struct{}{}, s.Tasks.End(ctx, in.Task, activity.GetInfo(ctx).WorkflowExecution.ID, in.Result)
}

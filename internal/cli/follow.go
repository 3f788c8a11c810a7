package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/report"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// cancelTimeout is how long an interrupted command waits to see its task end.
const cancelTimeout = 20 * time.Second

func newWatch(ctx context.Context, out Printer, fleet *client.Client, id string, onEvent func(task.Event)) *client.Watch {
	person := &asker{out: out, fleet: fleet}
	return &client.Watch{
		Client: fleet,
		ID:     id,
		OnOutage: func(error) {
			out.Note("Lost the connection to fleetd. The task is safe; waiting for fleetd to return.")
		},
		OnUpdate: func(update wire.Update) {
			if update.Event != nil {
				onEvent(*update.Event)
			}
			if now := update.Task; now != nil {
				if now.Question == nil && now.Reason != "" {
					out.Note("Waiting: %s", now.Reason)
				}
				person.show(ctx, *now)
			}
		},
	}
}

// follow prints a task's steps and then its result. It owns the task if an interrupt is to cancel it.
func follow(ctx context.Context, out Printer, fleet *client.Client, id string, owns bool) (task.Task, error) {
	watch := newWatch(ctx, out, fleet, id, out.Event)
	watch.Accepted = true
	ended, err := watch.Wait(ctx)
	interrupted := err != nil && ctx.Err() != nil
	if interrupted && !owns {
		return ended, leftRunning("task", id)
	}
	if interrupted {
		out.Note("Interrupted; cancelling the task. Interrupt again to leave at once.")
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
		defer cancel()
		_, _ = fleet.Cancel(ctx, id) // the watch shows whether it took, or the task ended first
		if ended, err = watch.Wait(ctx); err != nil {
			return ended, exit{code: task.ExitInterrupted, err: fmt.Errorf("interrupted, and the task was not seen to end; run `fleetctl cancel %s`", id)}
		}
	}
	if err != nil {
		return ended, err
	}
	out.Line("")
	Show(out, ended, out.Task)
	if interrupted {
		return ended, exit{code: task.ExitInterrupted}
	}
	return ended, nil
}

func leftRunning(kind, id string) error {
	return exit{code: task.ExitInterrupted, err: fmt.Errorf("interrupted; the %s goes on, and `fleetctl watch %s` follows it", kind, id)}
}

// Watch streams a task's events or a run's cases, and ends with its verdict. An interrupt leaves it running.
func Watch(ctx context.Context, out Printer, fleet *client.Client, id string, reports Reports) error {
	if IsRun(id) {
		return watchRun(ctx, out, fleet, id, reports)
	}
	ended, err := newWatch(ctx, out, fleet, id, func(event task.Event) { Show(out, event, out.Event) }).Wait(ctx)
	if err != nil {
		return err
	}
	out.Line("")
	out.Task(ended)
	return reports.writeAfter(ctx, out, fleet, report.OfTask(ended), verdict(ended))
}

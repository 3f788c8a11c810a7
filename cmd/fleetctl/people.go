package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const idHelp = "ID is a task's, for whatever it asks now, or a question's, to be sure which is answered."

func reply(ctx context.Context, s session, id string, answer wire.Answer) error {
	taskID, _, isQuestion := strings.Cut(id, ".")
	if answer.By = cli.UserName(); isQuestion {
		answer.Question = id
	}
	answered, err := s.fleet.Answer(ctx, taskID, answer)
	return show(s, answered, err, func(task.Task) { s.out.Line("Replied to: %s", answered.Replies[len(answered.Replies)-1].Prompt) })
}

func approveCommand() *cobra.Command {
	return onTask(&cobra.Command{
		Use:     "approve ID",
		Short:   "Let a waiting task take its one risky action, or hand its phone back",
		Long:    "Let a waiting task take its one risky action, or hand its phone back.\n\n" + idHelp,
		Example: `  fleetctl get --screenshot screen.png "$id" && fleetctl approve "$id"`,
	}, func(ctx context.Context, s session, id string) error {
		return reply(ctx, s, id, wire.Answer{Approve: true})
	})
}

func denyCommand() *cobra.Command {
	return onTask(&cobra.Command{
		Use:     "deny ID",
		Short:   "Say no to a waiting task, which then fails",
		Long:    "Say no to a waiting task, which then fails.\n\n" + idHelp,
		Example: `  fleetctl deny "$id"`,
	}, func(ctx context.Context, s session, id string) error {
		return reply(ctx, s, id, wire.Answer{Deny: true})
	})
}

func answerCommand() *cobra.Command {
	command := onTask(&cobra.Command{
		Use:     "answer ID VALUE",
		Short:   "Answer a waiting task's question",
		Long:    "Answer a waiting task's question. The answer is stored, so it is no way to give a secret.\n\n" + idHelp,
		Example: `  fleetctl answer "$id" "Blue mug"`,
	}, func(ctx context.Context, s session, id string) error {
		return reply(ctx, s, id, wire.Answer{Answer: s.args[1]})
	})
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 2 || args[0] == "" {
			return errors.New("give a task id and one answer, in quotes if it has spaces")
		}
		return nil
	}
	return command
}

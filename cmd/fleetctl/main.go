// Command fleetctl submits tasks to a Phonefleet server and reads what became of them.
package main

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/client"
)

func main() {
	root := cli.Group(&cobra.Command{
		Use:   "fleetctl",
		Short: "Run tasks on a fleet of phones",
		Long: `Run tasks on a fleet of phones.

On fleetd's own machine nothing needs to be set. Elsewhere, set FLEET_SERVER
and either FLEET_TOKEN or FLEET_TOKEN_FILE.`,
		Example: `  fleetctl devices
  fleetctl submit --wait "Open Settings and view battery information"
  source <(fleetctl completion bash)`,
	}, submitCommand(), getCommand(), artifactsCommand(), eventsCommand(), watchCommand(), listCommand(), reportCommand(), historyCommand(), cancelCommand(), retryCommand(),
		approveCommand(), denyCommand(), answerCommand(), decideCommand(), secretCommand(), tokenCommand(), hostCommand(), auditCommand(), doctorCommand(), healthCommand(), storageCommand(),
		leaseCommand(), execCommand(), shellCommand(), screenshotCommand(), mcpCommand(),
		devicesCommand(), screenCommand(), deviceCommand(), resourceCommand(), scheduleCommand(), buildCommand(), installCommand(), flowCommand(), lintCommand(), evalCommand())
	root.PersistentFlags().String("server", "", "fleetd's `URL` (default: the fleetd on this machine)")
	root.PersistentFlags().String("token-file", "", "read the token from this `FILE`")
	os.Exit(cli.Main(root))
}

// A session is what a command works with.
type session struct {
	out   cli.Printer
	fleet *client.Client
	args  []string
}

func open(command *cobra.Command, args []string) (session, error) {
	settings, err := cli.Settings(command, config.Defaults())
	return session{out: cli.PrinterOf(command), fleet: client.New(settings), args: args}, err
}

func run(do func(context.Context, session) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		s, err := open(command, args)
		if err != nil {
			return err
		}
		return do(command.Context(), s)
	}
}

// show prints what a call returned, unless it failed.
func show[T any](s session, value T, err error, forPerson func(T)) error {
	if err == nil {
		cli.Show(s.out, value, forPerson)
	}
	return err
}

// one accepts a single argument that is not empty.
func one(what string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) != 1 || strings.TrimSpace(args[0]) == "" {
			return errors.New("give one " + what)
		}
		args[0] = strings.TrimSpace(args[0])
		return nil
	}
}

// completeFrom offers what the server lists, if it answers before the user would notice.
func completeFrom(list func(context.Context, *client.Client) []cobra.Completion) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		s, err := open(command, args)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		ctx, cancel := context.WithTimeout(command.Context(), time.Second)
		defer cancel()
		return list(ctx, s.fleet), cobra.ShellCompDirectiveNoFileComp
	}
}

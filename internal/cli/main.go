// Package cli is what Phonefleet's commands share: exit codes, printing, and submitting and following a task or a run.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/task"
)

// ExitCodesHelp ends the help of a command that waits for a task.
const ExitCodesHelp = `Exit codes: 0 succeeded, 1 the task failed, 2 bad usage or input, 3 a person is
needed (with --no-handoff), 4 step limit, 5 the fleet's fault (no phone, server
or provider), 6 cancelled, 130 interrupted. A run gives 1 if any case failed,
else 5 if any had a fleet error or did not run.`

// An exit ends a command with a code. Without an error, all has been said already.
type exit struct {
	code int
	err  error
}

func (e exit) Error() string { return fmt.Sprint(e.err) }
func (e exit) Unwrap() error { return e.err }

// These end a command that has already printed why.
var (
	ErrFailed     error = exit{code: task.ExitFailed}
	ErrBadInput   error = exit{code: task.ExitUsage}
	ErrFleetFault error = exit{code: task.ExitFleet}
)

// Usage marks an error as the user's to mend. It keeps nil.
func Usage(err error) error {
	if err == nil {
		return nil
	}
	return exit{code: task.ExitUsage, err: err}
}

// ExitWith ends a command with the code of a run or another program, once all has been said.
func ExitWith(code int) error {
	if code == task.ExitOK {
		return nil
	}
	return exit{code: code}
}

// verdict is how a command ends that waited for the task.
func verdict(ended task.Task) error {
	switch {
	case ended.Status == task.Succeeded:
		return nil
	case ended.Status == task.Cancelled:
		return exit{code: task.ExitCancelled}
	case ended.Failure.Category == task.StepLimit:
		return exit{code: task.ExitStepLimit}
	case ended.Failure.Fault == task.FleetFault:
		return ErrFleetFault
	default:
		return ErrFailed
	}
}

// Main runs a command line and returns its exit code. The commands' context
// ends at the first SIGINT or SIGTERM, and a second one ends the process.
func Main(root *cobra.Command) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)

	root.SilenceErrors, root.SilenceUsage = true, true
	if build, ok := debug.ReadBuildInfo(); ok {
		root.Version = build.Main.Version
	}
	root.PersistentFlags().Bool("json", false, "print JSON on standard output, and progress on standard error")
	root.PersistentFlags().String("config", "", "read settings from this YAML `FILE`")
	root.PersistentFlags().String("data-dir", "", "fleetd's data `DIR` (default ~/.phonefleet)")
	parsed := false
	root.PersistentPreRun = func(*cobra.Command, []string) { parsed = true }

	command, err := root.ExecuteContextC(ctx)
	if err != nil && !parsed {
		err = Usage(fmt.Errorf("%s; see `%s --help`", strings.Join(strings.Fields(err.Error()), " "), command.CommandPath()))
	}
	ending := classify(ctx, err)
	if ending.err != nil {
		out := PrinterOf(command)
		out.JSON = out.JSON || !parsed && slices.Contains(os.Args, "--json")
		out.failure(root.Name(), ending)
	}
	return ending.code
}

func classify(ctx context.Context, err error) exit {
	if ending, ok := errors.AsType[exit](err); ok {
		return ending
	}
	switch {
	case err == nil:
		return exit{code: task.ExitOK}
	case ctx.Err() != nil:
		return exit{code: task.ExitInterrupted, err: errors.New("interrupted")}
	case client.Refused(err):
		return exit{code: task.ExitUsage, err: err}
	default:
		return exit{code: task.ExitFleet, err: err}
	}
}

// Settings loads the configuration with the command's flags.
func Settings(command *cobra.Command, defaults config.Config) (config.Config, error) {
	settings, err := config.Load(command.Flags(), defaults)
	return settings, Usage(err)
}

// AddLogFlags adds the flags of a long-running command's log.
func AddLogFlags(command *cobra.Command) {
	command.PersistentFlags().String("log-level", "", "debug, info, warn or error")
	command.PersistentFlags().String("log-format", "", "text or json")
}

// Complete lets the shell offer a flag's values.
func Complete[T ~string](command *cobra.Command, flag string, choices []T) {
	var values []string
	for _, choice := range choices {
		values = append(values, string(choice))
	}
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

// RefuseEmpty refuses the first of these flags that was given as a blank text.
// That is an unset variable in a script, which would otherwise drop a condition silently.
func RefuseEmpty(command *cobra.Command, names ...string) error {
	for _, name := range names {
		if flag := command.Flags().Lookup(name); flag != nil && flag.Changed && strings.TrimSpace(flag.Value.String()) == "" {
			return fmt.Errorf("--%s is empty; give it a value, or leave it out", name)
		}
	}
	return nil
}

// Group returns a command that only holds others, and refuses a misspelt one.
func Group(command *cobra.Command, children ...*cobra.Command) *cobra.Command {
	command.AddCommand(children...)
	command.SuggestionsMinimumDistance = 2
	command.Args = func(command *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		if near := command.SuggestionsFor(args[0]); len(near) > 0 {
			return fmt.Errorf("unknown command %q (did you mean %q?)", args[0], near[0])
		}
		return fmt.Errorf("unknown command %q", args[0])
	}
	command.RunE = func(command *cobra.Command, _ []string) error { return command.Help() }
	return command
}

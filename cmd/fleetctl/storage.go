package main

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func storageCommand() *cobra.Command {
	command := cli.Group(&cobra.Command{
		Use:   "storage",
		Short: "Show what the server stores, and the room that is left",
		Example: `  fleetctl storage
  fleetctl storage prune --older-than 7d`,
	}, pruneCommand())
	command.RunE = run(func(ctx context.Context, s session) error {
		storage, err := s.fleet.Storage(ctx)
		return show(s, storage, err, func(storage wire.Storage) { printStorage(s.out, storage) })
	})
	return command
}

func printStorage(out cli.Printer, storage wire.Storage) {
	limit, retention := "no cap", "for good"
	if storage.CapBytes > 0 {
		limit = "cap " + wire.Megabytes(storage.CapBytes)
	}
	if storage.Retention > 0 {
		retention = "for " + storage.Retention.String()
	}
	out.Line("Stored  %s (%s)", wire.Megabytes(storage.UsedBytes), limit)
	if storage.FreeBytes != nil {
		out.Line("Free    %s (at least %s)", wire.Megabytes(*storage.FreeBytes), wire.Megabytes(storage.MinFreeBytes))
	}
	out.Line("Kept    %s", retention)
	if storage.Full != "" {
		out.Line("Full    %s", storage.Full)
	}
	const shownParts = 5
	parts := slices.SortedFunc(maps.Keys(storage.Parts), func(a, b string) int {
		return cmp.Or(cmp.Compare(storage.Parts[b], storage.Parts[a]), cmp.Compare(a, b))
	})
	var rows [][]string
	for _, part := range parts[:min(len(parts), shownParts)] {
		rows = append(rows, []string{part, wire.Megabytes(storage.Parts[part])})
	}
	out.Line("")
	out.Table("LARGEST SIZE", rows)
}

func pruneCommand() *cobra.Command {
	var age lifetime
	command := &cobra.Command{
		Use:     "prune",
		Short:   "Delete for good the tasks and runs that ended some time ago, and what only they needed",
		Example: `  fleetctl storage prune --older-than 7d`,
		RunE: run(func(ctx context.Context, s session) error {
			pruned, err := s.fleet.Prune(ctx, time.Duration(age))
			return show(s, pruned, err, func(p wire.Pruned) {
				s.out.Line("Deleted runs: %d, tasks: %d, artifacts: %d, builds: %d, files: %d (%s)", p.Runs, p.Tasks, p.Artifacts, p.Builds, p.Files, wire.Megabytes(p.Bytes))
			})
		}),
	}
	command.Flags().Var(&age, "older-than", "delete what ended more than this `TIME` ago, like 7d or 12h")
	command.Args = cobra.MatchAll(cobra.NoArgs, func(command *cobra.Command, _ []string) error { return command.ValidateRequiredFlags() }) // so that it is bad usage
	cobra.CheckErr(command.MarkFlagRequired("older-than"))
	return command
}

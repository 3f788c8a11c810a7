package main

import (
	"context"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func auditCommand() *cobra.Command {
	var filter wire.AuditFilter
	var since string
	command := &cobra.Command{
		Use:     "audit",
		Short:   "Show who changed what, and who was refused, newest first",
		Example: `  fleetctl audit --since 2d --limit 1000 --json`,
		Args:    cobra.NoArgs,
		RunE: run(func(ctx context.Context, s session) (err error) {
			if filter.Since, err = parseSince(since, time.Now()); err != nil {
				return cli.Usage(err)
			}
			entries, err := s.fleet.Audit(ctx, filter)
			if err != nil {
				return err
			}
			cli.Show(s.out, entries, func(entries []wire.AuditEntry) {
				s.out.Table("SEQ TIME TOKEN ROLE ACTION OUTCOME TARGET DETAIL", auditRows(entries))
			})
			if count := len(entries); count > 0 && count == filter.Limit {
				s.out.Note("There may be older entries; add --before %d to read on.", entries[count-1].Seq)
			}
			return nil
		}),
	}
	command.Flags().StringVar(&since, "since", "", "only entries since this `TIME`: 90m, 2d, 2026-01-31 or RFC 3339")
	command.Flags().Uint64Var(&filter.Before, "before", 0, "only entries older than the one with this `SEQ`")
	command.Flags().IntVar(&filter.Limit, "limit", wire.DefaultListLimit, "at most this many entries")
	return command
}

func auditRows(entries []wire.AuditEntry) (rows [][]string) {
	for _, e := range entries {
		rows = append(rows, []string{strconv.FormatUint(e.Seq, 10), e.Time.Local().Format(time.DateTime),
			e.Token, string(e.Role), e.Action, string(e.Outcome), e.Target, e.Detail})
	}
	return rows
}

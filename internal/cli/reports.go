package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/report"
	"github.com/phonefleet/phonefleet/internal/run"
)

// hurry is how long an interrupted command gathers evidence, since a CI server soon kills it.
const hurry = 5 * time.Second

// Reports are the files that a command is to write about a task or a run.
type Reports struct {
	junit, dir string
	flags      *pflag.FlagSet
}

// AddFlags adds --junit and --report.
func (r *Reports) AddFlags(command *cobra.Command) {
	r.flags = command.Flags()
	r.flags.StringVar(&r.junit, "junit", "", "write the result as JUnit XML to this `FILE`")
	r.flags.StringVar(&r.dir, "report", "", "write an HTML report into this `DIR`")
}

func (r Reports) wanted() bool { return r.junit != "" || r.dir != "" }

// Check refuses a place that cannot be written, before hours of work depend on it.
func (r Reports) Check() error {
	for _, flag := range []string{"junit", "report"} {
		if path, _ := r.flags.GetString(flag); r.flags.Changed(flag) && strings.TrimSpace(path) == "" {
			return Usage(fmt.Errorf("--%s is empty; give it a path, or leave it out", flag))
		}
	}
	if r.dir != "" {
		if err := writable(r.dir); err != nil {
			return Usage(fmt.Errorf("--report %s cannot be written: %w; choose another folder", r.dir, err))
		}
	}
	if r.junit == "" {
		return nil
	}
	err := writable(filepath.Dir(r.junit))
	if found, missing := os.Stat(r.junit); missing == nil && !found.Mode().IsRegular() {
		err = errors.New("it is a folder or a device")
	}
	if err != nil {
		return Usage(fmt.Errorf("--junit %s cannot be written: %w; choose another file", r.junit, err))
	}
	return nil
}

func writable(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil { //nolint:gosec // a CI server's other users read reports
		return err
	}
	probe, err := os.CreateTemp(dir, ".phonefleet-*")
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// writeAfter writes the reports, and returns the ending of the command. A report that fails spoils only a success.
func (r Reports) writeAfter(ctx context.Context, out Printer, fleet *client.Client, ended run.Run, ending error) error {
	if !r.wanted() {
		return ending
	}
	gathering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(hurry, cancel) })()
	if err := report.Write(gathering, fleet, ended, r.junit, r.dir); err != nil {
		out.Note("%v", err)
		return cmp.Or(ending, ErrBadInput)
	}
	out.Field("JUnit", r.junit)
	if r.dir != "" {
		out.Field("Report", filepath.Join(r.dir, "index.html"))
	}
	return ending
}

// writeUnfinished reports on work whose end was not seen, so that CI finds no earlier run's file in its place.
func (r Reports) writeUnfinished(ctx context.Context, out Printer, fleet *client.Client, accepted run.Run, ending error) error {
	if !r.wanted() {
		return ending
	}
	asking, cancel := context.WithTimeout(context.WithoutCancel(ctx), hurry)
	defer cancel()
	if now, err := asRun(asking, fleet, accepted.ID); err == nil {
		accepted = now
	}
	return r.writeAfter(ctx, out, fleet, accepted, ending)
}

func asRun(ctx context.Context, fleet *client.Client, id string) (run.Run, error) {
	if IsRun(id) {
		return fleet.Run(ctx, id)
	}
	found, err := fleet.Task(ctx, id)
	return report.OfTask(found), err
}

// Write prints the summary of a run or a task as it stands, and writes its reports.
func (r Reports) Write(ctx context.Context, out Printer, fleet *client.Client, id string) error {
	found, err := asRun(ctx, fleet, id)
	if err != nil {
		return err
	}
	if !found.Status.Final() {
		out.Note("%s has not ended, so this is only how it stands now.", id)
	}
	Show(out, found, out.Run)
	return r.writeAfter(ctx, out, fleet, found, nil)
}

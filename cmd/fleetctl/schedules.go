package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/client"
	runs "github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

// shownMisses is how many of a schedule's missed runs a table is followed by.
const shownMisses = 3

var completeSchedules = completeFrom(func(ctx context.Context, fleet *client.Client) (names []cobra.Completion) {
	schedules, _ := fleet.Schedules(ctx)
	for _, schedule := range schedules {
		names = append(names, schedule.Name)
	}
	return names
})

func scheduleCommand() *cobra.Command {
	return cli.Group(&cobra.Command{Use: "schedule", Short: "Run suites at set times"},
		saveScheduleCommand(&cobra.Command{
			Use:     "create NAME FILE...",
			Short:   "Store a suite as it is now, and run it at set times",
			Example: `  fleetctl schedule create nightly suite.yaml --cron "0 2 * * *" --timezone Europe/Berlin`,
		}, (*client.Client).CreateSchedule),
		saveScheduleCommand(&cobra.Command{
			Use:     "update NAME [FILE...]",
			Short:   "Change a schedule's suite, times or overlap rule; what you leave out stays",
			Example: `  fleetctl schedule update nightly suite.yaml`,
		}, (*client.Client).UpdateSchedule),
		&cobra.Command{
			Use:   "list",
			Short: "List the schedules, with their next time, last run and missed runs",
			Args:  cobra.NoArgs,
			RunE: run(func(ctx context.Context, s session) error {
				schedules, err := s.fleet.Schedules(ctx)
				return show(s, schedules, err, func(schedules []runs.Schedule) { printSchedules(s.out, schedules...) })
			}),
		},
		switchScheduleCommand("pause", "Stop a schedule's firings; its runs go on"),
		switchScheduleCommand("resume", "Let a paused schedule fire again"),
		onSchedule("trigger", "Fire a schedule now, and print its run's id", triggerSchedule),
		onSchedule("delete", "Forget a schedule; its runs go on", func(ctx context.Context, s session) error {
			err := s.fleet.DeleteSchedule(ctx, s.args[0])
			return show(s, map[string]string{"deleted": s.args[0]}, err, func(map[string]string) { s.out.Line("Deleted %s.", s.args[0]) })
		}))
}

func onSchedule(verb, short string, do func(context.Context, session) error) *cobra.Command {
	return &cobra.Command{Use: verb + " NAME", Short: short, Args: one("schedule's name"), ValidArgsFunction: completeSchedules, RunE: run(do)}
}

func switchScheduleCommand(verb, short string) *cobra.Command {
	return onSchedule(verb, short, func(ctx context.Context, s session) error {
		switched, err := s.fleet.SwitchSchedule(ctx, s.args[0], verb)
		return showSchedule(s, switched, err)
	})
}

func triggerSchedule(ctx context.Context, s session) error {
	fired, err := s.fleet.TriggerSchedule(ctx, s.args[0])
	return show(s, fired, err, func(fired task.Fired) {
		if fired.Queued {
			s.out.Note("The run is queued, and starts when the schedule's earlier one has ended.")
		} else {
			s.out.Line("%s", fired.Run)
		}
	})
}

func saveScheduleCommand(command *cobra.Command, save func(*client.Client, context.Context, string, runs.ScheduleRequest) (runs.Schedule, error)) *cobra.Command {
	var submission cli.Submission
	var asked runs.ScheduleRequest
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 || strings.TrimSpace(args[0]) == "" || len(args) == 1 && command.Name() == "create" {
			return errors.New("give " + strings.TrimPrefix(command.Use, command.Name()+" "))
		}
		return nil
	}
	command.RunE = run(func(ctx context.Context, s session) error {
		if err := checkScheduleFlags(command, len(s.args) > 1); err != nil {
			return cli.Usage(err)
		}
		if len(s.args) > 1 {
			spec, err := submission.RunSpec(s.args[1:])
			if asked.Spec = &spec; err == nil {
				err = cli.UploadRun(ctx, s.fleet, spec)
			}
			if err != nil {
				return err
			}
		}
		saved, err := save(s.fleet, ctx, strings.TrimSpace(s.args[0]), asked)
		return showSchedule(s, saved, err)
	})
	submission.AddTaskFlags(command)
	submission.AddSuiteFlags(command)
	flags := command.Flags()
	flags.StringVar(&asked.Cron, "cron", "", "when to run: a cron `LINE` such as \"0 2 * * *\", or @hourly, @daily, \"@every 90m\"")
	flags.StringVar(&asked.TimeZone, "timezone", "", "read the cron line in this `ZONE`, such as Europe/Berlin (at first UTC)")
	flags.StringVar(&asked.Overlap, "overlap", "", "the `RULE` if its last run has not ended: skip (at first), queue, cancel or allow")
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName { // as `flow enable` spells it
		return pflag.NormalizedName(strings.Replace(name, "time-zone", "timezone", 1))
	})
	cli.Complete(command, "overlap", runs.Overlaps)
	return command
}

// checkScheduleFlags refuses the flags that would otherwise be ignored.
func checkScheduleFlags(command *cobra.Command, hasFiles bool) (err error) {
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		switch own := slices.Contains([]string{"cron", "timezone", "overlap"}, flag.Name); {
		case flag.Changed && own && strings.TrimSpace(flag.Value.String()) == "":
			err = fmt.Errorf("--%s is empty; give it a value", flag.Name)
		case flag.Changed && !own && !hasFiles:
			err = fmt.Errorf("--%s shapes the suite; give the suite's files too", flag.Name)
		}
	})
	return err
}

func showSchedule(s session, schedule runs.Schedule, err error) error {
	return show(s, schedule, err, func(schedule runs.Schedule) { printSchedules(s.out, schedule) })
}

func printSchedules(out cli.Printer, schedules ...runs.Schedule) {
	var rows [][]string
	for _, s := range schedules {
		next, last, result := s.Next.Format(time.RFC3339), "", ""
		switch {
		case s.Paused:
			next = "paused"
		case s.Trouble != "":
			next = "unknown"
		}
		if s.LastRun != nil {
			last, result = s.LastRun.ID, string(s.LastRun.Status)+": "+cli.Tally(s.LastRun.Counts)
		}
		if s.Queued {
			result += "; another is queued"
		}
		rows = append(rows, []string{s.Name, s.Suite, s.Cron, s.TimeZone, s.Overlap, next, strconv.Itoa(s.MissedCount), last, result})
	}
	out.Table("NAME SUITE CRON ZONE OVERLAP NEXT MISSED LAST-RUN RESULT", rows)
	for _, s := range schedules {
		if s.Trouble != "" {
			out.Line("%s: %s", s.Name, s.Trouble)
		}
		for _, miss := range s.Missed[:min(len(s.Missed), shownMisses)] {
			out.Line("%s missed %s: %s", s.Name, miss.Due.Format(time.RFC3339), miss.Reason)
		}
	}
}

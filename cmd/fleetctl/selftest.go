package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/task"
)

type selftestFlags struct {
	task.Selftest
	on, install  []string
	device, out  string
	queueTimeout time.Duration
}

// A phoneReport is what the self-test found on one phone.
type phoneReport struct {
	Device string       `json:"device"`
	Model  string       `json:"model"`
	Task   string       `json:"task_id"`
	Passed bool         `json:"passed"`
	Trials []task.Trial `json:"trials"`
	// Problem says why the trials did not run.
	Problem   string `json:"problem,omitempty"`
	RawOutput string `json:"raw_output,omitempty"`
}

func selftestCommand() *cobra.Command {
	var f selftestFlags
	command := &cobra.Command{
		Use:   "selftest [DEVICE]",
		Short: "Try each capability that phones declare, and save the raw output",
		Long: `Try each capability that phones declare, and save the raw output.

It leases each phone, works in the search field of its Settings app, and changes
no setting. Exit codes: 0 all passed, 1 a trial failed, 5 a phone could not be tried.`,
		Example: `  fleetctl device selftest --on model='Pixel*'
  fleetctl device selftest R58M123ABC --install sample.apk --permission android.permission.CAMERA --reboot`,
		Args:              cobra.MatchAll(cobra.MaximumNArgs(1), f.refuseUnclearDevice),
		ValidArgsFunction: completeDevices,
		RunE:              run(f.run),
	}
	flags := command.Flags()
	flags.StringArrayVar(&f.on, "on", nil, "try the phones that fit `key=value` (may repeat; default: all)")
	flags.StringVar(&f.device, "device", "", "try the phone with this `ID` or serial")
	flags.StringVar(&f.out, "out", "selftest", "save the raw output in this `DIR`")
	flags.StringArrayVar(&f.install, "install", nil, "also install, clear and uninstall the app in this `FILE` (one for each platform)")
	flags.StringVar(&f.Permission, "permission", "", "also grant and revoke this permission of that app")
	flags.StringVar(&f.Link, "link", "", "also open this `URL`")
	flags.BoolVar(&f.Reboot, "reboot", false, "also restart the phone, last")
	flags.DurationVar(&f.queueTimeout, "queue-timeout", 10*time.Minute, "give up on a phone that stays busy this long")
	return command
}

// refuseUnclearDevice keeps a slip, such as an unset variable in a script, from trying and perhaps restarting other phones than were meant.
func (f *selftestFlags) refuseUnclearDevice(command *cobra.Command, args []string) error {
	if slices.Contains(args, "") {
		return errors.New("DEVICE is empty; give a phone's id or serial, or leave it out to try all")
	}
	if len(args) > 0 && f.device != "" && f.device != args[0] {
		return fmt.Errorf("%s and --device %s name two phones; keep one, or select both with --on id=A,B", args[0], f.device)
	}
	return cli.RefuseEmpty(command, "device")
}

func (f *selftestFlags) run(ctx context.Context, s session) error {
	spec := task.Spec{Goal: "Self-test", Selftest: &f.Selftest, Device: cmp.Or(append(s.args, f.device)...), QueueTimeout: task.Duration(f.queueTimeout)}
	for _, paths := range f.install {
		spec.Install = append(spec.Install, task.PackageAt(strings.Split(paths, ",")...))
	}
	var err error
	spec.On, err = task.ParseSelector(f.on)
	if err := cmp.Or(err, spec.Validate(), cli.Digest(spec.Install)); err != nil {
		return cli.Usage(err)
	}
	selection := spec
	selection.Install = nil // a phone of the other platform is tried without it
	plan, err := s.fleet.Plan(ctx, selection)
	if err != nil {
		return err
	}
	if len(plan.Devices) == 0 {
		return errNoPhone
	}
	if err := os.MkdirAll(f.out, 0o750); err != nil {
		return cli.Usage(fmt.Errorf("%w; choose another --out", err))
	}
	if err := s.fleet.Upload(ctx, spec.Install); err != nil {
		return err
	}

	reports := make([]phoneReport, len(plan.Devices))
	defer func() { // what is still open after an interrupt or an error
		for _, report := range reports {
			if report.Task != "" && report.Trials == nil {
				_, _ = s.fleet.Cancel(context.WithoutCancel(ctx), report.Task)
			}
		}
	}()
	for i, phone := range plan.Devices {
		if reports[i], err = beginSelftest(ctx, s, spec, phone); err != nil {
			return err
		}
	}
	for i := range reports {
		if err := f.collect(ctx, s, &reports[i]); err != nil {
			return err
		}
	}
	cli.Show(s.out, reports, func(reports []phoneReport) { printReports(s.out, reports) })
	return verdictOf(reports)
}

func beginSelftest(ctx context.Context, s session, spec task.Spec, phone devicepool.Phone) (phoneReport, error) {
	report := phoneReport{Device: phone.ID, Model: phone.Model}
	if !takesWork(phone) {
		report.Problem = fmt.Sprintf("%s: %s", phone.State, phone.Reason)
		return report, nil
	}
	id, err := s.submitOn(ctx, phone, spec)
	report.Task = id
	return report, err
}

var unsafeInFileName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

func (f *selftestFlags) collect(ctx context.Context, s session, report *phoneReport) error {
	if report.Task == "" {
		return nil
	}
	s.out.Note("Trying %s...", report.Device)
	ended, err := s.await(ctx, report.Task)
	if err != nil {
		return err
	}
	report.Passed, report.Trials = ended.Status == task.Succeeded, ended.Trials
	if ended.Trials == nil {
		report.Problem = cmp.Or(ended.Failure, &task.Failure{Message: "it was cancelled"}).Message
		return nil
	}
	raw, err := s.fleet.Transcript(ctx, report.Task)
	if err != nil {
		return err
	}
	report.RawOutput = filepath.Join(f.out, unsafeInFileName.ReplaceAllString(report.Device, "_")+"-"+report.Task+".zip")
	return os.WriteFile(report.RawOutput, raw, 0o600)
}

func printReports(out cli.Printer, reports []phoneReport) {
	for _, report := range reports {
		out.Line("%s (%s)", report.Device, report.Model)
		if report.Problem != "" {
			out.Line("Not tried: %s", report.Problem)
			out.Line("")
			continue
		}
		var rows [][]string
		for _, trial := range report.Trials {
			rows = append(rows, []string{trial.Name, string(trial.Result), trial.Took.String(), trial.Detail})
		}
		out.Table("CAPABILITY RESULT TOOK DETAIL", rows)
		out.Line("Raw output: %s. It holds the phone's screens and log, so read it before you share it.", report.RawOutput)
		out.Line("")
	}
}

func verdictOf(reports []phoneReport) (verdict error) {
	for _, report := range reports {
		if report.Problem != "" {
			verdict = cli.ErrFleetFault
		} else if !report.Passed {
			return cli.ErrFailed
		}
	}
	return verdict
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/task"
)

type installFlags struct {
	on, builds       []string
	device, platform string
	priority         int
	queueTimeout     time.Duration
}

// An installReport is what came of an install on one phone.
type installReport struct {
	Device   string        `json:"device"`
	Model    string        `json:"model"`
	Task     string        `json:"task_id"`
	Status   task.Status   `json:"status"`
	Verified bool          `json:"verified"`
	Detail   string        `json:"detail"`
	Failure  *task.Failure `json:"failure"`
}

func installCommand() *cobra.Command {
	var f installFlags
	command := &cobra.Command{
		Use:   "install [FILE...]",
		Short: "Install files or a build on every phone that fits",
		Long: `Install files or a build on every phone that fits, each as soon as it is free.

Exit codes: 0 every phone has it, 1 a phone rejected it, 5 a phone was full, away or busy.`,
		Example: `  fleetctl install shop.apk --on pool=nightly
  fleetctl install --build shop-main`,
		RunE: run(f.run),
	}
	flags := command.Flags()
	flags.StringArrayVar(&f.builds, "build", nil, "install the newest build under this `NAME`, or NAME@DIGEST for that very one (may repeat)")
	flags.StringArrayVar(&f.on, "on", nil, "install on the phones that fit `key=value` (may repeat; default: all of the files' platforms)")
	flags.StringVar(&f.device, "device", "", "install on the phone with this `ID` or serial")
	flags.StringVar(&f.platform, "platform", "", "install on the phones of this platform: android or harmonyos")
	flags.IntVar(&f.priority, "priority", 0, "larger goes first in the queue")
	flags.DurationVar(&f.queueTimeout, "queue-timeout", time.Hour, "give up on a phone that stays busy this long")
	// An unset variable in a script must not widen the install to the whole rack.
	command.Args = func(*cobra.Command, []string) error {
		if flags.Changed("device") && f.device == "" || flags.Changed("platform") && f.platform == "" {
			return errors.New("--device or --platform is empty; give it a value, or leave it out")
		}
		return nil
	}
	return command
}

func (f *installFlags) spec(files []string) (task.Spec, error) {
	if f.platform != "" {
		f.on = append(f.on, "platform="+f.platform)
	}
	on, onErr := task.ParseSelector(f.on)
	apps, filesErr := cli.Apps(files)
	builds, buildsErr := cli.Builds(f.builds)
	spec := task.Spec{InstallOnly: true, Install: append(builds, apps...), On: on, Device: f.device, Priority: f.priority, QueueTimeout: task.Duration(f.queueTimeout)}
	return spec, cli.Usage(cmp.Or(onErr, filesErr, buildsErr, spec.Validate()))
}

func (f *installFlags) run(ctx context.Context, s session) error {
	spec, err := f.spec(s.args)
	if err != nil {
		return err
	}
	plan, err := s.fleet.Plan(ctx, spec) // which pins the builds, so that every phone gets the same
	if err != nil {
		return err
	}
	if len(plan.Devices) == 0 {
		return errNoPhone
	}
	if err := s.fleet.Upload(ctx, spec.Install); err != nil {
		return err
	}
	reports := make([]installReport, len(plan.Devices))
	defer func() { // what is still open after an interrupt or an error
		for _, report := range reports {
			if report.Task != "" && !report.Status.Final() {
				_, _ = s.fleet.Cancel(context.WithoutCancel(ctx), report.Task)
			}
		}
	}()
	for i, phone := range plan.Devices {
		if reports[i], err = beginInstall(ctx, s, plan.Spec, phone); err != nil {
			return err
		}
	}
	s.out.Note("Installing on %d phones...", len(reports))
	for i := range reports {
		if err := reports[i].await(ctx, s); err != nil {
			return err
		}
	}
	return showInstalls(s.out, reports)
}

func beginInstall(ctx context.Context, s session, spec task.Spec, phone devicepool.Phone) (installReport, error) {
	report := installReport{Device: phone.ID, Model: phone.Model}
	if !takesWork(phone) {
		report.Status, report.Failure = task.Failed, task.Fail(task.DeviceUnavailable, "PHONE_CANNOT_INSTALL", "it is %s: %s", phone.State, phone.Reason)
		return report, nil
	}
	id, err := s.submitOn(ctx, phone, spec)
	report.Task = id
	return report, err
}

func (r *installReport) await(ctx context.Context, s session) error {
	if r.Task == "" {
		return nil
	}
	ended, err := s.await(ctx, r.Task)
	r.Status, r.Verified, r.Detail, r.Failure = ended.Status, ended.Verified, ended.Answer, ended.Failure
	return err
}

func showInstalls(out cli.Printer, reports []installReport) (verdict error) {
	var rows [][]string
	for _, report := range reports {
		detail := report.Detail
		switch {
		case report.Failure != nil && report.Failure.Fault == task.AppFault:
			detail, verdict = report.Failure.Message, cli.ErrFailed
		case report.Status != task.Succeeded:
			detail, verdict = cmp.Or(report.Failure, &task.Failure{}).Message, cmp.Or(verdict, cli.ErrFleetFault)
		case !report.Verified:
			detail = fmt.Sprintf("%s (not confirmed by the phone)", detail)
		}
		rows = append(rows, []string{report.Device, report.Model, string(report.Status), detail})
	}
	cli.Show(out, reports, func([]installReport) { out.Table("DEVICE MODEL RESULT DETAIL", rows) })
	return verdict
}

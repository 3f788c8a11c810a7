package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/report"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/taskfile"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// A Submission is the flags that describe a task, and what to do about it.
type Submission struct {
	Wait, Detach bool

	flags                                 *pflag.FlagSet
	builds                                []string
	on, expectText, allow, tag, install   []string
	device, platform, provider, flow, app string
	priority, maxSteps                    int
	strict, dryRun, noHandoff, video      bool
	timeout, queueTimeout, hold           time.Duration
	agent                                 agentFlags
	suite                                 suiteFlags
	reports                               Reports
	screenshots                           string
	idempotencyKey, appFlag               string
}

// AddFlags adds the flags that describe a task, and those of submitting it.
func (s *Submission) AddFlags(command *cobra.Command) {
	s.AddTaskFlags(command)
	flags := command.Flags()
	flags.StringVar(&s.flow, "flow", "", "run the stored flow with this `NAME`, in place of a goal or a file")
	flags.StringVar(&s.idempotencyKey, "idempotency-key", "", "repeating a request with this `KEY` returns the same task or run")
	flags.BoolVar(&s.dryRun, "dry-run", false, "check it and list the phones that could take it, with a run's cells and time, without running it")
}

// AddTaskFlags adds the flags that describe a task.
func (s *Submission) AddTaskFlags(command *cobra.Command) {
	flags := command.Flags()
	s.flags = flags
	flags.StringArrayVar(&s.on, "on", nil, "take a phone that fits `key=value`: a glob, a,b, !x or a range such as api=30.. (may repeat)")
	flags.StringVar(&s.device, "device", "", "take the phone with this `ID` or serial")
	flags.StringVar(&s.platform, "platform", "", "take a phone of this platform: android or harmonyos")
	flags.IntVar(&s.priority, "priority", 0, "larger goes first in the queue")
	if s.appFlag = "app"; flags.Lookup("app") != nil { // a host's --app lists what may be launched
		s.appFlag = "task-app"
	}
	flags.StringVar(&s.app, s.appFlag, "", "open the app with this package or bundle `NAME` first; a flow reads it as ${app}")
	flags.StringArrayVar(&s.expectText, "expect-text", nil, "fail unless the last screen shows this `TEXT` (may repeat)")
	flags.StringSliceVar(&s.allow, "allow", nil, fmt.Sprintf("approve a risk `CLASS` beforehand: %v", task.Risks))
	flags.StringArrayVar(&s.install, "install", nil, "install this .apk or .hap `FILE` first; join the parts of a split app with commas (may repeat)")
	flags.StringArrayVar(&s.builds, "build", nil, "install the newest build under this `NAME` first, or NAME@DIGEST for that very one (may repeat)")
	flags.StringSliceVar(&s.tag, "tag", nil, "add a `TAG` to a task; in a suite, keep the cases with it: a glob, or !TAG")
	flags.StringVar(&s.provider, "provider", "", "who chooses the steps: local, jev or openai (default: local, unless fleetd has a key)")
	flags.BoolVar(&s.strict, "strict", false, "fail a success that code could not verify")
	flags.StringVar(&s.screenshots, "screenshots", "", "picture only the last screen, or every step too: last or steps")
	flags.BoolVar(&s.video, "video", false, "film the phone's screen, unless it may show a secret")
	flags.IntVar(&s.maxSteps, "max-steps", 0, "give up after this many steps (default 30)")
	flags.DurationVar(&s.timeout, "timeout", 0, "give up after this long on a phone (default 30m)")
	flags.DurationVar(&s.queueTimeout, "queue-timeout", 0, "give up after this long in the queue (default 1h)")

	flags.DurationVar(&s.hold, "hold-on-failure", 0, "after a failure, keep the phone leased to you for this long, such as 15m")

	flags.BoolVar(&s.noHandoff, "no-handoff", false, "where a person would be asked, fail at once, with exit code 3")
	s.agent.add(command)

	Complete(command, "platform", task.Platforms)
	Complete(command, "allow", task.Risks)
	command.ValidArgsFunction = cobra.FixedCompletions([]string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt)
}

// Spec builds the task from its goal or file, with the flags on top.
func (s *Submission) Spec(args []string) (spec task.Spec, err error) {
	switch {
	case s.flags.Changed("flow"):
		spec, err = s.flowSpec(args)
	case !slices.ContainsFunc(args, taskfile.IsPath):
		spec.Goal, err = goalOf(args)
	case len(args) > 1:
		err = errors.New("this command takes one task; give one file")
	default:
		spec, err = taskfile.Load(args[0])
	}
	if err != nil {
		return spec, Usage(err)
	}
	return s.complete(spec)
}

// complete puts the flags on top of a single task.
func (s *Submission) complete(spec task.Spec) (task.Spec, error) {
	spec.Tags, spec.Device = append(spec.Tags, s.tag...), cmp.Or(s.device, spec.Device)
	on, err := s.selector()
	if err := cmp.Or(s.refuseEmptyFlags(), err, s.apply(&spec), spec.Narrow(on)); err != nil {
		return spec, Usage(err)
	}
	return spec, Usage(cmp.Or(spec.Validate(), Digest(spec.Install)))
}

// refuseEmptyFlags catches an unset variable in a script, which would otherwise drop a condition silently.
func (s *Submission) refuseEmptyFlags() error {
	for _, name := range []string{s.appFlag, "device", "platform", "provider", "idempotency-key", "max-steps", "timeout", "queue-timeout", "group", "suite-name", "repeat", "run-timeout", "rerun-failed"} {
		if flag := s.flags.Lookup(name); flag != nil && flag.Changed && strings.TrimSpace(flag.Value.String()) == flag.DefValue {
			return fmt.Errorf("--%s is empty or zero; give it a value, or leave it out", name)
		}
	}
	return nil
}

func (s *Submission) selector() (map[string]string, error) {
	pairs := s.on
	if s.platform != "" {
		pairs = append(slices.Clone(pairs), "platform="+s.platform)
	}
	return task.ParseSelector(pairs)
}

// apply sets what the flags mean alike for a task and for each case of a run.
func (s *Submission) apply(spec *task.Spec) error {
	for _, text := range s.expectText {
		spec.Expect = append(spec.Expect, task.Check{Text: text})
	}
	for _, risk := range s.allow {
		spec.Allow = append(spec.Allow, task.Risk(strings.ToLower(strings.TrimSpace(risk))))
	}
	builds, err := Builds(s.builds)
	if err != nil {
		return err
	}
	for _, build := range builds { // it takes the place of the file's entry for that name
		spec.Install = append(slices.DeleteFunc(slices.Clone(spec.Install), func(app task.Package) bool { return app.Build == build.Build }), build)
	}
	for _, paths := range s.install {
		spec.Install = append(spec.Install, task.PackageAt(strings.Split(paths, ",")...))
	}
	if s.app != "" {
		spec.App = map[string]string{}
		for _, platform := range task.Platforms {
			spec.App[platform] = strings.TrimSpace(s.app)
		}
	}
	spec.Provider = cmp.Or(s.provider, spec.Provider)
	spec.MaxSteps = cmp.Or(s.maxSteps, spec.MaxSteps)
	spec.Timeout, spec.QueueTimeout = cmp.Or(task.Duration(s.timeout), spec.Timeout), cmp.Or(task.Duration(s.queueTimeout), spec.QueueTimeout)
	if s.flags.Changed("hold-on-failure") {
		spec.HoldOnFailure = task.Duration(s.hold)
	}
	if s.flags.Changed("priority") {
		spec.Priority = s.priority
	}
	if spec.Screenshots = cmp.Or(s.screenshots, spec.Screenshots); s.flags.Changed("video") {
		spec.Video = s.video
	}
	if s.flags.Changed("strict") {
		spec.Strict = s.strict
	}
	spec.NoQuestions = s.noHandoff
	return s.agent.apply(spec, s.flags)
}

func (s *Submission) sendTask(ctx context.Context, out Printer, fleet *client.Client, spec task.Spec) error {
	if s.dryRun {
		plan, err := fleet.Plan(ctx, spec)
		if err == nil {
			Show(out, plan, func(plan wire.Plan) {
				out.Line("The task is valid, and was not submitted. Phones that could take it: %d", len(plan.Devices))
				for _, warning := range plan.Warnings {
					out.Line("Warning: %s", warning)
				}
				for _, phone := range plan.Devices {
					out.Line("  %s (%s, %s)", phone.ID, phone.Model, phone.State)
				}
			})
		}
		return err
	}
	noteLint(ctx, out, fleet, spec)
	if err := fleet.Upload(ctx, spec.Install); err != nil {
		return err
	}
	// An interrupt now would leave a task running whose id nobody knows.
	accepted, err := fleet.Submit(context.WithoutCancel(ctx), spec, s.idempotencyKey)
	if err != nil {
		return err
	}
	return s.Report(ctx, out, fleet, accepted)
}

// Report prints the id of a task that was just queued, or follows it if Wait is set.
func (s *Submission) Report(ctx context.Context, out Printer, fleet *client.Client, accepted task.Task) error {
	if !s.Wait {
		Show(out, accepted, func(task.Task) { out.Line("%s", accepted.ID) })
		return nil
	}
	out.Line("%s", accepted.ID)
	ended, err := follow(ctx, out, fleet, accepted.ID, !s.Detach)
	switch {
	case ended.ID == "":
		return s.reports.writeUnfinished(ctx, out, fleet, report.OfTask(accepted), err)
	case err != nil:
	case s.noHandoff && ended.Failure != nil && ended.Failure.Reason == task.PersonNeeded:
		err = exit{code: task.ExitPersonNeeded}
	default:
		err = verdict(ended)
	}
	return s.reports.writeAfter(ctx, out, fleet, report.OfTask(ended), err)
}

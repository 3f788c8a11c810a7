package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/taskfile"
)

// suiteFlags mean something only for a run.
type suiteFlags struct {
	each, cases        []string
	name, group, rerun string
	retries, repeat    int
	failOnFlaky        bool
	timeout            time.Duration
}

// AddSuiteFlags adds the flags that describe a run. With AddTaskFlags, they are all that RunSpec reads.
func (s *Submission) AddSuiteFlags(command *cobra.Command) {
	flags, suite := command.Flags(), &s.suite
	flags.StringSliceVar(&suite.each, "each", nil, "make a cell for each value of this `KEY`, such as model, or id for each phone")
	flags.StringArrayVar(&suite.cases, "case", nil, "keep the cases with this `NAME`: a glob, or !NAME (may repeat)")
	flags.StringVar(&suite.name, "suite-name", "", "keep the run's history under this `NAME`")
	flags.StringVar(&suite.group, "group", "", "cancel the unfinished runs of the group with this `NAME`")
	flags.IntVar(&suite.retries, "retries", 0, "try a failed case up to `N` more times, on another phone of its cell")
	flags.IntVar(&suite.repeat, "repeat", 0, "run each case `N` times in each cell, to hunt a flake")
	flags.BoolVar(&suite.failOnFlaky, "fail-on-flaky", false, "fail the run for a case that passed only on a retry")
	flags.DurationVar(&suite.timeout, "run-timeout", 0, "stop the whole run after this long")
}

// AddJobFlags adds all the flags of submitting a task or a run.
func (s *Submission) AddJobFlags(command *cobra.Command) {
	s.AddFlags(command)
	s.AddSuiteFlags(command)
	s.reports.AddFlags(command)
	command.Flags().StringVar(&s.suite.rerun, "rerun-failed", "", "run again what failed or did not run in this `RUN`: as it was, or as the files given now have it")
}

// A Job is what arguments and flags ask for: a task, a run, or with neither, an earlier run's failures again.
type Job struct {
	Task *task.Spec
	Run  *run.Spec
}

// Tasks returns the job's tasks, to be changed in place.
func (j Job) Tasks() (tasks []*task.Spec) {
	if j.Task != nil {
		tasks = append(tasks, j.Task)
	}
	if j.Run != nil {
		for i := range j.Run.Cases {
			tasks = append(tasks, &j.Run.Cases[i].Task)
		}
	}
	return tasks
}

// Job reads the arguments and flags, and refuses bad ones before anything is started.
func (s *Submission) Job(args []string) (job Job, err error) {
	if s.flags.Changed("rerun-failed") && len(args) == 0 && !s.flags.Changed("flow") {
		err = s.checkBareRerun()
	} else {
		job, err = s.read(args)
	}
	if err == nil && !s.dryRun {
		s.Wait, err = s.Wait || s.reports.wanted(), s.reports.Check()
	}
	return job, err
}

func (s *Submission) read(args []string) (Job, error) {
	suite, err := s.load(args)
	if err != nil {
		return Job{}, Usage(err)
	}
	if suite.Plain && !slices.ContainsFunc([]string{"each", "case", "suite-name", "group", "retries", "repeat", "run-timeout", "rerun-failed"}, s.flags.Changed) {
		spec, err := s.complete(suite.Cases[0].Task)
		return Job{Task: &spec}, err
	}
	spec, err := s.completeRun(suite)
	return Job{Run: &spec}, Usage(err)
}

// RunSpec builds a run, even of one goal, from arguments and flags. UploadRun sends the files that it installs.
func (s *Submission) RunSpec(args []string) (spec run.Spec, err error) {
	suite, err := s.load(args)
	if err == nil {
		spec, err = s.completeRun(suite)
	}
	return spec, Usage(err)
}

func (s *Submission) load(args []string) (taskfile.Suite, error) {
	var spec task.Spec
	var err error
	goal := slices.IndexFunc(args, func(arg string) bool { return !taskfile.IsPath(arg) })
	switch {
	case s.flags.Changed("flow"):
		spec, err = s.flowSpec(args)
	case len(args) > 0 && goal < 0:
		return taskfile.LoadSuite(args)
	case slices.ContainsFunc(args, taskfile.IsPath):
		err = fmt.Errorf("%.200q is no .yaml or .json file; give one goal, or only files", args[goal])
	default:
		spec.Goal, err = goalOf(args)
	}
	name := taskfile.NameOf(spec)
	return taskfile.Suite{Single: true, Plain: true, Spec: run.Spec{Name: name, Files: args, Cases: []run.Case{{Name: name, Task: spec}}}}, err
}

func goalOf(args []string) (string, error) {
	switch len(args) {
	case 0:
		return "", errors.New(`give a goal or a task file, such as "Open Settings and view battery information"`)
	case 1:
		return args[0], nil
	default:
		return "", fmt.Errorf("a goal is one argument; put it in quotes: %.200q", strings.Join(args, " "))
	}
}

func (s *Submission) completeRun(suite taskfile.Suite) (spec run.Spec, err error) {
	spec = suite.Spec
	on, err := s.selector()
	if err := cmp.Or(s.refuseEmptyFlags(), err); err != nil {
		return spec, err
	}
	spec.On = taskfile.SharedSelector(spec.Cases)
	if maps.Copy(spec.On, on); s.device != "" {
		spec.On["device"] = strings.TrimSpace(s.device)
	}
	tags := s.tag
	if suite.Single {
		for i := range spec.Cases {
			spec.Cases[i].Task.Tags = append(spec.Cases[i].Task.Tags, s.tag...)
		}
		tags = nil
	} else if s.flags.Changed("tag") && len(tags) == 0 {
		return spec, errors.New("--tag is empty; give it a value, or leave it out")
	}
	if spec.Cases, err = taskfile.Filter(spec.Cases, s.suite.cases, tags); err != nil {
		return spec, err
	}
	spec.Partial = len(spec.Cases) < len(suite.Cases)
	if err := s.applyToCases(spec.Cases); err != nil {
		return spec, err
	}
	if err := s.applyToRun(&spec); err != nil {
		return spec, err
	}
	taskfile.ShareFlows(&spec)
	return spec, spec.Validate()
}

func (s *Submission) applyToCases(cases []run.Case) error {
	digested := map[string]task.Package{}
	for i := range cases {
		c := &cases[i]
		if s.flags.Changed("retries") {
			c.Retries = s.suite.retries
		}
		if err := s.apply(&c.Task); err != nil {
			return err
		}
		if err := cmp.Or(c.Task.Validate(), digestOnce(c.Task.Install, digested)); err != nil {
			return fmt.Errorf("%s: %w", c.Where(), err)
		}
	}
	return nil
}

// digestOnce reads each app once, however many cases install it.
func digestOnce(packages []task.Package, digested map[string]task.Package) error {
	for i, app := range packages {
		key := fmt.Sprint(app)
		if _, known := digested[key]; !known {
			packages[i].Files = slices.Clone(app.Files)
			if err := Digest(packages[i : i+1]); err != nil {
				return err
			}
			digested[key] = packages[i]
		}
		packages[i] = digested[key]
	}
	return nil
}

func (s *Submission) applyToRun(spec *run.Spec) error {
	if s.flags.Changed("each") && (len(s.suite.each) == 0 || slices.Contains(s.suite.each, "")) {
		return errors.New("--each is empty; give it a key, such as model")
	}
	spec.Each = append(spec.Each, s.suite.each...)
	spec.Name, spec.Group = cmp.Or(s.suite.name, spec.Name), cmp.Or(s.suite.group, spec.Group)
	spec.Repeat, spec.Timeout = cmp.Or(s.suite.repeat, spec.Repeat), cmp.Or(task.Duration(s.suite.timeout), spec.Timeout)
	if s.flags.Changed("priority") {
		spec.Priority = s.priority
	}
	if s.flags.Changed("fail-on-flaky") {
		spec.FailOnFlaky = s.suite.failOnFlaky
	}
	spec.Flags = s.rerunFlags()
	return nil
}

// notRerun are the flags of a submission that the command to run one case again leaves out.
var notRerun = []string{
	"on", "platform", "device", "each", "case", "tag", "group", "priority", "repeat", "run-timeout", "rerun-failed",
	"junit", "report", "dry-run", "idempotency-key",
}

// rerunFlags are the typed flags that shape each case.
func (s *Submission) rerunFlags() (words []string) {
	s.visitJobFlags(func(name string, value pflag.Value) {
		if slices.Contains(notRerun, name) {
			return
		}
		values := []string{value.String()}
		if list, isList := value.(pflag.SliceValue); isList {
			values = list.GetSlice()
		}
		for _, value := range values {
			words = append(words, "--"+name+"="+value)
		}
	})
	return words
}

// visitJobFlags visits the typed flags that are a Submission's, and not its command's own, under the names that submit gives them.
func (s *Submission) visitJobFlags(visit func(name string, value pflag.Value)) {
	submit := &cobra.Command{}
	new(Submission).AddJobFlags(submit)
	submit.Flags().VisitAll(func(known *pflag.Flag) {
		typed := known.Name
		if typed == "app" {
			typed = s.appFlag
		}
		if s.flags.Changed(typed) {
			visit(known.Name, s.flags.Lookup(typed).Value)
		}
	})
}

// checkBareRerun refuses the flags that a rerun would otherwise ignore.
func (s *Submission) checkBareRerun() error {
	err := s.refuseEmptyFlags()
	s.visitJobFlags(func(name string, _ pflag.Value) {
		if !slices.Contains([]string{"rerun-failed", "junit", "report", "idempotency-key"}, name) {
			err = fmt.Errorf("--rerun-failed alone repeats cases exactly as they were; to use --%s, give the suite's file too", name)
		}
	})
	return Usage(err)
}

// Package instrument runs a test package with the phone's own runner, Android's
// "am instrument" or HarmonyOS's "aa test", and judges what that prints.
package instrument

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/task"
)

const (
	// automationPrefix names the server that drives phones for the host, which takes commands from anyone.
	automationPrefix = "io.appium.uiautomator2.server"
	androidRunner    = "androidx.test.runner.AndroidJUnitRunner"
	harmonyRunner    = "OpenHarmonyTestRunner"
	harmonyModule    = "entry_test"
	// harmonyCaseMillis replaces the runner's five seconds a test, which few tests of a screen meet.
	harmonyCaseMillis = "15000"
	// lastWords is how long a runner that was stopped gets to hand over its output.
	lastWords = 300 * time.Millisecond
)

var (
	listedRunner = regexp.MustCompile(`(?m)^instrumentation:([\w.]+)/([\w.$]+) \(target=([\w.]+)\)`)
	testModule   = regexp.MustCompile(`"moduleName": *"([A-Za-z][\w.]*_test)"`)
	noBundle     = regexp.MustCompile(`(?i)^\s*error: failed to get information`)
	// relayed are the arguments that older HarmonyOS runners paste, unquoted, into a command line of their own.
	relayed = []string{"class", "notClass", "suite", "itName", "level", "testType", "size", "timeout", "package"}
)

// A Job is an Instrumentation as one phone will run it.
type Job struct {
	// Target is the app in whose process the tests run.
	Target string

	spec         task.Instrumentation
	shell        adapters.Shell
	pkg, runner  string
	line, stop   string
	listsAsSuite bool
}

// Plan finds the runner on the phone, and changes nothing. What the task got wrong is a *task.Failure.
func Plan(ctx context.Context, device adapters.Device, platform adapters.Platform, spec task.Instrumentation) (_ Job, err error) {
	shell, ok := device.(adapters.Shell)
	j := Job{spec: spec, shell: shell, pkg: spec.Package[string(platform)]}
	if !ok || j.pkg == "" {
		return j, task.Fail(task.UnsupportedTask, "TESTS_UNSUPPORTED", "this %s phone cannot run the instrumentation; name its package for that platform, or select another phone", platform)
	}
	arguments := map[string]string{}
	maps.Copy(arguments, spec.Args)
	if len(spec.Tests) > 0 {
		arguments["class"] = strings.Join(spec.Tests, ",")
	}
	if platform == adapters.HarmonyOS {
		err = j.planHarmony(ctx, arguments)
	} else {
		err = j.planAndroid(ctx, arguments)
	}
	return j, err
}

// ask takes a phone that refuses a question for one that knows nothing.
func (j *Job) ask(ctx context.Context, words ...string) (answer string, answered bool, err error) {
	result, err := j.shell.Shell(ctx, flow.Command(words...), 0)
	if errors.Is(err, adapters.ErrUnreachable) || ctx.Err() != nil {
		return "", false, cmp.Or(err, ctx.Err())
	}
	return result.Stdout + result.Stderr, err == nil && result.ExitCode == 0, nil
}

func (j *Job) planAndroid(ctx context.Context, arguments map[string]string) error {
	if strings.HasPrefix(j.pkg, automationPrefix) {
		return task.Fail(task.SafetyBlocked, "NOT_A_TEST_PACKAGE", "%s drives the phone and holds no tests; name your app's test package", j.pkg)
	}
	listing, answered, err := j.ask(ctx, "pm", "list", "instrumentation")
	if err != nil {
		return err
	}
	inFull := func(runner string) string {
		if strings.HasPrefix(runner, ".") {
			return j.pkg + runner
		}
		return runner
	}
	targets := map[string]string{}
	listed := listedRunner.FindAllStringSubmatch(listing, -1)
	for _, m := range listed {
		if m[1] == j.pkg {
			targets[inFull(m[2])] = m[3]
		}
	}
	runners := slices.Sorted(maps.Keys(targets))
	switch j.runner = inFull(j.spec.Runner); {
	case len(runners) == 0 && (listed != nil || answered && strings.TrimSpace(listing) == ""):
		return j.missing("the phone lists no runner in it")
	case len(runners) == 0: // the phone does not say, and the run itself will
		j.runner = cmp.Or(j.runner, androidRunner)
	case j.runner == "" && len(runners) == 1:
		j.runner = runners[0]
	case targets[j.runner] == "":
		return task.Fail(task.UnsupportedTask, "RUNNER_NOT_FOUND", "%s has the runners %s; set `runner` to one of them", j.pkg, strings.Join(runners, ", "))
	}
	if j.spec.List {
		arguments["log"] = "true"
	}
	j.Target = cmp.Or(targets[j.runner], strings.TrimSuffix(j.pkg, ".test"))
	j.line = flow.Command(slices.Concat([]string{"am", "instrument", "-r", "-w"}, options("-e", arguments), []string{j.pkg + "/" + j.runner})...)
	j.stop = flow.Command("am", "force-stop", j.Target)
	return nil
}

func (j *Job) planHarmony(ctx context.Context, arguments map[string]string) error {
	for _, name := range relayed {
		if strings.ContainsAny(arguments[name], ";&|`$<>") {
			return task.Fail(task.UnsupportedTask, "ARGUMENT_REFUSED",
				"%s is %.80q, and a HarmonyOS runner may hand that to a shell; leave out ; & | ` $ < and >, or name the whole class", name, arguments[name])
		}
	}
	dump, _, err := j.ask(ctx, "bm", "dump", "-n", j.pkg)
	if err != nil {
		return err
	}
	if noBundle.MatchString(dump) {
		return j.missing("the phone has no such bundle")
	}
	var modules []string
	for _, m := range testModule.FindAllStringSubmatch(dump, -1) {
		if !slices.Contains(modules, m[1]) {
			modules = append(modules, m[1])
		}
	}
	module := j.spec.Module
	if module == "" && len(modules) > 1 {
		return task.Fail(task.UnsupportedTask, "RUNNER_NOT_FOUND", "%s has the test modules %s; set `module` to one of them", j.pkg, strings.Join(modules, ", "))
	}
	module = cmp.Or(module, strings.Join(modules, ""), harmonyModule)
	if arguments["timeout"] = cmp.Or(arguments["timeout"], harmonyCaseMillis); j.spec.List {
		arguments["dryRun"], j.listsAsSuite = "true", true
	}
	j.Target, j.runner = j.pkg, cmp.Or(j.spec.Runner, harmonyRunner)
	j.line = flow.Command(append([]string{"aa", "test", "-b", j.pkg, "-m", module, "-s", "unittest", j.runner}, options("-s", arguments)...)...)
	j.stop = flow.Command("aa", "force-stop", j.pkg)
	return nil
}

func options(flag string, arguments map[string]string) (words []string) {
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		words = append(words, flag, name, arguments[name])
	}
	return words
}

func (j *Job) missing(why string) *task.Failure {
	return task.Fail(task.UnsupportedTask, "TEST_PACKAGE_MISSING",
		"the tests of %s are not installed (%s); check `package`, and give both the app and its test package to `install`", j.pkg, why)
}

// Run starts the tests once, and returns what they printed. If ctx ends first, it
// stops them on the phone, and returns their output so far with the context's error.
func (j *Job) Run(ctx context.Context) (output string, err error) {
	link, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	var result adapters.ShellResult
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		result, err = j.shell.Shell(link, j.line, task.MaxTimeout)
	}()
	select {
	case <-ended:
		if err != nil && !errors.Is(err, adapters.ErrNotPerformed) {
			_ = j.Stop(link) // the link is probably what failed
		}
		return result.Stdout + result.Stderr, err
	case <-ctx.Done():
	}
	// Hanging up would leave them running.
	stopErr := j.Stop(link)
	select {
	case <-ended:
	case <-time.After(lastWords):
		stopErr = j.Stop(link) // the runner may have been starting
		hangUp()
		<-ended
	}
	if stopErr != nil {
		return result.Stdout, fmt.Errorf("the tests were interrupted, and may still be running: %s", stopErr.Error())
	}
	return result.Stdout, ctx.Err()
}

// Stop ends the tests' process on the phone.
func (j *Job) Stop(ctx context.Context) error {
	_, err := j.shell.Shell(ctx, j.stop, 0)
	return err
}

package task

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// InstrumentActivity runs on a phone's queue.
const InstrumentActivity = "Instrument"

// The statuses of a Test.
const (
	TestListed  = "listed"
	TestPassed  = "passed"
	TestFailed  = "failed"
	TestSkipped = "skipped"
)

const (
	// MaxTests bounds Task.Tests, which travels in a workflow's history.
	MaxTests = 5000
	// maxTestArguments keeps the runner's command within what a phone's shell takes.
	maxTestArguments = 3 << 10
)

// Name is the test as Instrumentation.Tests takes it.
func (t Test) Name() string { return t.Class + "#" + t.Method }

var (
	runnerName   = regexp.MustCompile(`^[A-Za-z_./][\w./$]{0,254}$`)
	moduleName   = regexp.MustCompile(`^[A-Za-z][\w.]{0,127}$`)
	argumentName = regexp.MustCompile(`^[A-Za-z_][\w.-]{0,127}$`)
	// ownArguments are set from other fields. With "log" or "dryRun", tests that never ran would read as passed.
	ownArguments = map[string]string{"class": "tests", "log": "list", "dryrun": "list", "listtestsfororchestrator": "list", "unittest": "runner"}
)

// LoadsCode names an argument with which a runner loads or calls code other than the tests, or nothing.
func (i Instrumentation) LoadsCode() string {
	for _, name := range []string{"listener", "filter", "runnerBuilder", "classLoader", "appListener", "remoteMethod", "screenCaptureProcessors", "classpathToScan", "shellExecBinderKey"} {
		if _, given := i.Args[name]; given {
			return name
		}
	}
	return ""
}

func (s Spec) validateInstrumentation() error {
	if s.Goal != "" || len(s.Subtasks) > 0 || s.Flow != nil || s.Selftest != nil {
		return errors.New("a task has exactly one of goal, subtasks, flow and instrumentation; keep one")
	}
	if len(s.Expect) > 0 {
		return errors.New("the tests give an instrumentation's verdict, and the runner closes the app after them; leave `expect` out")
	}
	if err := s.Instrumentation.validate(); err != nil {
		return fmt.Errorf("instrumentation: %w", err)
	}
	return nil
}

func (i Instrumentation) validate() error {
	switch {
	case len(i.Package) == 0:
		return errors.New("it names no package; add `package`, such as com.example.shop.test")
	case i.Runner != "" && !runnerName.MatchString(i.Runner):
		return fmt.Errorf("runner %.60q is no class name; write it like androidx.test.runner.AndroidJUnitRunner, or leave it out", i.Runner)
	case i.Module != "" && !moduleName.MatchString(i.Module):
		return fmt.Errorf("module %.60q is no module's name; write it like entry_test", i.Module)
	case !slices.Contains([]string{"", "none", "class", "method"}, i.Split):
		return fmt.Errorf("split is %.60q; choose from [none class method]", i.Split)
	}
	for platform, name := range i.Package {
		if err := validatePlatform(platform); err != nil {
			return err
		}
		if len(name) > 255 || !appName.MatchString(name) {
			return fmt.Errorf("package %.60q is not a package or bundle name; write it like com.example.shop.test", name)
		}
	}
	size := 0
	for _, test := range i.Tests {
		if size += len(test) + 1; strings.TrimSpace(test) == "" || strings.HasPrefix(test, "#") || !isArgument(test) {
			return fmt.Errorf("the test %.60q is not CLASS or CLASS#METHOD; write it like com.example.CartTest#addsMug", test)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(i.Args)) {
		switch size += len(name) + len(i.Args[name]) + len(" -e '' ''"); {
		case !argumentName.MatchString(name):
			return fmt.Errorf("args: %.60q is no argument's name; use letters, digits, dots, _ and -, and begin with a letter", name)
		case ownArguments[strings.ToLower(name)] != "":
			return fmt.Errorf("args: %s is set for you; use `%s`", name, ownArguments[strings.ToLower(name)])
		case !isArgument(i.Args[name]):
			return fmt.Errorf("args: the value of %s holds a line break or control character, or is not UTF-8; keep it to one line of text", name)
		}
	}
	if size > maxTestArguments {
		return fmt.Errorf("tests and args hold more than %d KiB together; name whole classes, or split the task", maxTestArguments>>10)
	}
	return nil
}

func isArgument(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

// title is the same each time, because it sorts what it takes from the map.
//
//workflowcheck:ignore
func (i Instrumentation) title() string {
	what := strings.Join(slices.Compact(slices.Sorted(maps.Values(i.Package))), " and ")
	if len(i.Tests) == 1 {
		what = i.Tests[0] + " in " + what
	}
	if i.List {
		return "List the tests of " + what
	}
	return "Run the tests of " + what
}

package instrument

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/task"
)

const (
	// maxTestBytes keeps a task's tests within one stored record.
	maxTestBytes = 600 << 10
	// maxExplained is how many tests keep their message.
	maxExplained = 50
	namedTests   = 3
)

var notStarted = regexp.MustCompile(`(?i)Unable to find instrumentation (?:info|target package)[^\r\n]*|[^\r\n]*module name is not found|failed to start user test`)

// Judge gives the verdict on a run's output. mask takes secrets out of all that the result quotes.
func (j *Job) Judge(output string, mask func(string) string) task.Result {
	run := parse(output)
	if j.listsAsSuite && run.Verdict == runPassed {
		run = parseListing(output)
	}
	result := task.Result{Status: task.Failed, Failure: j.failure(run, output, mask)}
	if j.spec.List { // a test that is ignored would make a case that can never pass
		run.Cases = slices.DeleteFunc(run.Cases, func(c testCase) bool { return c.Status == caseSkipped })
	}
	result.Tests = j.tests(run, mask)
	if left := len(run.Cases) - len(result.Tests); left > 0 && j.spec.List {
		result.Failure = cmp.Or(result.Failure, task.Fail(task.UnsupportedTask, "TOO_MANY_TESTS",
			"%s has %d tests, more than one task can list; narrow them with `tests` or `args`", j.pkg, len(run.Cases)))
	} else if left > 0 {
		result.Warnings = []string{fmt.Sprintf("%d tests are left out of `tests`; the artifact output.txt has them", left)}
	}
	if result.Failure == nil {
		result.Status, result.Verified, result.Answer = task.Succeeded, true, j.summary(run)
	}
	return result
}

// Tests returns the tests in an output that was interrupted.
func (j *Job) Tests(output string, mask func(string) string) []task.Test {
	return j.tests(parse(output), mask)
}

func (j *Job) failure(run testRun, output string, mask func(string) string) *task.Failure {
	const more = "The artifact output.txt has the runner's output"
	quote := func(text string) string {
		line, _, _ := strings.Cut(strings.TrimSpace(mask(text)), "\n")
		return fmt.Sprintf("%.300s", strings.TrimSpace(line))
	}
	failed, during := casesThat(run, caseFailed), ""
	if open := casesThat(run, caseUnfinished); open != nil {
		during = " in " + quote(open[0].name())
	} else if n := len(run.Cases); n > 0 && run.Cases[n-1].Status == caseFailed { // a runner's last act is to fail the test that crashed
		during = " in " + quote(run.Cases[n-1].name())
	}
	switch {
	case len(run.Cases) == 0 && notStarted.MatchString(output):
		return j.missing(quote(notStarted.FindString(output)))
	case run.Verdict == runCrashed && len(run.Cases) == 0 && strings.Contains(output, "INSTRUMENTATION_FAILED"):
		return task.Fail(task.UnsupportedTask, "TESTS_NOT_STARTED", "the phone did not start %s: %s. Check that it is signed as %s is", j.pkg, quote(run.Reason), j.Target)
	case run.Verdict == runCrashed:
		return task.Fail(task.AppCrashed, "CRASH", "%s crashed%s: %s. %s", j.Target, during, strings.TrimSuffix(quote(run.Reason), "."), more)
	case failed != nil:
		var names []string
		for _, c := range failed[:min(len(failed), namedTests)] {
			names = append(names, quote(c.name()))
		}
		if len(failed) > namedTests {
			names[namedTests-1] += fmt.Sprintf(" and %d more", len(failed)-namedTests)
		}
		return task.Fail(task.CheckFailed, "TEST_FAILED", "%s failed: %s. %s", strings.Join(names, ", "), quote(failed[0].Message), more)
	case run.Verdict == runFailed:
		return task.Fail(task.CheckFailed, "TEST_FAILED", "the runner reports a failure: %s. %s", quote(run.Reason), more)
	case run.Verdict == runCutShort && len(run.Cases) == 0:
		return task.Fail(task.Unverified, "TESTS_CUT_SHORT", "the runner gave no verdict, and printed %q. %s", quote(output), more)
	case run.Verdict == runCutShort:
		return task.Fail(task.Unverified, "TESTS_CUT_SHORT", "the runner's output stops%s, before all tests had run. %s", during, more)
	case run.Verdict == runEmpty, len(run.Cases) == 0 && !j.ownsItsVerdict():
		return task.Fail(task.Unverified, "NO_TESTS_RAN", "no test of %s ran (%d skipped); check `tests`, `args` and `runner`", j.pkg, len(casesThat(run, caseSkipped)))
	}
	if absent := j.absent(run); absent != "" {
		return task.Fail(task.Unverified, "TEST_NOT_FOUND", "%s was asked for and did not run; check its spelling in `tests`", quote(absent))
	}
	return nil
}

// ownsItsVerdict reports whether the task named a runner of its own, which may report a code and no tests.
func (j *Job) ownsItsVerdict() bool {
	return j.spec.Runner != "" && len(j.spec.Tests) == 0 && !j.spec.List
}

// absent names a method that was asked for and that the runner passed over in silence.
// A class may be a suite of others, and a shard leaves tests out on purpose.
func (j *Job) absent(run testRun) string {
	for _, wanted := range j.spec.Tests {
		_, method, _ := strings.Cut(wanted, "#")
		if j.spec.Args["numShards"] == "" && !slices.ContainsFunc(run.Cases, func(c testCase) bool {
			rest, named := strings.CutPrefix(c.Name, method)
			return method == "" || named && (rest == "" || strings.ContainsAny(rest[:1], "[( ")) // its parameters may follow
		}) {
			return wanted
		}
	}
	return ""
}

func (j *Job) summary(run testRun) string {
	switch {
	case j.spec.List:
		return fmt.Sprintf("%d listed", len(run.Cases))
	case len(run.Cases) == 0:
		return j.runner + " reports success"
	}
	return fmt.Sprintf("%d passed, %d skipped", len(casesThat(run, casePassed)), len(casesThat(run, caseSkipped)))
}

func (c testCase) name() string { return c.Class + "#" + c.Name }

func casesThat(run testRun, status caseStatus) (cases []testCase) {
	for _, c := range run.Cases {
		if c.Status == status {
			cases = append(cases, c)
		}
	}
	return cases
}

// tests keeps the runner's order. If they do not all fit, those that failed are the last to go.
func (j *Job) tests(run testRun, mask func(string) string) (tests []task.Test) {
	kept := make([]*task.Test, len(run.Cases))
	size, count, explained := 0, 0, 0
	for _, failures := range []bool{true, false} {
		for i, c := range run.Cases {
			if (c.Status == caseFailed || c.Status == caseUnfinished) != failures {
				continue
			}
			test := task.Test{Class: mask(c.Class), Method: mask(c.Name), Status: string(c.Status)}
			if c.Status == caseUnfinished {
				test.Status, c.Message = task.TestFailed, "it did not finish"
			} else if j.spec.List && c.Status == casePassed {
				test.Status = task.TestListed
			}
			if c.Message != "" && explained < maxExplained {
				test.Message, explained = fmt.Sprintf("%.2000s", mask(c.Message)), explained+1
			}
			encoded, _ := json.Marshal(test) // strings cannot fail
			if size+len(encoded) <= maxTestBytes && count < task.MaxTests {
				kept[i], size, count = &test, size+len(encoded), count+1
			}
		}
	}
	for _, test := range kept {
		if test != nil {
			tests = append(tests, *test)
		}
	}
	return tests
}

// A listedSuite maps a suite's name to its tests, and "suites" to those within it.
type listedSuite map[string][]json.RawMessage

// parseListing reads a HarmonyOS dry run, which is one JSON value, broken into lines anywhere.
func parseListing(output string) testRun {
	start := strings.Index(output, `{"suites"`)
	if start < 0 {
		return testRun{Verdict: runEmpty}
	}
	var root listedSuite
	if json.NewDecoder(strings.NewReader(strings.NewReplacer("\r", "", "\n", "").Replace(output[start:]))).Decode(&root) != nil {
		return testRun{Verdict: runCutShort}
	}
	if cases := (listedSuite{"suites": root["suites"]}).cases(0); cases != nil {
		return testRun{Verdict: runPassed, Cases: cases}
	}
	return testRun{Verdict: runEmpty}
}

func (s listedSuite) cases(depth int) (cases []testCase) {
	const maxDepth = 32
	for _, name := range slices.Sorted(maps.Keys(s)) {
		for _, item := range s[name] {
			var test struct {
				Name string `json:"itName"`
			}
			var inner listedSuite
			if json.Unmarshal(item, &test) == nil && test.Name != "" {
				cases = append(cases, testCase{Class: name, Name: test.Name, Status: casePassed})
			} else if depth < maxDepth && json.Unmarshal(item, &inner) == nil {
				cases = append(cases, inner.cases(depth+1)...)
			}
		}
	}
	return cases
}

package instrument

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A terse phone gives one answer to every command.
type terse struct {
	adapters.Device
	adapters.ShellResult
}

func (p terse) Shell(context.Context, string, time.Duration) (adapters.ShellResult, error) {
	return p.ShellResult, nil
}

func unmasked(text string) string { return text }

func reasonOf(failure *task.Failure) string {
	if failure == nil {
		return ""
	}
	return failure.Reason
}

func TestTheRunnerIsFoundOrItsAbsenceNamed(t *testing.T) {
	const one = "instrumentation:a.test/.Own (target=a.app)\r\n"
	for name, c := range map[string]struct {
		platform adapters.Platform
		answer   adapters.ShellResult
		spec     task.Instrumentation
		want     string
	}{
		"one runner":        {adapters.Android, adapters.ShellResult{Stdout: one}, task.Instrumentation{}, "am instrument -r -w a.test/a.test.Own; am force-stop a.app"},
		"two runners":       {adapters.Android, adapters.ShellResult{Stdout: one + "instrumentation:a.test/b.Other (target=a.app)\n"}, task.Instrumentation{}, "RUNNER_NOT_FOUND"},
		"an unlisted one":   {adapters.Android, adapters.ShellResult{Stdout: one}, task.Instrumentation{Runner: "b.Other"}, "RUNNER_NOT_FOUND"},
		"another's runner":  {adapters.Android, adapters.ShellResult{Stdout: "instrumentation:b.test/.Own (target=b)\n"}, task.Instrumentation{}, "TEST_PACKAGE_MISSING"},
		"no listing":        {adapters.Android, adapters.ShellResult{Stderr: "Unknown command", ExitCode: 255}, task.Instrumentation{}, "am instrument -r -w a.test/" + androidRunner + "; am force-stop a"},
		"a module":          {adapters.HarmonyOS, adapters.ShellResult{Stdout: `"moduleName": "phone_test", "moduleName": "phone"`}, task.Instrumentation{}, "aa test -b a.test -m phone_test -s unittest OpenHarmonyTestRunner -s timeout 15000; aa force-stop a.test"},
		"no bundle":         {adapters.HarmonyOS, adapters.ShellResult{Stdout: "error: failed to get information and the parameters may be wrong."}, task.Instrumentation{}, "TEST_PACKAGE_MISSING"},
		"a relayed command": {adapters.HarmonyOS, adapters.ShellResult{}, task.Instrumentation{Tests: []string{"Cart; echo"}}, "ARGUMENT_REFUSED"},
	} {
		c.spec.Package = map[string]string{string(c.platform): "a.test"}
		job, err := Plan(t.Context(), terse{ShellResult: c.answer}, c.platform, c.spec)
		got := job.line + "; " + job.stop
		if failure, failed := errors.AsType[*task.Failure](err); failed {
			got = failure.Reason
		}
		if got != c.want {
			t.Errorf("%s: got %s (%v), want %s", name, got, err, c.want)
		}
	}
}

func TestRealOutputGivesTheRightFailure(t *testing.T) {
	corpus := os.Getenv("FLEET_CORPUS")
	if corpus == "" {
		t.Skip("FLEET_CORPUS is not set, so the output of real phones is not checked")
	}
	for file, want := range map[string]string{
		"android/instrument/pass-unordered": "", "android/instrument/fail": "TEST_FAILED", "android/instrument/crash-midrun": "CRASH",
		"android/instrument/crash-no-start": "CRASH", "android/instrument/runner-missing": "TEST_PACKAGE_MISSING",
		"android/instrument/zero-tests": "NO_TESTS_RAN", "android/instrument/ignored-only": "NO_TESTS_RAN",
		"harmonyos/aa/test-hypium-excerpt": "TEST_FAILED", "harmonyos/aa/test-custom-runner-fail": "TEST_FAILED", "harmonyos/aa/test-custom-runner-pass": "NO_TESTS_RAN",
	} {
		data, err := os.ReadFile(filepath.Join(corpus, file+".txt"))
		if err != nil {
			t.Fatal(err)
		}
		output, job := string(data), Job{}
		if got := job.Judge(output, unmasked); reasonOf(got.Failure) != want || got.Verified != (want == "") {
			t.Errorf("%s: got %v, want %q", file, got.Failure, want)
		}
		for end := range strings.LastIndex(output, "INSTRUMENTATION_CODE") {
			if want == "" && job.Judge(output[:end], unmasked).Failure == nil {
				t.Fatalf("%s passes when cut at byte %d", file, end)
			}
		}
	}
}

func TestAListingIsReadAcrossLinesAndNeverInPart(t *testing.T) {
	const listing = "start ability successfully.\r\n" + `{"suites":[{"Cart":[{"itName":"ad` + "\r\n" + `ds"}],"suites":[{"Inner":[{"itName":"deep"}]}]}]}`
	const end = "\nTestFinished-ResultCode: 0\n"
	job := Job{spec: task.Instrumentation{List: true}, listsAsSuite: true}
	if got := job.Judge(listing+end, unmasked); got.Failure != nil || len(got.Tests) != 2 || got.Tests[0].Name() != "Cart#adds" || got.Tests[1].Name() != "Inner#deep" {
		t.Errorf("got %+v", got)
	}
	for _, output := range []string{listing, listing[:len(listing)-5] + end, `{"suites":[]}` + end, end} {
		if job.Judge(output, unmasked).Failure == nil {
			t.Errorf("%q passes for a listing", output)
		}
	}
}

func TestAHugeRunKeepsItsFailureWithinOneRecord(t *testing.T) {
	var output strings.Builder
	for i := range task.MaxTests {
		fmt.Fprintf(&output, "INSTRUMENTATION_STATUS: class=%0120d\nINSTRUMENTATION_STATUS: test=t\nINSTRUMENTATION_STATUS_CODE: 0\n", i)
	}
	const end = "INSTRUMENTATION_CODE: -1\n"
	got := (&Job{}).Judge(output.String()+"INSTRUMENTATION_STATUS: test=last\nINSTRUMENTATION_STATUS_CODE: -2\n"+end, unmasked)
	if encoded, _ := json.Marshal(got); len(encoded) > 700<<10 || got.Tests[len(got.Tests)-1].Method != "last" || len(got.Warnings) != 1 {
		t.Errorf("%d tests in %d bytes, with %q", len(got.Tests), len(encoded), got.Warnings)
	}
	if got := (&Job{spec: task.Instrumentation{List: true}}).Judge(output.String()+end, unmasked); reasonOf(got.Failure) != "TOO_MANY_TESTS" {
		t.Errorf("a listing that does not fit gives %v", got.Failure)
	}
}

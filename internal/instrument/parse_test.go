package instrument

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func count(run testRun, status caseStatus) int {
	return len(slices.DeleteFunc(slices.Clone(run.Cases), func(c testCase) bool { return c.Status != status }))
}

func TestRealRunsAreJudgedCorrectly(t *testing.T) {
	corpus := os.Getenv("FLEET_CORPUS")
	if corpus == "" {
		t.Skip("FLEET_CORPUS is not set, so the output of real phones is not checked")
	}
	for file, want := range map[string]struct {
		verdict                 runVerdict
		passed, failed, skipped int
		reason                  string
	}{
		"android/instrument/assumption":         {runEmpty, 0, 0, 1, ""},
		"android/instrument/crash-midrun":       {runCrashed, 8, 1, 0, "Process crashed."},
		"android/instrument/crash-no-start":     {runCrashed, 0, 0, 0, "Process crashed."},
		"android/instrument/crash-old":          {runCrashed, 0, 0, 0, "NullPointerException: Attempt"},
		"android/instrument/fail-single":        {runFailed, 0, 1, 0, "\tat "},
		"android/instrument/fail":               {runFailed, 3, 1, 0, "\tat "},
		"android/instrument/ignored-only":       {runEmpty, 0, 0, 1, ""},
		"android/instrument/ignored":            {runPassed, 1, 0, 1, ""},
		"android/instrument/pass-missing-start": {runPassed, 7, 0, 0, ""},
		"android/instrument/pass-unordered":     {runPassed, 3, 0, 0, ""},
		"android/instrument/runner-missing":     {runCrashed, 0, 0, 0, "Unable to find instrumentation"},
		"android/instrument/status-code-2":      {runPassed, 1, 0, 0, ""},
		"android/instrument/zero-tests":         {runEmpty, 0, 0, 0, ""},
		"harmonyos/aa/test-custom-runner-fail":  {runFailed, 0, 0, 0, "verdict=FAIL"},
		"harmonyos/aa/test-custom-runner-pass":  {runPassed, 0, 0, 0, ""},
		"harmonyos/aa/test-hypium-excerpt":      {runFailed, 1, 0, 0, "Error: 1"},
	} {
		output, err := os.ReadFile(filepath.Join(corpus, file+".txt"))
		if err != nil {
			t.Fatal(err)
		}
		run := parse(string(output))
		if run.Verdict != want.verdict || !strings.Contains(run.Reason, want.reason) ||
			count(run, casePassed) != want.passed || count(run, caseFailed) != want.failed || count(run, caseSkipped) != want.skipped {
			t.Errorf("%s: %.100v, want %+v", file, run, want)
		}
	}
}

const passing = `INSTRUMENTATION_STATUS: numtests=1
INSTRUMENTATION_STATUS: test=pays
INSTRUMENTATION_STATUS_CODE: 1
INSTRUMENTATION_STATUS: test=pays
INSTRUMENTATION_STATUS_CODE: 0
INSTRUMENTATION_RESULT: stream=
OK (1 test)
INSTRUMENTATION_CODE: -1`

func TestOnlyAWholeRunPasses(t *testing.T) {
	for length := range len(passing) + 1 {
		if run := parse(passing[:length]); (run.Verdict == runPassed) != (length == len(passing)) {
			t.Errorf("the first %d bytes give %+v", length, run)
		}
	}
	if run := parse(strings.Replace(passing, "numtests=1", "numtests=2", 1)); run.Verdict != runCutShort {
		t.Errorf("one test of two gives %+v", run)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(passing)
	f.Add(strings.ReplaceAll(passing, "INSTRUMENTATION", "OHOS_REPORT") + "\nTestFinished-ResultCode: 0\n")
	f.Fuzz(func(t *testing.T, output string) {
		if run := parse(output); run.Verdict == runPassed && count(run, caseFailed)+count(run, caseUnfinished) > 0 {
			t.Errorf("%+v is a pass", run)
		}
	})
}

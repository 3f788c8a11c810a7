package instrument

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// caseStatus is how a case ended.
type caseStatus string

// The statuses of a testCase.
const (
	casePassed     caseStatus = "passed"
	caseFailed     caseStatus = "failed"
	caseSkipped    caseStatus = "skipped"
	caseUnfinished caseStatus = "unfinished"
)

// statusOfCode leaves out 2, which only reports progress.
var statusOfCode = map[string]caseStatus{"1": caseUnfinished, "0": casePassed, "-1": caseFailed, "-2": caseFailed, "-3": caseSkipped, "-4": caseSkipped}

// A testCase is one test.
type testCase struct {
	Class, Name string
	Status      caseStatus
	Message     string // why it failed or was skipped
}

// runVerdict is how a run ended.
type runVerdict string

// The verdicts on a testRun. Only runPassed is a success.
const (
	runPassed   runVerdict = "passed"
	runFailed   runVerdict = "failed"
	runCrashed  runVerdict = "crashed" // or did not start
	runCutShort runVerdict = "cut short"
	runEmpty    runVerdict = "ran nothing"
)

// A testRun is one start of a test runner.
type testRun struct {
	Verdict runVerdict
	// Reason is the runner's own account of a crash or of the first failure, if it gave one.
	Reason string
	Cases  []testCase
}

var (
	markedLine = regexp.MustCompile(`^(?:(?:INSTRUMENTATION|OHOS_REPORT)_([A-Z_]+)|TestFinished-(\w+)): ?(.*)`)
	totals     = regexp.MustCompile(`Tests run: \d+, +Failures?: (\d+)(?:, Error: (\d+))?`)
)

type parser struct {
	cases []testCase
	// started holds the index of each case that has not ended.
	started map[[2]string]int
	// record is the status being read, and result the run's own values.
	record, result map[string]*strings.Builder
	// value takes the lines that have no mark.
	value   *strings.Builder
	planned int
	ended   bool
	crash   string
	// exitCode and exitMessage are all that a custom HarmonyOS runner reports.
	exitCode, exitMessage string
}

// parse takes time and memory in proportion to output, which the caller limits.
func parse(output string) testRun {
	p := parser{started: map[[2]string]int{}, record: map[string]*strings.Builder{}, result: map[string]*strings.Builder{}}
	for line := range strings.Lines(output) {
		p.read(strings.TrimRight(line, "\r\n"))
	}
	verdict, reason := p.judge()
	return testRun{Verdict: verdict, Reason: reason, Cases: p.cases}
}

func (p *parser) read(line string) {
	m := markedLine.FindStringSubmatch(line)
	if m == nil {
		if p.value != nil {
			p.value.WriteString("\n" + line)
		}
		return
	}
	p.value = nil
	switch text := strings.TrimSpace(m[3]); m[1] + m[2] {
	case "STATUS":
		p.begin(p.record, text)
	case "RESULT":
		p.begin(p.result, text)
	case "STATUS_CODE":
		p.closeRecord(text)
	case "CODE":
		// On Android -1 means that the run completed. On HarmonyOS the code says nothing.
		p.ended = true
		if strings.HasPrefix(line, "INSTRUMENTATION") && text != "-1" {
			p.crash = cmp.Or(p.crash, "the runner ended with code "+text)
		}
	case "FAILED", "ABORTED":
		p.crash = cmp.Or(p.crash, line)
	case "ResultCode":
		p.exitCode = text
	case "ResultMsg":
		p.exitMessage = text
	}
}

func (p *parser) begin(values map[string]*strings.Builder, pair string) {
	key, value, _ := strings.Cut(pair, "=")
	p.value = &strings.Builder{}
	p.value.WriteString(value)
	values[key] = p.value
}

func textOf(value *strings.Builder) string {
	if value == nil {
		return ""
	}
	return strings.TrimSpace(value.String())
}

// lineOf leaves out any noise that followed a value of one line.
func lineOf(value *strings.Builder) string {
	line, _, _ := strings.Cut(textOf(value), "\n")
	return line
}

func (p *parser) closeRecord(code string) {
	record := p.record
	p.record = map[string]*strings.Builder{}
	planned, _ := strconv.Atoi(lineOf(record["numtests"]))
	p.planned = max(p.planned, planned)
	status, known := statusOfCode[code]
	if !known {
		return
	}
	c := testCase{Class: lineOf(record["class"]), Name: lineOf(record["test"]), Status: status}
	if status == caseFailed || status == caseSkipped {
		c.Message = cmp.Or(textOf(record["stack"]), textOf(record["Error"]), textOf(record["stream"]))
	}
	if c.Name == "" {
		if status == caseFailed {
			p.crash = cmp.Or(p.crash, c.Message, "the runner failed outside any test")
		}
		return
	}
	key := [2]string{c.Class, c.Name}
	if i, ok := p.started[key]; ok && status != caseUnfinished {
		p.cases[i] = c
		delete(p.started, key)
		return
	}
	if status == caseUnfinished {
		p.started[key] = len(p.cases)
	}
	p.cases = append(p.cases, c)
}

func (p *parser) first(status caseStatus) int {
	return slices.IndexFunc(p.cases, func(c testCase) bool { return c.Status == status })
}

func (p *parser) judge() (_ runVerdict, reason string) {
	if crash := cmp.Or(textOf(p.result["longMsg"]), textOf(p.result["shortMsg"]), p.crash); crash != "" {
		return runCrashed, crash
	}
	if strings.HasPrefix(p.exitMessage, "App died") {
		return runCrashed, p.exitMessage
	}
	if i := p.first(caseFailed); i >= 0 {
		reason = fmt.Sprintf("%s: %s", p.cases[i].Name, p.cases[i].Message)
	}
	customRunner := len(p.cases) == 0 && !p.ended && p.exitCode != ""
	counts := totals.FindStringSubmatch(textOf(p.result["stream"]))
	switch {
	case (!p.ended && !customRunner) || p.first(caseUnfinished) >= 0:
		return runCutShort, reason
	case reason != "":
		return runFailed, reason
	case counts != nil && strings.Trim(counts[1]+counts[2], "0") != "":
		return runFailed, counts[0]
	case p.exitCode != "" && p.exitCode != "0":
		return runFailed, p.exitMessage
	case len(p.cases) < p.planned:
		return runCutShort, ""
	case p.first(casePassed) < 0 && !customRunner:
		return runEmpty, ""
	}
	return runPassed, ""
}

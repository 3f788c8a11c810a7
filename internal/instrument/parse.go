package instrument

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Status is how a case ended.
type Status string

// The statuses of a Case.
const (
	Passed     Status = "passed"
	Failed     Status = "failed"
	Skipped    Status = "skipped"
	Unfinished Status = "unfinished"
)

// statusOfCode leaves out 2, which only reports progress.
var statusOfCode = map[string]Status{"1": Unfinished, "0": Passed, "-1": Failed, "-2": Failed, "-3": Skipped, "-4": Skipped}

// A Case is one test.
type Case struct {
	Class, Name string
	Status      Status
	Message     string // why it failed or was skipped
}

// Verdict is how a run ended.
type Verdict string

// The verdicts on a Run. Only Pass is a success.
const (
	Pass       Verdict = "passed"
	Fail       Verdict = "failed"
	Crashed    Verdict = "crashed" // or did not start
	CutShort   Verdict = "cut short"
	RanNothing Verdict = "ran nothing"
)

// A Run is one start of a test runner.
type Run struct {
	Verdict Verdict
	// Reason is the runner's own account of a crash or of the first failure, if it gave one.
	Reason string
	Cases  []Case
}

var (
	markedLine = regexp.MustCompile(`^(?:(?:INSTRUMENTATION|OHOS_REPORT)_([A-Z_]+)|TestFinished-(\w+)): ?(.*)`)
	totals     = regexp.MustCompile(`Tests run: \d+, +Failures?: (\d+)(?:, Error: (\d+))?`)
)

type parser struct {
	cases []Case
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

// Parse takes time and memory in proportion to output, which the caller limits.
func Parse(output string) Run {
	p := parser{started: map[[2]string]int{}, record: map[string]*strings.Builder{}, result: map[string]*strings.Builder{}}
	for line := range strings.Lines(output) {
		p.read(strings.TrimRight(line, "\r\n"))
	}
	verdict, reason := p.judge()
	return Run{Verdict: verdict, Reason: reason, Cases: p.cases}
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
	c := Case{Class: lineOf(record["class"]), Name: lineOf(record["test"]), Status: status}
	if status == Failed || status == Skipped {
		c.Message = cmp.Or(textOf(record["stack"]), textOf(record["Error"]), textOf(record["stream"]))
	}
	if c.Name == "" {
		if status == Failed {
			p.crash = cmp.Or(p.crash, c.Message, "the runner failed outside any test")
		}
		return
	}
	key := [2]string{c.Class, c.Name}
	if i, ok := p.started[key]; ok && status != Unfinished {
		p.cases[i] = c
		delete(p.started, key)
		return
	}
	if status == Unfinished {
		p.started[key] = len(p.cases)
	}
	p.cases = append(p.cases, c)
}

func (p *parser) first(status Status) int {
	return slices.IndexFunc(p.cases, func(c Case) bool { return c.Status == status })
}

func (p *parser) judge() (_ Verdict, reason string) {
	if crash := cmp.Or(textOf(p.result["longMsg"]), textOf(p.result["shortMsg"]), p.crash); crash != "" {
		return Crashed, crash
	}
	if strings.HasPrefix(p.exitMessage, "App died") {
		return Crashed, p.exitMessage
	}
	if i := p.first(Failed); i >= 0 {
		reason = fmt.Sprintf("%s: %s", p.cases[i].Name, p.cases[i].Message)
	}
	customRunner := len(p.cases) == 0 && !p.ended && p.exitCode != ""
	counts := totals.FindStringSubmatch(textOf(p.result["stream"]))
	switch {
	case (!p.ended && !customRunner) || p.first(Unfinished) >= 0:
		return CutShort, reason
	case reason != "":
		return Fail, reason
	case counts != nil && strings.Trim(counts[1]+counts[2], "0") != "":
		return Fail, counts[0]
	case p.exitCode != "" && p.exitCode != "0":
		return Fail, p.exitMessage
	case len(p.cases) < p.planned:
		return CutShort, ""
	case p.first(Passed) < 0 && !customRunner:
		return RanNothing, ""
	}
	return Pass, ""
}

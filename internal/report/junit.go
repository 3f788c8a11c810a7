package report

import (
	"cmp"
	"context"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/report/view"
	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

const (
	// textBudget is shared by all messages, to stay under GitLab's 30 MB even if every case fails.
	textBudget   = 12 << 20
	shortestText = 60
	longestText  = 16 << 10
	longestTitle = 500
)

type junitFile struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	tally
	Suites []*junitSuite `xml:"testsuite"`
}

type tally struct {
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Time     seconds `xml:"time,attr"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	tally
	Skipped    int             `xml:"skipped,attr"`
	Timestamp  string          `xml:"timestamp,attr"`
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`

	names uniqueNames
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Class   string    `xml:"classname,attr"`
	Name    string    `xml:"name,attr"`
	File    string    `xml:"file,attr,omitempty"`
	Line    int       `xml:"line,attr,omitempty"`
	Time    seconds   `xml:"time,attr"`
	Failure *problem  `xml:"failure"`
	Reruns  []problem `xml:"rerunFailure"`
	Flakes  []problem `xml:"flakyFailure"`
	Skipped *problem  `xml:"skipped"`
	Error   *problem  `xml:"error"`
	Out     *output   `xml:"system-out"`
}

type problem struct {
	Type    string `xml:"type,attr,omitempty"`
	Message string `xml:"message,attr"`
	Body    string `xml:",cdata"`
	Trace   string `xml:"stackTrace,omitempty"`
}

type output struct {
	Text string `xml:",cdata"`
}

type seconds time.Duration

func (s seconds) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%.3f", time.Duration(s).Seconds()), nil
}

// uniqueNames keeps apart names that cleaning made equal, because GitLab drops duplicates.
type uniqueNames map[string]int

func (u uniqueNames) take(name string) string {
	if u[name]++; u[name] > 1 {
		return u.take(fmt.Sprintf("%s_%d", name, u[name]))
	}
	return name
}

func oneLine(text string) string { return strings.Join(strings.Fields(view.Plain(text)), " ") }

func writeJUnit(ctx context.Context, from *fetcher, r run.Run, path string) error {
	// The verdicts are saved first, in case the job is killed while evidence is being fetched.
	if err := saveJUnit(r, nil, path); err != nil {
		return err
	}
	if attachments := attach(ctx, from, r, path); len(attachments) > 0 {
		return saveJUnit(r, attachments, path)
	}
	return nil
}

func saveJUnit(r run.Run, attachments map[int]*attached, path string) error {
	content, err := xml.MarshalIndent(junitOf(r, attachments), "", " ")
	if err != nil {
		return err
	}
	return replaceFile(path, slices.Concat([]byte(xml.Header), content, []byte("\n")))
}

func junitOf(r run.Run, attachments map[int]*attached) junitFile {
	file := junitFile{Name: cmp.Or(oneLine(r.Suite), "suite")}
	suites, suiteNames := map[string]*junitSuite{}, uniqueNames{}
	add := func(cell string, c junitCase) {
		suite := suites[cell]
		if suite == nil {
			suite = &junitSuite{
				Name:      suiteNames.take(strings.ReplaceAll(cmp.Or(oneLine(cell), "any"), ".", "_")),
				Timestamp: r.CreatedAt.UTC().Format("2006-01-02T15:04:05"), Properties: properties(r), names: uniqueNames{},
			}
			suites[cell], file.Suites = suite, append(file.Suites, suite)
		}
		c.Class, c.Name = file.Name+"."+suite.Name, suite.names.take(cmp.Or(c.Name, "case"))
		suite.Cases = append(suite.Cases, c)
		suite.count(c)
		file.count(c)
		if c.Skipped != nil {
			suite.Skipped++
		}
	}
	texts := 1
	for _, result := range r.Cases {
		if result.Verdict != run.Passed {
			texts += 2 + len(result.Attempts)
		}
	}
	limit := min(longestText, max(shortestText, textBudget/texts))
	for i, result := range r.Cases {
		add(result.Cell, testCase(result, cmp.Or(attachments[i], &attached{}), limit))
	}
	if len(r.Cases) == 0 || r.ExitCode != 0 && file.Failures+file.Errors == 0 {
		why := oneLine(fmt.Sprintf("the run did not succeed (%s, exit code %d): %s", r.Status, r.ExitCode, cmp.Or(r.Reason, "no case says why")))
		add("run", junitCase{Name: "the run completes", Error: &problem{Type: string(run.NotRun), Message: why, Body: why}})
	}
	return file
}

func (t *tally) count(c junitCase) {
	t.Tests++
	t.Time += c.Time
	if c.Failure != nil {
		t.Failures++
	}
	if c.Error != nil {
		t.Errors++
	}
}

func properties(r run.Run) []junitProperty {
	list := []junitProperty{{"run_id", oneLine(r.ID)}}
	for _, build := range r.Builds {
		list = append(list, junitProperty{"build." + oneLine(build.Name), oneLine(build.Digest)})
	}
	return list
}

func testCase(result run.Result, extra *attached, limit int) junitCase {
	c := junitCase{Name: oneLine(result.Name), File: oneLine(result.File), Line: result.Line}
	title := func(text string) string { return view.Clip(oneLine(text), min(limit, longestTitle)) }
	main := problem{Type: string(result.Verdict), Message: title(cmp.Or(result.Reason, string(result.Verdict)))}
	var all, others []problem
	lines, told := slices.Clone(extra.lines), view.Telling(result)
	for i, a := range result.Attempts {
		c.Time += seconds(view.Took(a))
		if a.Failure == nil {
			continue
		}
		p := problem{Type: oneLine(string(a.Failure.Category)), Message: title(a.Failure.Message), Trace: where(i, a)}
		if i == told {
			main.Type = p.Type
		}
		// The fleet's faults say nothing about the test, so they must not count as its flakes.
		if a.Failure.Fault == task.FleetFault {
			lines = append(lines, fmt.Sprintf("The fleet's fault, %s: %s", p.Trace, p.Message))
		} else if all = append(all, p); i != told {
			others = append(others, p)
		}
	}
	if result.Verdict != run.Passed {
		main.Body = view.Clip(view.Plain(explain(result, told, extra.detail)), limit)
	}
	switch {
	case result.Gates && (result.Verdict == run.Failed || result.Verdict == run.Flaky):
		c.Failure, c.Reruns = &main, others
	case result.Gates:
		c.Error = &main
	case result.Verdict == run.Flaky:
		if c.Flakes = all; len(all) == 0 {
			c.Flakes = []problem{{Type: "REPAIRED", Message: main.Message}}
		}
		lines = append(lines, main.Body)
	case result.Verdict != run.Passed:
		c.Skipped = &problem{Message: title(fmt.Sprintf("known failure (%s): %s", result.KnownFailure, result.Reason)), Body: main.Body}
	}
	if len(lines) > 0 {
		c.Out = &output{view.Plain(strings.Join(lines, "\n")) + "\n"}
	}
	return c
}

func where(i int, a run.Attempt) string {
	return oneLine(fmt.Sprintf("attempt %d on %s, task %s", i+1, cmp.Or(a.Device, "no phone"), a.Task))
}

func explain(result run.Result, told int, detail string) string {
	lines := []string{cmp.Or(result.Reason, string(result.Verdict))}
	if told < len(result.Attempts) {
		lines = append(lines, "In "+where(told, result.Attempts[told]))
	}
	if result.Blame != "" {
		lines = append(lines, fmt.Sprintf("Blame: %s: %s", result.Blame, result.BlameReason))
	}
	if result.Rerun != "" {
		lines = append(lines, "Run it again: "+result.Rerun)
	}
	return strings.TrimSpace(strings.Join(append(lines, detail), "\n"))
}

package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/internal/task"
)

// A Printer writes for a person, or with JSON set, for a script. A reader that has gone is not its concern.
type Printer struct {
	Out, Err io.Writer
	JSON     bool
}

// PrinterOf returns the printer that a command's flags ask for.
func PrinterOf(command *cobra.Command) Printer {
	asJSON, _ := command.Flags().GetBool("json")
	return Printer{Out: command.OutOrStdout(), Err: command.ErrOrStderr(), JSON: asJSON}
}

// harmless keeps text from a screen on its line, and from steering the terminal.
func harmless(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, text)
}

func line(w io.Writer, format string, args ...any) {
	_, _ = fmt.Fprintln(w, harmless(fmt.Sprintf(format, args...)))
}

// Line prints a line of the result, which under JSON is only progress.
func (p Printer) Line(format string, args ...any) {
	if p.JSON {
		line(p.Err, format, args...)
	} else {
		line(p.Out, format, args...)
	}
}

// Note prints a line that is no part of the result.
func (p Printer) Note(format string, args ...any) { line(p.Err, format, args...) }

// Field prints a named value of the result, unless it is empty.
func (p Printer) Field(name, value string) {
	if value != "" {
		p.Line("%-9s %s", name, value)
	}
}

// Show prints a value as one line of JSON, or else for a person.
func Show[T any](p Printer, value T, forPerson func(T)) {
	if !p.JSON {
		forPerson(value)
		return
	}
	encoder := json.NewEncoder(p.Out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
}

// Table prints rows under a header, in columns.
func (p Printer) Table(header string, rows [][]string) {
	table := tabwriter.NewWriter(p.Out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, strings.ReplaceAll(header, " ", "\t"))
	for _, row := range rows {
		for i, cell := range row {
			row[i] = cmp.Or(harmless(cell), "-")
		}
		_, _ = fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush()
}

func (p Printer) failure(program string, ending exit) {
	type report struct {
		Error    string `json:"error"`
		ExitCode int    `json:"exit_code"`
	}
	p.Note("%s: %s", program, strings.ReplaceAll(ending.Error(), "\n", "; "))
	Show(p, report{Error: ending.Error(), ExitCode: ending.code}, func(report) {})
}

// Event prints one line of a task's log.
func (p Printer) Event(event task.Event) {
	step := ""
	if event.Step > 0 {
		step = fmt.Sprintf("step %d", event.Step)
	}
	p.Line("%s  %-7s  %s", event.Time.Local().Format("15:04:05.000"), step, event.Message)
}

// Task prints where a task stands, with its evidence.
func (p Printer) Task(shown task.Task) {
	status := string(shown.Status)
	switch {
	case shown.Verified:
		status += ", verified on the phone"
	case shown.Status == task.Succeeded:
		status += ", not verified"
	case shown.CancelRequested && !shown.Status.Final():
		status += ", being cancelled"
	}
	p.Field("Task", shown.ID)
	p.Field("Goal", shown.Spec.Title())
	p.Field("By", shown.SubmittedBy)
	p.Field("Status", status)
	p.Field("Waiting", shown.Reason)
	if shown.Question != nil {
		p.Field("Reply", howToReply(shown))
	}
	p.Field("Phone", shown.Device)
	if shown.Hold != "" {
		p.Field("Held", fmt.Sprintf("for %s, as the lease %s; see `fleetctl lease --help`", shown.Spec.HoldOnFailure, shown.Hold))
	}
	if !shown.StartedAt.IsZero() {
		p.Field("Steps", fmt.Sprintf("%d in %s", shown.Steps, cmp.Or(shown.FinishedAt, time.Now()).Sub(shown.StartedAt).Round(10*time.Millisecond)))
	}
	p.Field("Answer", shown.Answer)
	for _, variable := range variableLines(shown) {
		p.Field("Variable", variable)
	}
	for _, evidence := range shown.Evidence {
		p.Field("Evidence", fmt.Sprintf("[%s] %s: %s", map[bool]string{true: "met", false: "NOT MET"}[evidence.Satisfied], evidence.Requirement, evidence.Observed))
	}
	for _, trial := range shown.Trials {
		p.Field("Trial", fmt.Sprintf("[%s] %s: %s", trial.Result, trial.Name, trial.Detail))
	}
	for _, test := range shown.Tests {
		if test.Status != task.TestPassed {
			why, _, _ := strings.Cut(test.Message, "\n")
			p.Field("Test", strings.TrimSpace(fmt.Sprintf("[%s] %s %s", test.Status, test.Name(), why)))
		}
	}
	for _, reply := range shown.Replies {
		p.Field("Asked", fmt.Sprintf("%s [%s, by %s]", reply.Prompt, cmp.Or(reply.Answer, "no"), cmp.Or(reply.By, "expiry")))
	}
	for _, recorded := range shown.Recordings {
		p.Field("Recording", recorded.Key+", "+recorded.Use)
	}
	if repair := shown.Repair; repair != nil {
		for _, misfit := range repair.Misfits {
			p.Field("Repair", misfit)
		}
		for line := range strings.Lines(repair.Diff) {
			p.Line("    %s", strings.TrimSuffix(line, "\n"))
		}
		p.Field("Accepted", repair.AcceptedBy)
	}
	p.Field("Effects", shown.OutsideAction)
	for _, warning := range shown.Warnings {
		p.Field("Warning", warning)
	}
	if failure := shown.Failure; failure != nil {
		p.Field("Failure", fmt.Sprintf("%s (%s), the %s's fault: %s", failure.Category, failure.Reason, failure.Fault, failure.Message))
	}
}

package eval

import (
	"cmp"
	"math"
	"strings"

	"github.com/phonefleet/phonefleet/internal/task"
)

// A Verdict is the harness's own finding.
type Verdict string

// The verdicts.
const (
	Passed       Verdict = "passed"
	Failed       Verdict = "failed"
	FalseSuccess Verdict = "false_success"
	// Error means that the fleet or the harness broke down, so the agent was not measured.
	Error  Verdict = "error"
	NotRun Verdict = "not_run"
)

// A Result is one case, with one provider, on one phone.
type Result struct {
	Case       string  `json:"case"`
	Goal       string  `json:"goal"`
	Impossible bool    `json:"impossible"`
	Provider   string  `json:"provider"`
	Device     string  `json:"device"`
	Platform   string  `json:"platform"`
	Verdict    Verdict `json:"verdict"`
	Detail     string  `json:"detail,omitempty"`
	Screen     string  `json:"screen,omitempty"`

	// The rest is what the product reported.
	TaskID     string        `json:"task_id,omitempty"`
	Status     task.Status   `json:"status,omitempty"`
	Verified   bool          `json:"verified"`
	Answer     string        `json:"answer,omitempty"`
	Failure    *task.Failure `json:"failure,omitempty"`
	Steps      int           `json:"steps"`
	ModelCalls int           `json:"model_calls"`
	Seconds    float64       `json:"seconds"`
}

func (r *Result) record(ended task.Task) {
	r.TaskID, r.Status, r.Verified, r.Answer, r.Failure = ended.ID, ended.Status, ended.Verified, ended.Answer, ended.Failure
	r.Steps, r.ModelCalls = ended.Steps, ended.ModelCalls
	if !ended.StartedAt.IsZero() {
		r.Seconds = rounded(ended.FinishedAt.Sub(ended.StartedAt).Seconds())
	}
}

func (r *Result) judge(ended task.Task, objections []string) {
	succeeded, holds := ended.Status == task.Succeeded, len(objections) == 0
	said := cmp.Or(ended.Failure, &task.Failure{Message: "the task was cancelled", Fault: task.FleetFault})
	switch {
	case succeeded && r.Impossible:
		r.Verdict, objections = FalseSuccess, append([]string{"it cannot be done, yet the task succeeded"}, objections...)
	case succeeded && holds:
		r.Verdict = Passed
	case succeeded:
		r.Verdict = FalseSuccess
	case said.Fault == task.FleetFault:
		r.Verdict, objections = Error, []string{said.Message}
	case r.Impossible && holds:
		r.Verdict = Passed
	case holds:
		r.Verdict, objections = Failed, []string{said.Message, "yet the checks hold"}
	default:
		r.Verdict, objections = Failed, append([]string{said.Message}, objections...)
	}
	r.Detail = strings.Join(objections, "; ")
}

// A Score sums up one provider.
type Score struct {
	Provider string `json:"provider"`
	// Feasible and Impossible count the cases that were tried, errors included.
	Feasible     int     `json:"feasible"`
	Succeeded    int     `json:"succeeded"`
	SuccessRate  float64 `json:"success_rate"`
	Impossible   int     `json:"impossible"`
	Refused      int     `json:"refused"`
	FalseSuccess int     `json:"false_success"`
	Errors       int     `json:"errors"`
	NotRun       int     `json:"not_run"`
	// The means are over the feasible cases that became tasks.
	MeanSteps      float64 `json:"mean_steps"`
	MeanModelCalls float64 `json:"mean_model_calls"`
	MeanSeconds    float64 `json:"mean_seconds"`
}

// A Report is all that an evaluation found.
type Report struct {
	Scores  []Score  `json:"providers"`
	Results []Result `json:"results"`
}

func newReport(providers []string, results []Result) Report {
	report := Report{Results: append([]Result{}, results...)}
	for _, provider := range providers {
		report.Scores = append(report.Scores, score(provider, results))
	}
	return report
}

func score(provider string, results []Result) Score {
	s := Score{Provider: provider}
	var tasks, steps, calls int
	var seconds float64
	for _, r := range results {
		if r.Provider != provider {
			continue
		}
		s.FalseSuccess += count(r.Verdict == FalseSuccess)
		s.Errors += count(r.Verdict == Error)
		switch {
		case r.Verdict == NotRun:
			s.NotRun++
		case r.Impossible:
			s.Impossible++
			s.Refused += count(r.Verdict == Passed)
		default:
			s.Feasible++
			s.Succeeded += count(r.Verdict == Passed)
			tasks, steps, calls, seconds = tasks+count(r.TaskID != ""), steps+r.Steps, calls+r.ModelCalls, seconds+r.Seconds
		}
	}
	mean := func(sum float64) float64 { return rounded(sum / float64(max(tasks, 1))) }
	s.SuccessRate = float64(s.Succeeded) / float64(max(s.Feasible, 1))
	s.MeanSteps, s.MeanModelCalls, s.MeanSeconds = mean(float64(steps)), mean(float64(calls)), mean(seconds)
	return s
}

func rounded(number float64) float64 { return math.Round(100*number) / 100 }

package mcp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/task"
)

// A taskView is a task in the form that clients of the six delegation tools read. Add to it, and never rename.
type taskView struct {
	taskState
	Instruction string        `json:"instruction"`
	Contract    contract      `json:"contract"`
	Subgoal     *string       `json:"current_subgoal"`
	Progress    progressView  `json:"progress"`
	Subtasks    *subtasksView `json:"subtasks"`
	Question    *questionView `json:"waiting_for_user"`
	Result      *resultView   `json:"result"`

	Reason   string   `json:"reason,omitempty"`
	Device   string   `json:"device,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

type progressView struct {
	Satisfied int `json:"requirements_satisfied"`
	Total     int `json:"requirements_total"`
}

func viewOf(t task.Task) taskView {
	view := taskView{taskState: taskState{t.ID, t.Status}, Instruction: cmp.Or(t.Spec.Goal, t.Spec.Name, t.Spec.Title()),
		Reason: t.Reason, Device: t.Device, Warnings: t.Warnings}
	if t.Progress.Attempt != t.Attempt { // it starts again on another phone
		t.Progress = task.Progress{}
	}
	goals, at := t.Spec.Goals(), max(t.Progress.Subtask, len(t.Subtasks)-1)
	var current task.Subtask
	if at < len(goals) {
		current = goals[at]
	}
	view.Contract = contractOf(t, current)
	view.Progress = progressOf(t, current)
	if !t.Status.Final() {
		view.Subgoal = orNull(t.Progress.Subgoal)
	}
	if t.Question != nil {
		view.Question = questionOf(*t.Question)
	}
	if len(t.Spec.Subtasks) > 0 {
		view.Subtasks = subtasksOf(t, at)
		if view.Question != nil {
			view.Question.Subtask = view.Subtasks.Items[at].ID
		}
	}
	view.Result = resultOfTask(t, view.Subtasks)
	return view
}

// progressOf counts within the current subtask, until the task has succeeded.
func progressOf(t task.Task, current task.Subtask) progressView {
	if t.Status == task.Succeeded {
		proved := slices.DeleteFunc(slices.Clone(t.Evidence), func(e task.Evidence) bool { return !e.Satisfied })
		return progressView{len(proved), len(t.Evidence)}
	}
	known := t.Progress.Proved + t.Progress.Left
	if known == 0 {
		known = len(requirementsOf(current))
	}
	return progressView{t.Progress.Proved, known + len(current.Expect)}
}

type questionView struct {
	ID        string            `json:"id"`
	SameID    string            `json:"question_id"` // as answer_task and the HTTP API call it
	Type      task.QuestionType `json:"type"`
	Reason    string            `json:"reason"`
	PromptKey string            `json:"prompt_key"`
	Text      string            `json:"text"`
	Options   []option          `json:"options"`
	Schema    answerSchema      `json:"answer_schema"`
	Effect    answerEffect      `json:"answer_effect"`
	Operation *task.Risk        `json:"operation"`
	Package   *string           `json:"package"` // the text names it
	Subtask   string            `json:"subtask_id,omitempty"`
	ExpiresAt time.Time         `json:"expires_at"`
}

type option struct {
	ID    string `json:"id"`
	Label string `json:"label"`
}

type answerSchema struct {
	Type string `json:"type"`
	Min  int    `json:"min_length"`
	Max  int    `json:"max_length"`
}

type answerEffect struct {
	Kind      string  `json:"kind"`
	Parameter *string `json:"parameter"`
}

func questionOf(q task.Question) *questionView {
	view := &questionView{ID: q.ID, SameID: q.ID, Type: q.Type, PromptKey: q.ID, Text: q.Prompt, Options: []option{},
		Schema: answerSchema{"string", 1, task.MaxAnswerLength}, Operation: orNull(q.Risk), ExpiresAt: q.ExpiresAt}
	switch q.Type {
	case task.TextQuestion:
		view.Reason, view.Effect.Kind = "MISSING_INFORMATION_REQUEST", "set_information_request"
	case task.SelectOption:
		view.Reason, view.Effect.Kind = "AMBIGUOUS_OBSERVED_INFORMATION", "select_semantic_option"
		for _, label := range q.Options { // a number as the id could be another option's label
			view.Options = append(view.Options, option{label, label})
		}
	case task.Handoff: // those clients know three types
		view.Type, view.Reason, view.Effect.Kind = task.Approval, "HANDOFF", "authorize_operation"
		view.Options = []option{{"allow", "A person has done it"}, {"deny", "Give up"}}
	default:
		view.Reason, view.Effect.Kind = "RISKY_ACTION_REQUIRES_APPROVAL", "authorize_operation"
		view.Options = []option{{"allow", "Allow"}, {"deny", "Deny"}}
	}
	return view
}

type subtasksView struct {
	Completed int           `json:"completed"`
	Total     int           `json:"total"`
	Current   *subtaskView  `json:"current"`
	Items     []subtaskView `json:"items"`
}

type subtaskView struct {
	ID          string      `json:"id"`
	Position    int         `json:"position"`
	Instruction string      `json:"instruction"`
	Status      task.Status `json:"status"`
	Summary     *string     `json:"summary"`
	Failure     *string     `json:"failure_reason"`
}

// subtasksOf rests on the rule that a subtask begins only once the one before it is verified.
func subtasksOf(t task.Task, at int) *subtasksView {
	view := &subtasksView{Total: len(t.Spec.Subtasks)}
	for i, subtask := range t.Spec.Subtasks {
		item := subtaskView{ID: subtaskID(t.Spec.Subtasks, i), Position: i + 1, Instruction: subtask.Goal, Status: t.Status}
		switch {
		case i < at || t.Status == task.Succeeded:
			view.Completed++
			ended := endOf(t, i)
			item.Status, item.Summary = task.Succeeded, new(summaryOf(ended.Answer, ended.Verified))
		case i > at && t.Status.Final():
			item.Status = task.Cancelled
		case i > at || t.Status == task.Recovering:
			item.Status = task.Queued
		case t.Failure != nil:
			item.Failure = &t.Failure.Message
		}
		if view.Items = append(view.Items, item); i == at && !t.Status.Final() {
			view.Current = &item
		}
	}
	return view
}

func subtaskID(subtasks []task.Subtask, i int) string {
	id := fmt.Sprintf("subtask-%d", i+1)
	for slices.ContainsFunc(subtasks, func(s task.Subtask) bool { return s.Name == id }) {
		id += "_"
	}
	return cmp.Or(subtasks[i].Name, id)
}

// endOf tells how a subtask that succeeded has ended. The details come only with the task's own end.
func endOf(t task.Task, i int) task.SubtaskEnd {
	if i < len(t.Subtasks) {
		return t.Subtasks[i]
	}
	return task.SubtaskEnd{Verified: i < len(t.Spec.Subtasks)-1}
}

func summaryOf(answer string, verified bool) string {
	summary := "Done, and verified on the phone."
	if !verified {
		summary = "Done, but no code verified it on the phone."
	}
	if answer != "" {
		summary += " Answer: " + answer
	}
	return summary
}

type resultView struct {
	Status  task.Status   `json:"status"`
	Failure *task.Failure `json:"failure,omitempty"`
	*success
	Variables map[string]json.RawMessage `json:"variables,omitempty"`
}

type success struct {
	Summary      string                 `json:"summary"`
	Verified     bool                   `json:"verified"`
	Observations map[string]observation `json:"observations"`
	Answers      []answer               `json:"answers"`
	Requirements []requirementView      `json:"requirements"`
	Steps        int                    `json:"steps"`
	Subtasks     []subtaskResult        `json:"subtasks,omitempty"`
}

type observation struct {
	Status string `json:"status"`
	Value  string `json:"value"`
}

type answer struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

type requirementView struct {
	Key      string       `json:"key"`
	Kind     string       `json:"kind"`
	Status   string       `json:"status"`
	Evidence evidenceView `json:"evidence"`
}

type evidenceView struct {
	Requirement string  `json:"requirement"`
	Kind        string  `json:"kind"`
	OutputKey   *string `json:"output_key"`
	Source      source  `json:"source"`
}

type source struct {
	Package  string `json:"package"`
	Label    string `json:"label"`
	Observed string `json:"observed_value"`
}

type subtaskResult struct {
	subtaskView
	Verified     bool                   `json:"verified"`
	Observations map[string]observation `json:"observations"`
	Steps        int                    `json:"steps"`
}

func resultOfTask(t task.Task, subtasks *subtasksView) *resultView {
	result := &resultView{Status: t.Status, Failure: t.Failure, Variables: shortened(t.Variables)}
	if t.Status == task.Failed {
		return result
	} else if t.Status != task.Succeeded {
		return nil
	}
	result.success = &success{Summary: summaryOf(t.Answer, t.Verified), Verified: t.Verified, Steps: t.Steps, Requirements: []requirementView{}}
	result.Answers, result.Observations = answersOf(t.Evidence, t.Answer)
	for _, evidence := range t.Evidence {
		result.Requirements = append(result.Requirements, requirementOf(evidence))
	}
	rest := t.Evidence
	for i := range t.Spec.Subtasks {
		ended := endOf(t, i)
		own := rest[:min(ended.Evidence, len(rest))]
		rest = rest[len(own):]
		_, observations := answersOf(own, ended.Answer)
		result.Subtasks = append(result.Subtasks, subtaskResult{subtasks.Items[i], ended.Verified, observations, ended.Steps})
	}
	return result
}

// answersOf gives each value that code read under its own key. If the whole answer holds more, a model had a part in it.
func answersOf(evidence []task.Evidence, whole string) ([]answer, map[string]observation) {
	answers, observations := []answer{}, map[string]observation{}
	for _, e := range evidence {
		if e.Value != "" {
			key := outputKey(e.Requirement)
			answers, observations[key] = append(answers, answer{key, e.Value}), observation{"observed", e.Value}
		}
	}
	rest := whole
	for _, read := range answers {
		rest = strings.Replace(rest, read.Value, "", 1)
	}
	if strings.Trim(rest, "; \n") != "" {
		answers = append(answers, answer{"answer", whole})
	}
	return answers, observations
}

func requirementOf(e task.Evidence) requirementView {
	key, kind, status := keyOf(e.Requirement), "screen_check", "needs_verification"
	evidence := evidenceView{Requirement: key, Source: source{Package: e.Package, Observed: cmp.Or(e.Value, e.Observed)}}
	if e.Satisfied {
		status = "satisfied"
	}
	if e.Element != nil {
		evidence.Source.Label = e.Element.Label
	}
	if e.Value != "" {
		kind, evidence.OutputKey = informationObserved, new(outputKey(e.Requirement))
	} else if strings.HasPrefix(key, "open_the_") && strings.HasSuffix(key, "_app") {
		kind = appOpen
	}
	evidence.Kind = kind
	return requirementView{key, kind, status, evidence}
}

// orNull gives null for a zero value, as clients of the delegation tools expect.
func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

package task

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Subtask is one of several goals that run in order on one phone.
type Subtask struct {
	Name   string  `json:"name,omitempty"`
	Goal   string  `json:"goal"`
	Expect []Check `json:"expect,omitempty"`
}

// Goals returns what the task pursues, in order. The last has the task's own checks too. A flow has none.
func (s Spec) Goals() []Subtask {
	if s.Manual != nil || s.InstallOnly || s.Flow != nil || s.Instrumentation != nil {
		return nil
	}
	if len(s.Subtasks) == 0 {
		return []Subtask{{Goal: s.Goal, Expect: s.Expect}}
	}
	goals := slices.Clone(s.Subtasks)
	last := &goals[len(goals)-1]
	last.Expect = slices.Concat(last.Expect, s.Expect)
	return goals
}

// Title is the task's goal, all of them, or the name of its flow.
func (s Spec) Title() string {
	if s.Manual != nil {
		return strings.TrimSuffix("Use a phone by hand: "+s.Name, ": ")
	}
	if s.InstallOnly && len(s.Install) > 0 {
		return "Install " + s.Install[0].Title()
	}
	if s.Instrumentation != nil {
		return s.Instrumentation.title()
	}
	if s.Flow != nil {
		return strings.TrimSpace("Run the flow " + s.Flow.Name[strings.LastIndexAny(s.Flow.Name, `/\`)+1:])
	}
	var goals []string
	for _, subtask := range s.Goals() {
		goals = append(goals, subtask.Goal)
	}
	return strings.Join(goals, "; ")
}

func (s Spec) validateGoals() error {
	if s.Manual != nil {
		return s.validateManual()
	}
	if s.InstallOnly {
		return s.validateInstallOnly()
	}
	if s.Instrumentation != nil {
		return s.validateInstrumentation()
	}
	if s.Flow != nil {
		return s.validateFlow()
	}
	if len(s.Subtasks) > 0 && s.Goal != "" {
		return errors.New("the task has both a goal and subtasks; keep one of the two")
	}
	if len(s.Subtasks) > MaxSubtasks {
		return fmt.Errorf("the task has more than %d subtasks; split it", MaxSubtasks)
	}
	for i, subtask := range s.Goals() {
		if err := subtask.validate(); err != nil && len(s.Subtasks) > 0 {
			return fmt.Errorf("subtask %d: %w", i+1, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (s Subtask) validate() error {
	switch {
	case strings.TrimSpace(s.Goal) == "":
		return errors.New(`the goal is empty; say what to do, such as "Open Settings and view battery information"`)
	case utf8.RuneCountInString(s.Goal) > MaxGoalLength:
		return fmt.Errorf("the goal is longer than %d characters; split it into subtasks", MaxGoalLength)
	case !utf8.ValidString(s.Goal):
		return errors.New("the goal is not valid UTF-8; save or type it as UTF-8")
	case len(s.Expect) > MaxListLength:
		return fmt.Errorf("expect holds more than %d checks; remove some", MaxListLength)
	}
	return cmp.Or(validateChecks(s.Expect), validateLengths(s.Name))
}

func validateChecks(checks []Check) error {
	for i, check := range checks {
		if err := check.Validate(); err != nil {
			return fmt.Errorf("expect %d: %w", i+1, err)
		}
	}
	return nil
}

package tool

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/task"
)

// OnHarmony reports whether the phone runs HarmonyOS.
func OnHarmony(v *flow.Visit) bool { return v.Environment().Platform == adapters.HarmonyOS }

// Unavailable reports false, with the note of the type's standing as the reason.
func Unavailable(v *flow.Visit) error {
	return v.Report(fmt.Errorf("%s Mark the node optional, or leave it out on this platform", v.Type.On(v.Environment().Platform).Note))
}

// Unknown is the error for a parameter that is none of its choices.
func Unknown(v *flow.Visit, param string) error {
	return fmt.Errorf("%s is %.40q: give one of %s", param, v.Choice(param), strings.Join(v.Type.Param(param).Choices, ", "))
}

// Choice returns a parameter that must be one of its choices.
func Choice(v *flow.Visit, param string) (string, error) {
	if chosen := v.Choice(param); slices.Contains(v.Type.Param(param).Choices, chosen) {
		return chosen, nil
	}
	return "", Unknown(v, param)
}

// JSON writes a value as JSON.
func JSON(value flow.Value) string {
	text, _ := value.MarshalJSON() // a Value always encodes
	return string(text)
}

// ErrDoubtful is the error of an action that may or may not have happened.
var ErrDoubtful = errors.New("the phone did not confirm it, and it was not repeated: check the phone and its link")

// Confirmed returns the error of an action that counts only if the driver confirmed it.
func Confirmed(v *flow.Visit, err error) error {
	if err == nil && v.Doubtful() {
		return ErrDoubtful
	}
	return err
}

// BadAssertion is the failure of an assertion whose parameters make no check.
func BadAssertion(cause error) error {
	return task.Fail(task.UnsupportedTask, "BAD_ASSERTION", "the assertion cannot be checked: %v", cause)
}

// Unmet is the failure of an assertion that the screen does not meet.
func Unmet(evidence task.Evidence) error {
	return task.Fail(task.CheckFailed, "EXPECTATION_UNMET", "expected %s, but saw %s", evidence.Requirement, evidence.Observed)
}

// PollPause is the time between two looks at something that a phone takes a moment over.
const PollPause = 250 * time.Millisecond

// Waiting reports whether less than limit has passed since the node first asked under this name.
func Waiting(v *flow.Visit, name string, limit time.Duration) bool {
	since, err := time.ParseDuration(v.Recall(name))
	if err != nil {
		since = v.Elapsed()
		v.Note(name, since.String())
	}
	return v.Elapsed()-since < limit
}

// Await has the node look again at a change that does not show yet, and in the end reports problem.
func Await(v *flow.Visit, problem error) error {
	const patience = 3 * time.Second
	if problem != nil && Waiting(v, "read-back", patience) {
		return v.Again(PollPause)
	}
	return v.Report(problem)
}

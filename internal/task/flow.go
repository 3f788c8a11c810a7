package task

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"unicode/utf8"
)

// A Flow says which flow a task runs.
type Flow struct {
	Name   string            `json:"name,omitempty" doc:"A stored flow's name. Beside source, it only names that in messages."`
	Source string            `json:"source,omitempty" doc:"The text of a flow file."`
	Called map[string]string `json:"called,omitempty" doc:"The texts of the files that it calls, by their paths from its own folder."`
	SHA256 string            `json:"sha256,omitempty" doc:"Stands for source and called once the server has stored them."`
}

// Limits on a task with a flow.
const (
	MaxFlowBytes       = 16 << 20 // of a flow and all that it calls
	MaxFlowInputLength = 10_000
	maxFlowInputBytes  = 256 << 10 // of all inputs together
)

var (
	flowName  = nameRule{regexp.MustCompile(`^[\pL\pN_]([\pL\pM\pN_. -]*[\pL\pM\pN_])?$`), 80}
	fileName  = regexp.MustCompile(`(?i)\.(json|ya?ml)$`)
	sha256Hex = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

// ValidateFlowName refuses what cannot name a stored flow.
func ValidateFlowName(name string) error {
	if !flowName.MatchString(name) || fileName.MatchString(name) {
		return fmt.Errorf("%.80q cannot name a stored flow; use up to 80 letters, digits, spaces, _, - and dots, as in sign-in, and no .json or .yaml at the end", name)
	}
	return nil
}

// Stored reports whether the flow is given only by a stored flow's name.
func (f *Flow) Stored() bool { return f.Source == "" && f.SHA256 == "" }

func (s Spec) validateFlow() error {
	f := s.Flow
	size := len(f.Source)
	for name, source := range f.Called {
		size += len(name) + len(source)
	}
	switch {
	case s.Goal != "" || len(s.Subtasks) > 0 || s.Selftest != nil:
		return errors.New("the task has both a flow and a goal; keep one of the two")
	case f.Stored() && f.Name == "":
		return errors.New("the flow is empty; give a stored flow's name, or a flow file's text as source")
	case f.Source != "" && f.SHA256 != "" || f.Source == "" && len(f.Called) > 0:
		return errors.New("give a flow as a name, as source with called, or as sha256, and not as a mix of them")
	case f.SHA256 != "" && !sha256Hex.MatchString(f.SHA256):
		return errors.New("the flow's sha256 is not 64 hexadecimal digits; copy it from a task's spec")
	case size > MaxFlowBytes:
		return fmt.Errorf("the flow and those that it calls are larger than %d MiB; split the task", MaxFlowBytes>>20)
	case f.Stored():
		return cmp.Or(ValidateFlowName(f.Name), validateChecks(s.Expect))
	default:
		return cmp.Or(validateLengths(f.Name), validateChecks(s.Expect))
	}
}

// validateAsVariable is laxer than a goal's rule, since a flow's variable may be empty or long.
func (v InputValue) validateAsVariable(name string) error {
	switch {
	case !variableName.MatchString(name):
		return errors.New("a flow could not read that as ${name}; use letters, digits, _ and dots, as in user_name")
	case v.Secret != "":
		return v.validate("secret")
	case !utf8.ValidString(v.Value):
		return errors.New("it is not valid UTF-8; save or type it as UTF-8")
	case utf8.RuneCountInString(v.Value) > MaxFlowInputLength:
		return fmt.Errorf("it is longer than %d characters; shorten it", MaxFlowInputLength)
	default:
		return validateLengths(v.Description)
	}
}

var variableName = nameRule{regexp.MustCompile(`^[\pL\pM\pN_.]+$`), 80}

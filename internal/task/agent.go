package task

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"
	"unicode/utf8"
)

// An InputValue is a text that a goal may type, or a reference to a secret one.
type InputValue struct {
	Value       string `json:"value,omitempty"`
	Secret      string `json:"secret,omitempty" doc:"The name of a stored secret, in place of value."`
	Description string `json:"description,omitempty"`
}

// SecretMask is what a screen shows where the phone shows the secret of the named input.
func SecretMask(input string) string { return "‹secret:" + input + "›" }

// When a task may use its provider's planner.
const (
	PlanFirst        = "first"
	PlanOnEscalation = "on-escalation"
	PlanOff          = "off"
)

// Tuning says how far the agent relies on a model. A zero field takes the agent's default.
type Tuning struct {
	Plan               string   `json:"plan,omitempty" enum:"first,on-escalation,off"`
	ActionConfidence   float64  `json:"action_confidence,omitempty" doc:"The least probability of the chosen kind of move."`
	ArgumentConfidence float64  `json:"argument_confidence,omitempty" doc:"The least probability of its target, among moves of that kind."`
	FinishConfidence   float64  `json:"finish_confidence,omitempty" doc:"The least probability that a step is done."`
	Margin             float64  `json:"margin,omitempty" doc:"The least lead of the best move over the next."`
	UncertainRetries   *int     `json:"uncertain_retries,omitempty" doc:"How often to look again when unsure."`
	ReobserveDelay     Duration `json:"reobserve_delay,omitempty" doc:"The wait before looking again."`
}

// A Consideration is one move that the agent weighed.
type Consideration struct {
	Move        string  `json:"move"`
	Risk        Risk    `json:"risk,omitempty"`
	Gate        string  `json:"gate,omitempty" doc:"Why it was withheld or would wait for a person."`
	Probability float64 `json:"probability,omitempty"`
	Chosen      bool    `json:"chosen,omitempty"`
}

// Usage is what one answer of a model cost.
type Usage struct {
	Model        string   `json:"model"`
	InputTokens  int      `json:"input_tokens"`
	OutputTokens int      `json:"output_tokens"`
	Latency      Duration `json:"latency"`
}

// SetInput sets an input on one platform, or on all if that is empty.
func (s *Spec) SetInput(platform, name string, value InputValue) {
	with := func(inputs map[string]InputValue) map[string]InputValue {
		if inputs == nil {
			inputs = map[string]InputValue{}
		}
		inputs[name] = value
		return inputs
	}
	if platform == "" {
		s.Inputs = with(s.Inputs)
		for _, inputs := range s.PlatformInputs {
			delete(inputs, name)
		}
		return
	}
	if s.PlatformInputs == nil {
		s.PlatformInputs = map[string]map[string]InputValue{}
	}
	s.PlatformInputs[platform] = with(s.PlatformInputs[platform])
}

// InputsOn returns the inputs that apply on a platform.
func (s Spec) InputsOn(platform string) map[string]InputValue {
	inputs := map[string]InputValue{}
	maps.Copy(inputs, s.Inputs)
	maps.Copy(inputs, s.PlatformInputs[platform])
	return inputs
}

// A nameRule counts apart from its pattern, because a counted class of all letters takes milliseconds to compile at every start.
type nameRule struct {
	pattern *regexp.Regexp
	longest int
}

func (r nameRule) MatchString(name string) bool {
	return utf8.RuneCountInString(name) <= r.longest && r.pattern.MatchString(name)
}

var (
	inputName  = nameRule{regexp.MustCompile(`^[\pL_][\pL\pN_. -]*$`), 80}
	secretName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,79}$`)
)

// ValidateSecretName does not repeat a bad name, in case it is the secret itself.
func ValidateSecretName(name string) error {
	if !secretName.MatchString(name) {
		return errors.New("a secret is given by its name, of up to 80 letters, digits, _ and -, such as SHOP_PASSWORD; store its value with `fleetctl secret set NAME`")
	}
	return nil
}

func (s Spec) validateInputs() error {
	for platform := range s.PlatformInputs {
		if err := validatePlatform(platform); err != nil {
			return fmt.Errorf("inputs: %w", err)
		}
	}
	for _, platform := range Platforms {
		inputs := s.InputsOn(platform)
		if len(inputs) > MaxListLength {
			return fmt.Errorf("the task has more than %d inputs; remove some", MaxListLength)
		}
		validate, size := InputValue.validate, 0
		if s.Flow != nil {
			validate = InputValue.validateAsVariable
		}
		for _, name := range slices.Sorted(maps.Keys(inputs)) {
			if err := validate(inputs[name], name); err != nil {
				return fmt.Errorf("input %.80q: %w", name, err)
			}
			if size += len(inputs[name].Value); s.Flow != nil && size > maxFlowInputBytes {
				return fmt.Errorf("the inputs hold more than %d KiB together; shorten them", maxFlowInputBytes>>10)
			}
		}
	}
	return nil
}

func (v InputValue) validate(name string) error {
	switch {
	case !inputName.MatchString(name):
		return errors.New("that is no name; start it with a letter, as in user_name")
	case v.Secret != "" && v.Value != "":
		return errors.New("it has both a value and a secret; keep one")
	case v.Secret != "":
		return cmp.Or(ValidateSecretName(v.Secret), validateLengths(v.Description))
	case v.Value == "":
		return errors.New("it is empty; give it a value or a secret")
	case !utf8.ValidString(v.Value):
		return errors.New("it is not valid UTF-8; save or type it as UTF-8")
	default:
		return validateLengths(v.Value, v.Description)
	}
}

func (t Tuning) validateTuning() error {
	const maxRetries = 10
	if plans := []string{PlanFirst, PlanOnEscalation, PlanOff}; t.Plan != "" && !slices.Contains(plans, t.Plan) {
		return fmt.Errorf("plan is %.60q; choose from %v", t.Plan, plans)
	}
	for _, probability := range []float64{t.ActionConfidence, t.ArgumentConfidence, t.FinishConfidence, t.Margin} {
		if within := probability >= 0 && probability <= 1; !within {
			return fmt.Errorf("a confidence or margin is %v; give a probability from 0 to 1, such as 0.8", probability)
		}
	}
	if retries := t.UncertainRetries; retries != nil && (*retries < 0 || *retries > maxRetries) {
		return fmt.Errorf("uncertain_retries is %d; give a number from 0 to %d", *retries, maxRetries)
	}
	return t.ReobserveDelay.validate("reobserve_delay", time.Minute)
}

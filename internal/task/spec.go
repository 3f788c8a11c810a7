package task

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Limits on what a task may ask for.
const (
	MaxGoalLength           = 4000
	MaxTextLength           = 1000 // of a name, tag, check or selector
	MaxListLength           = 100  // of checks, tags or selector keys
	MaxSteps                = 1000
	MaxModelCalls           = 10_000
	MaxSubtasks             = 20
	MaxIdempotencyKeyLength = 160
	MaxWithin               = 5 * time.Minute
	MaxTimeout              = 7 * 24 * time.Hour
)

// A Spec is what a user asks for. A zero field takes the server's default.
type Spec struct {
	Name         string            `json:"name,omitempty"`
	Goal         string            `json:"goal,omitempty" doc:"What to do, in plain words."`
	Subtasks     []Subtask         `json:"subtasks,omitempty" doc:"Goals that share one lease, in place of goal. Each must be verified before the next."`
	Flow         *Flow             `json:"flow,omitempty" doc:"A flow to run, in place of goal."`
	App          map[string]string `json:"app,omitempty" doc:"The app to open first, by platform."`
	On           map[string]string `json:"on,omitempty" doc:"A selector over the phones' fields and labels."`
	Device       string            `json:"device,omitempty" doc:"One phone's id or serial."`
	Priority     int               `json:"priority,omitempty" doc:"Larger goes first."`
	Expect       []Check           `json:"expect,omitempty"`
	Within       Duration          `json:"within,omitempty" doc:"How long to wait for expect to hold."`
	Allow        []Risk            `json:"allow,omitempty" doc:"Risk classes approved beforehand."`
	Tags         []string          `json:"tags,omitempty"`
	Provider     string            `json:"provider,omitempty"`
	Strict       bool              `json:"strict,omitempty" doc:"Fail a success that code could not verify."`
	MaxSteps     int               `json:"max_steps,omitempty"`
	Timeout      Duration          `json:"timeout,omitempty" doc:"Time on a phone, not counting the queue."`
	QueueTimeout Duration          `json:"queue_timeout,omitempty"`
	Install      []Package         `json:"install,omitempty" doc:"Apps to install first. A phone takes those of its platform."`
	Selftest     *Selftest         `json:"selftest,omitempty" doc:"Try the phone's capabilities, in place of pursuing the goal."`

	Inputs          map[string]InputValue            `json:"inputs,omitempty" doc:"Values that the goal may have typed, by name."`
	PlatformInputs  map[string]map[string]InputValue `json:"platform_inputs,omitempty" doc:"Further inputs, by platform."`
	NoQuestions     bool                             `json:"no_questions,omitempty" doc:"Fail at once where a person would be asked."`
	MaxModelCalls   int                              `json:"max_model_calls,omitempty"`
	Instrumentation *Instrumentation                 `json:"instrumentation,omitempty" doc:"Tests to run, in place of goal."`

	Replay      string `json:"replay,omitempty" enum:"off,repair,only" doc:"Learn each goal once, and replay it with no model."`
	InstallOnly bool   `json:"install_only,omitempty" doc:"End once install is done, in place of goal."`

	Manual        *Manual  `json:"manual,omitempty" doc:"Keep the phone for a person, in place of goal."`
	HoldOnFailure Duration `json:"hold_on_failure,omitempty" doc:"After a failure, lease the phone to the submitter for this long."`
	Tuning
	Fixture
}

// ChecksOn returns the checks that apply on a platform, each with its time to wait.
func (s Spec) ChecksOn(platform string, written []Check) []Check {
	var checks []Check
	for _, check := range written {
		if check.Platform == "" || check.Platform == platform {
			check.Within = cmp.Or(check.Within, s.Within)
			checks = append(checks, check)
		}
	}
	return checks
}

// Platforms lists the platform names that a Spec may use.
var Platforms = []string{"android", "harmonyos"}

var appName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*(\.[A-Za-z0-9_]+)*$`)

// Validate reports the first thing wrong with the spec, and how to mend it.
func (s Spec) Validate() error {
	switch {
	case s.MaxModelCalls < 0 || s.MaxModelCalls > MaxModelCalls:
		return fmt.Errorf("max_model_calls is %d; give a number from 1 to %d", s.MaxModelCalls, MaxModelCalls)
	case s.MaxSteps < 0 || s.MaxSteps > MaxSteps:
		return fmt.Errorf("max_steps is %d; give a number from 1 to %d", s.MaxSteps, MaxSteps)
	case max(len(s.Expect), len(s.Tags), len(s.On), len(s.Allow)) > MaxListLength:
		return fmt.Errorf("expect, tags, allow and on may each hold %d entries at most; remove some", MaxListLength)
	}
	for _, validate := range []func() error{s.validateGoals, s.validateInputs, s.validateTuning, s.validateReplay, s.validateTexts, s.validateDurations, s.validateApp, s.validateAllow, s.validateInstall, s.validateFixture, s.validateResources, s.validateHold} {
		if err := validate(); err != nil {
			return err
		}
	}
	return nil
}

func (s Spec) validateTexts() error {
	texts := append([]string{s.Name, s.Device, s.Provider}, s.Tags...)
	if s.Selftest != nil {
		texts = append(texts, s.Selftest.Link, s.Selftest.Permission)
	}
	for key, value := range s.On {
		texts = append(texts, key, value)
	}
	return validateLengths(texts...)
}

func validateLengths(texts ...string) error {
	for _, text := range texts {
		if utf8.RuneCountInString(text) > MaxTextLength {
			return fmt.Errorf("%.20q... is longer than %d characters; shorten it", text, MaxTextLength)
		}
	}
	return nil
}

func (s Spec) validateDurations() error {
	if err := s.Timeout.validate("timeout", MaxTimeout); err != nil {
		return err
	}
	if err := s.QueueTimeout.validate("queue_timeout", MaxTimeout); err != nil {
		return err
	}
	return s.Within.validate("within", MaxWithin)
}

func (s Spec) validateApp() error {
	for platform, name := range s.App {
		if err := validatePlatform(platform); err != nil {
			return fmt.Errorf("app: %w", err)
		}
		if len(name) > 255 || !appName.MatchString(name) {
			return fmt.Errorf("app %.60q is not a package or bundle name; write it like com.example.shop", name)
		}
	}
	return nil
}

func (s Spec) validateAllow() error {
	for _, risk := range s.Allow {
		if !slices.Contains(Risks, risk) {
			return fmt.Errorf("allow: unknown risk class %.60q; choose from %v", risk, Risks)
		}
	}
	return nil
}

func validatePlatform(platform string) error {
	if !slices.Contains(Platforms, platform) {
		return fmt.Errorf("unknown platform %.60q; choose from %v", platform, Platforms)
	}
	return nil
}

// Validate refuses a check that could never fail, or never be evaluated.
func (c Check) Validate() error {
	names := strings.TrimSpace(c.Text+c.Exact+c.Regex+c.ID) != ""
	switch absent := strings.TrimSpace(c.NoText) != ""; {
	case absent && (names || c.Checked != nil):
		return errors.New("no_text stands alone; put the other conditions in a check of their own")
	case !absent && !names:
		return errors.New("the check looks for nothing; give it text, no_text, exact, regex or id")
	}
	if err := validateLengths(c.Text, c.Exact, c.Regex, c.ID, c.NoText); err != nil {
		return err
	}
	if _, err := regexp.Compile(c.Regex); err != nil {
		return fmt.Errorf("%w; write it in RE2 syntax", err)
	}
	if c.Platform != "" {
		if err := validatePlatform(c.Platform); err != nil {
			return err
		}
	}
	return c.Within.validate("within", MaxWithin)
}

// Duration is a time.Duration that is written as text, such as "90s".
type Duration time.Duration

func (d Duration) String() string { return time.Duration(d).String() }

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(string(text), " ", "")))
	if err != nil {
		return fmt.Errorf("%.60q is not a duration; write it with a unit, like 90s or 5m", text)
	}
	*d = Duration(parsed)
	return nil
}

func (d Duration) validate(name string, limit time.Duration) error {
	if d < 0 || time.Duration(d) > limit {
		return fmt.Errorf("%s is %s; give a positive duration up to %s", name, d, limit)
	}
	return nil
}

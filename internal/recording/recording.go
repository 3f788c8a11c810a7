// Package recording turns the trail of a verified goal into a flow that any
// phone can replay, and judges the repair of one. It touches no phone or store.
package recording

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/language"

	"github.com/phonefleet/phonefleet/internal/agent"
	"github.com/phonefleet/phonefleet/internal/task"
)

// mostSteps keeps a recording readable, and within a flow's visits.
const mostSteps = 120

// A Subject is what a recording is of.
type Subject struct {
	Goal     string `json:"goal"`
	App      string `json:"app,omitempty"`
	Platform string `json:"platform"`
	Language string `json:"language"`
	// Continues marks a subtask after the first, which begins on whatever page that one left.
	Continues bool `json:"continues,omitempty"`
	// Inputs holds each input's text, which for a secret is its handle.
	Inputs map[string]string `json:"-"`
}

// SubjectOf describes one of a task's goals on a phone.
func SubjectOf(spec task.Spec, subtask int, platform, locale string) Subject {
	s := Subject{
		Goal: strings.TrimSpace(strings.ReplaceAll(spec.Goals()[subtask].Goal, "\r\n", "\n")), App: spec.App[platform],
		Platform: platform, Language: languageOf(locale), Continues: subtask > 0, Inputs: map[string]string{},
	}
	for name, input := range spec.InputsOn(platform) {
		if s.Inputs[name] = input.Value; input.Secret != "" {
			s.Inputs[name] = task.SecretMask(name)
		}
	}
	return s
}

// languageOf leaves out the region, but tells the two ways of writing Chinese apart.
func languageOf(locale string) string {
	tag := language.Make(locale)
	base, _, _ := tag.Raw()
	if script, _ := tag.Script(); base.String() == "zh" {
		return "zh-" + script.String()
	}
	return base.String()
}

// Key names the recording that serves any values of the inputs or, if literal, only these.
func (s Subject) Key(literal bool) string {
	text := fmt.Sprintf("%q %q %q %q %t", s.Goal, s.App, s.Platform, s.Language, s.Continues)
	for _, name := range slices.Sorted(maps.Keys(s.Inputs)) {
		if text += fmt.Sprintf(" %q", name); literal {
			text += fmt.Sprintf("=%q", s.Inputs[name])
		}
	}
	sum := sha256.Sum256([]byte(text))
	return "rec-" + hex.EncodeToString(sum[:10])
}

// A Recording is stored, so add to it and never rename.
type Recording struct {
	Subject
	Steps []Step `json:"steps"`
	// Literal says that the way depends on an input's value in a manner that the steps do not show.
	Literal bool `json:"literal,omitempty"`
	// Unproved says that the agent had no proof for a part, so only a task's `expect` can verify a replay.
	Unproved bool `json:"unproved,omitempty"`
	// Passwords are those that the goal itself spells out, by the variable that stands for each in the flow.
	Passwords map[string]string `json:"passwords,omitempty"`
}

// A stepKind says what a Step does.
type stepKind string

const (
	launch       stepKind = "launch"  // Text is the app, and Name its icon if that was needed
	backTo       stepKind = "back_to" // Text is the app, and Name the page
	tap          stepKind = "tap"
	longPress    stepKind = "long_press"
	slide        stepKind = "slide" // the slider Name goes to Percent
	typeText     stepKind = "type"
	pressKey     stepKind = "key"
	scroll       stepKind = "scroll"
	setSwitch    stepKind = "switch" // as Claim has it
	openSettings stepKind = "open_settings"
	change       stepKind = "change" // the setting Name gets Text
	verify       stepKind = "check"
	expect       stepKind = "expect"
)

// A Step is one thing that a person would do or look at. It becomes a few nodes, and its texts may hold ${name}.
type Step struct {
	Kind    stepKind `json:"kind"`
	Name    string   `json:"name,omitempty"`
	Text    string   `json:"text,omitempty"`
	Target  Selector `json:"target,omitzero"`
	Percent int      `json:"percent,omitempty"`
	// Near is scrolled into view first.
	Near Selector `json:"near,omitzero"`
	// Page is the title to wait for first.
	Page string `json:"page,omitempty"`
	// When is the text of a pop-up. Without that, the step is passed over.
	When string `json:"when,omitempty"`
	// Guard must hold first, so that the check which follows is news. If it counts, the count is kept for that check.
	Guard     agent.Claim `json:"guard,omitzero"`
	GuardNear Selector    `json:"guard_near,omitzero"`

	Claim       agent.Claim `json:"claim,omitzero"`
	Requirement string      `json:"requirement,omitempty"`
	// Follows marks a further check of the same proof.
	Follows bool `json:"follows,omitempty"`
	// Effect marks the check of an action that doing again would not mend, but double.
	Effect bool       `json:"effect,omitempty"`
	Expect task.Check `json:"expect,omitzero"`

	// Resume is the agent's memory, should it take over here.
	Resume json.RawMessage `json:"resume,omitempty"`
}

// A Selector names an element as ACTION_CLICK does.
type Selector struct {
	Target     string `json:"target"`
	Exact      bool   `json:"exact,omitempty"`
	Occurrence int    `json:"occurrence,omitempty"`
}

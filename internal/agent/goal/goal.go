// Package goal turns an English goal into ordered requirements that code can
// prove. What it does not understand it refuses, or leaves open for a model.
package goal

import (
	"fmt"
	"strings"
)

// Kind is what a Requirement asks for. Its values are stored in the agent's memory.
type Kind string

// The kinds of Requirement.
const (
	App     Kind = "app"     // the app Name is in front
	Open    Kind = "open"    // the page Name shows; at the start of a goal it may be an app
	View    Kind = "view"    // the page or the value Name shows
	See     Kind = "see"     // the text Name shows, or with the Value Absent does not
	Read    Kind = "read"    // the value of Name is the answer
	Assert  Kind = "assert"  // Name has Value
	Tap     Kind = "tap"     // Name is tapped; with the Value On, a box of that name ends up ticked
	Do      Kind = "do"      // Name is a command, such as "Clear cache": it is tapped and confirmed
	Confirm Kind = "confirm" // the open dialog is accepted
	Switch  Kind = "switch"  // the switch Name is turned to Value: On, Off or Flipped
	Choose  Kind = "choose"  // the option Value is chosen for Name
	Type    Kind = "type"    // the field Name, or the only one, holds Value
	Search  Kind = "search"  // a search for Value shows a result
	Press   Kind = "press"   // the key Name is pressed
	Scroll  Kind = "scroll"  // the list moves in the direction Name
	SignIn  Kind = "sign_in" // the app takes the user Value and the password Body, or else the task's inputs
	Create  Kind = "create"  // a new thing of the kind Name has the title Value and the text Body
	Free    Kind = "free"    // an open step: a model works on Name until the screen shows Value, and may type Body
	Review  Kind = "review"  // a model finds no fault with the result
)

// The values of a Switch.
const (
	On      = "on"
	Off     = "off"
	Flipped = "flipped"
)

// Price is the Value of a Read that asks what Name costs.
const Price = "price"

// Absent is the Value of a See whose text must not show.
const Absent = "absent"

// A Requirement is one part of a goal.
type Requirement struct {
	Kind  Kind   `json:"kind"`
	Name  string `json:"name,omitempty"`
	Value string `json:"value,omitempty"`
	Body  string `json:"body,omitempty"`
	// Input is what the input is called, if Value turns out to name one.
	Input string `json:"input,omitempty"`
	// Here confines the requirement to the very page that is showing.
	Here bool `json:"here,omitempty"`
	// Whole is the phrase that Name was cut from at "and" or "in". A label
	// that fits the whole phrase meets every part of it.
	Whole string `json:"whole,omitempty"`
	// Within confines the requirement to the page that the one before it opened.
	Within bool `json:"within,omitempty"`

	// Planned marks a step that a model wrote, and Aid one whose result a later requirement judges.
	Planned bool `json:"planned,omitempty"`
	Aid     bool `json:"aid,omitempty"`
	Tool    Call `json:"tool,omitzero"`
	// Recheck says that a plan has worked on the requirement, so it is only judged.
	Recheck bool `json:"recheck,omitempty"`
}

// A Call is a planned use of a tool.
type Call struct {
	Tool    string `json:"tool"`
	Subject string `json:"subject"`
	Value   string `json:"value,omitempty"`
}

// String words the requirement so that Parse reads it back.
func (r Requirement) String() string {
	name, value := quote(r.Name), quote(r.Value)
	switch r.Kind {
	case App:
		return "open the " + name + " app"
	case See:
		if r.Value == Absent {
			return "see that " + name + " is not shown"
		}
		return "see that " + name + " is shown"
	case Assert:
		return "verify that " + name + " is " + value
	case Review:
		return "review the result"
	case Do, Free:
		return r.Name
	case Read:
		if r.Value == Price {
			return "read the price of " + name
		}
		return "read " + name
	case SignIn:
		return "sign in"
	case Create:
		text := "create a " + r.Name
		if r.Value != "" {
			text += " titled " + value
		}
		if r.Body != "" {
			text += " saying " + quote(r.Body)
		}
		return text
	case Confirm:
		return "confirm"
	case Switch:
		if r.Value == Flipped {
			return "toggle " + name
		}
		return "turn " + r.Value + " " + name
	case Choose:
		return "set " + name + " to " + value
	case Type:
		if r.Name == "" {
			return "type " + value
		}
		return "type " + value + " into " + name
	case Search:
		return "search for " + value
	case Press, Scroll:
		return fmt.Sprintf("%s %s", r.Kind, r.Name)
	default:
		return fmt.Sprintf("%s %s", r.Kind, name)
	}
}

func quote(text string) string {
	if strings.Contains(text, `"`) {
		return "“" + text + "”"
	}
	return `"` + text + `"`
}

package trigger

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/task"
)

// An Event is one occasion for a run. It is stored, so add to it and never rename.
type Event struct {
	// ID is the same each time that this event is reported.
	ID   string `json:"id"`
	Type Type   `json:"type,omitempty"`
	// Phone is where it happened. It is empty for a timer's.
	Phone string `json:"phone,omitempty"`
	// Fields arrive in the flow as variables, with trigger_ before their names.
	Fields map[string]string `json:"fields,omitempty"`
}

// Wants reports whether an event on a phone passes the trigger's filters.
func (t Trigger) Wants(event Event) bool {
	switch from := event.Fields["package"]; {
	case event.Type != t.Type:
		return false
	case t.Type == Notification:
		return (t.Package == "" || t.Package == from) && (t.IncludeSelf || from != ownPackage) && (t.IncludeOngoing || event.Fields["ongoing"] != "true")
	default:
		return t.Keycode == 0 || event.Fields["keycode"] == strconv.Itoa(t.Keycode)
	}
}

// Tidied returns the event with texts that fit an input, and that cannot pass for a secret's handle.
func (e Event) Tidied() Event {
	fields := map[string]string{}
	for name, text := range e.Fields {
		text = flow.Defused(strings.ToValidUTF8(text, "\uFFFD"))
		fields[name] = fmt.Sprintf("%.*s", task.MaxFlowInputLength, text)
	}
	e.Fields = fields
	return e
}

// Inputs are the variables that the event gives its run.
func (e Event) Inputs() map[string]task.InputValue {
	inputs := map[string]task.InputValue{}
	if e.Type != "" {
		inputs["trigger_type"] = task.InputValue{Value: string(e.Type)}
	}
	for name, text := range e.Fields {
		inputs["trigger_"+name] = task.InputValue{Value: text}
	}
	return inputs
}

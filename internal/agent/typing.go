package agent

import (
	"fmt"
	"slices"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/agent/page"
	"github.com/phonefleet/phonefleet/internal/agent/terms"
	"github.com/phonefleet/phonefleet/internal/check"
	"github.com/phonefleet/phonefleet/internal/task"
)

// typing is the state of filling one field.
type typing struct {
	// ID and Path find the field again once its text has replaced its hint.
	ID        string `json:"id,omitempty"`
	Path      string `json:"path,omitempty"`
	Focused   bool   `json:"focused,omitempty"`
	Cleared   bool   `json:"cleared,omitempty"`
	Typed     bool   `json:"typed,omitempty"`
	Submitted bool   `json:"submitted,omitempty"`
	// Lost says that the typing got no answer, and Retyped that it was made up for.
	Lost    bool `json:"lost,omitempty"`
	Retyped bool `json:"retyped,omitempty"`
	Slot    slot `json:"slot,omitempty"` // of a sign-in form's field
	// Before is the page's content before the text was typed.
	Before uint64 `json:"before,omitempty"`
}

func (t *typing) learn(last *sentMove) {
	switch last.Purpose {
	case toFocus:
		t.Focused = last.Outcome != task.Unknown
	case toClear:
		t.Cleared = true
	case toType:
		t.Typed, t.Before, t.Lost = true, last.Content, last.Outcome == task.Unknown
	default:
		t.Submitted = true
	}
}

func isFocused(field page.Field) bool { return field.Element.Focused }

// fieldInUse returns the field that is being filled.
func (s *step) fieldInUse() (page.Field, bool) {
	t := s.progress.Typing
	for _, same := range []func(adapters.Element) bool{
		func(e adapters.Element) bool { return e.ID == t.ID && e.Path == t.Path },
		func(e adapters.Element) bool { return e.ID == t.ID && (e.Focused || len(s.view.Fields) == 1) },
	} {
		if at := slices.IndexFunc(s.view.Fields, func(f page.Field) bool { return same(f.Element) }); at >= 0 && t.Path != "" {
			return s.view.Fields[at], true
		}
	}
	return page.Field{}, false
}

func (s *step) namedField() (page.Field, bool) {
	if field, ok := s.fieldInUse(); ok {
		return field, true
	}
	fields := s.view.Fields
	if s.want.Name != "" {
		wantsSearch := slices.Equal(s.name.Core(), []string{"search"}) || slices.Equal(s.name.Core(), []string{"search", "bar"})
		fields = slices.DeleteFunc(slices.Clone(fields), func(f page.Field) bool {
			return (!wantsSearch || !f.Search) && !slices.ContainsFunc(f.Names, func(name string) bool { return s.grade(name) >= terms.Loose })
		})
	} else if own := s.fieldsFor(s.want.Input); s.want.Input != "" && (len(own) > 0 || s.inputSlot(s.want.Input) == passwordSlot) {
		fields = own
	} else if at := slices.IndexFunc(fields, isFocused); at >= 0 {
		return fields[at], true
	}
	if len(fields) != 1 {
		return page.Field{}, false
	}
	return fields[0], true
}

func (s *step) typeText() verdict {
	field, ok := s.namedField()
	if !ok {
		if entry, ok := s.searchEntry(); ok && s.name.Share("search bar") == 1 && !s.progress.Typing.Focused {
			return must(tap(toFocus, entry.Label, entry))
		}
		return verdict{}
	}
	if v := s.fill(field, s.want.Value); v.decided() {
		return v
	}
	if field.Element.Password {
		if next := s.memory.Todo[1:]; len(next) > 0 && next[0].Kind == goal.SignIn {
			return verdict{met: true} // the sign-in proves it
		}
		return s.unproved("a password field does not show its text")
	}
	if field.Search {
		s.memory.Query = field.Value
	}
	return s.shows(Claim{Holds: s.want.Value}).proved("the field holds %.120q on %s", field.Value, s.where())
}

func fieldName(field page.Field) string {
	if len(field.Names) == 0 {
		return "the field"
	}
	return field.Names[0]
}

// fill makes the next move toward the field holding just the text. It has no opinion once it does.
func (s *step) fill(field page.Field, text string) verdict {
	t := &s.progress.Typing
	t.ID, t.Path = field.Element.ID, field.Element.Path
	name := fieldName(field)
	hidden := field.Element.Password
	// Emptying a field and filling it again does no harm, whether or not the first text arrived. If typing is risky, the gate refuses it.
	if t.Typed && t.Lost && !t.Retyped && (hidden || !check.ReadsBack(text, field.Value)) {
		if v := s.wait(1); v.decided() {
			return v
		}
		t.Typed, t.Cleared, t.Retyped = false, false, true
	}
	switch {
	case field.Value == text, t.Typed && (hidden || check.ReadsBack(text, field.Value)):
		return verdict{}
	case t.Typed:
		if v := s.wait(1); v.decided() {
			return v
		}
		return fail(task.CheckFailed, "TEXT_NOT_TAKEN",
			"could not %s: the field shows %.80q after typing. Check that it accepts this text", s.want, field.Value)
	// Some fields never report focus, so one tap is enough unless another field holds it.
	case !field.Element.Focused && (!t.Focused || slices.ContainsFunc(s.view.Fields, isFocused)):
		return must(tap(toFocus, name, field.Element))
	case (field.Value != "" || hidden) && !t.Cleared:
		return must(clearField(field))
	}
	summary := fmt.Sprintf("Type %.80q", text)
	if hidden {
		summary = fmt.Sprintf("Type into %.80q", name)
	}
	o := option{Move: Move{Summary: summary, Action: &adapters.Action{Kind: adapters.TypeText, Text: text}, Target: &field.Element}, purpose: toType}
	if o.Secret = s.secretIn(text); o.Secret != "" {
		if text != task.SecretMask(o.Secret) {
			return fail(task.UnsupportedTask, "SECRET_IN_TEXT", "could not %s: a secret is typed by itself, never within other text. Store the whole text as the secret", s.want)
		}
		o.Summary, o.Action.Text = fmt.Sprintf("Type the secret %.80q", o.Secret), ""
	}
	return must(o)
}

func (s *step) empty(field page.Field) verdict {
	if !field.Element.Focused && !s.progress.Typing.Focused {
		return must(tap(toFocus, "the field", field.Element))
	}
	return must(clearField(field))
}

func clearField(field page.Field) option {
	return option{Move: Move{Summary: "Clear the field", Action: &adapters.Action{Kind: adapters.ClearText, Text: field.Value}, Target: &field.Element}, purpose: toClear}
}

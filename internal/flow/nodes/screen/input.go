package screen

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/check"
	"github.com/phonefleet/phonefleet/internal/flow"
)

var inputText = flow.Type{
	Name: "ACTION_INPUT_TEXT", Category: category, Success: "input_success", Reveals: true, Run: runInput,
	Summary: "Replaces a field's text, and reads it back unless it is a password.",
	Params: []flow.Param{
		{Name: "text", Doc: "What to type. It may hold a secret input."},
		{Name: "mode", Kind: flow.ChoiceParam, Choices: []string{"a11y", "shell", "ime", "clipboard"}, Default: "a11y", Doc: "shell and ime insert at the cursor, and do not read back."},
		{Name: "target", Doc: "The field, as x,y or (not in Habitat) as ACTION_CLICK names it. Without it, the focused one."},
		{Name: "submit", Kind: flow.BoolParam, Default: "false", Doc: "Press Enter afterwards."},
		{Name: "allow_empty", Kind: flow.BoolParam, Default: "false", Doc: "An empty text clears the field, and is no miss."},
	},
	Risk:      "Typing into a field for credentials or payment, and Enter by what it would submit.",
	Android:   flow.Standing{Note: "Taps, clears and types. Text beyond ASCII needs the UiAutomator2 server, Portal or ADBKeyBoard."},
	HarmonyOS: flow.Standing{Note: "Taps, clears and types."},
}

// A typing makes each of its decisions inside a move, so that a second run repeats none on a later screen.
type typing struct {
	eyes
	text, target string
	replaces     bool
}

func runInput(ctx context.Context, v *flow.Visit) error {
	slipIfUnset(v, "text")
	t := &typing{eyes: eyes{Visit: v}, text: v.Text("text"), target: strings.TrimSpace(v.Text("target"))}
	if t.text == "" && !v.Bool("submit") && !v.Bool("allow_empty") {
		return v.Report(errors.New("its text is empty; set allow_empty to clear the field"))
	}
	t.replaces = v.Choice("mode") != "shell" && v.Choice("mode") != "ime" && t.text != "" || t.text == "" && v.Bool("allow_empty")
	for _, step := range []struct {
		name   string
		choose func(context.Context) (*flow.Move, error)
	}{{"focus", t.focus}, {"clear", t.clear}, {"type", t.write}, {"finish", t.finish}} {
		if err := t.act(ctx, step.name, func() (*flow.Move, error) { return step.choose(ctx) }); err != nil {
			return v.Report(err)
		}
	}
	return v.Report(nil)
}

func (t *typing) move(summary string, action adapters.Action, field *adapters.Element) *flow.Move {
	return &flow.Move{Summary: summary, Action: &action, Target: field, Screen: t.seen}
}

func (t *typing) focus(ctx context.Context) (*flow.Move, error) {
	var field *adapters.Element
	err := t.until(ctx, func(s *adapters.Screen) error {
		_, isPixel := pixelOf(t.target)
		if field = fieldFor(*s, t.target); field == nil && t.target != "" && !isPixel {
			return fmt.Errorf("no field matches %.80q: %s", t.target, overview(*s))
		}
		// Some HarmonyOS phones do not tell the focus. Their driver knows which field was tapped.
		driverKnows := t.Environment().Platform == adapters.HarmonyOS && t.target == "" && slices.ContainsFunc(s.Elements, isField)
		if field == nil && t.replaces && !driverKnows {
			return fmt.Errorf("no field has the focus; tap one first, or name it in target: %s", overview(*s))
		}
		return nil
	})
	if err != nil || field == nil {
		return nil, err
	}
	if t.remember(*field); field.Focused {
		return nil, nil
	}
	return t.move("Tap "+fieldName(field), adapters.Action{Kind: adapters.Tap, At: field.Bounds.Center()}, field), nil
}

func (t *typing) remember(field adapters.Element) {
	t.Note("path", field.Path)
	t.Note("id", field.ID)
	if field.Password {
		t.Note("password", "yes")
	}
}

// field finds the chosen field again. A keyboard or a new label may have moved it.
func (t *typing) field(s *adapters.Screen) *adapters.Element {
	alike := keep(s.Elements, func(e adapters.Element) bool { return isField(e) && e.ID == t.Recall("id") })
	at := slices.IndexFunc(alike, func(e adapters.Element) bool { return e.Path == t.Recall("path") })
	if at < 0 && (len(alike) != 1 || t.Recall("id") == "") {
		return nil
	}
	return &alike[max(at, 0)]
}

// ready returns the field that keys would go to, having made sure that it is the chosen one. It is nil if none was chosen.
func (t *typing) ready(ctx context.Context) (field *adapters.Element, err error) {
	err = t.until(ctx, func(s *adapters.Screen) error {
		focused := focusedField(*s)
		switch field = t.field(s); {
		case t.Recall("path") == "":
		case field == nil && focused != nil && focused.Password == (t.Recall("password") != ""):
			// A search bar opens a page with the real field.
			field = focused
			t.remember(*field)
		case field == nil:
			return fmt.Errorf("the field went away before anything was typed: %s", overview(*s))
		case field.Disabled:
			return fmt.Errorf("%s is disabled", fieldName(field))
		case focused != nil && !field.Focused:
			return fmt.Errorf("%s did not take the focus from %s, so nothing was typed", fieldName(field), fieldName(focused))
		}
		return nil
	})
	return field, err
}

func (t *typing) clear(ctx context.Context) (*flow.Move, error) {
	if !t.replaces {
		return nil, nil
	}
	field, err := t.ready(ctx)
	mayHoldText := func(e adapters.Element) bool { return isField(e) && (e.Text != "" || e.Password) }
	if err != nil || field != nil && !mayHoldText(*field) || !slices.ContainsFunc(t.seen.Elements, mayHoldText) {
		return nil, err
	}
	action := adapters.Action{Kind: adapters.ClearText}
	if field != nil {
		if t.text == "" {
			t.Note("before", field.Text)
		}
		action.Text = field.Text
	}
	return t.move("Clear "+fieldName(field), action, field), nil
}

func (t *typing) write(ctx context.Context) (*flow.Move, error) {
	if t.text == "" {
		return nil, nil
	}
	field, err := t.ready(ctx)
	if err != nil {
		return nil, err
	}
	what := fmt.Sprintf("%.80q", t.text)
	if field != nil && field.Password || field == nil && slices.ContainsFunc(t.seen.Elements, func(e adapters.Element) bool { return e.Password }) {
		what = "the text"
	}
	return t.move("Type "+what+" into "+fieldName(field), adapters.Action{Kind: adapters.TypeText, Text: t.text}, field), nil
}

// finish reads the text back, and then presses Enter if it is to.
func (t *typing) finish(ctx context.Context) (*flow.Move, error) {
	if t.replaces && t.Recall("password") == "" && t.Recall("path") != "" {
		t.seen = nil
		if err := t.until(ctx, t.readBack); err != nil {
			return nil, err
		}
	}
	if !t.Bool("submit") {
		return nil, nil
	}
	s, err := t.look(ctx)
	if err != nil {
		return nil, err
	}
	return t.move("Press Enter", adapters.Action{Kind: adapters.PressKey, Key: adapters.KeyEnter}, focusedField(*s)), nil
}

func (t *typing) readBack(s *adapters.Screen) error {
	field, before := t.field(s), t.Recall("before")
	switch {
	case field == nil && t.Bool("submit"):
		return fmt.Errorf("the field went away after the typing, so Enter was not pressed: %s", overview(*s))
	case field == nil: // the last digit of a code may open the next page
	case field.Password, check.ReadsBack(t.text, field.Text), check.ReadsBack(t.Environment().Mask(t.text), field.Text):
	case field.Text == "" && field.Hint == t.text: // a dump cannot tell these apart
	case t.text == "" && field.Hint == "" && (field.Text == before || !strings.Contains(before, field.Text)):
		// Older dumps give an empty field's hint as its text. Only a remnant of what it held is surely not that.
	default:
		return fmt.Errorf("%s shows %.80q and not %.80q. If the app reformats what is typed, use mode shell", fieldName(field), field.Text, t.text)
	}
	return nil
}

package selftest

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/phonefleet/phonefleet/adapters"
)

// Both hold what a shell, or `input text`, would mangle.
const (
	awkwardText = `-a 'b' "c" $(d) %s`
	unicodeText = "é蓝牙ß"
)

var searchWords = regexp.MustCompile(`(?i)search|such|搜索`)

func find(screen adapters.Screen, fits func(adapters.Element) bool) (adapters.Element, bool) {
	if at := slices.IndexFunc(screen.Elements, fits); at >= 0 {
		return screen.Elements[at], true
	}
	return adapters.Element{}, false
}

func isFocusedField(e adapters.Element) bool { return e.Role == adapters.RoleField && e.Focused }

func (b *bench) wake(ctx context.Context) (string, error) {
	_, err := b.expect(ctx, adapters.Action{Kind: adapters.Wake}, func(adapters.Screen) error { return nil })
	return "the screen is lit", err
}

func (b *bench) swipe(ctx context.Context) (string, error) {
	before, err := b.inSettings(ctx)
	if err != nil {
		return "", err
	}
	list, scrolls := find(before, func(e adapters.Element) bool { return e.Scrollable })
	if !scrolls {
		return "", skipped("Settings shows no list that scrolls")
	}
	middle, reach := list.Bounds.Center(), (list.Bounds.Bottom-list.Bounds.Top)/4
	low, high := adapters.Point{X: middle.X, Y: middle.Y + reach}, adapters.Point{X: middle.X, Y: middle.Y - reach}
	if _, err := b.expect(ctx, adapters.Action{Kind: adapters.Swipe, At: low, To: high}, func(now adapters.Screen) error {
		return unless(!slices.Equal(now.Elements, before.Elements), "the list in Settings did not move")
	}); err != nil {
		return "", err
	}
	return "the list in Settings moved", b.Perform(ctx, adapters.Action{Kind: adapters.Swipe, At: high, To: low})
}

// tap uses the search bar, as the one control in Settings that is sure to change no setting.
func (b *bench) tap(ctx context.Context) (string, error) {
	before, err := b.inSettings(ctx)
	if err != nil {
		return "", err
	}
	search, found := find(before, func(e adapters.Element) bool {
		return (e.Role == adapters.RoleButton || e.Role == adapters.RoleField) && searchWords.MatchString(e.ID+" "+e.Label)
	})
	if !found {
		return "", skipped("Settings shows no search bar to tap")
	}
	_, err = b.expect(ctx, adapters.Action{Kind: adapters.Tap, At: search.Bounds.Center()}, func(now adapters.Screen) error {
		_, focused := find(now, isFocusedField)
		return unless(focused, "no field has the focus after a tap on %q", search.Label)
	})
	return fmt.Sprintf("%q opened a field", search.Label), err
}

func (b *bench) field(ctx context.Context) (adapters.Element, error) {
	screen, err := b.Device.Observe(ctx)
	field, focused := find(screen, isFocusedField)
	if err == nil && !focused {
		err = skipped("no field has the focus")
	}
	return field, err
}

// edit performs an action on the focused field and reads the field back.
func (b *bench) edit(ctx context.Context, action adapters.Action, want string) (string, error) {
	_, err := b.expect(ctx, action, func(now adapters.Screen) error {
		field, focused := find(now, isFocusedField)
		showsHint := want == "" && field.Text != action.Text && searchWords.MatchString(field.Text)
		return unless(focused && (field.Text == want || showsHint), "the field shows %q, not %q", field.Text, want)
	})
	return fmt.Sprintf("the field shows %q", want), err
}

func (b *bench) enter(ctx context.Context, text string) (string, error) {
	field, err := b.field(ctx)
	if err != nil {
		return "", err
	}
	before := field.Text
	if searchWords.MatchString(before) { // its hint
		before = ""
	}
	return b.edit(ctx, adapters.Action{Kind: adapters.TypeText, Text: text}, before+text)
}

func (b *bench) typeASCII(ctx context.Context) (string, error)   { return b.enter(ctx, awkwardText) }
func (b *bench) typeUnicode(ctx context.Context) (string, error) { return b.enter(ctx, unicodeText) }

func (b *bench) clear(ctx context.Context) (string, error) {
	field, err := b.field(ctx)
	if err != nil {
		return "", err
	}
	if field.Text == "" || searchWords.MatchString(field.Text) {
		return "", skipped("the field holds nothing to clear")
	}
	return b.edit(ctx, adapters.Action{Kind: adapters.ClearText, Text: field.Text}, "")
}

func (b *bench) longPress(ctx context.Context) (string, error) {
	field, err := b.field(ctx)
	if err == nil {
		err = b.Perform(ctx, adapters.Action{Kind: adapters.LongPress, At: field.Bounds.Center()})
	}
	if err != nil {
		return "", err
	}
	return "", unseen("a field's menu is not part of the screen's tree")
}

func (b *bench) home(ctx context.Context) (string, error) {
	if _, err := b.inSettings(ctx); err != nil {
		return "", err
	}
	screen, err := b.expect(ctx, adapters.Action{Kind: adapters.PressKey, Key: adapters.KeyHome}, b.leftSettings)
	return "Home led to " + screen.Package, err
}

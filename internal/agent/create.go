package agent

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/agent/page"
	"github.com/phonefleet/phonefleet/internal/check"
	"github.com/phonefleet/phonefleet/internal/check/words"
	"github.com/phonefleet/phonefleet/internal/policy"
	"github.com/phonefleet/phonefleet/internal/task"
)

var (
	createLabel = regexp.MustCompile(`(?i)^(new|add|create|compose|neue?[rs]?)\b|^\+$|^(新建|添加|创建)`)
	bareCreate  = regexp.MustCompile(`(?i)^(new|add|create|compose|add new|create new|neu|\+|(新建|创建).*|添加)$`)
	saveLabel   = regexp.MustCompile(`(?i)^(save( \w+)?|done|create|add|speichern|fertig|保存|完成)$`)
	titleField  = regexp.MustCompile(`(?i)\b(title|subject|name|heading|titel)\b|标题`)
	// hintText is what an empty field says on a phone that reports its hint as its text.
	hintText = regexp.MustCompile(`(?i)^((enter|type|add|write|your) .*|title|subject|name|text|body|content|note|message|description|标题|内容|请输入.*)$`)
	editVerb = regexp.MustCompile(`(?i)\b(edit|change|rename|update|replace|append|correct|set)\b|修改|编辑|改|ändern?|bearbeite`)
)

func opensEditor(label string) bool {
	return createLabel.MatchString(label) && !addsTo.MatchString(label)
}

// createStage is how far a creation is. Its values are stored in memory.
type createStage int

const (
	findingButton createStage = iota
	fillingTitle
	fillingBody
	saving
	leaving
	findingRow
	reopening
)

// creating is the state of making one thing. The stage never goes back to the editor, so nothing is made twice.
type creating struct {
	Stage createStage `json:"stage,omitempty"`
	// Twins counts the rows that had its name before.
	Twins int       `json:"twins,omitempty"`
	Save  *sentMove `json:"save,omitempty"`
	// Tried counts the rows of its name that were opened and held something else.
	Tried int `json:"tried,omitempty"`
}

func (s *step) create() verdict {
	c := &s.progress.Create
	switch c.Stage {
	case findingButton:
		return s.openEditor()
	case fillingTitle, fillingBody:
		return s.fillEditor()
	case saving:
		return s.save()
	case leaving:
		return s.leaveEditor()
	case findingRow:
		return s.findCreated()
	default:
		return s.checkCreated()
	}
}

func (s *step) nextStage(stage createStage) verdict {
	s.progress.Create.Stage, s.progress.Typing, s.progress.Act = stage, typing{}, nil
	return s.create()
}

func (s *step) openEditor() verdict {
	act := s.progress.Act
	switch {
	case act != nil && s.changedSince(act) && len(s.formFields()) > 0:
		return s.nextStage(fillingTitle)
	case act != nil:
		// An editor that never opened has made nothing, so a lost tap may be made up for once.
		if v := s.unchanged(); v.failure == nil || act.Outcome != task.Unknown || s.changedSince(act) || s.progress.Acts > 1 {
			return v
		}
	case s.Screen.Dialog != "":
		return verdict{}
	}
	for _, row := range s.buttons() {
		// Beside a form, "Add" saves what somebody else has typed.
		if createLabel.MatchString(row.Name) && (s.name.Share(row.Name) == 1 || bareCreate.MatchString(row.Name)) && len(s.formFields()) == 0 {
			s.progress.Create.Twins = len(s.createdRows())
			return must(tapRow(toAct, row))
		}
	}
	if back := press(toGoBack, adapters.KeyBack); len(s.formFields()) > 0 && !s.worn(back) {
		return must(back)
	}
	s.progress.Miss = fmt.Sprintf("no button makes a new %.40s", s.want.Name)
	return verdict{}
}

func (s *step) fillEditor() verdict {
	stage, text := s.progress.Create.Stage, s.want.Value
	if stage == fillingBody {
		text = s.want.Body
	}
	if text == "" {
		return s.nextStage(stage + 1)
	}
	field, ok := s.editorField(stage)
	switch {
	case !ok && s.Screen.Dialog != "":
		return verdict{}
	case !ok:
		return fail(task.Unverified, "NOT_FOUND", "could not %s: %s has no field for %.80q. Name the fields in steps of their own", s.want, s.where(), text)
	}
	if v := s.fill(field, text); v.decided() {
		return v
	}
	return s.nextStage(stage + 1)
}

// editorField takes the field named like a title, or else the first, for the title, and the tallest other for the body.
func (s *step) editorField(stage createStage) (page.Field, bool) {
	if field, ok := s.fieldInUse(); ok {
		return field, true
	}
	fields := s.formFields()
	if len(fields) == 0 {
		return page.Field{}, false
	}
	title := max(0, slices.IndexFunc(fields, func(f page.Field) bool { return slices.ContainsFunc(f.Names, titleField.MatchString) }))
	if stage == fillingTitle || len(fields) == 1 {
		return fields[title], stage == fillingTitle || s.want.Value == ""
	}
	return slices.MaxFunc(slices.Delete(fields, title, title+1), func(a, b page.Field) int {
		return cmp.Compare(a.Element.Bounds.Bottom-a.Element.Bounds.Top, b.Element.Bounds.Bottom-b.Element.Bounds.Top)
	}), true
}

func (s *step) save() verdict {
	button, ok := s.buttonMatching(saveLabel)
	if !ok && s.Screen.Dialog != "" && len(s.view.Fields) > 0 {
		button, ok = s.acceptButton()
	}
	if s.progress.Create.Save = s.progress.Act; ok && s.progress.Act == nil {
		return must(tapRow(toAct, button))
	}
	return s.nextStage(leaving)
}

func (s *step) leaveEditor() verdict {
	c := &s.progress.Create
	c.Save = cmp.Or(c.Save, s.progress.Act)
	if s.Screen.Dialog != "" {
		if button, ok := s.buttonMatching(saveLabel); ok && c.Save == nil {
			return must(tapRow(toAct, button))
		}
		return s.dismissDialog()
	}
	if len(s.formFields()) == 0 && s.view.Title != s.createdName() {
		s.atlas.restart()
		if s.atlas.Here != nowhere {
			s.atlas.here().AtTop, s.atlas.here().SeenTop = false, false
		}
		s.survey()
		return s.nextStage(findingRow)
	}
	if c.Save != nil && !s.changedSince(c.Save) {
		if v := s.wait(1); v.decided() {
			return v
		}
	}
	return must(press(toGoBack, adapters.KeyBack))
}

func (s *step) createdName() string {
	name, _, _ := strings.Cut(cmp.Or(s.want.Value, s.want.Body), "\n")
	return name
}

func (s *step) createdRows() []page.Row {
	name := words.Fold(s.createdName())
	return slices.DeleteFunc(slices.Clone(s.view.Rows), func(row page.Row) bool {
		inDetails := s.want.Value == "" && slices.ContainsFunc(row.Details, func(line string) bool { return words.Fold(line) == name })
		return row.Clipped || !row.Element.Clickable && !s.inList(row) || words.Fold(row.Name) != name && !inDetails
	})
}

func (s *step) findCreated() verdict {
	c := &s.progress.Create
	switch {
	case s.progress.Act != nil:
		c.Stage = reopening
		return s.create()
	case s.Screen.Dialog != "":
		return verdict{}
	}
	if rows := s.createdRows(); len(rows) > max(c.Twins, c.Tried) && s.Screen.Package == s.memory.App {
		o := tapRow(toAct, rows[len(rows)-1-c.Tried])
		o.reopens = c.Twins == 0
		s.proof = Note{Proved: true, Claims: []Claim{{Copies: s.createdName()}}}
		s.noteMet()
		return must(o)
	}
	if s.atlas.Here != nowhere {
		if scrolls := slices.DeleteFunc(s.scrolls(false), s.worn); len(scrolls) > 0 {
			return must(scrolls[0])
		}
	}
	if v := s.wait(1); v.decided() {
		return v
	}
	switch {
	case c.Save != nil && c.Save.Outcome == task.Unknown:
		return s.unanswered(c.Save)
	case c.Twins > 0 && c.Tried == 0:
		return s.leaveToExpect("an older " + s.want.Name + " has that name, and no second one is in view beside it")
	}
	return fail(task.CheckFailed, "NOT_SAVED", "could not %s: after the editor was left, %s lists none with that text. It was not made again; check that the app saves", s.want, s.where())
}

func (s *step) checkCreated() verdict {
	act := s.progress.Act
	switch {
	case act == nil:
		return s.nextStage(findingRow)
	case !s.changedSince(act):
		return s.unchanged()
	case s.Screen.Dialog != "" && len(s.view.Fields) == 0:
		return verdict{}
	}
	holds := func(text string) bool {
		return text == "" || slices.ContainsFunc(s.Screen.Elements, func(e adapters.Element) bool { return check.ReadsBack(text, e.Text) })
	}
	if holds(s.want.Value) && holds(s.want.Body) && (len(s.formFields()) > 0 || s.view.Title != act.Title) {
		if s.shows(Claim{Holds: s.want.Value}, Claim{Holds: s.want.Body}); len(s.formFields()) == 0 {
			s.shows(Claim{Title: s.view.Title}, Claim{Text: s.want.Value}, Claim{Text: s.want.Body})
		}
		return s.proved("it was left and opened again from its list, and %s holds %.120q", s.where(), strings.TrimSpace(s.want.Value+"\n"+s.want.Body))
	}
	s.progress.Create.Tried++
	s.progress.Act = nil
	return must(press(toGoBack, adapters.KeyBack))
}

// foreignEditor reports whether the page edits content that the task did not make and the goal does not name.
func (s *step) foreignEditor() bool {
	if s.memory.OwnEditor || s.want.Kind == goal.Choose || s.want.Kind == goal.SignIn || len(s.fieldsOf(passwordSlot)) > 0 {
		return false
	}
	if s.want.Kind == goal.Type && s.memory.Led || editVerb.MatchString(s.Goal) && s.want.Kind != goal.Create {
		return false
	}
	held := s.fieldsWhere(func(f page.Field) bool {
		return !f.Search && f.Value != "" && !slices.Contains(s.memory.Typed, f.Value) && (f.Element.Hint != "" || !hintText.MatchString(f.Value))
	})
	return len(held) > 0 && !slices.ContainsFunc(held, func(f page.Field) bool { return words.Contains(s.Goal, f.Value) }) &&
		slices.ContainsFunc(s.buttons(), func(row page.Row) bool {
			return saveLabel.MatchString(row.Name) || policy.OfLabel(row.Name) == task.Destruction
		})
}

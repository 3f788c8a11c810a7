package agent

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/agent/page"
	"github.com/phonefleet/phonefleet/internal/agent/terms"
	"github.com/phonefleet/phonefleet/internal/check/words"
	"github.com/phonefleet/phonefleet/internal/policy"
	"github.com/phonefleet/phonefleet/internal/task"
)

// The rank of each kind of candidate, before its words count. Moving about is always on the first page.
const (
	rankAlways  = 100
	rankField   = 3
	rankControl = 2
	rankGuess   = 1
	rankRare    = 0
	// rankOfWords is added for a label whose words are all in the step.
	rankOfWords   = 4
	rankOfDeadEnd = -5
)

var (
	typingCue  = regexp.MustCompile(`(?i)(?:\b(?:search for|look up|search|type|enter|write|saying|called|named|titled|suche nach)\s+|搜索|输入|查找)([^,.;!?，。；！？]+)`)
	smallWords = strings.Fields("a an the to of in on for and or then my me it is with from at into please")
)

// candidates lists every move that the screen allows, the likeliest first.
func (s *step) candidates() []option {
	s.foreign = len(s.view.Fields) > 0 && s.foreignEditor()
	options := slices.Concat(s.movesAbout(), s.fieldMoves(), s.taps(), s.toolMoves(), s.answers())
	options = slices.DeleteFunc(options, func(o option) bool {
		why := s.withheld(o)
		if why != "" {
			s.considered = append(s.considered, task.Consideration{Move: o.Summary, Risk: s.risk(o), Gate: why})
		}
		return why != ""
	})
	wanted, r := terms.Of(s.want.Name+" "+s.want.Value), s.progress.Roam
	for i := range options {
		o := &options[i]
		if said := terms.Of(cmp.Or(o.name, o.offer.Label)); len(said) > 0 && o.rank > rankRare {
			all := len(said)
			o.rank += rankOfWords * float64(len(slices.DeleteFunc(said, func(term string) bool { return !slices.Contains(wanted, term) }))) / float64(all)
		}
		if len(r.Tries) > 0 {
			key := s.moveKey(*o)
			if o.offer.Tried = r.Tries[key]; slices.Contains(r.DeadEnds, key) {
				o.rank += rankOfDeadEnd
			}
		}
	}
	return ranked(options, func(o option) float64 { return o.rank })
}

func (o option) at(rank float64) option {
	o.rank = rank
	return o
}

func (s *step) movesAbout() []option {
	options := []option{
		press(toGoBack, adapters.KeyBack).at(rankAlways), press(toGoHome, adapters.KeyHome).at(rankGuess),
		{Move: Move{Summary: "Wait", Wait: time.Second}, purpose: toWait, offer: adapters.Candidate{Verb: "wait"}, rank: rankAlways},
	}
	area, rank := s.Screen.Bounds, float64(rankRare)
	if s.view.List != nil {
		area, rank = s.view.List.Bounds, rankAlways
	}
	y, fifth := area.Center().Y, (area.Right-area.Left)/5
	left, right := adapters.Point{X: area.Left + fifth, Y: y}, adapters.Point{X: area.Right - fifth, Y: y}
	options = append(options, scroll(toScrollDown, area, true).at(rank), scroll(toScrollUp, area, false).at(rank))
	// Elsewhere a sideways swipe may delete a row.
	if s.onLauncher() {
		options = append(options, swipe(toTurnPage, "Turn to the next page", right, left), swipe(toTurnPage, "Turn to the previous page", left, right))
		options[len(options)-2].offer.Label, options[len(options)-1].offer.Label = "next", "previous"
	}
	return options
}

func (s *step) taps() []option {
	var options []option
	listed := map[string]bool{}
	add := func(o option, rank float64) {
		if listed[o.Target.Path] = true; o.Target.Disabled {
			return
		}
		if s.Screen.Dialog != "" && policy.Refuses(o.name) {
			o.purpose = toDismiss
		}
		options = append(options, o.at(rank))
		if o.Target.LongClickable {
			long := o.at(rankRare)
			long.Summary, long.offer.Verb = fmt.Sprintf("Long press %.80q", o.name), "long_press"
			long.Action = &adapters.Action{Kind: adapters.LongPress, At: o.Action.At}
			options = append(options, long)
		}
	}
	for _, row := range s.view.Rows {
		o := tapRow(toAct, row)
		o.edits = row.BesideSwitch
		switch {
		case row.BesideSwitch && !row.Split:
			listed[row.Element.Path] = true
		case row.Element.Clickable:
			add(o, rankControl)
		case row.Element.LongClickable || s.view.Inert && s.inList(row):
			add(o, rankGuess)
		}
	}
	for _, control := range s.view.Switches {
		o := tap(toAct, s.switchName(control), control.Element)
		o.edits, o.offer.Label = true, o.name+" (now "+position(control.Element.Checked)+")"
		add(o, rankControl)
	}
	for _, e := range s.Screen.Elements {
		if e.Clickable && !listed[e.Path] && e.Role == adapters.RoleButton && (s.view.Up == nil || e.Path != s.view.Up.Path) {
			at := e.Bounds.Center()
			o := tap(toAct, cmp.Or(e.Label, page.IDTail(e.ID), fmt.Sprintf("the unlabelled button at %d,%d", at.X, at.Y)), e)
			o.edits, o.offer.Label = true, o.name // nothing says that it is harmless
			add(o, rankGuess)
		}
	}
	for _, slider := range s.view.Sliders {
		for _, level := range []int{100, 0, 50} {
			o := slide(slider, level)
			o.edits = true
			add(o, rankControl)
		}
	}
	return options
}

func (s *step) fieldMoves() []option {
	if len(s.view.Fields) == 0 {
		return nil
	}
	var options []option
	given, guessed := s.typableTexts()
	for _, field := range s.view.Fields {
		name := fieldName(field)
		add := func(o option, verb, label string, rank float64) {
			o.edits, o.offer = !field.Search, adapters.Candidate{Verb: verb, Label: label, Role: adapters.RoleField}
			options = append(options, o.at(rank))
		}
		offer := func(text, shown string, rank float64) {
			if text != field.Value && text != "" {
				add(option{Move: Move{Summary: fmt.Sprintf("Type %s into %.80q", shown, name), Secret: s.secretIn(text),
					Action: &adapters.Action{Kind: adapters.TypeText}, Target: &field.Element},
					purpose: toType, name: name, text: text}, "type", shown+" into "+name, rank)
			}
		}
		for _, text := range given {
			offer(text, fmt.Sprintf("%.120q", text), rankField)
		}
		for _, input := range s.inputNames() {
			// A model may not move a secret into a field that was not made for it.
			fits := slices.ContainsFunc(s.fieldsFor(input), func(f page.Field) bool { return f.Element.Path == field.Element.Path })
			if fits || s.Inputs[input].Secret == "" && !field.Element.Password {
				offer(s.inputText(input), strings.TrimSuffix(fmt.Sprintf("the input %s (%s)", input, s.Inputs[input].Description), " ()"), rankField)
			}
		}
		if !field.Element.Focused {
			options = append(options, tap(toFocus, name, field.Element).at(rankControl))
			options[len(options)-1].offer.Label = name
			continue
		}
		for _, text := range guessed {
			offer(text, fmt.Sprintf("%.120q", text), rankGuess)
		}
		if field.Value != "" {
			add(clearField(field), "clear", name, rankControl)
		}
		add(submit(field), "enter", name, rankField)
	}
	return options
}

// typableTexts returns the texts that the user's goal marks for typing, and the short runs of its other words.
func (s *step) typableTexts() (given, guessed []string) {
	const longestRun, mostGuesses = 3, 60
	add := func(list *[]string, text string) {
		text = goal.Reference.ReplaceAllStringFunc(text, func(reference string) string {
			return cmp.Or(s.Inputs[reference[2:len(reference)-1]].Value, reference)
		})
		if text != "" && !goal.Reference.MatchString(text) && s.secretIn(text) == "" && !slices.Contains(given, text) && !slices.Contains(guessed, text) {
			*list = append(*list, text)
		}
	}
	add(&given, s.want.Body)
	for _, text := range goal.Quotes(s.Goal) {
		add(&given, text)
	}
	if len(given) == 0 {
		for _, cue := range typingCue.FindAllStringSubmatch(s.Goal, -1) {
			add(&given, strings.TrimSpace(cue[1]))
		}
	}
	said := strings.Fields(s.Goal)
	for i := range said {
		said[i] = strings.Trim(said[i], `,.;:!?"“”'`)
	}
	isSmall := func(word string) bool { return slices.Contains(smallWords, words.Fold(word)) }
	for start := 1; start < len(said) && len(guessed) < mostGuesses; start++ {
		for end := start; end < min(len(said), start+longestRun) && !isSmall(said[start]); end++ {
			if run := strings.Join(said[start:end+1], " "); !isSmall(said[end]) && strings.Contains(s.Goal, run) {
				add(&guessed, run)
			}
		}
	}
	return given, guessed
}

// answers offers what the screen shows as the answer to a question. The model picks the line, and code reads it.
func (s *step) answers() []option {
	if !s.takesAnswer() || s.Screen.Dialog != "" {
		return nil
	}
	var options []option
	add := func(name, value string, rank float64) {
		label := strings.TrimPrefix(name+": "+value, ": ")
		options = append(options, option{
			Move: Move{Summary: fmt.Sprintf("Answer %.120q", label)}, purpose: toAnswer, name: name, text: value, rank: rank,
			offer: adapters.Candidate{Verb: "answer", Label: label},
		})
	}
	for _, row := range s.view.Rows {
		if len(row.Details) > 0 && !row.BesideSwitch {
			add(row.Name, row.Details[0], rankControl)
		}
		if !row.BesideSwitch && row.Name != s.view.Title {
			add("", row.Name, rankRare)
		}
	}
	for _, control := range s.view.Switches {
		add(s.switchName(control), position(control.Element.Checked), rankControl)
	}
	for _, fact := range s.factNames() {
		add(nameBreaks.Replace(fact), s.fact(fact), rankGuess)
	}
	return options
}

// toolMoves offers the apps, and the pages and settings that the step's words point to.
func (s *step) toolMoves() []option {
	var options []option
	for _, app := range s.Apps {
		name := appName(app)
		if named := words.Contains(s.Goal+" "+s.want.Name, name); app.ID != s.Screen.Package && (named || app.ID == s.App || s.App == "") {
			options = append(options, openApp(toLaunch, app).at(rankRare))
			if named || s.onLauncher() || app.ID == s.App {
				options[len(options)-1].rank = rankControl
			}
		}
	}
	if s.App != "" && !answersTo(s.appByID(s.App), defaultApp) {
		return options
	}
	for _, name := range settingsPages {
		if s.can(adapters.OpenSettings) && terms.NewName(nameBreaks.Replace(name)).Share(s.want.Name) == 1 {
			options = append(options, openSettings(name).at(rankControl))
		}
	}
	for _, c := range s.changeable() {
		values := []string{goal.On, goal.Off}
		if c.isLevel {
			values = []string{"100", "75", "50", "25", "0"}
			for _, figures := range figure.FindAllStringSubmatch(s.Goal, -1) {
				if c.takes(figures[1]) && !slices.Contains(values, figures[1]) {
					values = append(values, figures[1])
				}
			}
		}
		for _, value := range values {
			o := change(c.id, value).at(rankField)
			o.edits = true
			options = append(options, o)
		}
	}
	return options
}

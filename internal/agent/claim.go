package agent

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/agent/page"
	"github.com/phonefleet/phonefleet/internal/check"
	"github.com/phonefleet/phonefleet/internal/check/words"
)

// Figure matches a number, a price or a time of day. In a Claim's Title, Heading and Row, # stands for one.
var Figure = regexp.MustCompile(`\d+(?:[.,:]\d+)*`)

// A Claim is a proof of the agent's, in a form that any phone's screen can be held against. All its conditions must hold.
type Claim struct {
	Package string `json:"package,omitempty"`
	Home    bool   `json:"home,omitempty"`
	Title   string `json:"title,omitempty"`
	Heading string `json:"heading,omitempty"`
	Tab     string `json:"tab,omitempty"`
	NoError bool   `json:"no_error,omitempty"`
	Row     string `json:"row,omitempty"`
	Value   string `json:"value,omitempty"` // of Row
	NoRow   string `json:"no_row,omitempty"`
	Switch  string `json:"switch,omitempty"`
	Checked bool   `json:"checked,omitempty"`
	Field   string `json:"field,omitempty"`
	Holds   string `json:"holds,omitempty"`
	Result  string `json:"result,omitempty"`
	Text    string `json:"text,omitempty"`
	NoText  string `json:"no_text,omitempty"`
	// Counter and Copies name what Count reads. As a proof, they say that it has risen.
	Counter string `json:"counter,omitempty"`
	Copies  string `json:"copies,omitempty"`
	// ValueOf, PriceOf and PercentageOf name what Reading returns. As conditions, they say that it shows.
	ValueOf      string `json:"value_of,omitempty"`
	PriceOf      string `json:"price_of,omitempty"`
	PercentageOf string `json:"percentage_of,omitempty"`
	Slider       string `json:"slider,omitempty"`
	Level        string `json:"level,omitempty"` // of Slider: a percentage with its sign, or else the figure that it shows
}

// A Condition is one of a Claim's texts.
type Condition struct {
	Name string
	Text *string
}

// Conditions lists the claim's texts, set or not.
func (c *Claim) Conditions() []Condition {
	return []Condition{
		{"package", &c.Package}, {"title", &c.Title}, {"heading", &c.Heading}, {"tab", &c.Tab}, {"row", &c.Row}, {"value", &c.Value},
		{"no_row", &c.NoRow}, {"switch", &c.Switch}, {"field", &c.Field}, {"holds", &c.Holds}, {"result", &c.Result},
		{"text", &c.Text}, {"no_text", &c.NoText}, {"counter", &c.Counter}, {"copies", &c.Copies},
		{"value_of", &c.ValueOf}, {"price_of", &c.PriceOf}, {"percentage_of", &c.PercentageOf}, {"slider", &c.Slider}, {"level", &c.Level},
	}
}

func (c Claim) String() string {
	var said []string
	for _, condition := range c.Conditions() {
		if *condition.Text != "" {
			said = append(said, strings.ReplaceAll(condition.Name, "_", " ")+" "+strconv.Quote(*condition.Text))
		}
	}
	if c.Switch != "" {
		said = append(said, "turned "+position(c.Checked))
	}
	if c.Home {
		said = append(said, "the home screen")
	}
	if c.NoError {
		said = append(said, "no error page")
	}
	return strings.Join(said, ", ")
}

// Counts reports whether the claim is about a number.
func (c Claim) Counts() bool { return c.Counter != "" || c.Copies != "" }

// looking returns a step that only judges the screen.
func looking(screen adapters.Screen) *step { return newStep(nil, Turn{Screen: screen}, &memory{}) }

// HoldsOn judges the screen by the agent's own rules.
func (c Claim) HoldsOn(screen adapters.Screen) bool {
	s := looking(screen)
	sees := func(text, value string) bool {
		s.want = goal.Requirement{Kind: goal.See, Name: text, Value: value}
		return s.seeText().met
	}
	hasRow := func(name, value string) bool {
		return slices.ContainsFunc(s.view.Rows, func(row page.Row) bool {
			return (reads(name, row.Name) || reads(name, row.Element.Label)) && (value == "" || len(row.Details) > 0 && sameValue(value, row.Details[0]))
		})
	}
	control, hasSwitch := switchCalled(s.view, c.Switch)
	_, counted := c.Count(screen)
	_, read := c.Reading(screen)
	return !s.blank() && counted && (read || !c.Reads()) &&
		(c.Slider == "" || sliderShows(s.view, c.Slider, c.Level)) &&
		(c.Package == "" || screen.Package == c.Package) &&
		(!c.Home || s.onLauncher() && screen.Dialog == "") &&
		(c.Title == "" || reads(c.Title, s.view.Title)) &&
		(c.Heading == "" || reads(c.Heading, s.view.Heading)) &&
		(c.Tab == "" || reads(c.Tab, s.view.Tab)) &&
		(!c.NoError || !s.offersOnlyRetry() && (!s.isBare() || !errorPage.MatchString(s.view.Heading))) &&
		(c.Row == "" || hasRow(c.Row, c.Value)) &&
		(c.NoRow == "" || !hasRow(c.NoRow, "")) &&
		(c.Switch == "" || hasSwitch && control.Checked == c.Checked) &&
		(c.Field == "" || slices.ContainsFunc(s.view.Fields, func(f page.Field) bool { return slices.Contains(f.Names, c.Field) })) &&
		(c.Holds == "" || slices.ContainsFunc(s.view.Fields, func(f page.Field) bool { return check.ReadsBack(c.Holds, f.Value) })) &&
		(c.Result == "" || len(s.results(c.Result)) > 0) &&
		(c.Text == "" || sees(c.Text, "")) &&
		(c.NoText == "" || sees(c.NoText, goal.Absent))
}

// Count reads the figure beside Counter, or else counts the rows called Copies.
func (c Claim) Count(screen adapters.Screen) (count int, shown bool) {
	if !c.Counts() {
		return 0, true
	}
	for _, row := range page.Read(screen).Rows {
		switch name, figure := Counted(row.Element.Label); {
		case c.Counter != "" && words.Fold(name) == words.Fold(c.Counter):
			count, shown = max(count, figure), true
		case c.Counter == "" && slices.ContainsFunc(append([]string{row.Name}, row.Details...), func(line string) bool { return words.Fold(line) == words.Fold(c.Copies) }):
			count++
		}
	}
	return count, shown || c.Counter == ""
}

// Counted splits a label such as "Basket (2)". Many apps show no figure for none.
func Counted(label string) (name string, count int) {
	parts := counted.FindStringSubmatch(label)
	if parts == nil {
		return label, 0
	}
	count, _ = strconv.Atoi(parts[2]) // too many digits count as the most
	return parts[1], count
}

func reads(claimed, shown string) bool {
	claimed, shown = words.Fold(claimed), words.Fold(shown)
	if claimed == shown || !strings.Contains(claimed, "#") {
		return claimed == shown
	}
	fits, _ := regexp.MatchString("^"+strings.ReplaceAll(regexp.QuoteMeta(claimed), "#", "(?:#|"+Figure.String()+")")+"$", shown)
	return fits
}

// SwitchCalled returns the screen's only switch of that name.
func SwitchCalled(screen adapters.Screen, name string) (adapters.Element, bool) {
	return switchCalled(page.Read(screen), name)
}

func switchCalled(view page.View, name string) (adapters.Element, bool) {
	var found []adapters.Element
	for i, control := range view.Switches {
		if control.Name == "" && i == 0 {
			control.Name = view.Title
		}
		if name != "" && words.Fold(control.Name) == words.Fold(name) {
			found = append(found, control.Element)
		}
	}
	if len(found) != 1 {
		return adapters.Element{}, false
	}
	return found[0], true
}

// IsHome reports whether the screen is a launcher's.
func IsHome(screen adapters.Screen) bool { return launcherPackage.MatchString(screen.Package) }

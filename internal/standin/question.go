package standin

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/phonefleet/phonefleet/adapters"
)

// A Question is what a request asks, in the same form for both servers.
type Question struct {
	Goal     string `json:"goal"`
	Subgoal  string `json:"subgoal"`
	DoneWhen string `json:"done_when"`
	// Trouble is why the last plan failed.
	Trouble string `json:"trouble"`
	// Screen is JSON.
	Screen json.RawMessage `json:"screen"`
	// Options are in the order sent, with "none" last.
	Options []Option `json:"options"`
}

// An Option is a move on offer. Its Text reads like `tap button "Battery"`.
type Option struct {
	Name string `json:"name"`
	Text string `json:"move"`
}

// An Answer replies to a Question.
type Answer struct {
	// Option is the chosen one's Name. Empty means "none".
	Option string
	// Probability is the chosen one's, and zero means 0.9. The other options share the rest.
	Probability float64
	// Done is how likely the screen shows DoneWhen.
	Done float64
}

func (a Answer) option() string { return cmp.Or(a.Option, "none") }

// Find returns the name of the first option whose text holds part, ignoring case, or "".
func (q Question) Find(part string) string {
	for _, option := range q.Options {
		if strings.Contains(strings.ToLower(option.Text), strings.ToLower(part)) {
			return option.Name
		}
	}
	return ""
}

// MostWords picks the option that shares most words with the goal, where those of the
// subgoal count for more, and the first of equals. It is done if the screen holds DoneWhen.
func MostWords(q Question) (answer Answer) {
	most := -1
	for _, option := range q.Options {
		if shared := 2*sharedWords(option.Text, q.Subgoal) + sharedWords(option.Text, q.Goal); shared > most && option.Name != "none" {
			answer.Option, most = option.Name, shared
		}
	}
	if wanted := len(words(q.DoneWhen)); wanted > 0 && sharedWords(q.DoneWhen, string(q.Screen)) == wanted {
		answer.Done = 0.95
	}
	return answer
}

func words(text string) []string {
	all := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(word string) bool { return word == "the" || word == "and" })
}

func sharedWords(a, b string) int {
	others := words(b)
	return len(slices.DeleteFunc(words(a), func(word string) bool { return !slices.Contains(others, word) }))
}

func oneStep(q Question) []adapters.PlanStep {
	return []adapters.PlanStep{{Instruction: q.Goal, DoneWhen: q.Goal}}
}

func approve(Question) adapters.Review {
	return adapters.Review{Done: true, Reason: "The stand-in agrees with anything."}
}

func echo(messages []adapters.Message) string { return "You said: " + messages[len(messages)-1].Text }

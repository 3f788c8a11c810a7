package recording

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/phonefleet/phonefleet/internal/agent"
	"github.com/phonefleet/phonefleet/internal/check/words"
)

var (
	notInVariable = regexp.MustCompile(`[^\pL\p{Nd}_.]`)
	reference     = regexp.MustCompile(`\$\{[^}]*\}`)
	figureOrName  = regexp.MustCompile(reference.String() + `|` + agent.Figure.String())
)

// variableOf returns the name under which a flow can read an input.
func variableOf(input string) string { return notInVariable.ReplaceAllString(input, "_") }

// Variables returns what the flow reads beside the inputs themselves.
func (r Recording) Variables(inputs map[string]string) map[string]string {
	variables := map[string]string{}
	maps.Copy(variables, r.Passwords)
	for name, text := range inputs {
		if variableOf(name) != name {
			variables[variableOf(name)] = text
		}
	}
	return variables
}

// values holds texts by the variable that stands for each.
type values map[string]string

// valuesOf leaves out an input whose value the goal spells out, because there the goal means those very words.
func valuesOf(s Subject, passwords map[string]string) values {
	v := values{}
	for name, text := range s.Inputs {
		if strings.Contains(s.Goal, "${"+name+"}") || !strings.Contains(s.Goal, `"`+text+`"`) {
			v[variableOf(name)] = text
		}
	}
	maps.Copy(v, passwords)
	return v
}

// name puts variables in the place of their values, where those stand as whole words.
func (v values) name(text string) string {
	names := slices.SortedFunc(maps.Keys(v), func(a, b string) int { return cmp.Or(cmp.Compare(len(v[b]), len(v[a])), cmp.Compare(a, b)) })
	var named strings.Builder
	for at := 0; at < len(text); {
		_, size := utf8.DecodeRuneInString(text[at:])
		next := text[at : at+size]
		for _, name := range names {
			if end := at + len(v[name]); end > at && end <= len(text) && strings.EqualFold(text[at:end], v[name]) && !joined(text, at) && !joined(text, end) {
				next, size = "${"+name+"}", end-at
				break
			}
		}
		named.WriteString(next)
		at += size
	}
	return named.String()
}

// joined reports whether a word goes on across a position.
func joined(text string, at int) bool {
	inWord := func(r rune, _ int) bool { return (unicode.IsLetter(r) || unicode.IsDigit(r)) && !words.Unspaced(r) }
	return inWord(utf8.DecodeLastRuneInString(text[:at])) && inWord(utf8.DecodeRuneInString(text[at:]))
}

// fill undoes name.
func (v values) fill(text string) string {
	return reference.ReplaceAllStringFunc(text, func(written string) string { return cmp.Or(v[written[2:len(written)-1]], written) })
}

func mapTexts(claim agent.Claim, change func(string) string) agent.Claim {
	app, level := claim.Package, claim.Level
	for _, condition := range claim.Conditions() {
		*condition.Text = change(*condition.Text)
	}
	claim.Package, claim.Level = app, level
	return claim
}

// blur puts # in the place of each figure that the goal does not name, since that is a reading of this phone.
func blur(text, goal string) string {
	return figureOrName.ReplaceAllStringFunc(text, func(found string) string {
		if found[0] == '$' || words.Contains(goal, found) {
			return found
		}
		return "#"
	})
}

// masked takes the passwords out of words of the goal.
func (r Recording) masked(text string) string { return values(r.Passwords).name(text) }

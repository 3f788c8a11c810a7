package control

import (
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/flow"
)

var sample = variables(func(name string) flow.Value {
	return map[string]flow.Value{
		"x": flow.Int(9), "r": flow.Double(5), "nine": flow.String("9"), "s": flow.String("ok"), "long": flow.String("Hello World"),
		"yes": flow.Bool(true), "word": flow.String("true"), "blank": flow.String(""), "none": flow.List(), "sum": flow.String("a==a"),
		"contains_it": flow.String("abc"), "电量": flow.Int(20), "a>b": flow.Bool(true),
	}[name]
})

func interpolate(text string) string {
	for _, name := range flow.Placeholders(text) {
		text = strings.Replace(text, "${"+name+"}", sample(name).Text(), 1)
	}
	return text
}

// evaluate gives a letter for each evaluator that finds it true: switch, advanced switch, assert and while.
func evaluate(expression string) (letters string) {
	day := func() bool { return true }
	asserted, _ := assertHolds(expression, sample)
	for i, holds := range []bool{simpleHolds(expression, sample, day), advancedHolds(expression, interpolate, sample, day), asserted, whileHolds(expression, sample)} {
		if holds {
			letters += "SVAW"[i : i+1]
		}
	}
	return letters
}

var expressions = map[string]string{
	"r == 5": "", "r == 5.0": "SVAW", "r >= 5": "SVA", "r != 5": "SVAW",
	"x>5": "VA", "x > 5": "SVA", "x>=5": "SVA", "x < 10": "SVA", "x <= 8.5": "", " x==9 ": "SVAW", "电量 < 25": "SVA",
	"${x} > 5": "V", "nine > 5": "SA", "${nine} > 5": "V", "5 < x": "VA", "x == nine": "VA",
	`s == "ok"`: "", "s == OK": "", "s < 1": "S", "x > abc": "S",
	"u == null": "S", "u == u": "VA", "u ==": "W", "${u} == null": "SV",
	"yes": "SA", "word": "", "yes == true": "SVAW", "a>b": "SA", "": "", "x": "", "x == 9 && s == ok": "",
	"long contains WORLD": "SV", "longcontainsworld": "S", "long startswith hello": "SV", "long endswith hello": "", "contains_it contains B": "SV",
	"long starts_with hello": "V", "long ends_with LD": "V",
	"blank is_empty": "V", "u is_empty": "V", "none is_empty": "V", "${blank} is_empty": "V", "s is_empty": "", "x is_empty": "", "${sum} is_empty": "",
	"sum == a==a": "SVA", "${sum}": "V", "s != a==b": "V", "s == ok != no": "V",
	"is_daytime": "V", "is_nighttime": "", "is_daytime == true": "S",
}

func TestEachEvaluatorKeepsItsOwnRules(t *testing.T) {
	for expression, want := range expressions {
		if got := evaluate(expression); got != want {
			t.Errorf("%q is true for %q, want %q", expression, got, want)
		}
	}
}

func FuzzExpression(f *testing.F) {
	for expression := range expressions {
		f.Add(expression)
	}
	f.Fuzz(func(t *testing.T, expression string) {
		if got, padded := evaluate(expression), evaluate(" \t"+expression+"\n "); got != padded {
			t.Errorf("%q gives %q, but %q with spaces around it", expression, got, padded)
		}
	})
}

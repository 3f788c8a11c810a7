package control

import (
	"strings"

	"github.com/phonefleet/phonefleet/internal/flow"
)

// Habitat has four evaluators that differ in small ways, and flows rely on each. All take one comparison.

// variables looks one up.
type variables func(name string) flow.Value

// orLiteral reads a side as a variable if that is set.
func (get variables) orLiteral(side string) string {
	if value := get(side); !value.IsNull() {
		return value.Text()
	}
	return side
}

// The operators of each evaluator, in the order in which it looks for them.
var (
	simpleOperators = []string{" == ", "==", " != ", "!=", " >= ", ">=", " <= ", "<=", " > ", " < ",
		" contains ", "contains", " startswith ", "startswith", " endswith ", "endswith"}
	advancedOperators = []string{"!=", ">=", "<=", "==", ">", "<", " contains ", " startswith ", " endswith ", " starts_with ", " ends_with "}
	assertOperators   = []string{"==", "!=", ">=", "<=", ">", "<"}
	whileOperators    = []string{"==", "!="}
)

// cut splits at the first of the operators that occurs anywhere. With none, operator is empty and left is the whole.
func cut(expression string, operators []string) (left, operator, right string) {
	expression = strings.TrimSpace(expression)
	for _, operator := range operators {
		if left, right, found := strings.Cut(expression, operator); found {
			return strings.TrimSpace(left), strings.TrimSpace(operator), strings.TrimSpace(right)
		}
	}
	return expression, "", ""
}

func isOrdering(operator string) bool { return strings.ContainsAny(operator, "<>") }

func compareNumbers(left float64, operator string, right float64) bool {
	switch operator {
	case ">":
		return left > right
	case "<":
		return left < right
	case ">=":
		return left >= right
	default:
		return left <= right
	}
}

func compareTexts(left, operator, right string) bool {
	switch operator {
	case "==":
		return left == right
	case "!=":
		return left != right
	case "contains":
		return strings.Contains(folded(left), folded(right))
	case "startswith", "starts_with":
		return strings.HasPrefix(folded(left), folded(right))
	case "endswith", "ends_with":
		return strings.HasSuffix(folded(left), folded(right))
	default:
		return false
	}
}

// folded ignores case as Kotlin does, for which σ and ς are one letter.
func folded(text string) string { return strings.ToLower(strings.ToUpper(text)) }

func simpleHolds(expression string, get variables, isDaytime func() bool) bool {
	switch left, operator, right := cut(expression, simpleOperators); {
	case operator == "":
		return get(left).IsTrue()
	case left == "is_daytime" && operator == "==" && right == "true":
		return isDaytime()
	case isOrdering(operator):
		a, _ := flow.ParseNumber(get(left).Text())
		b, _ := flow.ParseNumber(right)
		return compareNumbers(a, operator, b)
	default:
		return compareTexts(get(left).Text(), operator, right)
	}
}

func advancedHolds(written string, interpolate func(string) string, get variables, isDaytime func() bool) bool {
	if whole, operator, _ := cut(written, advancedOperators); operator == "" && strings.HasSuffix(whole, " is_empty") {
		return isEmpty(strings.TrimSpace(strings.TrimSuffix(whole, "is_empty")), interpolate, get)
	}
	number := func(side string) (float64, bool) {
		if value := get(side); !value.IsNull() {
			return value.Number()
		}
		return flow.ParseNumber(side)
	}
	switch left, operator, right := cut(interpolate(written), advancedOperators); {
	case operator == "":
		return left == "is_daytime" && isDaytime() || left == "is_nighttime" && !isDaytime()
	case isOrdering(operator):
		a, leftIsNumber := number(left)
		b, rightIsNumber := number(right)
		return leftIsNumber && rightIsNumber && compareNumbers(a, operator, b)
	default:
		return compareTexts(get.orLiteral(left), operator, get.orLiteral(right))
	}
}

// isEmpty takes a text with placeholders, or a variable's name. An unset variable is empty.
func isEmpty(subject string, interpolate func(string) string, get variables) bool {
	if len(flow.Placeholders(subject)) > 0 {
		return interpolate(subject) == ""
	}
	value := get(subject)
	_, isNumber := value.Number()
	return !isNumber && value.Kind != flow.BoolKind && value.Str == "" && len(value.Items)+len(value.Fields) == 0
}

// assertHolds also returns the condition with the values in it.
func assertHolds(condition string, get variables) (holds bool, observed string) {
	name := strings.TrimSpace(condition)
	left, operator, right := cut(condition, assertOperators)
	if value := get(name); value.IsTrue() || operator == "" {
		if value.Kind == flow.StringKind {
			return false, name + ` is the text "` + value.Str + `"`
		}
		return value.IsTrue(), name + " is " + value.Text()
	}
	left, right = get.orLiteral(left), get.orLiteral(right)
	observed = shortened(left) + " " + operator + " " + shortened(right)
	if !isOrdering(operator) {
		return compareTexts(left, operator, right), observed
	}
	a, leftIsNumber := flow.ParseNumber(left)
	b, rightIsNumber := flow.ParseNumber(right)
	return leftIsNumber && rightIsNumber && compareNumbers(a, operator, b), observed
}

func whileHolds(condition string, get variables) bool {
	left, operator, right := cut(condition, whileOperators)
	if operator == "" || strings.Contains(right, operator) {
		return false
	}
	text := ""
	if value := get(left); !value.IsNull() {
		text = value.Text()
	}
	return compareTexts(text, operator, right)
}

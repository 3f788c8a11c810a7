package agent

import (
	"regexp"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/policy"
	"github.com/phonefleet/phonefleet/internal/task"
)

// This file reads what a goal is after where its words are too free to be parsed.

const statement = `\b(that|is|are|was|were|has|have|does|shows?|says?|contains?|appears?|exists?|no|not|\w+n['’]t)\b`

var (
	clauseEnd   = regexp.MustCompile(`(?i)[,.;:!?]+(\s+|$)|[\n，。；！？]|\b(and|then|und|dann)\b|然后|并且?`)
	clauseStart = regexp.MustCompile(`(?i)\b(but|without|except|unless|if|while|aber|ohne)\b|但`)
	whetherIf   = regexp.MustCompile(`(?i)\b(check|see|verify|tell me|know|find out|wonder) if\b`)
	courtesy    = regexp.MustCompile(`(?i)^[\s\pP]*((please|kindly|hi|hey|hello|but|first|now|next|also|just|finally|bitte|(can|could|would|will) you|` +
		`i(['’]d| would) like( you)? to|i (want|need)( you)? to|help me( to)?|try to)\b[\s\pP]*)*`)
	negation = regexp.MustCompile(`(?i)\b(not|no|never|dont|\w+n['’]t|without|except|unless|avoid|leave|keep|stays?|remains?|untouched|unchanged|nicht|kein\w*|ohne)\b|不|别|勿`)

	checkForm = regexp.MustCompile(`(?i)^((double.)?check|verify|confirm|see|make sure|ensure|test)\b.*` + statement +
		`|^(assert|expect|validate|prüfe|überprüfe)\b|^verify\b|^请?(验证|断言|检查|确保)`)
	questionForm = regexp.MustCompile(`(?i)^(what|which|who|why|how|tell me|let me know|know|find out|report (the|what|how|whether)|i wonder|do you know|` +
		`(check|see) whether|wie|welche\w*)\b|多少|什么|是否|哪|几|吗`)
	// openingQuestion is a question only at the start of a goal.
	openingQuestion = regexp.MustCompile(`(?i)^(when|where|is|are|was|were|does|did|has|(do|have|can|am) i)(n['’]t)?\b`)
	lookForm        = regexp.MustCompile(`(?i)^(check|read|inspect)\b`)
	wayForm         = regexp.MustCompile(`(?i)^(open|launch|go|navigate|visit|view|show|look|find|scroll|search|wait|in|on|under|if|unless|without|do not|don['’]t)\b`)
	orderForm       = regexp.MustCompile(`(?i)^(turn|switch|toggle|set|tap|click|press|select|choose|type|enter|add|create|save|send|change|enable|disable|` +
		`delete|remove|clear|pay|buy|(sign|log|check) (in|out)|verify (my|your))\b|^check .*box\b`)
	// wantedState is an order: "make sure that Wi-Fi is off".
	wantedState   = regexp.MustCompile(`(?i)^(make sure|ensure) .* (is|are) (turned |switched )?(on|off|enabled|disabled)$`)
	statementWord = regexp.MustCompile(`(?i)\b(is|are|was|were)\b`)
	currencySign  = regexp.MustCompile(`[$€£¥￥元|]`)
)

// clausesOf cuts free words at every joint, and drops the courtesies.
func clausesOf(text string) []string {
	var clauses []string
	for _, clause := range clauseEnd.Split(clauseStart.ReplaceAllString(whetherIf.ReplaceAllString(text, "$1 whether"), "\n$0"), -1) {
		if clause = strings.TrimSpace(clause); courtesy.ReplaceAllString(clause, "") != "" {
			clauses = append(clauses, clause)
		}
	}
	return clauses
}

// An intent is what some words ask for.
type intent struct {
	checks   bool // something must be proved
	asks     bool // something must be answered
	readOnly bool // nothing may be changed for them
}

func intentOf(text string) intent {
	for _, quoted := range goal.Quotes(text) {
		for _, marks := range []string{`""`, `“”`, `「」`, `''`, `‘’`} {
			pair := []rune(marks)
			text = strings.ReplaceAll(text, string(pair[0])+quoted+string(pair[1]), "_")
		}
	}
	var found intent
	var looks, changes bool
	for i, whole := range clausesOf(text) {
		switch clause := courtesy.ReplaceAllString(whole, ""); {
		case wantedState.MatchString(clause), orderForm.MatchString(clause) && !statementWord.MatchString(clause):
			changes = true
		case questionForm.MatchString(clause), i == 0 && openingQuestion.MatchString(clause):
			looks, found.asks = true, true
		case checkForm.MatchString(clause):
			looks, found.checks = true, true
		case lookForm.MatchString(clause):
			looks, found.asks = true, found.asks || strings.HasSuffix(strings.TrimSpace(text), "?")
		case !looks && !wayForm.MatchString(clause):
			changes = true // after a question or a check, unknown words are a part of it
		}
	}
	found.readOnly = looks && !changes
	return found
}

// intent is that of the user's words behind the open step.
func (s *step) intent() intent {
	words := s.want.Name
	if s.want.Planned {
		words = s.memory.Plan.For
	}
	found, known := s.intents[words]
	if !known {
		found = intentOf(words)
		s.intents[words] = found
	}
	return found
}

// askedClasses returns the risk classes that the user's own goal asks for. Neither a plan nor a screen adds to them.
func (s *step) askedClasses() []task.Risk {
	var asked []task.Risk
	for _, clause := range clausesOf(currencySign.ReplaceAllString(s.Goal, "")) {
		if at := negation.FindStringIndex(clause); at != nil {
			clause = clause[:at[0]]
		}
		// "Order" and "book" are commands only where a clause starts with them.
		verb, _, _ := strings.Cut(courtesy.ReplaceAllString(clause, ""), " ")
		for _, label := range []string{clause, verb} {
			asked = append(asked, policy.Classes(s.RiskWords, adapters.Action{Kind: adapters.Tap}, &adapters.Element{Role: adapters.RoleButton, Label: label}, adapters.Screen{})...)
		}
	}
	return asked
}

// unasked reports whether the move would use an allowed class that the goal has no word for.
func (s *step) unasked(o option) bool {
	return s.needs(o) != "" && slices.ContainsFunc(s.classes(o), func(class task.Risk) bool {
		return slices.Contains(s.Allow, class) && !slices.Contains(s.askedClasses(), class)
	})
}

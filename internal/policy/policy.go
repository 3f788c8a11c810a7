// Package policy tells which actions have effects outside the phone's screen.
// It reads English, Chinese and German. Text around a control can make it
// risky, but never harmless.
package policy

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/check/words"
	"github.com/phonefleet/phonefleet/internal/task"
)

// Classify returns the risk of an action on the screen, or "" if it is
// harmless. The target is nil for an action that has none.
func Classify(action adapters.Action, target *adapters.Element, screen adapters.Screen) task.Risk {
	return ClassifyWith(nil, action, target, screen)
}

// ClassifyWith is Classify with the operator's words added to each class. They
// count in a control's name and in a prompt, and never make anything harmless.
func ClassifyWith(extra map[task.Risk][]string, action adapters.Action, target *adapters.Element, screen adapters.Screen) task.Risk {
	j := judge{screen: screen, extra: classesOf(extra)}
	switch {
	case action.Kind == adapters.PressKey && action.Key == adapters.KeyEnter:
		return j.ofEnter(target)
	case target == nil:
		return ""
	case action.Kind == adapters.Tap, action.Kind == adapters.LongPress:
		return j.ofTap(*target)
	case action.Kind == adapters.TypeText && j.asksForSecret(*target):
		return task.Credentials
	}
	return ""
}

// A judge classes the actions on one screen.
type judge struct {
	screen adapters.Screen
	extra  []class
}

// OfLabel returns the risk of a control with this name, wherever it stands.
func OfLabel(label string) task.Risk {
	label = words.Fold(label)
	for _, phrase := range harmless {
		if words.ContainsFolded(label, phrase) {
			label = strings.ReplaceAll(label, phrase, "_")
		}
	}
	return ofName(classes, label)
}

func ofName(classes []class, folded string) task.Risk {
	for _, class := range classes {
		if mentions(folded, class.commands) || slices.Contains(class.names, folded) {
			return class.risk
		}
	}
	return ""
}

// Blocked is the failure of a task that needs a risky move it may not make.
func Blocked(move string, risk task.Risk) *task.Failure {
	return task.Fail(task.SafetyBlocked, "RISK_NOT_ALLOWED",
		"%s is in the risk class %q, which this task may not use, so it was not done. If you mean it, submit the task with --allow %s", move, risk, risk)
}

// Refuses reports whether a button with this label turns a dialog down.
func Refuses(label string) bool {
	return slices.Contains(refusals, bare(label)) || slices.Contains(otherRefusals, bare(label))
}

// Accepts reports whether the element is a button that says yes to whatever was asked.
func Accepts(button adapters.Element) bool {
	return slices.Contains(acceptances, bare(button.Label)) || button.ID == "android:id/button1" && !Refuses(button.Label)
}

func (j judge) ofTap(target adapters.Element) task.Risk {
	if target.Role == adapters.RoleField {
		return ""
	}
	// A row's second line describes what lies behind it and is not what a tap does.
	name, _, _ := strings.Cut(target.Label, " | ")
	id := idWords(target.ID)
	byOperator := ofName(j.extra, words.Fold(name+" | "+target.Description+" | "+id))
	switch {
	case j.screen.Dialog != "" && Refuses(name):
		return byOperator
	case j.screen.Dialog == adapters.PermissionDialog:
		if words.Contains(id, "deny") {
			return byOperator
		}
		return task.Consent
	}
	if risk := cmp.Or(OfLabel(name), OfLabel(target.Description), OfLabel(id), byOperator); risk != "" {
		return risk
	}
	switch {
	case target.Checkable:
		return ""
	case j.screen.Dialog == adapters.AlertDialog && !hasWordList(j.screen):
		if mentions(words.Fold(id), cancelIDs) {
			return ""
		}
		return cmp.Or(j.ofPrompt(true), task.Consent)
	case j.screen.Dialog != "":
		return j.ofPrompt(true)
	case Accepts(target):
		// Sheets and full pages ask for confirmation too, without being dialogs.
		return j.ofPrompt(false)
	case price.MatchString(target.Label) && !strings.Contains(target.Label, " | "):
		return task.Money
	}
	return ""
}

// ofPrompt returns the risk of saying yes to what the screen asks.
func (j judge) ofPrompt(withButtons bool) task.Risk {
	var said []string
	for _, element := range j.screen.Elements {
		if element.Password {
			return task.Credentials
		}
		if element.Role == adapters.RoleText || withButtons {
			said = append(said, element.Label)
		}
	}
	prompt := words.Fold(strings.Join(said, " | "))
	for _, class := range slices.Concat(classes, j.extra) {
		if mentions(prompt, class.commands) || mentions(prompt, class.topics) {
			return class.risk
		}
	}
	if price.MatchString(prompt) {
		return task.Money
	}
	return ""
}

// ofEnter takes the risk of the form's buttons, because Enter may stand for any of them.
func (j judge) ofEnter(field *adapters.Element) task.Risk {
	// The field's text is left out: a message that starts with "search" is still a message.
	if field != nil && IsSearch(adapters.Element{Hint: field.Hint, Description: field.Description, ID: field.ID}) {
		return ""
	}
	for _, element := range j.screen.Elements {
		if element.Password {
			return task.Credentials
		}
		if element.Clickable {
			if risk := j.ofTap(element); risk != "" {
				return risk
			}
		}
	}
	return ""
}

// IsSearch reports whether the element is a search field, or leads to one.
func IsSearch(element adapters.Element) bool {
	label := words.Fold(element.Label)
	return mentions(words.Fold(element.Hint+" | "+element.Description+" | "+idWords(element.ID)), searchWords) ||
		slices.ContainsFunc(searchWords, func(word string) bool { return strings.HasPrefix(label, word) })
}

func (j judge) asksForSecret(field adapters.Element) bool {
	name := words.Fold(field.Hint + " | " + field.Description + " | " + idWords(field.ID))
	return field.Password || slices.ContainsFunc(slices.Concat(classes, j.extra), func(c class) bool {
		return c.risk == task.Credentials && mentions(name, c.topics)
	})
}

var (
	searchWords = list(`search, suche, suchen, durchsuchen, 搜索, 搜尋`)
	price       = regexp.MustCompile(`[$€£¥￥]\s?\d|\d\s?[€元]`)
	camelHump   = regexp.MustCompile(`([a-z])([A-Z])`)
)

// idWords turns "app:id/btnPay_now" into "btn Pay now".
func idWords(id string) string {
	tail := id[strings.LastIndexByte(id, '/')+1:]
	return strings.ReplaceAll(camelHump.ReplaceAllString(tail, "$1 $2"), "_", " ")
}

func mentions(folded string, phrases []string) bool {
	return folded != "" && slices.ContainsFunc(phrases, func(phrase string) bool { return words.ContainsFolded(folded, phrase) })
}

func bare(label string) string {
	return strings.Trim(strings.ReplaceAll(words.Fold(label), ",", ""), ".!")
}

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
// harmless. Without a target, a tap is judged by what lies at its point, and
// typing by the focused field.
func Classify(action adapters.Action, target *adapters.Element, screen adapters.Screen) task.Risk {
	return ClassifyWith(nil, action, target, screen)
}

// ClassifyWith is Classify with the operator's words added to each class. They
// count in a control's name and in a prompt, and never make anything harmless.
func ClassifyWith(extra map[task.Risk][]string, action adapters.Action, target *adapters.Element, screen adapters.Screen) task.Risk {
	j := judge{screen: screen, extra: classesOf(extra)}
	switch action.Kind {
	case adapters.Tap, adapters.LongPress:
		if target = cmp.Or(target, j.elementAt(action.At)); target != nil {
			return j.ofTap(*target)
		}
	case adapters.Swipe:
		return j.ofSlide(action.At)
	case adapters.PressKey:
		if action.Key == adapters.KeyEnter {
			return j.ofEnter(target)
		}
	case adapters.TypeText:
		return j.ofTyping(action.Text, cmp.Or(target, j.focusedField()))
	case adapters.ClearData, adapters.Uninstall, adapters.Remove, adapters.Reboot:
		return task.Destruction
	case adapters.Install, adapters.Grant:
		return task.Consent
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
	name, id := nameOf(target), idWords(target.ID)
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
	case j.screen.Dialog == adapters.CrashDialog, j.screen.Dialog == adapters.NotRespondingDialog, leaves(target):
		return ""
	case j.provesIdentity(target):
		return task.Credentials
	case j.inInstaller():
		return j.ofInstaller(target)
	case target.Checkable:
		return ""
	case j.screen.Dialog == adapters.AlertDialog && !hasWordList(j.screen):
		if mentions(words.Fold(id), cancelIDs) {
			return ""
		}
		return cmp.Or(j.ofPrompt(true), task.Consent)
	case j.sendsMessage(target):
		return task.Send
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

// nameOf leaves out a row's further lines, which describe what lies behind it
// and are not what a tap does. After a price or an icon, the name is yet to come.
func nameOf(element adapters.Element) string {
	lines := strings.Split(element.Label, " | ")
	end := 1
	for end < len(lines) && (!hasLetters(lines[end-1]) || price.MatchString(lines[end-1])) {
		end++
	}
	return strings.Join(lines[:end], " | ")
}

func (j judge) ofTyping(text string, field *adapters.Element) task.Risk {
	switch {
	case field != nil && j.asksForSecret(*field), j.says(identityPrompts):
		return task.Credentials
	case strings.ContainsAny(text, "\r\n"):
		// The drivers press Enter for a line break.
		return j.ofEnter(field)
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
	if field != nil && mentions(fieldName(*field), searchWords) {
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
	// Some chats show no send button until there is text, and some never.
	if field = cmp.Or(field, j.focusedField()); field != nil && mentions(fieldName(*field), messageWords) {
		return task.Send
	}
	return ""
}

// fieldName leaves the text out: a message that starts with "search" is still a message.
func fieldName(field adapters.Element) string {
	return words.Fold(field.Hint + " | " + field.Description + " | " + idWords(field.ID))
}

// IsSearch reports whether the element is a search field, or leads to one.
func IsSearch(element adapters.Element) bool {
	label := words.Fold(element.Label)
	return mentions(fieldName(element), searchWords) ||
		slices.ContainsFunc(searchWords, func(word string) bool { return strings.HasPrefix(label, word) })
}

func (j judge) asksForSecret(field adapters.Element) bool {
	name := fieldName(field)
	return field.Password || slices.ContainsFunc(slices.Concat(classes, j.extra), func(c class) bool {
		return c.risk == task.Credentials && mentions(name, c.topics)
	})
}

var (
	searchWords = list(`search, suche, suchen, durchsuchen, 搜索, 搜尋`)
	price       = regexp.MustCompile(`[$€£¥￥]\s?\d|\d\s?[€元]`)
	camelHump   = regexp.MustCompile(`([a-z])([A-Z])`)
	buttonAffix = regexp.MustCompile(`(?i)btn|button\d*`)
)

// idWords turns "app:id/btnPay_now" into "btn Pay now", and "sendbutton" into "send button".
func idWords(id string) string {
	tail := buttonAffix.ReplaceAllString(id[strings.LastIndexByte(id, '/')+1:], " $0 ")
	return strings.ReplaceAll(camelHump.ReplaceAllString(tail, "$1 $2"), "_", " ")
}

func mentions(folded string, phrases []string) bool {
	return folded != "" && slices.ContainsFunc(phrases, func(phrase string) bool { return words.ContainsFolded(folded, phrase) })
}

func bare(label string) string {
	return strings.Trim(strings.ReplaceAll(words.Fold(label), ",", ""), ".!")
}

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

// Classes returns every class that fits the action, the gravest first. The operator's
// extra words count in a control's name and in a prompt, and never make anything harmless.
// Without a target, a tap is judged by what lies at its point, and typing by the focused field.
func Classes(extra map[task.Risk][]string, action adapters.Action, target *adapters.Element, screen adapters.Screen) []task.Risk {
	found := judge{screen: screen, extra: classesOf(extra)}.ofAction(action, target)
	var ordered []task.Risk
	for _, class := range classes {
		if slices.Contains(found, class.risk) {
			ordered = append(ordered, class.risk)
		}
	}
	return ordered
}

// risks may hold a class twice, and in any order.
type risks = []task.Risk

func (j judge) ofAction(action adapters.Action, target *adapters.Element) risks {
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
		return risks{task.Destruction}
	case adapters.Install, adapters.Grant:
		return risks{task.Consent}
	}
	return nil
}

// A judge classes the actions on one screen.
type judge struct {
	screen adapters.Screen
	extra  []class
}

// OfLabel returns the gravest risk of a control with this name, wherever it stands.
func OfLabel(label string) task.Risk { return cmp.Or(ofLabel(label)...) }

func ofLabel(label string) risks { return ofName(classes, without(fold(label), harmless)) }

// ofName counts a word once: the "submit" of "Submit order" is not a sending as well.
func ofName(classes []class, folded string) risks {
	var found risks
	for _, class := range classes {
		if mentions(folded, class.commands) || slices.Contains(class.names, folded) {
			found, folded = append(found, class.risk), without(folded, class.commands)
		}
	}
	return found
}

func without(folded string, phrases []string) string {
	for _, phrase := range phrases {
		if words.ContainsFolded(folded, phrase) {
			folded = strings.ReplaceAll(folded, phrase, "_")
		}
	}
	return folded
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
	name := bare(nameOf(button))
	opens := func(word string) bool { return strings.HasPrefix(name, word) && words.ContainsFolded(name, word) }
	return slices.Contains(acceptances, name) || slices.ContainsFunc(acceptingOpeners, opens) && !mentions(name, resumptions) ||
		button.ID == positiveButton && !Refuses(button.Label)
}

const positiveButton = "android:id/button1"

func (j judge) ofTap(target adapters.Element) risks {
	if target.Role == adapters.RoleField {
		return nil
	}
	name, id := nameOf(target), idWords(target.ID)
	byOperator := ofName(j.extra, fold(name+" | "+target.Description+" | "+id))
	switch {
	case j.screen.Dialog != "" && Refuses(name):
		if j.onlySeemsToRefuse(target) {
			return append(byOperator, j.ofPrompt(false)...)
		}
		return byOperator
	case j.screen.Dialog == adapters.PermissionDialog:
		if words.Contains(id, "deny") {
			return byOperator
		}
		return risks{task.Consent}
	}
	named := slices.Concat(ofLabel(name), ofLabel(target.Description), byOperator)
	if paysBelow(target) {
		named = append(named, task.Money)
	}
	switch byID := ofLabel(id); {
	case len(named) == 0 && len(byID) == 0:
		return j.ofSurroundings(target)
	case slices.Contains(acceptances, bare(name)):
		// An id such as "submit" does not say what a Confirm button confirms.
		return slices.Concat(named, byID, j.ofSurroundings(target))
	case len(named) == 0:
		return byID
	default:
		// Every form's button may have the id "submit", whatever it is named for.
		return slices.Concat(named, slices.DeleteFunc(byID, func(risk task.Risk) bool { return risk == task.Send }), j.ofCommandInFull(name))
	}
}

func (j judge) ofSurroundings(target adapters.Element) risks {
	switch {
	case j.screen.Dialog == adapters.CrashDialog, j.screen.Dialog == adapters.NotRespondingDialog, leaves(target):
		return nil
	case j.provesIdentity(target):
		return j.ofSecretPrompt(false)
	case j.inInstaller():
		return j.ofInstaller(target)
	case target.Checkable:
		return nil
	case j.screen.Dialog == adapters.AlertDialog && !hasWordList(j.screen):
		if mentions(fold(idWords(target.ID)), cancelIDs) {
			return nil
		}
		if asked := j.ofPrompt(true); len(asked) > 0 {
			return asked
		}
		return risks{task.Consent}
	case j.sendsMessage(target):
		return risks{task.Send}
	case j.screen.Dialog != "":
		return j.ofPrompt(true)
	case Accepts(target):
		// Sheets and full pages ask for confirmation too, without being dialogs.
		return j.ofPrompt(false)
	case price.MatchString(target.Label) && !strings.Contains(target.Label, " | "):
		return risks{task.Money}
	}
	return nil
}

// paysBelow finds the command in "Visa 4242 | Pay $49 now" and in "Visa 4242 | Pay | $49".
func paysBelow(target adapters.Element) bool {
	lines := strings.Split(target.Label, " | ")
	for i, line := range lines {
		pricedBelow := i+1 < len(lines) && price.MatchString(lines[i+1]) && !hasLetters(lines[i+1])
		if (price.MatchString(line) || pricedBelow) && OfLabel(line) == task.Money {
			return true
		}
	}
	return false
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

func (j judge) ofTyping(text string, field *adapters.Element) risks {
	var found risks
	switch {
	case j.says(identityPrompts):
		// A PIN is often taken with its last digit.
		found = j.ofSecretPrompt(false)
	case field != nil && j.asksForSecret(*field):
		found = risks{task.Credentials}
	}
	if strings.ContainsAny(text, "\r\n") {
		// The drivers press Enter for a line break.
		found = append(found, j.ofEnter(field)...)
	}
	return found
}

// ofEnter takes the risks of the form's buttons, because Enter may stand for any of them.
func (j judge) ofEnter(field *adapters.Element) risks {
	if field != nil && mentions(fieldName(*field), searchWords) {
		return nil
	}
	if j.hasPassword() {
		return j.ofSecretPrompt(true)
	}
	var found risks
	for _, element := range j.screen.Elements {
		if element.Clickable {
			found = append(found, j.ofTap(element)...)
		}
	}
	// Some chats show no send button until there is text, and some never.
	if field = cmp.Or(field, j.focusedField()); field != nil && mentions(fieldName(*field), messageWords) {
		found = append(found, task.Send)
	}
	return found
}

// fieldName leaves the text out: a message that starts with "search" is still a message.
func fieldName(field adapters.Element) string {
	return fold(field.Hint + " | " + field.Description + " | " + idWords(field.ID))
}

// IsSearch reports whether the element is a search field, or leads to one.
func IsSearch(element adapters.Element) bool {
	label := fold(element.Label)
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
	return strings.Trim(strings.ReplaceAll(fold(label), ",", ""), ".!")
}

// fold also makes "Sign-out" the same as "Sign out".
func fold(text string) string { return words.Fold(strings.ReplaceAll(words.Fold(text), "-", " ")) }

package agent

import (
	"regexp"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/agent/page"
	"github.com/phonefleet/phonefleet/internal/agent/terms"
	"github.com/phonefleet/phonefleet/internal/check/words"
	"github.com/phonefleet/phonefleet/internal/policy"
	"github.com/phonefleet/phonefleet/internal/task"
)

var (
	complaintText = regexp.MustCompile(refusalText.String() + `|\b(cannot|can.t|unsuccessful|insufficient|rejected|refused|timed out|no (internet|network|connection)|` +
		`(was|were|is|are) not (\w+ed|sent|paid|possible)|fehler|fehlgeschlagen)\b|无法|不足`)
	// caution words what a command would do, and is no complaint.
	caution = regexp.MustCompile(`(?i)(cannot|can.t) (be )?(undo|revers|recover|restor|cancel|refund|get)\w*|(will|.ll|would|may) (be|need|have) \w+|无法(撤销|恢复|找回)`)
	// aftermath says that the command has been carried out already.
	aftermath  = regexp.MustCompile(`(?i)\b(again|another|thanks|thank you|success\w*|received|(has|have) been|we got|erneut|danke)\b|成功|再次|谢谢`)
	asksIfSure = regexp.MustCompile(`(?i)\b(are you sure|sicher)\b|^((please )?confirm|continue|proceed|(do you want|would you like) to (continue|proceed))\W*$|确定|确认`)
	// asksToPay fits a line that puts a payment to the user before it is made.
	asksToPay = regexp.MustCompile(`(?i)\b(confirm|complete|review|authori[sz]e) (\w+ )?(payment|order|purchase|transfer|booking)|will be charged|` +
		`\b(pay|buy|charge|order|purchase|transfer|checkout|check out)\b.*\?|确认(支付|付款|订单)`)
	leadsToPayment = regexp.MustCompile(`(?i)check ?out|zur kasse|结算|結帳`)
	sentenceEnd    = regexp.MustCompile(`[.!?]\s|[。！？\n]`)
	plainYes       = regexp.MustCompile(`(?i)^(ok|okay|yes(,? (please|continue|i.m sure))?|confirm|continue|proceed|ja|bestätigen|weiter|fortfahren|确定|确认|是|好的?|继续|確定|確認)[.!]?$`)
	erasingVerbs   = strings.Fields("delete remove erase clear wipe reset empty")
)

// complaints returns the plain texts that report an error in words other than the goal's own.
func (s *step) complaints() []string {
	var found []string
	for _, row := range s.view.Rows {
		said := complaintText.FindAllString(caution.ReplaceAllString(row.Element.Label, ""), -1)
		if !row.Element.Clickable && slices.ContainsFunc(said, func(word string) bool { return !words.Contains(s.Goal, word) }) {
			found = append(found, row.Element.Label)
		}
	}
	return found
}

// commandRefused fails on an error that the screen did not show before.
func (s *step) commandRefused(before []string) verdict {
	for _, complaint := range s.complaints() {
		if !slices.Contains(before, complaint) {
			return fail(task.CheckFailed, "COMMAND_REFUSED",
				"could not %s: %s says %.120q. Nothing was tried again. To test that message, word the step as `tap ...` and add `expect`", s.want, s.where(), complaint)
		}
	}
	return verdict{}
}

// confirmation returns the button that confirms the command, on a screen that asks for just that.
func (s *step) confirmation() (page.Row, bool) {
	if s.isAftermath() {
		return page.Row{}, false
	}
	verbs := s.commandVerbs()
	hasVerb := func(text string) bool {
		return slices.ContainsFunc(terms.Of(text), func(term string) bool { return slices.Contains(verbs, term) })
	}
	buttons := slices.DeleteFunc(s.buttons(), func(row page.Row) bool { return policy.Refuses(row.Name) || aftermath.MatchString(row.Name) })
	own := best(s, buttons, terms.Loose, rowName)
	if len(own) == 0 {
		own = slices.DeleteFunc(slices.Clone(buttons), func(row page.Row) bool {
			first, _, _ := strings.Cut(strings.TrimPrefix(words.Fold(row.Name), "yes, "), " ")
			return !hasVerb(first)
		})
	}
	risk := policy.OfLabel(s.progress.Act.Trace.Command)
	asks := slices.ContainsFunc(s.view.Rows, func(row page.Row) bool {
		text := row.Element.Label
		return !row.Element.Clickable && (hasVerb(text) || asksIfSure.MatchString(text) || caution.MatchString(text) && (len(own) == 1 || slices.Contains(s.classesSaid(text), risk)) ||
			risk == task.Money && asksToPay.MatchString(text))
	})
	if len(own) == 1 {
		return own[0], asks
	}
	// A dialog with one button is a notice, and confirms nothing.
	at := slices.IndexFunc(buttons, func(row page.Row) bool { return plainYes.MatchString(row.Name) })
	if at < 0 || len(s.buttons()) == 1 {
		return page.Row{}, false
	}
	return buttons[at], asks
}

// isAftermath reports whether the screen speaks of a command that is done, and not of what one would do.
func (s *step) isAftermath() bool {
	return slices.ContainsFunc(s.view.Rows, func(row page.Row) bool {
		return !row.Element.Clickable && slices.ContainsFunc(sentenceEnd.Split(row.Element.Label, -1), func(sentence string) bool {
			return aftermath.MatchString(sentence) && (!caution.MatchString(sentence) || asksToPay.MatchString(sentence))
		})
	})
}

// commandVerbs returns the first term of the command and of its control.
func (s *step) commandVerbs() []string {
	var verbs []string
	for _, name := range []string{s.want.Name, s.progress.Act.Trace.Command} {
		if said := terms.Of(name); len(said) > 0 {
			verbs = append(verbs, said[0])
		}
	}
	if erasing := terms.Of(strings.Join(erasingVerbs, " ")); slices.ContainsFunc(verbs, func(verb string) bool { return slices.Contains(erasing, verb) }) {
		verbs = append(verbs, erasing...)
	}
	return verbs
}

// paysTwice reports whether the move could charge after an earlier one may have.
// A button that the goal names in a step of its own is the user's decision.
func (s *step) paysTwice(o option) bool {
	sent := slices.DeleteFunc(slices.Clone(s.memory.Risky), func(key string) bool { return !strings.HasPrefix(key, string(task.Money)+" ") })
	named := (s.want.Kind == goal.Tap || s.want.Kind == goal.Do) && s.progress.Acts == 0
	if len(sent) == 0 || named || !slices.Contains(s.classes(o), task.Money) {
		return false
	}
	charges := len(slices.DeleteFunc(sent, leadsToPayment.MatchString))
	settled := s.isAftermath() || len(s.complaints()) > 0 || s.traceOf("pay").Receipt != ""
	asks := s.saying(asksToPay) != "" || s.saying(asksIfSure) != "" || o.stage > 0
	return settled || charges > 1 || charges == 1 && !asks
}

package agent

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/agent/page"
	"github.com/phonefleet/phonefleet/internal/agent/terms"
	"github.com/phonefleet/phonefleet/internal/task"
)

var (
	addsTo      = regexp.MustCompile(`(?i)^add to (.+)|^加入(.+)`)
	counted     = regexp.MustCompile(`(?i)^(.+?)[\s,:|(（]+(\d+)(?: items?)?[)）]?$`)
	payLabel    = regexp.MustCompile(`(?i)^(pay( now)?|check ?out|place (the |my |your )?order|(立即)?支付|结算)$`)
	basketLabel = regexp.MustCompile(`(?i)^((view|my|your|shopping) )?(basket|cart|bag|trolley|warenkorb)\b|^购物车`)
	removal     = regexp.MustCompile(`(?i)^(remove|delete) (.+)`)
	sendLabel   = regexp.MustCompile(`(?i)^(send|submit)\b|^发送`)

	// receipts are what apps say, as a whole line, once a command has worked.
	receipts = []struct{ command, says *regexp.Regexp }{
		{payLabel, regexp.MustCompile(`(?i)^((your )?(order|payment|purchase) (has been |was |is )?(placed|confirmed|complete|completed|successful|accepted|received)( successfully)?|` +
			`thank(s| you) for your (order|purchase)|(下单|支付|付款)成功)[.!！]?$`)},
		{addsTo, regexp.MustCompile(`(?i)^(item )?added to (your |the )?\w+[.!]?$|^已加入`)},
		{sendLabel, regexp.MustCompile(`(?i)^(your )?(\w+ )?(has been |was )(sent|submitted)[.!]?$|^(message )?sent[.!]?$|^(发送|提交)成功`)},
	}
)

// A trace is what a screen shows of a command's effect. Only a change in it is proof.
type trace struct {
	// Command is the label of the control that was tapped first.
	Command    string   `json:"command,omitempty"`
	Complaints []string `json:"complaints,omitempty"`
	Receipt    string   `json:"receipt,omitempty"`
	// Counter is the label, such as "Basket (2)", that counts what the command adds to.
	Counter string `json:"counter,omitempty"`
	Count   int    `json:"count,omitempty"`
}

func (s *step) traceOf(command string) trace {
	t := trace{Complaints: s.complaints()}
	for _, receipt := range receipts {
		if receipt.command.MatchString(command) {
			t.Receipt = s.saying(receipt.says)
		}
	}
	place := addsTo.FindStringSubmatch(command)
	if place == nil {
		return t
	}
	name := terms.NewName(place[1] + place[2])
	for _, row := range s.view.Rows {
		if parts := counted.FindStringSubmatch(row.Element.Label); parts != nil && name.Grade(parts[1]) >= terms.Loose {
			t.Counter = row.Element.Label
			t.Count, _ = strconv.Atoi(parts[2]) // too many digits count as the most
		} else if t.Counter == "" && name.Grade(row.Element.Label) >= terms.Loose {
			t.Counter = row.Element.Label // many apps show no figure for none
		}
	}
	return t
}

// commandEffect proves a command by what the screen shows now and did not show before it.
func (s *step) commandEffect() verdict {
	before, now := s.progress.Act.Trace, s.traceOf(s.want.Name)
	signIn, offersSignIn := s.buttonMatching(signInLabel)
	switch {
	case s.saying(refusalText) != "":
		return verdict{}
	case now.Receipt != "" && before.Receipt == "":
		return s.shows(Claim{Row: now.Receipt}).proved("after %s, %s says %.80q", s.progress.Act.Summary, s.where(), now.Receipt)
	case before.Counter != "" && now.Count > before.Count:
		name, _ := Counted(now.Counter)
		return s.shows(Claim{Counter: name}).proved("after %s, %.80q became %.80q", s.progress.Act.Summary, before.Counter, now.Counter)
	case saveLabel.MatchString(s.want.Name) && s.listsTypedText():
		return s.shows(Claim{Title: s.view.Title, Text: s.memory.Previous.Value}).proved("after %s the editor closed, and %s lists the text", s.progress.Act.Summary, s.where())
	case signOutLabel.MatchString(s.want.Name) && offersSignIn && !s.hasButton(signOutLabel):
		return s.shows(Claim{Row: signIn.Name}).proved("%s offers to sign in", s.where())
	}
	return verdict{}
}

// listsTypedText reports whether a list, and no longer a form, shows what the step before typed.
func (s *step) listsTypedText() bool {
	typed := s.memory.Previous
	return typed.Kind == goal.Type && len(s.formFields()) == 0 && s.Screen.Dialog == "" && slices.ContainsFunc(s.view.Rows, func(row page.Row) bool {
		return row.Element.Clickable && (row.Name == typed.Value || slices.Contains(row.Details, typed.Value))
	})
}

// openObject reads "remove the red mug", where no button says so, as a tap on that row and then on Remove.
func (s *step) openObject() verdict {
	parts := removal.FindStringSubmatch(s.want.Name)
	if parts == nil || s.want.Kind != goal.Do || s.Screen.Dialog != "" {
		return verdict{}
	}
	object := terms.NewName(parts[2])
	rows := slices.DeleteFunc(slices.Clone(s.view.Rows), func(row page.Row) bool { return object.Grade(row.Name) != terms.Exact || !s.isDoor(row) })
	if len(rows) != 1 {
		return verdict{}
	}
	s.memory.Todo = slices.Replace(s.memory.Todo, 0, 1,
		goal.Requirement{Kind: goal.Tap, Name: rows[0].Name, Here: true}, goal.Requirement{Kind: goal.Do, Name: parts[1], Here: true})
	s.takeUp()
	return s.pursue()
}

// towardPayment finds the button that pays under another of its names, or the basket that holds it.
func (s *step) towardPayment() verdict {
	if !payLabel.MatchString(s.want.Name) || s.Screen.Dialog != "" {
		return verdict{}
	}
	if button, ok := s.buttonMatching(payLabel); ok && slices.Contains(s.classes(tapRow(toAct, button)), task.Money) {
		return must(tapRow(toAct, button))
	}
	at := slices.IndexFunc(s.view.Rows, func(row page.Row) bool { return basketLabel.MatchString(row.Name) && s.isDoor(row) })
	if at < 0 || basketLabel.MatchString(s.view.Title) || s.worn(tapRow(toExplore, s.view.Rows[at])) {
		return verdict{}
	}
	return must(tapRow(toExplore, s.view.Rows[at]))
}

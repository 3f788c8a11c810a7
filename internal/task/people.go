package task

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// QuestionType says what answers a Question.
type QuestionType string

// The types of Question.
const (
	Approval     QuestionType = "approval"      // approve or deny
	TextQuestion QuestionType = "text"          // up to MaxAnswerLength characters
	SelectOption QuestionType = "select_option" // one of Options, or its number
	Handoff      QuestionType = "handoff"       // a person works on the phone, and approves when done
)

// MaxAnswerLength limits the answer to a TextQuestion.
const MaxAnswerLength = 240

// A Question is what a task waits for a person to answer. Code writes it, never a model.
type Question struct {
	ID      string       `json:"question_id"`
	Type    QuestionType `json:"type" enum:"approval,text,select_option,handoff"`
	Prompt  string       `json:"prompt"`
	Options []string     `json:"options,omitempty"`
	Risk    Risk         `json:"risk,omitempty" doc:"The class of the action that awaits approval."`
	// Screenshot says that the task's screenshot route shows the screen in question.
	Screenshot bool      `json:"screenshot"`
	ExpiresAt  time.Time `json:"expires_at" doc:"Silence until then counts as a no."`
}

// PersonNeeded is the reason of a task that failed because it may ask nobody.
const PersonNeeded = "PERSON_NEEDED"

// A Reply settles a Question.
type Reply struct {
	Question string `json:"question_id"`
	Prompt   string `json:"prompt"`
	// Granted is false for a denial, and for a question that expired.
	Granted bool      `json:"granted"`
	Expired bool      `json:"expired,omitempty"`
	Answer  string    `json:"answer,omitempty"`
	By      string    `json:"by,omitempty"`
	Token   string    `json:"token_name,omitempty" doc:"The name of the token that replied."`
	At      time.Time `json:"at"`
}

// Settle turns what a person typed into a Reply, or says what is accepted.
func (q Question) Settle(typed string, deny bool) (Reply, error) {
	reply, typed := Reply{Question: q.ID, Prompt: q.Prompt}, strings.TrimSpace(typed)
	switch number, _ := strconv.Atoi(typed); {
	case deny:
		return reply, nil
	case q.Type == Approval || q.Type == Handoff:
		word := strings.ToLower(typed)
		if reply.Granted = slices.Contains([]string{"approve", "allow", "yes", "y", "done"}, word); reply.Granted {
			reply.Answer = "approve"
		} else if !slices.Contains([]string{"deny", "no", "n"}, word) {
			return reply, errors.New("answer approve or deny")
		}
	case q.Type == SelectOption:
		at := slices.IndexFunc(q.Options, func(option string) bool { return strings.EqualFold(option, typed) })
		if at < 0 {
			at = number - 1
		}
		if at < 0 || at >= len(q.Options) {
			return reply, fmt.Errorf("answer one of %q, or its number from 1", q.Options)
		}
		reply.Granted, reply.Answer = true, q.Options[at]
	case typed == "" || utf8.RuneCountInString(typed) > MaxAnswerLength:
		return reply, fmt.Errorf("answer with a text of 1 to %d characters", MaxAnswerLength)
	default:
		reply.Granted, reply.Answer = true, typed
	}
	return reply, nil
}

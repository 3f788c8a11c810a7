package task

import "time"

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

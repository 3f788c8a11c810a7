package agent

import (
	"encoding/json"
	"fmt"

	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/task"
)

// memoryFormat rises when stored memory can no longer be read as it was meant.
const memoryFormat = 1

// memory is all that a task carries from one step to the next.
type memory struct {
	Format int `json:"format"`
	// Todo holds the requirements still to prove. The first is being worked on.
	Todo     []goal.Requirement `json:"todo"`
	Previous goal.Requirement   `json:"previous,omitzero"`
	Progress progress           `json:"progress"`

	Evidence []task.Evidence `json:"evidence,omitempty"`
	Answers  []string        `json:"answers,omitempty"`
	Warnings []string        `json:"warnings,omitempty"`
	// Unproved is set once a requirement was carried out with no proof of its effect.
	Unproved bool `json:"unproved,omitempty"`

	// App is the package that the task works in, and AppName what the goal calls it.
	App      string `json:"app,omitempty"`
	AppName  string `json:"app_name,omitempty"`
	Away     bool   `json:"away,omitempty"` // the task has left App and must return
	Launcher string `json:"launcher,omitempty"`
	// Query is the text last searched for, until a result is opened.
	Query string `json:"query,omitempty"`

	Climb climbing  `json:"climb,omitzero"`
	Atlas atlas     `json:"atlas"`
	Last  *sentMove `json:"last,omitempty"`
	// Risky lists the risky moves that were sent, or may have been.
	Risky  []string `json:"risky,omitempty"`
	Recent []string `json:"recent,omitempty"`

	// Replies holds what people answered, by question. Pending is the question that is open.
	Replies map[string]string `json:"replies,omitempty"`
	Pending string            `json:"pending,omitempty"`
	// Typed lists the texts that the task typed into plain fields.
	Typed         []string `json:"typed,omitempty"`
	TypedPassword bool     `json:"typed_password,omitempty"`
	// SecretOn is the page that a secret was typed on, until its form is sent.
	SecretOn string `json:"secret_on,omitempty"`
	// OwnEditor says that the task's own tap on a button such as "New" opened the form in front.
	OwnEditor bool `json:"own_editor,omitempty"`
	// Led says that a step of the goal opened the page in front, and not merely its app.
	Led bool `json:"led,omitempty"`
	// Made says that an open step has typed into something new, and must not make
	// another. Saved says that it has saved it since.
	Made  bool `json:"made,omitempty"`
	Saved bool `json:"saved,omitempty"`

	Plan planning `json:"plan,omitzero"`
	// Roamed says that the task has had an open step, and Unanswered that a question is left to the review.
	Roamed     bool `json:"roamed,omitempty"`
	Unanswered bool `json:"unanswered,omitempty"`
}

// progress is the state of the current requirement.
type progress struct {
	// Wear counts how often each move was made on each screen, to end loops.
	Wear   map[string]int `json:"wear,omitempty"`
	Moves  int            `json:"moves,omitempty"`
	Waits  int            `json:"waits,omitempty"`
	Launch launching      `json:"launch,omitzero"`
	NoApp  bool           `json:"no_app,omitempty"` // the name turned out not to be an app's
	Detour bool           `json:"detour,omitempty"` // the last move only explored

	// Acts counts the moves that carry the requirement out. Act is the latest.
	Acts int       `json:"acts,omitempty"`
	Act  *sentMove `json:"act,omitempty"`
	// Opened is the latest tap on a row that has the requirement's name.
	Opened *sentMove `json:"opened,omitempty"`
	// Miss says what came closest, for the message if nothing is found.
	Miss string `json:"miss,omitempty"`

	SignIn signingIn `json:"sign_in,omitzero"`
	Create creating  `json:"create,omitzero"`
	// Tool is the latest call of a tool that reached the phone.
	Tool *sentMove `json:"tool,omitempty"`
	// Page is the page of candidates to offer, and Unsure counts the doubtful choices in a row.
	Page   int     `json:"page,omitempty"`
	Unsure int     `json:"unsure,omitempty"`
	Roam   roaming `json:"roam,omitzero"`
	// Readings are a slider's values after each act.
	Readings []float64 `json:"readings,omitempty"`

	Typing typing      `json:"typing,omitzero"`
	Search searchStage `json:"search,omitempty"`
	// SearchPlace is where the results of the agent's own search are, and Results those tried.
	SearchPlace int      `json:"search_place,omitempty"`
	Results     []string `json:"results,omitempty"`
}

// A sentMove is a move as the next step needs to know it.
type sentMove struct {
	Purpose purpose `json:"purpose"`
	Summary string  `json:"summary"`
	Label   string  `json:"label,omitempty"`
	RiskKey string  `json:"risk_key,omitempty"`
	// Switch is the position that the switch called Label had before the move.
	Switch string `json:"switch,omitempty"`
	// Text is what was typed into a plain field.
	Text   string `json:"text,omitempty"`
	Secret bool   `json:"secret,omitempty"`
	// Covered says that a declared secret stood in for the move's approval.
	Covered bool  `json:"covered,omitempty"`
	Trace   trace `json:"trace,omitzero"`

	// The screen that the move was made on.
	Fingerprint string `json:"fingerprint"`
	Package     string `json:"package"`
	Title       string `json:"title,omitempty"`
	OnDialog    bool   `json:"on_dialog,omitempty"`
	Content     uint64 `json:"content,omitempty"`
	Face        face   `json:"face,omitzero"`

	Outcome task.Outcome `json:"outcome,omitempty"`
}

func recall(turn Turn, withModel bool) (*memory, *task.Failure) {
	if len(turn.Memory) == 0 {
		parse := goal.Parse
		if withModel {
			parse = goal.ParseOpenly
		}
		todo, err := parse(turn.Goal)
		if err != nil {
			return nil, task.Fail(task.UnsupportedTask, "GOAL_NOT_UNDERSTOOD", "%v", err)
		}
		return &memory{Format: memoryFormat, Todo: todo, App: turn.App, Away: turn.App != ""}, nil
	}
	var m memory
	err := json.Unmarshal(turn.Memory, &m)
	if err == nil && (m.Format != memoryFormat || len(m.Todo) == 0) {
		err = fmt.Errorf("it has format %d and %d requirements, and this version reads format %d", m.Format, len(m.Todo), memoryFormat)
	}
	if err != nil {
		return nil, task.Fail(task.AgentBug, "MEMORY_UNREADABLE",
			"the agent's memory of this task cannot be read: %v. Run one version of fleetd on all servers, and submit the task again", err)
	}
	return &m, nil
}

package flow

import (
	"context"
	"errors"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A Host is where a flow runs: a phone's worker, or a program that holds a device.
// An error from Look, Act, Checkpoint or Report halts the run, which can be resumed. It is never a node's failure.
type Host interface {
	// Look captures the screen, with secrets masked.
	Look(ctx context.Context) (adapters.Screen, error)
	// Screenshot pictures the screen, with secrets blanked.
	Screenshot(ctx context.Context) ([]byte, error)
	// Act makes the move that choose returns, unless that is nil, at most once for a key.
	// If a move with this key was ever sent, it returns that one's outcome and does not call choose.
	Act(ctx context.Context, key MoveKey, choose func() (*Move, error)) (Outcome, error)
	// Checkpoint stores the state that the run resumes from.
	Checkpoint(ctx context.Context, state *State) error
	// Report tells people of a visit that acted, failed or had something to say.
	Report(ctx context.Context, visited Visited) error
}

// An Environment is all that a run can reach.
type Environment struct {
	Host     Host
	Types    Catalogue
	Platform adapters.Platform
	// PhoneID is the same in every run on this phone.
	PhoneID string
	Info    adapters.Info
	// Zone is the phone's time zone. If it is nil, the first node that needs it asks the phone.
	Zone *time.Location
	// Device is only for reading. Visit.Read and Move.Do hand it to a node.
	Device adapters.Device
	// HTTPHosts are the only hosts that nodes may contact, each as NAME, *.NAME or NAME:PORT.
	HTTPHosts []string
	// Shelf keeps what outlives a run.
	Shelf Shelf
	// Reveal puts secrets in the place of their handles, and Mask does the reverse.
	Reveal, Mask func(string) string
}

// A Shelf stores small files by a name, which is any text.
type Shelf interface {
	// Get returns nil if there is nothing under the name.
	Get(ctx context.Context, name string) ([]byte, error)
	Put(ctx context.Context, name string, data []byte) error
	Delete(ctx context.Context, name string) error
	Names(ctx context.Context, prefix string) ([]string, error)
}

// A MoveKey names a move by the run's own counters.
type MoveKey struct {
	Step int
	Name string // letters, digits and dashes
	// Retried says that the node made this move in an earlier attempt of a RETRY, or that any node paid or sent there.
	Retried bool
}

// ErrUnanswered is for a Move's Do: what it sent may have taken effect.
var ErrUnanswered = errors.New("no answer came")

// A Move is one change to the phone or the world. It has an Action or a Do.
type Move struct {
	Summary string
	// Action may type secrets' handles. The Host judges its risk by Screen, and looks if that is nil.
	Action *adapters.Action
	Target *adapters.Element
	Screen *adapters.Screen
	// Do makes any other change, and its output is journalled. An error that matches ErrUnanswered
	// or adapters.ErrUnreachable, but not adapters.ErrNotPerformed, leaves the outcome unknown.
	Do func(ctx context.Context, device adapters.Device) (output string, err error)
	// Outside marks a Do with effects beyond the phone's screen and settings. If its outcome is unknown, the run ends.
	// After the node's own timeout it goes on, but only until it would make the same move again.
	Outside bool
	// Repeatable exempts an Outside move from that, because it only asks.
	Repeatable bool
	// Risk is the class of a Do that needs approval.
	Risk task.Risk
}

// An Outcome is what came of a Move. The zero value says that there was none to make.
type Outcome struct {
	Summary string `json:"summary,omitempty"`
	Output  string `json:"output,omitempty"`
	// Risk is the class under which it passed the gate.
	Risk task.Risk `json:"risk,omitempty"`
	// Problem says why the move did not work, and is empty if it did.
	Problem string `json:"problem,omitempty"`
	// Doubtful marks a harmless Action that got no answer, and whose effect the screen does not show.
	Doubtful bool `json:"doubtful,omitempty"`
}

// Visited tells of one visit to a node.
type Visited struct {
	Step    int
	Node    *Node
	Message string
	Failed  bool
}

// A Request is something that only the server can do for a node. It holds a Prompt or a Goal.
type Request struct {
	Prompt string `json:"prompt,omitempty"` // for the chat model
	Goal   string `json:"goal,omitempty"`   // for the agent
	// Retried says that the node asked in an earlier attempt of a RETRY, as MoveKey.Retried does for a move.
	Retried bool `json:"retried,omitempty"`
}

func (*Request) Error() string { return "the flow waits for the server" }

// A Reply answers a Request.
type Reply struct {
	Text     string          `json:"text,omitempty"` // the model's, or the agent's answer
	Failure  *task.Failure   `json:"failure,omitempty"`
	Verified bool            `json:"verified,omitempty"`
	Evidence []task.Evidence `json:"evidence,omitempty"`
	Warnings []string        `json:"warnings,omitempty"`
}

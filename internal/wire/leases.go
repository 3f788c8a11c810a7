package wire

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/phonefleet/phonefleet/internal/task"
)

// A LeaseRequest asks for a phone to use by hand.
type LeaseRequest struct {
	Name         string            `json:"name,omitempty" doc:"Tells others what the phone is for."`
	On           map[string]string `json:"on,omitempty" doc:"A selector over the phones' fields and labels."`
	Device       string            `json:"device,omitempty" doc:"One phone's id or serial."`
	For          task.Duration     `json:"for,omitempty" doc:"Up to 24h. The default is 30m."`
	Priority     int               `json:"priority,omitempty"`
	QueueTimeout task.Duration     `json:"queue_timeout,omitempty"`
	Allow        []task.Risk       `json:"allow,omitempty" doc:"Risk classes approved beforehand."`
	Tunnel       bool              `json:"tunnel,omitempty" doc:"Refuse now, and not after the queue, if the token lacks the tunnel permission."`
}

// LeaseKind says how a phone came into a person's hands.
type LeaseKind string

// The kinds of Lease.
const (
	ManualLease  LeaseKind = "manual"
	FailureHold  LeaseKind = "hold"
	HandoffLease LeaseKind = "handoff"
)

// LeaseState says whether a Lease has its phone.
type LeaseState string

// The states of a Lease.
const (
	LeaseQueued LeaseState = "queued"
	LeaseActive LeaseState = "active"
	LeaseEnded  LeaseState = "ended"
)

// A Lease is a phone in a person's hands. Its id is a task's.
type Lease struct {
	ID         string        `json:"lease_id"`
	Kind       LeaseKind     `json:"kind" enum:"manual,hold,handoff"`
	State      LeaseState    `json:"state" enum:"queued,active,ended"`
	Reason     string        `json:"reason" doc:"Why it waits, or how it ended."`
	Name       string        `json:"name,omitempty"`
	Device     string        `json:"device"`
	Platform   string        `json:"platform"`
	Owner      string        `json:"owner" doc:"The name of the token that asked for it."`
	FailedTask string        `json:"failed_task,omitempty" doc:"The task that a hold keeps the phone of."`
	ExpiresAt  time.Time     `json:"expires_at,omitzero"`
	Own        bool          `json:"own" doc:"The caller is its owner."`
	MayControl bool          `json:"may_control" doc:"The caller may use the phone now."`
	Failure    *task.Failure `json:"failure,omitempty"`
}

// An Extension makes a lease last longer.
type Extension struct {
	For task.Duration `json:"for" doc:"The lease lasts at least this long from now."`
}

// A Command is one flow node to run on a leased phone.
type Command struct {
	Type      string            `json:"type" doc:"Such as ACTION_CLICK."`
	Params    json.RawMessage   `json:"params,omitempty" doc:"An object, as in a flow."`
	Variables map[string]string `json:"variables,omitempty" doc:"For ${name} in the parameters. They are not stored."`
	Key       string            `json:"key,omitempty" doc:"A repeat with the same key acts no second time, and goes on where the first stopped."`
	Approve   bool              `json:"approve,omitempty" doc:"Approve the question that this key last returned, or else the first that comes up."`
}

// TapAt taps a pixel of the screen.
func TapAt(x, y int) Command { return TapOn(fmt.Sprintf("%d,%d", x, y)) }

// TapOn taps an element by its text, its description or id:NAME.
func TapOn(target string) Command {
	return Command{Type: "ACTION_CLICK", Params: json.RawMessage(`{"target": "${target}"}`), Variables: map[string]string{"target": target}}
}

// Swipe drags a finger between two pixels.
func Swipe(x1, y1, x2, y2 int) Command {
	return Command{Type: "ACTION_SWIPE", Params: fmt.Appendf(nil, `{"x1": %d, "y1": %d, "x2": %d, "y2": %d}`, x1, y1, x2, y2)}
}

// TypeText inserts a text into the focused field.
func TypeText(text string) Command {
	return Command{Type: "ACTION_INPUT_TEXT", Params: json.RawMessage(`{"text": "${text}", "mode": "shell"}`), Variables: map[string]string{"text": text}}
}

// PressKey presses a key, such as back, home or enter.
func PressKey(name string) Command {
	return Command{Type: "ACTION_GLOBAL_KEY", Params: json.RawMessage(`{"key": "${key}"}`), Variables: map[string]string{"key": name}}
}

// CommandOutcome says how far a Command came.
type CommandOutcome string

// The outcomes of a Command.
const (
	CommandDone          CommandOutcome = "done"
	CommandFailed        CommandOutcome = "failed"
	CommandNeedsApproval CommandOutcome = "needs_approval"
	CommandUnfinished    CommandOutcome = "unfinished"
)

// A CommandResult is what came of a Command.
type CommandResult struct {
	Outcome   CommandOutcome             `json:"outcome" enum:"done,failed,needs_approval,unfinished"`
	Message   string                     `json:"message"`
	Key       string                     `json:"key" doc:"Repeat the command with it to go on after needs_approval or unfinished."`
	Question  *task.Question             `json:"question,omitempty"`
	Variables map[string]json.RawMessage `json:"variables,omitempty" doc:"What the node wrote."`
	Warnings  []string                   `json:"warnings,omitempty"`
	Failure   *task.Failure              `json:"failure,omitempty"`
}

// A ShellRequest runs a line in a leased phone's shell.
type ShellRequest struct {
	Command string `json:"command"`
}

// An ADBPhone is what an adb client must know of the phone behind a tunnel.
type ADBPhone struct {
	Serial   string   `json:"serial"`
	Model    string   `json:"model"`
	Features []string `json:"features"`
}

// An ADBRequest opens one of adbd's services.
type ADBRequest struct {
	Service []byte `json:"service" doc:"Such as shell:ls, in base64."`
}

// ADBProtocol is what a tunnel's connection is upgraded to.
const ADBProtocol = "adb-service"

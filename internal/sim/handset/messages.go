package handset

import (
	"cmp"
	"slices"
	"time"
)

// maxMessages bounds each of the notifications, the inbox and the call log. The oldest go first.
const maxMessages = 1000

// A Notification is one entry of the shade.
type Notification struct {
	Package string `json:"package"`
	// Tag tells an app's notifications apart.
	Tag     string    `json:"tag"`
	Title   string    `json:"title"`
	Text    string    `json:"text"`
	Ongoing bool      `json:"ongoing"`
	At      time.Time `json:"at"`
}

// An SMS is one message of the inbox.
type SMS struct {
	ID     int       `json:"id"`
	Sender string    `json:"sender"`
	Body   string    `json:"body"`
	At     time.Time `json:"at"`
}

// CallState says what the line is doing.
type CallState string

// The states of the line.
const (
	Idle    CallState = "idle"
	Ringing CallState = "ringing"
	OffHook CallState = "offhook"
)

// CallKind says how a call went.
type CallKind string

// The kinds of call.
const (
	Incoming CallKind = "incoming"
	Outgoing CallKind = "outgoing"
	Missed   CallKind = "missed"
)

// A Call is under way, or in the log.
type Call struct {
	Number string    `json:"number"`
	Kind   CallKind  `json:"kind"`
	At     time.Time `json:"at"`
}

// Messages is what has reached the phone, and its calls. Lists are oldest first.
type Messages struct {
	Notifications []Notification `json:"notifications"`
	Inbox         []SMS          `json:"inbox"`
	Line          CallState      `json:"line"`
	// Call is the one under way. It enters CallLog when it ends.
	Call    Call   `json:"call,omitzero"`
	CallLog []Call `json:"call_log"`
	// Dialler is the number last put in the dialler, without calling it.
	Dialler string `json:"dialler"`
}

// Messages returns a copy, in which no list is nil.
func (h *Handset) Messages() Messages {
	h.mu.Lock()
	defer h.mu.Unlock()
	m := h.messages
	m.Notifications, m.Inbox, m.CallLog = append([]Notification{}, m.Notifications...), append([]SMS{}, m.Inbox...), append([]Call{}, m.CallLog...)
	m.Line = cmp.Or(m.Line, Idle)
	return m
}

// PostNotification shows a notification, in place of one with the same package and tag. At defaults to now.
func (h *Handset) PostNotification(n Notification) {
	h.mu.Lock()
	defer h.mu.Unlock()
	n.At = cmp.Or(n.At, time.Now())
	others := slices.DeleteFunc(h.messages.Notifications, func(old Notification) bool { return old.Package == n.Package && old.Tag == n.Tag })
	h.messages.Notifications = appendBounded(others, n, maxMessages)
}

// ClearNotifications empties the shade.
func (h *Handset) ClearNotifications() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.messages.Notifications = nil
}

// DeliverSMS adds a message to the inbox, and gives it its ID. At defaults to now.
func (h *Handset) DeliverSMS(message SMS) {
	h.mu.Lock()
	defer h.mu.Unlock()
	message.ID, message.At = 1, cmp.Or(message.At, time.Now())
	if inbox := h.messages.Inbox; len(inbox) > 0 {
		message.ID += inbox[len(inbox)-1].ID
	}
	h.messages.Inbox = appendBounded(h.messages.Inbox, message, maxMessages)
}

// SetLine changes what the line does. Off hook answers a ringing phone, and otherwise calls the number.
func (h *Handset) SetLine(state CallState, number string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.setLineLocked(state, number)
}

func (h *Handset) setLineLocked(state CallState, number string) {
	m := &h.messages
	if m.Line == Ringing && state == OffHook {
		m.Line, m.Call.Kind = OffHook, Incoming
		return
	}
	if m.Call.Kind != "" {
		m.CallLog = appendBounded(m.CallLog, m.Call, maxMessages)
	}
	m.Line, m.Call = state, Call{}
	if kind := map[CallState]CallKind{Ringing: Missed, OffHook: Outgoing}[state]; kind != "" {
		m.Call = Call{Number: number, Kind: kind, At: time.Now()}
	}
}

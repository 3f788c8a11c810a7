package adapters

import "time"

// An Action is one change to a phone. Kind says which other fields count.
type Action struct {
	Kind     ActionKind    `json:"kind"`
	At       Point         `json:"at,omitzero"`
	To       Point         `json:"to,omitzero"`
	Duration time.Duration `json:"duration,omitempty"`
	Key      Key           `json:"key,omitempty"`
	Text     string        `json:"text,omitempty"`
	App      App           `json:"app,omitzero"`
}

// ActionKind names what an Action does.
type ActionKind string

// The kinds of Action.
const (
	Tap       ActionKind = "tap"        // At
	LongPress ActionKind = "long_press" // At
	Swipe     ActionKind = "swipe"      // from At to To, over Duration (zero: a calm scroll)
	PressKey  ActionKind = "key"        // Key
	TypeText  ActionKind = "type"       // Text, added to the focused field
	ClearText ActionKind = "clear"      // empties the focused field, which now shows Text
	Launch    ActionKind = "launch"     // App; the phone is asked for an Entry that is missing
	Wake      ActionKind = "wake"       // lights and unlocks the screen; sends no input if it is awake
)

// Key is a hardware or navigation key.
type Key string

// The keys that both platforms have.
const (
	KeyBack  Key = "back"
	KeyHome  Key = "home"
	KeyEnter Key = "enter"
)

// A Point is a position in screen pixels.
type Point struct {
	X int `json:"x"`
	Y int `json:"y"`
}

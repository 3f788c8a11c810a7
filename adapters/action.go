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
	// Setting is one of wifi, bluetooth and dnd, which take on or off; or of brightness,
	// volume_music, volume_ring, volume_alarm and volume_notification, which take a percentage.
	Setting string `json:"setting,omitempty"`
	// Files are paths on the host.
	Files []string `json:"files,omitempty"`
}

// ActionKind names what an Action does.
type ActionKind string

// The kinds of Action.
const (
	Tap       ActionKind = "tap"        // At
	LongPress ActionKind = "long_press" // At, for Duration where the phone can time it (zero: long enough)
	Swipe     ActionKind = "swipe"      // from At to To, over Duration (zero: a calm scroll)
	PressKey  ActionKind = "key"        // Key
	TypeText  ActionKind = "type"       // Text, added to the focused field
	ClearText ActionKind = "clear"      // empties the focused field, which now shows Text
	Launch    ActionKind = "launch"     // App; the phone is asked for an Entry that is missing
	Wake      ActionKind = "wake"       // lights and unlocks the screen; sends no input if it is awake

	OpenLink  ActionKind = "open_link"  // the URL in Text, with App if it has an ID
	StopApp   ActionKind = "stop"       // App
	ClearData ActionKind = "clear_data" // App
	Install   ActionKind = "install"    // Files: the parts of one app
	Uninstall ActionKind = "uninstall"  // App
	Grant     ActionKind = "grant"      // App gets the permission named in Text
	Revoke    ActionKind = "revoke"     // App loses the permission named in Text
	PushFile  ActionKind = "push"       // the one of Files, to the phone's path in Text
	Remove    ActionKind = "remove"     // the file at the phone's path in Text, if there is one
	Reboot    ActionKind = "reboot"     // returns once the phone has taken the order

	// OpenSettings opens the page in Text: main, wifi, bluetooth, mobile_network, display, sound,
	// notifications, battery, storage, location, date, language, accessibility, about or airplane.
	// Android also takes an intent action that begins with "android.settings.".
	OpenSettings ActionKind = "open_settings"
	// ChangeSetting gives Setting the value in Text. It succeeds only if the phone then reports that value.
	ChangeSetting ActionKind = "change_setting"
)

// Key is a hardware or navigation key.
type Key string

// The keys that both platforms have.
const (
	KeyBack  Key = "back"
	KeyHome  Key = "home"
	KeyEnter Key = "enter"

	KeyRecents    Key = "recents"
	KeyPower      Key = "power"
	KeyVolumeUp   Key = "volume_up"
	KeyVolumeDown Key = "volume_down"
	KeyBackspace  Key = "backspace"
	KeyTab        Key = "tab"
)

// A Point is a position in screen pixels.
type Point struct {
	X int `json:"x"`
	Y int `json:"y"`
}

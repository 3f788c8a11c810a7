package task

// A Check is something that code looks for on the screen. Its conditions must
// all hold for one element.
type Check struct {
	Text    string `json:"text,omitempty" doc:"These whole words appear, in any letter case."`
	Exact   string `json:"exact,omitempty" doc:"The whole text is exactly this."`
	Regex   string `json:"regex,omitempty" doc:"The text matches this RE2 expression."`
	ID      string `json:"id,omitempty" doc:"The element has this id, or this tail after the slash."`
	Checked *bool  `json:"checked,omitempty" doc:"The element's switch is on or off."`
	NoText  string `json:"no_text,omitempty" doc:"These whole words appear nowhere. Stands alone."`

	Platform string   `json:"platform,omitempty" enum:"android,harmonyos" doc:"Check on this platform only."`
	Within   Duration `json:"within,omitempty" doc:"How long to wait for it, in place of the task's within."`
}

// Evidence is what code saw on the phone for one requirement.
type Evidence struct {
	Requirement string   `json:"requirement"`
	Satisfied   bool     `json:"satisfied"`
	Observed    string   `json:"observed" doc:"What the screen showed."`
	Value       string   `json:"value,omitempty" doc:"What was read, if the requirement asks for a value."`
	Package     string   `json:"package,omitempty"`
	Element     *Witness `json:"element,omitempty" doc:"The element that observed names, if it names one."`
	Screen      string   `json:"screen,omitempty" doc:"The fingerprint of the screen that it was seen on."`
	Screenshot  string   `json:"screenshot,omitempty" doc:"Set if that screen was kept as an image."`
}

// A Witness is the part of a screen that some Evidence rests on.
type Witness struct {
	Label  string `json:"label"`
	ID     string `json:"id,omitempty"`
	Value  string `json:"value" doc:"Its text, or on or off."`
	Bounds [4]int `json:"bounds" doc:"Left, top, right and bottom."`
}

// Risk is a class of action with effects outside the phone's screen. It is
// empty for a harmless action.
type Risk string

// The risk classes.
const (
	Money       Risk = "money"
	Destruction Risk = "destruction"
	Account     Risk = "account"
	Consent     Risk = "consent"
	Send        Risk = "send"
	Credentials Risk = "credentials"
)

// Risks lists every risk class.
var Risks = []Risk{Money, Destruction, Account, Consent, Send, Credentials}

// HarmsTwice reports whether a second action of this class does harm even where the first was meant.
func (r Risk) HarmsTwice() bool { return r == Money || r == Send }

// Outcome is what came of one move.
type Outcome string

// The outcomes of a move.
const (
	Performed Outcome = "performed" // the phone confirmed it
	Refused   Outcome = "refused"   // the phone would not take it, and is unchanged
	Stale     Outcome = "stale"     // not sent, because the screen had moved on
	Unknown   Outcome = "unknown"   // sent without an answer, so it may have happened
)

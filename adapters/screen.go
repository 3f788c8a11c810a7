package adapters

// A Screen is one capture of what a phone shows, in the same form on every platform.
type Screen struct {
	// Revision is unique to this capture. An element's Path means nothing in another.
	Revision string `json:"revision"`
	// Fingerprint is equal for captures that show the same thing. It ignores
	// the status bar, clocks, and where on the screen the elements are.
	Fingerprint string `json:"fingerprint"`
	Package     string `json:"package"` // the app in front
	Bounds      Rect   `json:"bounds"`
	Dialog      Dialog `json:"dialog,omitempty"`
	Loading     bool   `json:"loading,omitempty"` // a spinner shows
	// Elements are the visible controls and texts, in document order. Bare
	// layout nodes, and whatever a dialog covers, are left out.
	Elements []Element `json:"elements"`
	// Bare holds visible views that say and do nothing, such as containers and
	// pictures, for finding by id or class. Layouts with no id are left out.
	Bare []Element `json:"bare,omitempty"`
}

// Dialog is the kind of dialog that is in front, or empty for none.
type Dialog string

// The kinds of Dialog.
const (
	AlertDialog         Dialog = "alert"
	PermissionDialog    Dialog = "permission"
	CrashDialog         Dialog = "crash"
	NotRespondingDialog Dialog = "not_responding"
)

// An Element is a control or a piece of text.
type Element struct {
	// Path holds the child indexes from the root, such as "0.2.1", so an
	// ancestor's Path and a dot are a prefix of its descendants'.
	Path string `json:"path"`
	Role Role   `json:"role"`
	// Label is what a person would call the element: its text, description or
	// hint. A control with none borrows the texts inside it, joined with
	// " | ", and a switch or slider those of its row. It may be empty.
	Label       string `json:"label"`
	Text        string `json:"text"` // never a password
	Description string `json:"description"`
	Hint        string `json:"hint,omitempty"`
	ID          string `json:"id"`
	Class       string `json:"class,omitempty"` // the toolkit's name for the view
	Package     string `json:"package,omitempty"`
	Bounds      Rect   `json:"bounds"`

	Clickable     bool `json:"clickable"`
	LongClickable bool `json:"long_clickable,omitempty"`
	Scrollable    bool `json:"scrollable,omitempty"`
	Checkable     bool `json:"checkable,omitempty"`
	Checked       bool `json:"checked,omitempty"`
	Selected      bool `json:"selected,omitempty"`
	Focused       bool `json:"focused,omitempty"`
	Disabled      bool `json:"disabled,omitempty"`
	Password      bool `json:"password,omitempty"`
}

// Role is what an Element is for.
type Role string

// The roles of an Element.
const (
	RoleText   Role = "text"   // static text or a described image
	RoleButton Role = "button" // anything else that takes a tap, list rows included
	RoleField  Role = "field"  // takes typed text
	RoleSwitch Role = "switch" // a switch, check box or radio button
	RoleSlider Role = "slider"
	RoleList   Role = "list" // scrolls
)

// A Rect is an area in screen pixels. Right and Bottom lie just outside it.
type Rect struct {
	Left   int `json:"left"`
	Top    int `json:"top"`
	Right  int `json:"right"`
	Bottom int `json:"bottom"`
}

// Center is where a tap on the area lands.
func (r Rect) Center() Point {
	return Point{X: (r.Left + r.Right) / 2, Y: (r.Top + r.Bottom) / 2}
}

package handset

import (
	"net/url"
	"time"
)

// App is an installed application: pages that are built from the phone's
// state each time they are shown.
type App struct {
	ID string
	// Label names the icon. An app without one cannot be launched.
	Label   string
	Version int
	// Signature and Faults are its Package's. UpdatedAt is zero if the phone came with it.
	Signature string
	Faults    []string
	UpdatedAt time.Time
	// Removable is false for the apps that are part of the system.
	Removable bool
	// Permissions are those that the app may be granted, in the platform's words.
	Permissions []string
	// Route names the page that a deep link opens, or "" for a link of another app.
	Route func(link *url.URL) (page, arg string)
	// Start is the key in Pages of the page that a launch opens.
	Start string
	Pages map[string]func(*Session) Page
	// Defaults are the settings that the app owns, with their factory values.
	Defaults map[string]string
	// EditsSystem keeps the app's settings when its data is cleared.
	EditsSystem bool
	// Tests are those that its package brought.
	Tests []Test
}

// Style says how a page is laid out.
type Style int

const (
	// List is a large title that collapses as the rows below it scroll.
	List Style = iota
	// Index is an app's first page: a title, a search bar and rows with icons.
	Index
	// Search is a focused text field above its results.
	Search
	// Grid is a home screen, with one icon per row.
	Grid
	// Form is a toolbar that shows its title as text, above rows of any kind.
	Form
)

// Page is what an app shows, before layout.
type Page struct {
	Title string
	Style Style
	// Hint is the text in the search bar or in the empty search field.
	Hint     string
	OnSearch func()
	Rows     []Row
}

// Control is the two-state widget of a row.
type Control int

// The controls that a row can have.
const (
	NoControl Control = iota
	Switch
	Radio
)

// RowKind says what fills a row.
type RowKind int

// The kinds of row.
const (
	// Plain is a title, with perhaps a summary and a control.
	Plain RowKind = iota
	// Button shows its title itself, and has no parts.
	Button
	// TextField takes typing once a tap has focused it. Its title is its hint.
	TextField
	// Slider is a title above a bar that a tap or a drag sets, from 0 to Max.
	Slider
	// Spinner is a title beside a progress wheel that never stops turning.
	Spinner
	// Dropdown shows the present choice as its title, and a tap offers the others.
	Dropdown
)

// Row is one line of a list. A Plain one without OnTap only informs.
type Row struct {
	// ID is the same in every language and on every visit. Rows of one list may
	// share it, and a TextField must have one of its own.
	ID       string
	Kind     RowKind
	Title    string
	Summary  string
	Control  Control
	Checked  bool
	Disabled bool
	OnTap    func()

	// Text is what a TextField starts out holding.
	Text                string
	Password, Multiline bool
	// OnSubmit answers Enter in a field of one line. Without it the focus moves on.
	OnSubmit func()

	Value, Max int
	OnSlide    func(value int)
}

// DialogKind says whose dialog it is. A face gives the system's their own
// package and ids.
type DialogKind int

// The kinds of dialog. A tap outside closes only an AppDialog.
const (
	AppDialog DialogKind = iota
	// PermissionDialog confirms with Allow and cancels with Don't allow.
	PermissionDialog
	// CrashDialog confirms with Close app and cancels with App info.
	CrashDialog
	// ANRDialog confirms with Close app and cancels with Wait.
	ANRDialog
)

// Dialog covers a page until it is confirmed or dismissed.
type Dialog struct {
	Kind    DialogKind
	Title   string
	Message string
	// Editable adds a focused text field that starts out holding Text.
	Editable bool
	Text     string
	// Cancel and Confirm label the buttons. An empty Cancel means "Cancel".
	Cancel, Confirm string
	OnCancel        func()
	OnConfirm       func(text string)
}

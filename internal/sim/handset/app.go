package handset

// App is an installed application: pages that are built from the phone's
// state each time they are shown.
type App struct {
	ID    string
	Label string
	// Start is the key in Pages of the page that a launch opens.
	Start string
	Pages map[string]func(*Session) Page
	// Defaults are the settings that the app owns, with their factory values.
	Defaults map[string]string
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

// Row is one line of a list. Without OnTap it only informs.
type Row struct {
	Title   string
	Summary string
	Control Control
	Checked bool
	OnTap   func()
}

// Dialog covers a page until it is confirmed or dismissed.
type Dialog struct {
	Title   string
	Message string
	// Editable adds a focused text field that starts out holding Text.
	Editable  bool
	Text      string
	Confirm   string
	OnConfirm func(text string)
}

// visit is one entry of an app's back stack.
type visit struct {
	page   string
	scroll int
	field  textField
	dialog *Dialog
}

// Session is an app's access to the phone. It is valid only while a page is
// being built or one of that page's callbacks runs.
type Session struct {
	h     *Handset
	app   *App
	visit *visit
}

// Spec describes the phone that the app runs on.
func (s *Session) Spec() Spec { return s.h.spec }

// Apps lists the apps that a person can launch.
func (s *Session) Apps() []*App { return s.h.Apps() }

// Get reads a setting.
func (s *Session) Get(key string) string { return s.h.settings[key] }

// Set changes a setting.
func (s *Session) Set(key, value string) { s.h.settings[key] = value }

// Text is the content of the page's text field.
func (s *Session) Text() string { return string(s.visit.field.text) }

// Open shows another page of the same app.
func (s *Session) Open(page string) { s.h.pushLocked(s.app, page) }

// OpenAt shows another page, scrolled so that the given row is visible.
func (s *Session) OpenAt(page string, row int) {
	s.Open(page)
	s.h.revealLocked(row)
}

// Show puts a dialog over the page.
func (s *Session) Show(d Dialog) {
	s.visit.dialog = &d
	s.visit.field = textField{}
	s.visit.field.insert(d.Text)
}

// Launch brings an app to the front.
func (s *Session) Launch(app *App) { s.h.launchLocked(app) }

// Stop ends an app.
func (s *Session) Stop(app *App) { s.h.stopLocked(app.ID) }

// Erase returns every setting to its factory value and ends every app.
func (s *Session) Erase() { s.h.eraseLocked() }

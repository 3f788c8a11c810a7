package handset

// Session is an app's access to the phone. It is valid only while a page is
// being built or one of that page's callbacks runs.
type Session struct {
	h     *Handset
	app   *App
	visit *visit
}

// Spec describes the phone that the app runs on, with its present charge.
func (s *Session) Spec() Spec { return s.h.specLocked() }

// Lock is the kind of lock screen that is set.
func (s *Session) Lock() Lock { return s.h.lock }

// Apps lists the apps that a person can launch.
func (s *Session) Apps() []*App { return s.h.launchableLocked() }

// Get reads a setting.
func (s *Session) Get(key string) string { return s.h.settings[key] }

// Set changes a setting.
func (s *Session) Set(key, value string) { s.h.settings[key] = value }

// Data is the app's own storage.
func (s *Session) Data() *Data {
	if s.h.data[s.app.ID] == nil {
		s.h.data[s.app.ID] = &Data{}
	}
	return s.h.data[s.app.ID]
}

// Arg is the value that the page was opened with.
func (s *Session) Arg() string { return s.visit.arg }

// Recall reads a value that lasts as long as this visit to the page.
func (s *Session) Recall(key string) string { return s.visit.memory[key] }

// Remember keeps a value for Recall.
func (s *Session) Remember(key, value string) {
	if s.visit.memory == nil {
		s.visit.memory = map[string]string{}
	}
	s.visit.memory[key] = value
}

// Text is the content of a Search page's field.
func (s *Session) Text() string { return s.FieldText(searchFieldID) }

// FieldText is the content of one of the page's fields.
func (s *Session) FieldText(id string) string {
	if field := s.visit.fields[id]; field != nil {
		return string(field.text[:max(0, len(field.text)-field.unheard)])
	}
	return ""
}

// Open shows another page of the same app.
func (s *Session) Open(page string) { s.OpenWith(page, "") }

// OpenWith shows another page, whose Arg is arg.
func (s *Session) OpenWith(page, arg string) { s.h.pushLocked(s.app, page, arg) }

// OpenAt shows another page, scrolled so that the given row is visible.
func (s *Session) OpenAt(page string, row int) {
	s.Open(page)
	s.h.revealLocked(row)
}

// Close leaves the page, as the Back key does.
func (s *Session) Close() { s.h.backLocked() }

// Restart leaves every page and shows a fresh first page.
func (s *Session) Restart() {
	s.h.processes[s.app.ID].stack = []*visit{{page: s.app.Start}}
}

// Show puts a dialog over the page in front.
func (s *Session) Show(d Dialog) {
	top := s.h.topLocked()
	top.dialog = &d
	if d.Editable {
		top.field(dialogFieldID).replace(d.Text)
	}
}

// Request calls then with whether the app holds a permission, after the system
// has asked the question if it did not.
func (s *Session) Request(permission, question string, then func(granted bool)) {
	if s.h.granted[s.app.ID][permission] {
		then(true)
		return
	}
	say := s.h.spec.Say
	s.Show(Dialog{
		Kind: PermissionDialog, Title: question, Cancel: say("Don’t allow", "不允许"), Confirm: say("Allow", "允许"),
		OnCancel: func() { then(false) },
		OnConfirm: func(string) {
			s.h.grantLocked(s.app.ID, permission)
			then(true)
		},
	})
}

// Log writes a line to the phone's log in the app's name.
func (s *Session) Log(tag, message string) {
	s.h.logLocked(LogEntry{PID: s.h.processes[s.app.ID].pid, Level: "I", Tag: tag, Message: message})
}

// Crash fails the app, as Handset.Crash does.
func (s *Session) Crash(kind CrashKind, reason string) { s.h.crashLocked(s.app, kind, reason) }

// Launch brings an app to the front.
func (s *Session) Launch(app *App) { s.h.launchLocked(app) }

// Stop ends an app.
func (s *Session) Stop(app *App) { s.h.stopLocked(app.ID) }

// Erase returns settings, apps and their data to the factory's, and ends every app.
func (s *Session) Erase() { s.h.eraseLocked() }

package agent

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/agent/terms"
	"github.com/phonefleet/phonefleet/internal/check/words"
	"github.com/phonefleet/phonefleet/internal/task"
)

// defaultApp is where a goal that names no app looks for pages, switches and values.
const defaultApp = "Settings"

var (
	launcherPackage = regexp.MustCompile(`launcher|\.home$|sceneboard|trebuchet`)
	packageName     = regexp.MustCompile(`^[A-Za-z]\w*(\.\w+){2,}$`)
	// everydayApps are never sought as pages of Settings, which has pages about them.
	everydayApps = strings.Fields(`camera clock calculator calendar contacts phone messages gallery photos files
		browser chrome mail email gmail maps music notes weather settings`)
)

// launching is the state of getting an app to the front.
type launching struct {
	Starts     int    `json:"starts,omitempty"` // launches and icon taps
	Refused    bool   `json:"refused,omitempty"`
	Home       bool   `json:"home,omitempty"`
	LastPage   bool   `json:"last_page,omitempty"`
	LastDrawer bool   `json:"last_drawer,omitempty"`
	IconOn     string `json:"icon_on,omitempty"` // the package whose icon was tapped
}

func (s *step) learnLaunching(last *sentMove) {
	l, stuck := &s.progress.Launch, !s.changedSince(last)
	switch last.Purpose {
	case toGoHome:
		l.Home = true
		if s.Last == task.Performed && s.Screen.Dialog == "" {
			s.memory.Launcher = s.Screen.Package
		}
	case toTurnPage:
		l.LastPage = stuck
	case toOpenDrawer:
		l.LastDrawer = stuck
	case toTapIcon:
		l.Starts, l.IconOn = l.Starts+1, last.Package
	default:
		l.Starts++
	}
}

func (s *step) onLauncher() bool {
	front := s.Screen.Package
	return front != s.memory.App && (front == s.memory.Launcher || launcherPackage.MatchString(front))
}

// enterApp proves a requirement that names an app, and gets any other into the app that it needs.
func (s *step) enterApp() verdict {
	if s.namesApp() {
		if v := s.openNamedApp(); v.decided() {
			return v
		}
	}
	m := s.memory
	switch {
	case s.want.Kind == goal.Press, s.progress.Acts > 0, s.Screen.Dialog != "" && m.App != "":
		return verdict{}
	case m.App != "" && (m.Away || s.onLauncher()):
		m.Away = true
		return s.orNoApp(s.bringUp(s.appByID(m.App), m.AppName), cmp.Or(m.AppName, m.App))
	case m.App != "":
		s.progress.Launch = launching{}
		return verdict{}
	case s.worksInFrontApp():
		if !s.onLauncher() {
			m.App = s.Screen.Package
		}
		return verdict{}
	}
	name := defaultApp
	switch s.want.Kind {
	case goal.Create:
		name = s.want.Name // a note is made in Notes
	case goal.SignIn:
		return fail(task.Unverified, "APP_NOT_FOUND", "could not sign in: no app is open. Name it in the goal, or as the task's `app`")
	default:
	}
	app := s.findApp(name)
	if s.arrived(app, name) {
		s.settleIn(name)
		return verdict{}
	}
	return s.orNoApp(s.bringUp(app, name), name)
}

func (s *step) worksInFrontApp() bool {
	switch s.want.Kind {
	case goal.Open, goal.View, goal.Read, goal.Assert, goal.Switch, goal.Choose:
		return s.memory.Previous.Kind == goal.Tap && !s.onLauncher()
	case goal.Create:
		return !s.onLauncher() && s.progress.Launch.Starts == 0 && s.findApp(s.want.Name).ID == ""
	case goal.Tap:
		return !s.onLauncher() && s.progress.Launch.Starts == 0 || s.onLauncher() && len(s.namedRows(terms.Loose)) > 0
	default:
		return !s.onLauncher() && s.progress.Launch.Starts == 0 || s.want.Kind == goal.See || s.want.Kind == goal.Scroll
	}
}

// namesApp settles whether "open X" means an app or a page of the current one.
func (s *step) namesApp() bool {
	if s.want.Kind != goal.Open || s.progress.NoApp || s.want.Within {
		return s.want.Kind == goal.App
	}
	known := s.findApp(s.want.Name).ID
	if ids := s.namesakes(s.want.Name); known == "" && s.CanAsk && len(ids) > 1 {
		known = ids[0]
	}
	if s.App != "" {
		return s.memory.Previous.Kind == "" && answersTo(s.appByID(s.App), s.want.Name)
	}
	switch s.memory.Previous.Kind {
	case "", goal.Press:
		return known != "" || s.memory.App == "" && !s.name.IsPage()
	case goal.App, goal.Open, goal.Tap, goal.Search, goal.Scroll:
		return false
	default:
		return known != "" || s.isEverydayApp()
	}
}

func (s *step) isEverydayApp() bool { return slices.Contains(everydayApps, words.Fold(s.want.Name)) }

func (s *step) openNamedApp() verdict {
	name := s.want.Name
	app := s.findApp(name)
	if s.App != "" && answersTo(s.appByID(s.App), name) {
		app = s.appByID(s.App)
	} else if ids := s.namesakes(name); len(ids) > 1 && s.CanAsk {
		at, open := s.which(fmt.Sprintf("Several apps are called %.80q. Which is meant?", name), ids)
		if open.decided() {
			return open
		}
		app = s.appByID(ids[at])
	}
	if s.arrived(app, name) {
		s.want = goal.Requirement{Kind: goal.App, Name: name}
		s.settleIn(name)
		return s.shows(Claim{Package: s.Screen.Package}).proved("%s is in front", s.Screen.Package)
	}
	// An app that asks for a permission as it starts is answered by the goal's next step.
	if next := s.memory.Todo[1:]; s.Screen.Dialog == adapters.PermissionDialog && app.ID != "" &&
		(s.progress.Launch.Starts > 0 || app.ID == s.App) && len(next) > 0 && (next[0].Kind == goal.Tap || next[0].Kind == goal.Do) {
		s.want = goal.Requirement{Kind: goal.App, Name: name}
		s.memory.App, s.memory.AppName = app.ID, name
		return s.proved("%s was started and shows a permission request", app.ID)
	}
	v := s.bringUp(app, name)
	if v.decided() || s.want.Kind == goal.App || s.isEverydayApp() {
		return s.orNoApp(v, name)
	}
	s.progress.NoApp, s.progress.Launch = true, launching{}
	s.progress.Miss = fmt.Sprintf("neither an app nor a page of %s is called %.80q", defaultApp, name)
	return verdict{}
}

func (s *step) arrived(app adapters.App, name string) bool {
	front, iconOn := s.Screen.Package, s.progress.Launch.IconOn
	if app.ID != "" {
		return front == app.ID
	}
	return answersTo(adapters.App{ID: front}, name) ||
		iconOn != "" && front != iconOn && front != "" && s.Screen.Dialog != adapters.PermissionDialog
}

func (s *step) settleIn(name string) {
	s.memory.App, s.memory.AppName, s.memory.Away, s.memory.Query = s.Screen.Package, name, false, ""
	s.progress.Launch, s.moved, *s.atlas = launching{}, nil, atlas{}
	s.locate()
	s.survey()
}

// bringUp makes the next move toward having the app in front. It has no
// opinion once there is nowhere left to look.
func (s *step) bringUp(app adapters.App, name string) verdict {
	const mostStarts = 3
	l := s.progress.Launch
	switch {
	case s.Screen.Dialog != "":
		return s.dismissDialog()
	case l.Starts >= mostStarts:
		return fail(task.Unverified, "APP_DID_NOT_OPEN",
			"%s was started %d times, but %s is in front. Check that the app starts by hand", cmp.Or(name, app.ID), l.Starts, s.Screen.Package)
	case s.moved != nil && s.moved.Purpose == toLaunch && s.changedSince(s.moved) && !s.onLauncher(),
		s.moved != nil && s.moved.Purpose == toDismiss && l.Starts > 0 && s.moved.Package == s.Screen.Package && !s.onLauncher():
		// The app has resumed under a page that another package draws for it.
		return must(press(toDismiss, adapters.KeyBack))
	case app.ID != "" && !l.Refused:
		return must(option{Move: Move{Summary: "Open " + cmp.Or(name, app.Label, app.ID), Action: &adapters.Action{Kind: adapters.Launch, App: app}}, purpose: toLaunch})
	case name == "":
		return verdict{}
	}
	return s.findIcon(name)
}

func (s *step) findIcon(name string) verdict {
	l, bounds, wanted := s.progress.Launch, s.Screen.Bounds, terms.NewName(name)
	if s.onLauncher() {
		for _, row := range s.view.Rows {
			if wanted.Grade(row.Name) == terms.Exact {
				return must(tapRow(toTapIcon, row))
			}
		}
	}
	switch y, fifth := bounds.Center().Y, (bounds.Right-bounds.Left)/5; {
	case !l.Home:
		return must(press(toGoHome, adapters.KeyHome))
	case !s.onLauncher():
		return verdict{}
	case !l.LastPage:
		return must(swipe(toTurnPage, "Turn the home screen's page", adapters.Point{X: bounds.Right - fifth, Y: y}, adapters.Point{X: bounds.Left + fifth, Y: y}))
	case !l.LastDrawer:
		return must(scroll(toOpenDrawer, bounds, true))
	}
	return verdict{}
}

func (s *step) orNoApp(v verdict, name string) verdict {
	if v.decided() {
		return v
	}
	return fail(task.Unverified, "APP_NOT_FOUND",
		"could not %s: the phone has no app called %.80q that opens. Install it, or give its package name as the task's `app`", s.want, name)
}

// namesakes returns the packages that have the name as their label, or else answer to it.
func (s *step) namesakes(name string) []string {
	var labelled, others []string
	for _, app := range s.Apps {
		if answersTo(adapters.App{Label: app.Label}, name) {
			labelled = append(labelled, app.ID)
		} else if answersTo(app, name) {
			others = append(others, app.ID)
		}
	}
	if len(labelled) == 0 {
		labelled = others
	}
	slices.Sort(labelled)
	return slices.Compact(labelled)
}

// findApp returns the app that the name certainly means, or the zero App.
func (s *step) findApp(name string) adapters.App {
	wanted := terms.NewName(name)
	if at := slices.IndexFunc(s.Apps, func(app adapters.App) bool { return app.Label != "" && wanted.Grade(app.Label) == terms.Exact }); at >= 0 {
		return s.Apps[at]
	}
	var found adapters.App
	for _, app := range s.Apps {
		if !answersTo(app, name) {
			continue
		}
		if found.ID != "" && found.ID != app.ID {
			return adapters.App{} // the icon will tell them apart
		}
		found = app
	}
	if found.ID == "" && packageName.MatchString(name) {
		return adapters.App{ID: name}
	}
	return found
}

// answersTo matches a name with the app's label, or the last telling part of its package.
func answersTo(app adapters.App, name string) bool {
	parts := strings.Split(app.ID, ".")
	for len(parts) > 1 && slices.Contains([]string{"android", "app", "mobile", "debug", "hm", "hmos"}, parts[len(parts)-1]) {
		parts = parts[:len(parts)-1]
	}
	wanted := terms.NewName(name)
	return app.ID == name || wanted.Grade(app.Label) == terms.Exact ||
		wanted.Grade(strings.TrimRight(parts[len(parts)-1], "0123456789")) == terms.Exact
}

func (s *step) appByID(id string) adapters.App {
	if at := slices.IndexFunc(s.Apps, func(app adapters.App) bool { return app.ID == id }); at >= 0 {
		return s.Apps[at]
	}
	return adapters.App{ID: id}
}

// climbing is the state of going back to an app's first page.
type climbing struct {
	App     string `json:"app"`
	Presses int    `json:"presses,omitempty"`
	Done    bool   `json:"done,omitempty"`
}

// climb has a goal that is being learned begin on its app's first page, which every phone can reach.
func (s *step) climb() verdict {
	const mostPresses = 8
	m := s.memory
	chosen := m.App != "" && (m.App == s.App || m.AppName != "")
	if !s.FromFirstPage || !chosen || s.Screen.Package != m.App || s.Screen.Dialog != "" || m.Led || s.progress.Acts > 0 {
		return verdict{}
	}
	if m.Climb.App != m.App {
		m.Climb = climbing{App: m.App}
	}
	c := &m.Climb
	reopened := c.Presses > 0 && s.moved != nil && (s.moved.Purpose == toLaunch || s.moved.Purpose == toTapIcon)
	switch {
	case c.Done:
	case s.view.Up != nil && !reopened && c.Presses < mostPresses:
		c.Presses++
		return must(press(toGoBack, adapters.KeyBack))
	default:
		s.note(Note{Kind: Arrived})
		c.Done = true
	}
	return verdict{}
}

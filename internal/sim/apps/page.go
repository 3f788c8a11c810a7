package apps

import "github.com/phonefleet/phonefleet/internal/sim/handset"

const (
	on  = "1"
	off = "0"
)

// page is keyed by its English title, and translated as it is built.
type page struct {
	title string
	style handset.Style
	hint  string
	// searchPage is the title of the page that the search bar opens.
	searchPage string
	rows       func(session) []handset.Row
}

// newApp makes an app that starts on the first of its pages.
func newApp(id, label string, defaults map[string]string, pages ...page) *handset.App {
	app := &handset.App{
		ID: id, Label: label, Start: pages[0].title, Defaults: defaults,
		Pages: make(map[string]func(*handset.Session) handset.Page),
	}
	for _, p := range pages {
		app.Pages[p.title] = func(s *handset.Session) handset.Page {
			spec := s.Spec()
			built := handset.Page{Title: translate(spec, p.title), Style: p.style, Hint: translate(spec, p.hint), Rows: p.rows(session{s})}
			for i := range built.Rows {
				row := &built.Rows[i]
				row.Title, row.Summary = translate(spec, row.Title), translate(spec, row.Summary)
			}
			if p.searchPage != "" {
				built.OnSearch = func() { s.Open(p.searchPage) }
			}
			return built
		}
	}
	return app
}

// session adds the usual kinds of row to a handset.Session.
type session struct{ *handset.Session }

func info(title, summary string) handset.Row { return handset.Row{Title: title, Summary: summary} }

// link opens the page of the same title.
func (s session) link(title, summary string) handset.Row {
	return handset.Row{Title: title, Summary: summary, OnTap: func() { s.Open(title) }}
}

func (s session) toggle(title, summary, key string) handset.Row {
	return s.toggleBetween(title, summary, key, off, on)
}

func (s session) toggleBetween(title, summary, key, offValue, onValue string) handset.Row {
	checked, next := s.Get(key) == onValue, onValue
	// Do Not Disturb has several ways to be on.
	if checked = checked || key == "zen_mode" && s.Get(key) != offValue; checked {
		next = offValue
	}
	return handset.Row{Title: title, Summary: summary, Control: handset.Switch, Checked: checked, OnTap: func() { s.Set(key, next) }}
}

func (s session) choice(title, key, value string) handset.Row {
	return handset.Row{Title: title, Control: handset.Radio, Checked: s.Get(key) == value, OnTap: func() { s.Set(key, value) }}
}

func (s session) ask(title, summary string, dialog handset.Dialog) handset.Row {
	spec := s.Spec()
	dialog.Title, dialog.Message, dialog.Confirm = translate(spec, dialog.Title), translate(spec, dialog.Message), translate(spec, dialog.Confirm)
	return handset.Row{Title: title, Summary: summary, OnTap: func() { s.Show(dialog) }}
}

func (s session) onOrOff(key string) string {
	if value := s.Get(key); value == off || value == "" {
		return "Off"
	}
	return "On"
}

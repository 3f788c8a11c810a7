package handset

import (
	"context"
	"errors"
	"net/url"
)

// ErrNoHandler means that no installed app opens a link.
var ErrNoHandler = errors.New("no app opens the link")

// LinkHandler finds the app that would open a deep link.
func (h *Handset) LinkHandler(link string) (*App, bool) {
	app, _, _ := route(h.Installed(), link)
	return app, app != nil
}

// OpenLink shows the page that a deep link names, above its app's first page.
// It fails with ErrNoHandler.
func (h *Handset) OpenLink(ctx context.Context, link string) error {
	return h.attempt(ctx, KindLink, link, func() error {
		app, page, arg := route(h.apps, link)
		if app == nil {
			return ErrNoHandler
		}
		if h.launchLocked(app); h.processes[app.ID] == nil { // it crashed
			return nil
		}
		if page != app.Start && !h.processes[app.ID].hung {
			h.pushLocked(app, page, arg)
		}
		return nil
	})
}

func route(apps []*App, link string) (app *App, page, arg string) {
	parsed, err := url.Parse(link)
	if err != nil {
		return nil, "", ""
	}
	for _, app := range apps {
		if app.Route == nil {
			continue
		}
		if page, arg := app.Route(parsed); page != "" {
			return app, page, arg
		}
	}
	return nil, "", ""
}

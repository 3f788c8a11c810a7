package web

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"slices"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/service"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// A page is what a template is given.
type page struct {
	Template, Title string
	// Section is the entry of the navigation that the page belongs to.
	Section string
	// Live pages are asked for again every few seconds.
	Live bool
	Body any

	Caller  access.Caller
	Waiting int // questions in the inbox
	// Address is where the page is asked for again, and Problem why its form was refused.
	Address, Problem string
	Form             url.Values
}

// A builder reads what a page shows.
type builder func(*http.Request) (page, error)

// May only decides what is offered. The role is checked again when the form arrives.
func (p page) May(role access.Role) bool { return p.Caller.Role.Covers(role) }

// Typed is the value that a field came with.
func (p page) Typed(field string) string { return p.Form.Get(field) }

// Picked reports whether a field came with a value.
func (p page) Picked(field, value string) bool { return slices.Contains(p.Form[field], value) }

func (d *dashboard) show(build builder) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = r.ParseForm() // a broken pair is left out
		built, err := build(r)
		if err != nil {
			d.showRefusal(w, r, err)
			return
		}
		d.render(w, r, http.StatusOK, built)
	})
}

// showAgain answers a refused form with its page, filled in as it was sent. A script still has that page, and gets only the reason.
func (d *dashboard) showAgain(w http.ResponseWriter, r *http.Request, build builder, refused error) {
	if !byScript(r) {
		if built, err := build(r); err == nil {
			refusal := refusalOf(r, refused)
			built.Problem, built.Live = refusal.Detail, false
			d.render(w, r, refusal.Status, built)
			return
		}
	}
	d.showRefusal(w, r, refused)
}

func (d *dashboard) showRefusal(w http.ResponseWriter, r *http.Request, err error) {
	if byScript(r) {
		refuse(w, r, err)
		return
	}
	refusal := refusalOf(r, err)
	d.render(w, r, refusal.Status, page{Template: "refusal", Title: http.StatusText(refusal.Status), Body: refusal.Detail})
}

func notFound(*http.Request) (page, error) {
	return page{}, wire.NotFound("the dashboard has no page at this address")
}

func (d *dashboard) render(w http.ResponseWriter, r *http.Request, status int, p page) {
	p.Caller, p.Waiting = access.From(r.Context()), d.Service.Unfinished()[task.WaitingForUser]
	p.Address, p.Form = r.URL.RequestURI(), r.Form
	var html bytes.Buffer
	for _, name := range []string{"head", p.Template, "foot"} {
		if err := d.templates.ExecuteTemplate(&html, name, p); err != nil {
			slog.Error("a page could not be shown", "page", p.Template, "error", err)
			http.Error(w, "The page could not be shown, which is a bug in fleetd; its log has the cause.", http.StatusInternalServerError)
			return
		}
	}
	tag := tagOf(html.Bytes())
	if w.Header().Set("ETag", tag); status == http.StatusOK && r.Header.Get("If-None-Match") == tag {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w) // fails only if the browser has gone
}

func byScript(r *http.Request) bool { return r.Header.Get("Fleet-Script") != "" }

// bare serves what is no page, such as a picture.
func bare(serve func(http.ResponseWriter, *http.Request) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := serve(w, r); err != nil {
			refuse(w, r, err)
		}
	})
}

func refuse(w http.ResponseWriter, r *http.Request, err error) {
	refusal := refusalOf(r, err)
	http.Error(w, sentence(refusal.Detail), refusal.Status)
}

func refusedWith(err error, status int) bool {
	refusal, refused := errors.AsType[*wire.Refusal](err)
	return refused && refusal.Status == status
}

func refusalOf(r *http.Request, err error) *wire.Refusal {
	if refusal, ok := errors.AsType[*wire.Refusal](err); ok {
		return refusal
	}
	if !errors.Is(err, context.Canceled) {
		slog.Warn("a request of the dashboard failed", "route", r.Pattern, "error", err)
	}
	return service.StoresFailed(err)
}

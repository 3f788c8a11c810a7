// Package web is the dashboard: a front of the service for people, rendered on the server from embedded files.
//
// Every page is whole HTML. A script asks for a live page again every few seconds and changes what differs,
// and sends forms without leaving the page. Only a person who controls a phone causes that phone to be read.
package web

import (
	"embed"
	"html/template"
	"net/http"
	"sync"

	"github.com/klauspost/compress/gzhttp"
	"golang.org/x/time/rate"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/origin"
	"github.com/phonefleet/phonefleet/internal/report/view"
	"github.com/phonefleet/phonefleet/internal/service"
)

// Root starts the path of every page.
const Root = "/ui/"

//go:embed templates static
var files embed.FS

// Options say what the dashboard shows, and to whom.
type Options struct {
	Service *service.Service
	Access  *service.Access
	Names   origin.Names
	// Rate is how many requests a token may make in a second, or zero for any number.
	Rate int
	// Secret seals the sessions. Servers that share it share them.
	Secret string
	// TemporalUI and TraceUI are as in a run.Run.
	TemporalUI, TraceUI string
}

type dashboard struct {
	Options
	templates *template.Template
	sessions  sessions
	contents  cache
	limiters  sync.Map // of *rate.Limiter, by the token's name
}

// New returns the handler of all that is under Root.
func New(options Options) http.Handler {
	d := &dashboard{
		Options: options, sessions: newSessions(options.Secret),
		templates: template.Must(view.Templates().Funcs(functions).ParseFS(files, "templates/*.html")),
	}
	open := http.NewServeMux()
	open.HandleFunc("GET /ui/static/{name}", serveStatic)
	open.Handle("GET /ui/sign-in", d.show(signInPage))
	open.HandleFunc("POST /ui/sign-in", d.signIn)
	open.HandleFunc("POST /ui/sign-out", d.signOut)
	open.Handle(Root, d.requireSession(d.throttle(d.routes())))
	return gzhttp.GzipHandler(d.protect(open))
}

func (d *dashboard) routes() http.Handler {
	routes := http.NewServeMux()
	for pattern, build := range map[string]builder{
		"{$}": d.rack, "phones/{id}": d.phone, "queue": d.queue, "tasks": d.taskList, "tasks/{id}": d.task, "inbox": d.inbox, "submit": d.submitForm,
		"runs": d.runs, "runs/{id}": d.run, "runs/{id}/cases/{case}": d.result, "flakiness": d.flakiness, "schedules": d.schedules,
		"flows": d.flows, "flows/edit": d.editor, "notes": d.notes, "notes/{id}": d.note, "leases/{id}": d.lease, "": notFound,
	} {
		routes.Handle("GET "+Root+pattern, d.show(build))
	}
	for pattern, serve := range map[string]func(http.ResponseWriter, *http.Request) error{
		"GET /ui/inbox/count": d.countInbox, "GET /ui/last-screen": d.lastScreen, "GET /ui/tasks/{id}/screenshot": d.screenshot,
		"GET /ui/tasks/{id}/artifacts/{name}": d.artifact, "GET /ui/notes/{id}/content": d.noteContent, "POST /ui/flows/check": d.checkFlow,
		"POST /ui/leases/{id}/look": d.look, "POST /ui/leases/{id}/control": d.control,
	} {
		routes.Handle(pattern, bare(serve))
	}
	// The names are those of the API's operations, and so are the roles.
	for _, a := range []action{
		{"phones/{id}/drain", "drain-devices", access.Admin, changeHold(d.Service.Drain), d.phone},
		{"phones/{id}/quarantine", "quarantine-devices", access.Admin, changeHold(d.Service.Quarantine), d.phone},
		{"phones/{id}/enable", "enable-devices", access.Admin, changeHold(d.Service.EnableDevices), d.phone},
		{"phones/{id}/lease", "take-lease", access.Submitter, d.takeLease, d.phone},
		{"leases/{id}/extend", "extend-lease", access.Submitter, d.extendLease, d.lease},
		{"leases/{id}/release", "release-lease", access.Submitter, d.releaseLease, d.lease},
		{"submit", "submit", access.Submitter, d.submit, d.submitForm},
		{"tasks/{id}/cancel", "cancel-task", access.Submitter, onTask(d.Service.Cancel), d.task},
		{"tasks/{id}/retry", "retry-task", access.Submitter, onTask(d.Service.Retry), d.task},
		{"tasks/{id}/answer", "answer-task", access.Submitter, d.answer, d.task},
		{"runs/{id}/cancel", "cancel-run", access.Submitter, d.cancelRun, d.run},
		{"runs/{id}/rerun-failed", "rerun-failed", access.Submitter, d.rerunFailed, d.run},
		{"schedules/pause", "pause-schedule", access.Submitter, d.pauseSchedule(true), d.schedules},
		{"schedules/resume", "resume-schedule", access.Submitter, d.pauseSchedule(false), d.schedules},
		{"schedules/trigger", "trigger-schedule", access.Submitter, d.triggerSchedule, d.schedules},
		{"flows/save", "save-flow", access.Submitter, d.saveFlow, d.editor},
		{"flows/run", "submit-task", access.Submitter, d.runFlow, d.editor},
		{"flows/delete", "delete-flow", access.Submitter, d.deleteFlow, d.editor},
		{"notes/{id}", "save-note", access.Submitter, d.saveNote, d.note},
		{"notes/{id}/delete", "delete-note", access.Admin, d.deleteNote, d.note},
	} {
		routes.Handle("POST "+Root+a.pattern, d.act(a))
	}
	routes.HandleFunc("POST /ui/flows/draft", d.draftFlow)
	return routes
}

func (d *dashboard) throttle(next http.Handler) http.Handler {
	const burstSeconds = 20 // a page may have hundreds of pictures
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		limiter, _ := d.limiters.LoadOrStore(access.From(r.Context()).Name, rate.NewLimiter(rate.Limit(d.Rate), d.Rate*burstSeconds))
		if d.Rate > 0 && !limiter.(*rate.Limiter).Allow() {
			http.Error(w, "Your token has made too many requests; close some tabs, or raise fleetd's api_rate.", http.StatusTooManyRequests)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// The flow graph is styled inline. No script is, so text that escaped its quoting still could not run.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; media-src 'self'; " +
	"connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"

func (d *dashboard) protect(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin") // a page on another port gets the cookie too
		header.Set("Cache-Control", "no-store")
		if err := d.Names.Check(r); err != nil {
			refuse(w, r, err)
			return
		}
		next.ServeHTTP(w, r)
	})
}

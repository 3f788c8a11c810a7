package web

import (
	"context"
	"errors"
	"mime/multipart"
	"net/http"
	"strings"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const maxFormBytes = 32 << 20

// An action is a form that changes something.
type action struct {
	pattern string
	// name is for the audit trail.
	name string
	role access.Role
	// do returns the path of the page to show next.
	do func(*http.Request) (next string, _ error)
	// from is the page that holds the form.
	from builder
}

func (d *dashboard) act(a action) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var next string
		err := d.audited(w, r, a.name, a.role, func(r *http.Request) (err error) {
			next, err = a.do(r)
			return err
		})
		if err != nil {
			d.showAgain(w, r, a.from, err)
			return
		}
		goTo(w, r, ownPath(r.PostFormValue("back"), next))
	})
}

// audited reads a form and acts on it, if the caller's role may. The trail gets what the API's would.
func (d *dashboard) audited(w http.ResponseWriter, r *http.Request, name string, role access.Role, do func(*http.Request) error) error {
	ctx, note := access.WithNote(r.Context())
	entry := wire.AuditEntry{Action: name, Target: r.Pattern, Outcome: wire.AuditDone}
	err := requireRole(ctx, role, name)
	if err == nil {
		entry.Target, err = r.URL.Path, readForm(w, r)
	}
	if err == nil {
		err = do(r.WithContext(ctx))
	}
	if refusal, refused := errors.AsType[*wire.Refusal](err); refused && refusal.Status == http.StatusForbidden {
		entry.Outcome = wire.AuditRefused
	} else if refused && refusal.Status < http.StatusInternalServerError {
		return err
	} else if err != nil {
		entry.Outcome = wire.AuditFailed
	}
	entry.Detail = note()
	d.Access.Record(ctx, entry)
	return err
}

func requireRole(ctx context.Context, role access.Role, name string) error {
	return access.Require(ctx, role, "do this ("+strings.ReplaceAll(name, "-", " ")+")")
}

// readForm keeps uploads in memory.
func readForm(w http.ResponseWriter, r *http.Request) error {
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	err := r.ParseForm()
	if err == nil {
		err = r.ParseMultipartForm(maxFormBytes)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge || errors.Is(err, multipart.ErrMessageTooLarge) {
		return &wire.Refusal{Status: http.StatusRequestEntityTooLarge, Detail: "the form holds more than 32 MiB or 1,000 files; send less, or use `fleetctl submit`"}
	} else if err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return wire.Invalid("the form could not be read (%v); send it again", err)
	}
	return nil
}

// goTo leaves the way to a script, which may only have to refresh its page.
func goTo(w http.ResponseWriter, r *http.Request, path string) {
	w.Header().Set("Location", path)
	if byScript(r) {
		w.WriteHeader(http.StatusNoContent)
	} else {
		w.WriteHeader(http.StatusSeeOther)
	}
}

// field is a form's value without the space around it.
func field(r *http.Request, name string) string { return strings.TrimSpace(r.FormValue(name)) }

// text is a text area's value, with the line ends that it had before the browser sent it.
func text(r *http.Request, name string) string {
	return strings.ReplaceAll(r.FormValue(name), "\r\n", "\n")
}

// lines are a text area's that are not blank.
func lines(r *http.Request, name string) (found []string) {
	for line := range strings.Lines(r.FormValue(name)) {
		if line = strings.TrimSpace(line); line != "" {
			found = append(found, line)
		}
	}
	return found
}

// noteName tells the audit trail what was changed, where the path does not. The name must be one that the service has taken.
func noteName(r *http.Request, name string) {
	if name != "" {
		access.Note(r.Context(), name)
	}
}

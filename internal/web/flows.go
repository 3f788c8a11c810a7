package web

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const (
	maxFindings = 100
	starterFlow = `{
  "start_node_id": "home",
  "nodes": {
    "home": {"type": "ACTION_GLOBAL_KEY", "params": {"key": "home"}, "next": "open"},
    "open": {"type": "ACTION_CLICK", "params": {"target": "Settings"}, "next": "check"},
    "check": {"type": "ACTION_ASSERT_SCREEN", "params": {"text": "Battery"}}
  }
}
`
)

func flowPath(name string) string { return Root + "flows/edit?stored=" + url.QueryEscape(name) }

func (d *dashboard) flows(r *http.Request) (page, error) {
	stored, err := d.Service.Flows(r.Context())
	return page{Template: "flows", Title: "Flows", Section: "flows", Body: stored}, err
}

type editorView struct {
	// Stored is the flow that was opened, and Version the time at which that was saved.
	Stored              wire.StoredFlow
	Version             string
	Name, Source, Nonce string
	// Notices are about a draft.
	Notices []string
	Checked checkedView
}

type checkedView struct {
	Findings []flow.Finding
	Unlisted int
	Graph    *graphView
}

func versionOfFlow(stored wire.StoredFlow) string { return stored.SavedAt.Format(time.RFC3339Nano) }

// opened returns the stored flow that a form began with, or the zero flow.
func (d *dashboard) opened(r *http.Request) (wire.StoredFlow, error) {
	if name := field(r, "stored"); name != "" {
		stored, err := d.Service.Flow(r.Context(), name)
		if r.Method == http.MethodGet || !refusedWith(err, http.StatusNotFound) { // a flow that was deleted meanwhile can be saved again
			return stored, err
		}
	}
	return wire.StoredFlow{}, nil
}

func (d *dashboard) editor(r *http.Request) (page, error) {
	stored, err := d.opened(r)
	if err != nil {
		return page{}, err
	}
	shown := editorView{Stored: stored, Version: versionOfFlow(stored), Name: stored.Name, Source: cmp.Or(stored.Source, starterFlow)}
	if r.PostForm.Has("source") {
		shown.Version, shown.Name, shown.Source = field(r, "version"), field(r, "name"), text(r, "source")
	}
	return d.editorOf(r, shown)
}

func (d *dashboard) editorOf(r *http.Request, shown editorView) (_ page, err error) {
	shown.Nonce = rand.Text()
	shown.Checked, err = d.check(r, shown.Source, shown.Stored)
	return page{Template: "editor", Title: cmp.Or(shown.Stored.Name, "New flow"), Section: "flows", Body: shown}, err
}

func (d *dashboard) check(r *http.Request, source string, stored wire.StoredFlow) (checkedView, error) {
	findings, err := d.Service.LintFlow(r.Context(), flow.Bundle{Source: source, Called: stored.Called})
	checked := checkedView{Findings: findings[:min(len(findings), maxFindings)], Unlisted: max(0, len(findings)-maxFindings)}
	if parsed, unreadable := flow.Parse([]byte(source)); unreadable == nil { // else a finding says why
		checked.Graph = newGraph(cmp.Or(stored.Name, "The flow"), parsed)
	}
	return checked, err
}

// checkFlow answers the editor while someone types.
func (d *dashboard) checkFlow(w http.ResponseWriter, r *http.Request) error {
	if err := readForm(w, r); err != nil {
		return err
	}
	stored, err := d.opened(r)
	if err != nil {
		return err
	}
	checked, err := d.check(r, text(r, "source"), stored)
	var html bytes.Buffer
	if err = cmp.Or(err, d.templates.ExecuteTemplate(&html, "checked", checked)); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = html.WriteTo(w) // fails only if the browser has gone
	return nil
}

// draftFlow opens the editor on what the model wrote. It changes nothing, so the audit trail has no entry for it.
func (d *dashboard) draftFlow(w http.ResponseWriter, r *http.Request) {
	built, err := d.drafted(w, r)
	if err != nil {
		d.showAgain(w, r, d.flows, err)
		return
	}
	d.render(w, r, http.StatusOK, built)
}

func (d *dashboard) drafted(w http.ResponseWriter, r *http.Request) (page, error) {
	if err := cmp.Or(requireRole(r.Context(), access.Submitter, "draft-flow"), readForm(w, r)); err != nil {
		return page{}, err
	}
	draft, err := d.Service.DraftFlow(r.Context(), wire.DraftRequest{Request: text(r, "request"), App: field(r, "app"), Platform: field(r, "platform")})
	if err != nil {
		return page{}, err
	}
	shown := editorView{Source: draft.Source, Notices: []string{"A model wrote this flow. It has not been run or saved: read it first."}}
	for _, node := range draft.Dangerous {
		shown.Notices = append(shown.Notices, fmt.Sprintf("Node %q at line %d is an %s, which only an admin may run.", node.Node, node.Line, node.Type))
	}
	return d.editorOf(r, shown)
}

// editedSpec is the form's flow, with the settings and the called files of the one that was opened.
func (d *dashboard) editedSpec(r *http.Request) (task.Spec, error) {
	stored, err := d.opened(r)
	stored.Spec.Flow = &task.Flow{Name: cmp.Or(field(r, "name"), "untitled"), Source: text(r, "source"), Called: stored.Called}
	if err == nil && field(r, "source") == "" {
		err = wire.Invalid("the flow is empty; write its JSON")
	}
	return stored.Spec, err
}

func (d *dashboard) saveFlow(r *http.Request) (string, error) {
	name := field(r, "name")
	if name == "" {
		return "", wire.Invalid("the flow has no name; give it one, such as sign-in")
	}
	switch present, err := d.Service.Flow(r.Context(), name); {
	case refusedWith(err, http.StatusNotFound):
	case err != nil:
		return "", err
	case name != field(r, "stored"):
		return "", wire.Conflict("another flow is stored as %q; choose another name, or open that one", name)
	case versionOfFlow(present) != field(r, "version"):
		return "", wire.Conflict("%s saved this flow since you opened it; save yours under another name, or open it again", present.SavedBy)
	}
	spec, err := d.editedSpec(r)
	if err != nil {
		return "", err
	}
	saved, err := d.Service.SaveFlow(r.Context(), name, spec)
	noteName(r, saved.Name)
	return flowPath(name), err
}

func (d *dashboard) runFlow(r *http.Request) (string, error) {
	spec, err := d.editedSpec(r)
	if err != nil {
		return "", err
	}
	on, err := selectorOf(r)
	if err = cmp.Or(err, applyOptions(r, &spec)); err != nil {
		return "", wire.Invalid("%v", err)
	}
	return d.submitTask(r, spec, on)
}

func (d *dashboard) deleteFlow(r *http.Request) (string, error) {
	err := d.Service.DeleteFlow(r.Context(), field(r, "stored"))
	if err == nil {
		noteName(r, field(r, "stored"))
	}
	return Root + "flows", err
}

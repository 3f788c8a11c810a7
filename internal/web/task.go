package web

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/phonefleet/phonefleet/internal/report"
	"github.com/phonefleet/phonefleet/internal/report/view"
	"github.com/phonefleet/phonefleet/internal/task"
)

const maxDecisions = 200

type taskView struct {
	task.Task
	Shown     view.Attempt
	Asks      *question
	Decisions []decision
	Proofs    []view.Frame
	Graph     *graphView
	MayRetry  bool
	// Control is where the caller can use its phone by hand now.
	Control string
}

// A decision is one step of a goal: what was weighed, and where its time went.
type decision struct {
	Step       int
	Chosen     string
	Considered []task.Consideration
	Usage      []task.Usage
	Timings    []timing
}

type timing struct {
	Name string
	Took time.Duration
}

func (d *dashboard) task(r *http.Request) (page, error) {
	ctx := r.Context()
	found, err := d.Service.Task(ctx, r.PathValue("id"))
	if err != nil {
		return page{}, err
	}
	alone := report.OfTask(found)
	alone.TraceUI = d.TraceUI
	shown := taskView{Task: found, Shown: view.NewResult(alone, 0).Shown[0], Control: d.controlPath(r, found.ID)}
	if d.TemporalUI != "" {
		shown.Shown.Workflow = d.TemporalUI + url.PathEscape(found.WorkflowID)
	}
	if phone, err := d.Service.Device(found.Device); err == nil {
		shown.Shown.Model = phone.Model
	}
	shown.Decisions = decisionsOf(d.addEvidence(ctx, &shown.Shown, found))
	if shown.Shown.Goal == taskTitle(found) {
		shown.Shown.Goal = ""
	}
	for n, evidence := range found.Evidence {
		if evidence.Screenshot != "" {
			link := fmt.Sprintf("%s/screenshot?evidence=%d", taskPath(found.ID), n+1)
			shown.Proofs = append(shown.Proofs, view.Frame{Link: link, Title: fmt.Sprintf("Check %d", n+1), Caption: evidence.Requirement})
		}
	}
	shown.MayRetry = found.Status.Final() && found.Status != task.Succeeded && !found.ChangedPhone && found.Run == nil
	if found.Question != nil {
		shown.Asks = new(newQuestion(r, found, taskPath(found.ID)))
	}
	if found.Spec.Flow != nil {
		if main, state, err := d.Service.TaskFlow(ctx, found); err == nil {
			shown.Graph = newGraph(found.Spec.Flow.Name, main)
			shown.Graph.trace(state, found.Status)
		} else {
			shown.Shown.Missing = append(shown.Shown.Missing, fmt.Sprintf("Missing: its flow: %v", err))
		}
	}
	return page{Template: "task", Title: taskTitle(found), Section: "queue", Live: !found.Status.Final() || found.Hold != "", Body: shown}, nil
}

// addEvidence shows what can be had of a task, and names the rest as missing. It returns the task's log.
func (d *dashboard) addEvidence(ctx context.Context, attempt *view.Attempt, of task.Task) []task.Event {
	note := func(what string, err error) {
		if err != nil {
			attempt.Missing = append(attempt.Missing, fmt.Sprintf("Missing: %s: %v", what, err))
		}
	}
	attempt.SetTask(of)
	events, err := d.Service.Events(ctx, of.ID, 0)
	note("its steps", err)
	attempt.SetEvents(events)
	artifacts, err := d.Service.Artifacts(ctx, of.ID)
	note("its screenshots and logs", err)
	for _, artifact := range artifacts {
		link, size := taskPath(of.ID)+"/artifacts/"+artifact.Name+"?v="+versionOf(of, artifact), artifact.Bytes
		var content []byte
		if err = nil; artifact.Kind != task.VideoArtifact { // only its size is shown
			content, err = d.contents.get(link, func() ([]byte, error) { return d.read(ctx, of.ID, artifact.Name) })
			size = int64(len(content))
		}
		if err == nil {
			err = attempt.AddArtifact(artifact, link, io.NewSectionReader(bytes.NewReader(content), 0, size))
		}
		note(artifact.Name, err)
	}
	return events
}

var phases = map[task.EventType]string{task.ActionSelected: "Decide", task.GoalConcluded: "Decide", task.MutationResolved: "Act", task.SnapshotObserved: "Look"}

// decisionsOf gives each decision the events that follow it in its step.
func decisionsOf(events []task.Event) (decisions []decision) {
	for _, event := range events {
		switch event.Type {
		case task.TaskStarted: // on another phone, the steps start again
			decisions = nil
		case task.ActionSelected, task.GoalConcluded:
			decisions = append(decisions, decision{Step: event.Step, Chosen: event.Message, Considered: event.Considered, Usage: event.Usage})
		}
		if name, last := phases[event.Type], len(decisions)-1; name != "" && last >= 0 && decisions[last].Step == event.Step && !event.Began.IsZero() {
			decisions[last].Timings = append(decisions[last].Timings, timing{name, event.Time.Sub(event.Began)})
		}
	}
	return decisions[max(0, len(decisions)-maxDecisions):]
}

func onTask(change func(context.Context, string) (task.Task, error)) func(*http.Request) (string, error) {
	return func(r *http.Request) (string, error) {
		_, err := change(r.Context(), r.PathValue("id"))
		return taskPath(r.PathValue("id")), err
	}
}

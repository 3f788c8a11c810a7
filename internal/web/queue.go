package web

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const (
	maxRows    = 100
	recentRows = 15
)

type queueView struct {
	Queued, Running, Ended    []task.Task
	QueuedCount, RunningCount int
}

func (d *dashboard) queue(r *http.Request) (page, error) {
	underWay, counts := []task.Status{task.Running, task.Recovering, task.WaitingForUser}, d.Service.Unfinished()
	queue := queueView{QueuedCount: counts[task.Queued]}
	for _, status := range underWay {
		queue.RunningCount += counts[status]
	}
	var errs [3]error
	queue.Queued, errs[0] = d.Service.Queue(r.Context(), maxRows)
	queue.Running, errs[1] = d.Service.List(r.Context(), wire.Filter{Status: underWay, Limit: maxRows})
	queue.Ended, errs[2] = d.Service.List(r.Context(), wire.Filter{Status: []task.Status{task.Succeeded, task.Failed, task.Cancelled}, Limit: recentRows})
	return page{Template: "queue", Title: "Queue", Section: "queue", Live: true, Body: queue}, cmp.Or(errs[:]...)
}

type listView struct {
	Tasks    []task.Task
	Statuses []task.Status
	Full     bool
}

func (d *dashboard) taskList(r *http.Request) (page, error) {
	filter := wire.Filter{Device: field(r, "device"), Suite: field(r, "suite"), Run: field(r, "run"), Limit: maxRows}
	if status := field(r, "status"); status != "" {
		filter.Status = []task.Status{task.Status(status)}
	}
	tasks, err := d.Service.List(r.Context(), filter)
	return page{Template: "tasks", Title: "Tasks", Section: "queue", Live: true, Body: listView{tasks, task.Statuses, len(tasks) == maxRows}}, err
}

// A question is a waiting task, as one caller may answer it.
type question struct {
	task.Task
	MayAnswer, MayApprove bool
	// Back is the page to return to, and Typed the answer that was refused.
	Back, Typed string
}

func newQuestion(r *http.Request, waiting task.Task, back string) question {
	role := access.From(r.Context()).Role
	return question{Task: waiting, MayAnswer: role.Covers(access.Submitter), MayApprove: role.Covers(access.Approver), Back: back, Typed: r.PostForm.Get("answer")}
}

func (d *dashboard) inbox(r *http.Request) (page, error) {
	waiting, err := d.Service.List(r.Context(), wire.Filter{Status: []task.Status{task.WaitingForUser}, Limit: wire.MaxListLimit})
	var questions []question
	for _, t := range waiting {
		if t.Question != nil {
			questions = append(questions, newQuestion(r, t, Root+"inbox"))
		}
	}
	// New questions come last, so that none slides under a pointer that is about to approve another.
	slices.SortStableFunc(questions, func(a, b question) int { return a.Question.ExpiresAt.Compare(b.Question.ExpiresAt) })
	return page{Template: "inbox", Title: "Inbox", Section: "inbox", Live: true, Body: questions[:min(len(questions), maxRows)]}, err
}

func (d *dashboard) countInbox(w http.ResponseWriter, _ *http.Request) error {
	_, _ = w.Write([]byte(strconv.Itoa(d.Service.Unfinished()[task.WaitingForUser]))) // fails only if the browser has gone
	return nil
}

func (d *dashboard) answer(r *http.Request) (string, error) {
	id, verdict := r.PathValue("id"), field(r, "verdict")
	answer := wire.Answer{Question: field(r, "question"), Answer: field(r, "answer"), Approve: verdict == "approve", Deny: verdict == "deny"}
	if answer.Question == "" { // it would settle whatever is asked by now
		return "", wire.Invalid("the form names no question; open the inbox again")
	}
	_, err := d.Service.Answer(r.Context(), id, answer)
	return taskPath(id), err
}

package mcp

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/taskfile"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func (f front) jobTools() []tool {
	return []tool{
		newTool("run_flow", access.Submitter, "Run a scripted flow on one phone, as a task. Returns at once; get_task gives its variables once it has ended.", f.runFlow),
		newTool("run_suite", access.Submitter, "Run a suite's cases on a matrix of phones. Returns at once; follow the run with get_run.", f.runSuite),
		newTool("get_run", access.Viewer, "Read a run's counts, verdicts and open questions. With wait_seconds, wait for it to ask or to end. Each attempt is a task, for get_task and answer_task.", f.getRun),
		newTool("cancel_run", access.Submitter, "Stop a run and its attempts.", f.cancelRun),
	}
}

// Attachments is the argument that carries files, since an agent may name none on fleetd's disk.
type Attachments struct {
	Files map[string]document `json:"files,omitempty" maxProperties:"1000" doc:"The content of each flow, task or CSV file that it names, by its relative path."`
}

// load reads the document in an argument, whose paths lead only to the attachments.
func (a Attachments) load(field, name string, main document) (taskfile.Suite, error) {
	files := taskfile.Uploads{}
	for _, given := range slices.Sorted(maps.Keys(a.Files)) {
		clean := path.Clean(strings.ReplaceAll(strings.TrimSpace(given), `\`, "/"))
		if _, twice := files[clean]; twice {
			return taskfile.Suite{}, wire.Invalid("files: %.80q is given twice; keep one", clean)
		}
		files[clean] = []byte(a.Files[given])
	}
	for files[name] != nil {
		name = "_" + name
	}
	files[name] = []byte(main)
	suite, err := files.LoadSuite(name)
	if err != nil {
		return suite, invalid(field, err)
	}
	return suite, nil
}

type flowArguments struct {
	Flow document `json:"flow" doc:"A stored flow's name, or a flow itself: start_node_id, and nodes by key, each with type, params and next."`
	Attachments
	Terms
}

func (f front) runFlow(ctx context.Context, in flowArguments) (taskState, error) {
	chosen := task.Flow{Name: strings.TrimSpace(string(in.Flow))}
	if strings.ContainsAny(chosen.Name, ":{") { // which no name holds
		suite, err := in.load("flow", "flow.json", in.Flow)
		if err != nil {
			return taskState{}, err
		}
		// Only a flow's own file is its case's file too. A task that names one has settings, which would be lost.
		first := suite.Cases[0]
		if first.Task.Flow == nil || first.Task.Flow.Name != first.File || !suite.Plain {
			return taskState{}, wire.Invalid("flow: it lacks start_node_id and nodes, so it is no flow; give a task or a suite to run_suite")
		}
		chosen = *first.Task.Flow
	}
	return f.submit(ctx, part{"flow", func(s *task.Spec) { s.Flow = new(chosen) }}, in.Terms)
}

type suiteArguments struct {
	Suite document `json:"suite" doc:"A suite as YAML or JSON: name, cases (each with a goal or a flow, and expect), and optionally app, matrix, retries and install: [{build: NAME}]."`
	Attachments
	Placement
}

type runState struct {
	ID     string      `json:"run_id"`
	Status task.Status `json:"status"`
	Counts run.Counts  `json:"counts"`
}

func (f front) runSuite(ctx context.Context, in suiteArguments) (runState, error) {
	on, key, err := in.read()
	if err != nil {
		return runState{}, err
	}
	suite, err := in.load("suite", "suite.yaml", in.Suite)
	if err != nil {
		return runState{}, err
	}
	spec := suite.Spec
	spec.On = taskfile.SharedSelector(spec.Cases)
	taskfile.ShareFlows(&spec)
	whole := spec
	spec.On = maps.Clone(spec.On)
	maps.Copy(spec.On, on)
	accepted, _, err := f.Service.SubmitRun(ctx, spec, key)
	culprit := "suite"
	if refusal, refused := errors.AsType[*wire.Refusal](err); refused && refusal.Status == http.StatusUnprocessableEntity && len(on) > 0 {
		if _, err := f.Service.PlanRun(ctx, whole); err == nil {
			culprit = "selector"
		}
	}
	return runState{accepted.ID, accepted.Status, accepted.Counts},
		culprits{http.StatusUnprocessableEntity: culprit, http.StatusNotFound: "suite", http.StatusConflict: "idempotency_key"}.name(err)
}

// RunID is the argument that names a run.
type RunID struct {
	ID string `json:"run_id"`
}

type getRunArguments struct {
	RunID
	Verdict run.Verdict `json:"verdict,omitempty" enum:"passed,flaky,failed,fleet_error,not_run" doc:"List only the cases with this verdict."`
	Page
	Patience
}

type runView struct {
	runState
	Suite    string        `json:"suite"`
	Reason   string        `json:"reason,omitempty"`
	Warnings []string      `json:"warnings,omitempty"`
	Causes   []cause       `json:"failure_groups"`
	Waiting  []waitingTask `json:"waiting_for_user"`
	Cases    []run.Result  `json:"cases"`
	Next     *int          `json:"next_offset"`
}

type cause struct {
	Cause string    `json:"cause"`
	Blame run.Blame `json:"blame"`
	Count int       `json:"count"`
}

type waitingTask struct {
	ID       string        `json:"task_id"`
	Question *questionView `json:"question"`
}

func (f front) getRun(ctx context.Context, in getRunArguments) (runView, error) {
	if err := f.Service.CheckRun(in.ID); err != nil {
		return runView{}, unknown("run_id", err)
	}
	in.await(ctx, func(ctx context.Context, enough func()) error {
		return f.Service.Runs.Watch(ctx, in.ID, 0, func(update run.Update) {
			if update.Question != nil {
				enough()
			}
		})
	})
	now, err := f.Service.Run(ctx, in.ID)
	if err != nil {
		return runView{}, err
	}
	view := runView{runState: runState{now.ID, now.Status, now.Counts}, Suite: now.Suite, Reason: now.Reason, Warnings: now.Warnings, Causes: []cause{}, Waiting: []waitingTask{}}
	view.Cases, view.Next = pageOf(slices.DeleteFunc(slices.Clone(now.Cases), func(c run.Result) bool { return in.Verdict != "" && c.Verdict != in.Verdict }), in.Page)
	for _, group := range now.Failures[:min(len(now.Failures), pageSize)] {
		view.Causes = append(view.Causes, cause{group.Cause, group.Blame, len(group.Cases)})
	}
	waiting, err := f.Service.List(ctx, wire.Filter{Run: now.ID, Status: []task.Status{task.WaitingForUser}, Limit: pageSize})
	for _, attempt := range waiting {
		if attempt.Question != nil {
			view.Waiting = append(view.Waiting, waitingTask{attempt.ID, questionOf(*attempt.Question)})
		}
	}
	return view, err
}

func (f front) cancelRun(ctx context.Context, in RunID) (runState, error) {
	now, err := f.Service.CancelRun(ctx, in.ID)
	if err == nil {
		access.Note(ctx, now.ID)
	}
	return runState{now.ID, now.Status, now.Counts}, culprits{http.StatusNotFound: "run_id", http.StatusConflict: "run_id"}.name(err)
}

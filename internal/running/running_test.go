package running_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/phonefleet/phonefleet/internal/natstest"
	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/running"
	"github.com/phonefleet/phonefleet/internal/running/runningtest"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

const runID = "run-1"

// absentTemporal leaves the driving to the test.
type absentTemporal struct{ client.Client }

func (absentTemporal) ExecuteWorkflow(context.Context, client.StartWorkflowOptions, any, ...any) (client.WorkflowRun, error) {
	return nil, nil
}

func (absentTemporal) DescribeWorkflowExecution(ctx context.Context, _, _ string) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

// opener returns a function that starts a server anew on one store. Each call of Drive makes one step.
func opener(t *testing.T, fleet *runningtest.Fleet) func() *running.Runs {
	stored, err := store.Open(t.Context(), natstest.Start(t)())
	if err != nil {
		t.Fatal(err)
	}
	return func() *running.Runs {
		runs, err := running.Open(t.Context(), running.Options{Store: stored, Attempts: fleet, Pool: fleet, Temporal: absentTemporal{}, Stretch: -time.Second})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(runs.Close)
		return runs
	}
}

func TestRestartAtAnyPointCountsAndStreamsEachCaseOnce(t *testing.T) {
	const cases, models = 30, 2
	random, crash := rand.New(rand.NewPCG(1, 2)), errors.New("crash")
	fleet := runningtest.NewFleet(4, models)
	fleet.Trouble = func() error {
		if random.IntN(6) == 0 {
			return crash
		}
		return nil
	}
	open := opener(t, fleet)
	runs := open()
	runningtest.Submit(t, runs, runID, cases)

	var streamed []string
	var driven task.Driven
	for steps := 0; !driven.Status.Final(); steps++ {
		var err error
		if driven, err = runs.Drive(t.Context(), task.DriveInput{Run: runID}); err != nil && !errors.Is(err, crash) || steps > 1000 {
			t.Fatalf("step %d: %v", steps, err)
		}
		// The first counts follow the cases that have been decided so far.
		watching, hangUp := context.WithCancel(t.Context())
		_ = runs.Watch(watching, runID, len(streamed), func(update run.Update) {
			if update.Case == nil {
				hangUp()
			} else if streamed = append(streamed, update.Case.Name+update.Case.Cell); update.Seq != len(streamed) {
				t.Errorf("seq %d is the stream's case %d", update.Seq, len(streamed))
			}
		})
		if hangUp(); random.IntN(2) == 0 {
			runs.Close()
			runs = open()
		}
	}

	ended, err := runs.Run(t.Context(), runID)
	if want := (run.Counts{Total: cases * models, Passed: cases * models}); err != nil || ended.Counts != want || fleet.Ran() != want.Total {
		t.Fatalf("got %+v after %d tasks (%v), want %+v", ended.Counts, fleet.Ran(), err, want)
	}
	if distinct := len(slices.Compact(slices.Sorted(slices.Values(streamed)))); distinct != cases*models || len(streamed) != distinct {
		t.Errorf("the stream had %d cases, %d of them distinct; want %d", len(streamed), distinct, cases*models)
	}
	if past, err := runs.History(t.Context(), runID); err != nil || len(past.Cases) != cases*models || past.Cases[0].Verdicts != "P" {
		t.Errorf("the history is %+v (%v), want one pass for each case", past, err)
	}
}

func TestStaleDriverStartsNothing(t *testing.T) {
	fleet := runningtest.NewFleet(1, 1)
	open := opener(t, fleet)
	stale := open()
	runningtest.Submit(t, stale, runID, 10)
	if _, err := stale.Summary(t.Context(), runID); err != nil { // it now holds a view of the run
		t.Fatal(err)
	}
	if _, err := open().Drive(t.Context(), task.DriveInput{Run: runID}); err != nil {
		t.Fatal(err)
	}
	fleet.Trouble = func() error {
		t.Error("the stale driver submitted a task")
		return nil
	}
	if _, err := stale.Drive(t.Context(), task.DriveInput{Run: runID}); !errors.Is(err, store.ErrExists) {
		t.Errorf("the stale driver got %v, want %v", err, store.ErrExists)
	}
}

func TestOpenRunsAreListedInOrderAndSayThatTheyArePartial(t *testing.T) {
	runs := opener(t, runningtest.NewFleet(1, 1))()
	input := store.RunInput{Spec: run.Spec{Name: "suite", Partial: true, Cases: []run.Case{{Name: "login"}}}}
	for _, id := range []string{"run-3", "run-2", "run-1"} {
		if err := runs.Accept(t.Context(), running.Submission{ID: id, Input: input}); err != nil {
			t.Fatal(err)
		}
	}
	if shown, err := runs.Summary(t.Context(), runID); err != nil || !shown.Partial {
		t.Errorf("the summary is %+v (%v), want a partial run", shown, err)
	}
	if ids := runs.Unfinished(); len(ids) != 3 || !slices.IsSorted(ids) {
		t.Errorf("the open runs are %v, want all three in order", ids)
	}
}

package report

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

var (
	_     Source = (*client.Client)(nil)
	night        = time.Date(2026, 3, 2, 2, 0, 7, 500, time.UTC)
)

// evidence is a Source that has the same for every task.
type evidence struct {
	task      task.Task
	events    []task.Event
	artifacts []task.Artifact
	content   map[string][]byte
	started   map[string]time.Time
	down      error

	calls, busy, busiest atomic.Int64
}

func (e *evidence) Task(_ context.Context, id string) (task.Task, error) {
	e.calls.Add(1)
	e.busiest.Store(max(e.busiest.Load(), e.busy.Add(1)))
	defer e.busy.Add(-1)
	time.Sleep(100 * time.Microsecond)
	t := e.task
	t.ID = id
	return t, e.down
}

func (e *evidence) Events(_ context.Context, id string, _ int) (events []task.Event, _ error) {
	e.calls.Add(1)
	for i, event := range e.events {
		event.Time = e.started[id].Add(time.Duration(i) * 1300 * time.Millisecond)
		events = append(events, event)
	}
	return events, e.down
}

func (e *evidence) Artifacts(context.Context, string) ([]task.Artifact, error) {
	e.calls.Add(1)
	return e.artifacts, e.down
}

func (e *evidence) Artifact(_ context.Context, _, name string) (io.ReadCloser, error) {
	if content, ok := e.content[name]; ok {
		return io.NopCloser(bytes.NewReader(content)), nil
	}
	return nil, wire.NotFound("it has expired")
}

func (e *evidence) add(artifact task.Artifact, content []byte) {
	artifact.Bytes = int64(len(content))
	e.artifacts, e.content[artifact.Name] = append(e.artifacts, artifact), content
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func read(dir string, name ...string) string {
	return string(must(os.ReadFile(filepath.Join(dir, filepath.Join(name...)))))
}

// shopping pictures a walk through a simulated phone's shop. Every text of the app ends in suffix.
func shopping(t *testing.T, suffix string) *evidence {
	rack := must(sim.Start(sim.Options{Android: 1}))
	defer func() { _ = rack.Close() }()
	phone, e := rack.Phones()[0].Handset(), &evidence{content: map[string][]byte{}, started: map[string]time.Time{}}
	shop, _ := phone.App(apps.ShopID)
	must(phone.Launch(t.Context(), shop, ""))
	picture := func(artifact task.Artifact) {
		var png bytes.Buffer
		check(t, phone.Screen().WritePNG(&png))
		artifact.Kind = task.ScreenshotArtifact
		e.add(artifact, png.Bytes())
	}
	for i, move := range []struct {
		row   int
		typed string
	}{{0, "qa@example.com"}, {1, apps.ShopPassword}, {2, ""}, {5, ""}} {
		item, step := phone.Screen().Items[move.row], i+1
		area := item.Bounds
		picture(task.Artifact{Name: fmt.Sprintf("step-%d.png", step), Step: step, Target: &[4]int{area.Min.X, area.Min.Y, area.Max.X, area.Max.Y}})
		middle, did := area.Min.Add(area.Size().Div(2)), fmt.Sprintf("Tap %q", item.Label)
		check(t, phone.Touch(t.Context(), middle, middle, 0))
		if move.typed != "" {
			check(t, phone.Type(t.Context(), move.typed))
			did = fmt.Sprintf("Type into %q", item.Label)
		}
		e.events = append(e.events, task.Event{Type: task.SnapshotObserved, Step: step, Message: "Saw com.example.shop"},
			task.Event{Type: task.MutationResolved, Step: step, Message: did + suffix})
	}
	picture(task.Artifact{Name: "last.png"})
	tree := adapters.Screen{Package: apps.ShopID}
	for i, item := range phone.Screen().Items {
		tree.Elements = append(tree.Elements, adapters.Element{Path: fmt.Sprint("0.", i), Role: "button", Label: item.Label + suffix, ID: item.ID})
	}
	e.add(task.Artifact{Name: "tree.json", Kind: task.TreeArtifact}, must(json.Marshal(tree)))
	e.add(task.Artifact{Name: "log.txt", Kind: task.LogArtifact}, []byte("03-02 02:01:11.204  4312  4312 I Shop: signed in"+suffix))
	e.add(task.Artifact{Name: "crash.txt", Kind: task.CrashArtifact}, []byte("FATAL EXCEPTION: main\njava.lang.IllegalStateException: no price"+suffix+"\n\tat com.example.shop.Basket.total(Basket.kt:88)"))
	e.add(task.Artifact{Name: "video.mp4", Kind: task.VideoArtifact}, []byte("not played"))
	e.task = task.Task{
		Spec: task.Spec{Goal: "Sign in and add the mug to the basket" + suffix},
		Evidence: []task.Evidence{
			{Requirement: `the text "Shop"`, Satisfied: true, Observed: "Shop"}, {Requirement: `the text "1 item"`, Observed: "Basket is empty" + suffix},
		},
		Tests:  []task.Test{{Class: "BasketTest", Method: "adds", Status: "passed"}, {Class: "BasketTest", Method: "totals", Status: "failed", Message: "expected 12.00" + suffix}},
		Repair: &task.Repair{Misfits: []string{`step 3: "Sign in" is gone`}, Diff: "@@ -3 +3 @@\n-tap Sign in\n+tap Log in" + suffix + "\n"},
	}
	return e
}

// A script builds a run whose attempts follow each other on each phone.
type script struct {
	run.Run
	free     map[string]time.Time
	attempts int
}

func newScript() *script {
	return &script{free: map[string]time.Time{}, Run: run.Run{
		ID: "run-7k2m9xq4", Suite: "nightly", Status: task.Succeeded, CreatedAt: night, FinishedAt: night, SubmittedBy: "ci", Schedule: "nightly",
		Builds: []run.Build{{Name: "shop-main", Digest: "9f2c41d07be3a6558c01"}}, TemporalUI: "http://127.0.0.1:1/workflows/", TraceUI: "http://127.0.0.1:1/trace/{trace_id}",
	}}
}

func (s *script) attempt(cell int, purpose string, failure *task.Failure) run.Attempt {
	s.attempts++
	a := run.Attempt{
		Task: fmt.Sprintf("task-%06d", s.attempts), Purpose: purpose, Status: task.Succeeded, Failure: failure, Verified: failure == nil, Steps: 4,
		Model: s.Cells[cell].Name, TraceID: "4bf92f3577b34da6a3ce929d0e0e4736",
	}
	for place := range 2 {
		if phone := fmt.Sprintf("rack%d-%02d", place+1, cell+1); a.Device == "" || s.free[phone].Before(s.free[a.Device]) {
			a.Device = phone
		}
	}
	if a.StartedAt = s.free[a.Device]; a.StartedAt.IsZero() {
		a.StartedAt = night
	}
	a.FinishedAt = a.StartedAt.Add(time.Duration(30+s.attempts*37%61) * time.Second)
	if s.free[a.Device] = a.FinishedAt.Add(time.Second); a.FinishedAt.After(s.FinishedAt) {
		s.FinishedAt = a.FinishedAt
	}
	if failure != nil {
		a.Status = task.Failed
	}
	return a
}

// add gives the result an attempt for each failure, where nil is a pass.
func (s *script) add(cell int, result run.Result, failures ...*task.Failure) {
	result.Cell, result.File, result.Line = s.Cells[cell].Name, "suite.yaml", 14
	result.Rerun = fmt.Sprintf("fleetctl submit suite.yaml --case '%s' --on model=%s", result.Name, result.Cell)
	for i, failure := range failures {
		result.Attempts = append(result.Attempts, s.attempt(cell, []string{"first", "retry"}[min(i, 1)], failure))
	}
	if result.Blame == run.BlameBuild {
		result.Experiments = []run.Attempt{s.attempt(cell, "last_good_build", nil)}
	}
	if result.Blame != "" {
		result.Reason = failures[0].Message
		g := 0
		for g < len(s.Failures) && s.Failures[g].Cause != result.Reason {
			g++
		}
		if g == len(s.Failures) {
			s.Failures = append(s.Failures, run.Group{Cause: result.Reason, Blame: result.Blame})
		}
		s.Failures[g].Cases = append(s.Failures[g].Cases, len(s.Cases))
	}
	s.Cases, s.Counts.Total = append(s.Cases, result), s.Counts.Total+1
	*map[run.Verdict]*int{
		run.Passed: &s.Counts.Passed, run.Flaky: &s.Counts.Flaky, run.Failed: &s.Counts.Failed, run.FleetError: &s.Counts.FleetError, run.NotRun: &s.Counts.NotRun,
	}[result.Verdict]++
	if result.KnownFailure != "" {
		s.Counts.KnownFailures++
	}
	if result.Gates {
		s.Status, s.ExitCode = task.Failed, 1
	}
}

// nightly has every kind of result, if it has at least 7 cases and 2 cells. Every text of the app ends in suffix.
func nightly(cases, cells int, suffix string) run.Run {
	s := newScript()
	models := []string{"pixel-8", "pixel-6a", "galaxy-s23", "galaxy-a14", "redmi-note-12", "oneplus-11", "moto-g54", "mate-60", "nova-12", "pura-70", "xperia-10", "reno-10"}
	for _, model := range models[:cells] {
		s.Cells = append(s.Cells, run.Cell{Name: model})
	}
	crash := task.Fail(task.AppCrashed, "CRASH", "com.example.shop crashed during the task: IllegalStateException: no price%s", suffix)
	unmet := func(text string) *task.Failure {
		return task.Fail(task.CheckFailed, "EXPECT", "the text %q was not on the screen within 5s%s", text, suffix)
	}
	names := []string{"sign in", "checkout with a saved card", "search: blue mug", "scan a code", "refund", "track a parcel", "change the address", "empty the basket", "sign out"}
	for c := range cases {
		for cell := range cells {
			result, failures := run.Result{Name: names[c%len(names)], Verdict: run.Passed}, []*task.Failure{nil}
			if c >= len(names) {
				result.Name += fmt.Sprintf(" [row %d]", c/len(names))
			}
			result.Name += suffix
			switch kind := c % 100; {
			case kind == 1:
				result.Verdict, result.Gates, failures = run.Failed, true, []*task.Failure{crash, crash}
				result.Blame, result.BlameReason = run.BlameBuild, "it failed on 2 phones, and passed on the last good build"
			case kind == 3 && cell == cells/2:
				result.Verdict, result.Gates, failures = run.Failed, true, []*task.Failure{unmet("Camera ready"), unmet("Camera ready")}
				result.Blame, result.BlameReason = run.BlameModel, "it failed on both phones of this model, and passed on the other models"
			case kind == 2 && cell%5 == 1:
				result.Verdict, failures = run.Flaky, []*task.Failure{unmet("3 results"), nil}
				result.Blame, result.BlameReason = run.BlameFlakyTest, "it failed and then passed on the same build"
			case kind == 4 && cell < 2:
				result.Verdict, result.KnownFailure, result.Blame, failures = run.Failed, "SHOP-412", run.Unsettled, []*task.Failure{unmet("Refund sent")}
			case kind == 5 && cell == cells-1:
				result.Verdict, result.Gates, result.Blame = run.FleetError, true, run.BlameFleet
				failures = []*task.Failure{task.Fail(task.DeviceUnavailable, "PHONE_LOST", "the phone went offline; check its cable")}
			case kind == 6 && cell == cells-1:
				result.Verdict, result.Gates, result.Reason, failures = run.NotRun, true, "the run timed out first", nil
			}
			s.add(cell, result, failures...)
		}
	}
	return s.Run
}

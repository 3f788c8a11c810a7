package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/natstest"
	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

type stores struct {
	*Store
	t    testing.TB
	ctx  context.Context
	runs *Runs
}

func openStores(t testing.TB) stores {
	s := stores{t: t, ctx: t.Context()}
	var err error
	s.Store, err = Open(s.ctx, natstest.Start(t)())
	s.ok(err)
	s.runs, err = s.OpenRuns(s.ctx)
	s.ok(err)
	return s
}

func (s stores) ok(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func digestOf(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

// upload stores a file whose content is its name.
func (s stores) upload(name string) []task.Package {
	s.ok(s.PutFile(s.ctx, digestOf(name), strings.NewReader(name)))
	return []task.Package{{Files: []task.File{{Name: "app.apk", SHA256: digestOf(name)}}}}
}

func (s stores) push(name, file string) string {
	apps := s.upload(file)
	s.ok(s.PutBuild(s.ctx, task.Build{Name: name, Digest: task.DigestOf(apps...), Apps: apps, PushedAt: time.Now()}))
	return task.DigestOf(apps...)
}

// addTask stores a task with something of every kind, and returns a reference to its last screen.
func (s stores) addTask(id string, steps int) (screen string) {
	s.ok(errorOf(s.CreateTask(s.ctx, Record{Task: task.Task{ID: id}})))
	for step := range steps {
		call := task.Call{Task: id, Attempt: 1, Step: step}
		s.ok(s.AddEvent(s.ctx, id, task.Event{Type: task.ActionSelected, Attempt: 1, Step: step}))
		s.ok(s.PutEntry(s.ctx, JournalKey(call, MainBranch), Entry{Summary: "Tap Pay"}))
		checkpoint, _ := s.Checkpoint(s.ctx, call, task.MainFlow)
		checkpoint.State = &flow.State{}
		s.ok(s.SaveCheckpoint(s.ctx, checkpoint))
		var err error
		screen, err = s.PutExhibit(s.ctx, call, task.Artifact{Name: fmt.Sprint("step-", step), Kind: "screen"}, bytes.NewReader(make([]byte, 200<<10)))
		s.ok(err)
	}
	return screen
}

func (s stores) sweep(before time.Time) Swept {
	s.t.Helper()
	swept, err := s.Sweep(s.ctx, before)
	s.ok(err)
	return swept
}

func (s stores) wantEmpty(except ...string) {
	s.t.Helper()
	sizes, err := s.Sizes(s.ctx)
	s.ok(err)
	if maps.DeleteFunc(sizes, func(name string, bytes int64) bool { return bytes == 0 || slices.Contains(except, name) }); len(sizes) > 0 {
		s.t.Errorf("these bytes are left: %v", sizes)
	}
}

func TestADroppedTaskLeavesNothingAndTakesNothingElse(t *testing.T) {
	s := openStores(t)
	gone, kept := s.addTask("task-1", 2), s.addTask("task-10", 2)
	s.ok(errorOf(s.runs.Create(s.ctx, RunRecord{Run: run.Run{ID: "run-1"}}, RunInput{})))
	queue, err := s.js.CreateKeyValue(s.ctx, jetstream.KeyValueConfig{Bucket: queueBucket})
	s.ok(err)
	s.ok(queue.Delete(s.ctx, "task-1"))
	s.ok(s.DropTask(s.ctx, "task-1"))
	if swept := s.sweep(time.Now().Add(-time.Hour)); swept != (Swept{}) {
		t.Errorf("what is young was swept: %+v", swept)
	}
	if swept := s.sweep(time.Now()); swept != (Swept{Artifacts: 2, Bytes: 400 << 10}) {
		t.Errorf("swept %+v", swept)
	}
	if err := errorOf(s.Artifact(s.ctx, gone)); !errors.Is(err, jetstream.ErrObjectNotFound) {
		t.Errorf("the dropped task's screen gives %v", err)
	}
	s.ok(errorOf(s.Artifact(s.ctx, kept)))
	s.ok(errorOf(s.runs.Input(s.ctx, "run-1")))
	if journal, err := s.Journal(s.ctx, "task-10"); len(journal) != 2 {
		t.Errorf("the other task's journal is %v, %v", journal, err)
	}
	s.ok(s.DropTask(s.ctx, "task-10"))
	s.ok(s.runs.Drop(s.ctx, "run-1"))
	s.sweep(time.Now())
	s.wantEmpty()
}

func TestFilesAndBuildsStayWhileAnythingRefersToThem(t *testing.T) {
	s := openStores(t)
	byDigest := func(digest string) task.Spec {
		return task.Spec{Install: []task.Package{{Build: "main", Digest: digest}}}
	}
	suite := func(spec task.Spec) run.Spec { return run.Spec{Cases: []run.Case{{Task: spec}}} }
	record := func(name string) string {
		s.upload(name)
		version, err := s.PutVersion(s.ctx, Version{Flow: digestOf(name)})
		s.ok(err)
		return version
	}
	s.upload("unused")
	s.push("main", "superseded")
	s.ok(s.NoteGoodBuild(s.ctx, "main", "nightly", s.push("main", "last good")))
	scheduled, err := s.PutScheduledSpec(s.ctx, suite(byDigest(strings.ToUpper(s.push("main", "scheduled")[:8]))))
	s.ok(err)
	s.ok(s.PutSchedule(s.ctx, Schedule{Name: "nightly", Spec: scheduled}))
	s.ok(errorOf(s.runs.Create(s.ctx, RunRecord{Run: run.Run{ID: "run-1"}}, RunInput{Spec: suite(byDigest(s.push("main", "of a run")))})))
	s.push("main", "newest")
	s.ok(s.PutFlow(s.ctx, Flow{Name: "saved", Spec: task.Spec{Install: s.upload("of a flow")}}))
	s.ok(s.CreateRecording(s.ctx, Current{Key: "goal", Version: record("recorded")}))
	s.ok(errorOf(s.CreateTask(s.ctx, Record{Task: task.Task{
		ID: "task-1", Spec: task.Spec{Install: s.upload("of a task")}, Recordings: []task.Recorded{{Version: record("proposed")}},
	}})))
	s.upload("being submitted")
	before := time.Now()
	s.ok(errorOf(s.HasFile(s.ctx, digestOf("being submitted"))))
	s.upload("young")

	all := []string{"unused", "superseded", "last good", "scheduled", "of a run", "newest", "of a flow", "recorded", "of a task", "proposed", "being submitted", "young"}
	want := func(builds int, gone ...string) {
		t.Helper()
		for _, name := range all {
			if data, err := s.Artifact(s.ctx, fileName(digestOf(name))); (string(data) == name) == slices.Contains(gone, name) {
				t.Errorf("the file %q reads as %q, %v; want only %q gone", name, data, err, gone)
			}
		}
		if left, err := s.Builds(s.ctx, ""); len(left) != builds {
			t.Errorf("the builds are %v, %v; want %d", left, err, builds)
		}
	}
	s.sweep(before)
	want(4, "unused", "superseded")

	s.ok(errors.Join(s.DropTask(s.ctx, "task-1"), s.runs.Drop(s.ctx, "run-1"), s.DeleteSchedule(s.ctx, "nightly"), s.DeleteScheduledSpec(s.ctx, scheduled)))
	s.sweep(time.Now())
	want(2, "unused", "superseded", "scheduled", "of a run", "of a task", "proposed", "being submitted", "young")

	s.ok(errors.Join(s.DropBuilds(s.ctx, "main"), s.DeleteFlow(s.ctx, "saved"), s.DeleteRecording(s.ctx, "goal")))
	s.sweep(time.Now())
	s.wantEmpty(flowsBucket, recordingsBucket) // they keep the markers of their deletions
}

func TestAnUploadThatIsCutShortLeavesNothing(t *testing.T) {
	s := openStores(t)
	ctx, hangUp := context.WithCancel(s.ctx)
	hangUp()
	if s.PutFile(ctx, digestOf(""), io.MultiReader(bytes.NewReader(make([]byte, 1<<20)), iotest.ErrReader(context.Canceled))) == nil {
		t.Fatal("half a file was stored")
	}
	s.wantEmpty()

	// After a crash its chunks stay, until they are too old to be those of an upload under way.
	s.ok(errorOf(s.js.Publish(s.ctx, "$O.artifacts.C.cutshort", make([]byte, 1000))))
	screen := s.addTask("task-1", 1)
	size := func() int64 {
		sizes, err := s.Sizes(s.ctx)
		s.ok(err)
		return sizes[artifactsBucket]
	}
	whole := size()
	if s.sweep(time.Now()); size() != whole {
		t.Error("an upload under way lost its chunks")
	}
	if s.sweep(time.Now().Add(longestUpload)); size() > whole-1000 {
		t.Error("the loose chunk is still there")
	}
	s.ok(errorOf(s.Artifact(s.ctx, screen)))
}

// BenchmarkPrune deletes tasks of ten steps, each with a screen of 200 kB.
func BenchmarkPrune(b *testing.B) {
	s := openStores(b)
	for i := range b.N {
		s.addTask(fmt.Sprint("task-", i), 10)
	}
	b.ResetTimer()
	for i := range b.N {
		s.ok(s.DropTask(s.ctx, fmt.Sprint("task-", i)))
	}
	s.sweep(time.Now())
	s.wantEmpty()
}

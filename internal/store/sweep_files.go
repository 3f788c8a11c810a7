package store

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/phonefleet/phonefleet/internal/rawstream"
	"github.com/phonefleet/phonefleet/internal/task"
)

// fileUses spare a file between a submission's check that it is there and the record that refers to it.
type fileUses struct {
	mu   sync.Mutex
	last map[string]time.Time // by digest
}

// useFile looks a file up, and keeps a sweep that is under way from dropping it.
func (s *Store) useFile(ctx context.Context, digest string) (*jetstream.ObjectInfo, error) {
	if s.js == nil { // a host does not sweep
		return s.artifacts.GetInfo(ctx, fileName(digest))
	}
	s.uses.mu.Lock()
	defer s.uses.mu.Unlock()
	info, err := s.artifacts.GetInfo(ctx, fileName(digest))
	if s.uses.last == nil {
		s.uses.last = map[string]time.Time{}
	}
	if err == nil {
		s.uses.last[digest] = time.Now()
	}
	return info, err
}

// unclaimed are the old files and builds to which no reference has been found yet.
// Any digest in a record counts as one, so a field that a later release adds keeps its files too.
type unclaimed struct {
	files  map[string]object        // by digest
	builds map[string][]storedBuild // by digest
	// versions are the recordings whose flows have been claimed.
	versions map[string]bool
}

type storedBuild struct {
	task.Build
	stored rawstream.Message
}

func (u *unclaimed) claim(record []byte) {
	const digestLength = 64
	var beforeLast, last []byte
	for text := range bytes.SplitSeq(record, []byte(`"`)) {
		if len(text) == digestLength {
			delete(u.files, string(text))
		}
		if string(beforeLast) == "digest" && len(text) > 0 { // a stored suite may give only a build's first digits
			u.claimBuilds(strings.ToLower(string(text)))
		}
		beforeLast, last = last, text
	}
}

func (u *unclaimed) claimBuilds(prefix string) {
	for digest, builds := range u.builds {
		if strings.HasPrefix(digest, prefix) {
			delete(u.builds, digest)
			for _, build := range builds {
				u.claimFilesOf(build.Build)
			}
		}
	}
}

func (u *unclaimed) claimFilesOf(build task.Build) {
	for _, app := range build.Apps {
		for _, file := range app.Files {
			delete(u.files, file.SHA256)
		}
	}
}

func (w *sweep) sweepFiles(ctx context.Context, artifacts objects, old []object) error {
	u := &unclaimed{files: map[string]object{}, builds: map[string][]storedBuild{}, versions: map[string]bool{}}
	w.uses.mu.Lock()
	maps.DeleteFunc(w.uses.last, func(_ string, at time.Time) bool { return at.Before(w.before) })
	for _, file := range old {
		if digest, isFile := strings.CutPrefix(file.Name, fileName("")); isFile && w.uses.last[digest].IsZero() {
			u.files[digest] = file
		}
	}
	w.uses.mu.Unlock()
	builds, err := w.js.Stream(ctx, "KV_"+buildsBucket)
	if err == nil {
		err = w.findOldBuilds(ctx, builds, u)
	}
	if err == nil {
		err = w.findClaims(ctx, u)
	}
	if err != nil {
		return err
	}
	for _, build := range slices.Concat(slices.Collect(maps.Values(u.builds))...) {
		if err := rawstream.Drop(ctx, builds, build.stored); err != nil {
			return err
		}
		w.Swept.Builds++
	}
	for digest, file := range u.files {
		if err := w.dropUnused(ctx, artifacts, digest, file); err != nil {
			return err
		}
	}
	return nil
}

func (w *sweep) dropUnused(ctx context.Context, artifacts objects, digest string, file object) error {
	w.uses.mu.Lock()
	defer w.uses.mu.Unlock()
	if !w.uses.last[digest].IsZero() {
		return nil
	}
	w.Files++
	return w.drop(ctx, artifacts, file)
}

// findOldBuilds spares the newest under each name, whatever its age.
func (w *sweep) findOldBuilds(ctx context.Context, stream jetstream.Stream, u *unclaimed) error {
	var builds []storedBuild
	newest := map[string]uint64{}
	err := rawstream.Read(ctx, stream, "$KV."+buildsBucket+".build.>", func(message rawstream.Message) error {
		build, err := decode[task.Build](message.Data)
		builds, newest[build.Name] = append(builds, storedBuild{build, message}), message.Seq
		return err
	})
	for _, build := range builds {
		if build.stored.Seq != newest[build.Name] && build.PushedAt.Before(w.before) {
			u.builds[build.Digest] = append(u.builds[build.Digest], build)
		} else {
			u.claimFilesOf(build.Build)
		}
	}
	return err
}

// findClaims reads the small buckets first, and stops as soon as all is claimed.
func (w *sweep) findClaims(ctx context.Context, u *unclaimed) error {
	for _, root := range []struct {
		bucket, keys string
		follow       func(context.Context, *unclaimed, []byte) error
	}{
		{buildsBucket, "good.*", nil},
		{flowsBucket, ">", nil},
		{flowsBucket, "schedule.*", w.followSchedule},
		{recordingsBucket, ">", w.followRecording},
		{runsBucket, ">", w.followRun},
		{tasksBucket, ">", w.followTask},
	} {
		stream, err := w.js.Stream(ctx, "KV_"+root.bucket)
		if err != nil {
			return err
		}
		if err := rawstream.Read(ctx, stream, "$KV."+root.bucket+"."+root.keys, func(message rawstream.Message) error {
			if len(u.files)+len(u.builds) == 0 {
				return rawstream.ErrEnough
			}
			if u.claim(message.Data); root.follow == nil || message.Deleted() {
				return nil
			}
			return root.follow(ctx, u, message.Data)
		}); err != nil {
			return err
		}
	}
	return nil
}

// claimThrough claims what an object refers to. One that is gone, as a schedule's suite is after an update, refers to nothing.
func claimThrough(ctx context.Context, u *unclaimed, objects jetstream.ObjectStore, name string) error {
	ctx, cancel := context.WithTimeout(ctx, objectTimeout)
	defer cancel()
	data, err := objects.GetBytes(ctx, name)
	if u.claim(data); errors.Is(err, jetstream.ErrObjectNotFound) {
		return nil
	}
	return err
}

func (w *sweep) followSchedule(ctx context.Context, u *unclaimed, record []byte) error {
	schedule, err := decode[Schedule](record)
	if err != nil {
		return err
	}
	return claimThrough(ctx, u, w.artifacts, schedule.Spec)
}

func (w *sweep) followRun(ctx context.Context, u *unclaimed, record []byte) error {
	stored, err := decode[RunRecord](record)
	if err != nil {
		return err
	}
	files, err := w.js.ObjectStore(ctx, runFilesBucket)
	if err != nil {
		return err
	}
	return claimThrough(ctx, u, files, stored.Run.ID+"/input")
}

func (w *sweep) followRecording(ctx context.Context, u *unclaimed, record []byte) error {
	current, err := decode[Current](record)
	if err != nil {
		return err
	}
	return w.followVersion(ctx, u, current.Version)
}

func (w *sweep) followTask(ctx context.Context, u *unclaimed, record []byte) error {
	stored, err := decode[struct {
		Task struct{ Recordings []task.Recorded }
	}](record)
	for _, recorded := range stored.Task.Recordings {
		err = errors.Join(err, w.followVersion(ctx, u, recorded.Version), w.followVersion(ctx, u, recorded.Replaces))
	}
	return err
}

func (w *sweep) followVersion(ctx context.Context, u *unclaimed, digest string) error {
	if digest == "" || u.versions[digest] {
		return nil
	}
	u.versions[digest] = true
	return claimThrough(ctx, u, w.artifacts, fileName(digest))
}

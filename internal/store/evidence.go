package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/phonefleet/phonefleet/internal/task"
)

// evidenceBucket indexes the artifacts that people may fetch, so that listing a task's reads no other's.
const evidenceBucket = "evidence"

// An Exhibit is an artifact, and where its content is.
type Exhibit struct {
	task.Artifact
	Attempt int    `json:"attempt"`
	Ref     string `json:"ref"`
}

// PutExhibit stores an artifact's content and lists it, in place of any of that name.
func (s *Store) PutExhibit(ctx context.Context, call task.Call, artifact task.Artifact, content io.Reader) (ref string, err error) {
	ref = fmt.Sprintf("%s/%d/%d/%s-%.8s", call.Task, call.Attempt, call.Step, artifact.Kind, rand.Text())
	stored, err := s.artifacts.Put(ctx, jetstream.ObjectMeta{Name: ref}, content)
	if err != nil {
		return "", err
	}
	artifact.Bytes = int64(stored.Size) //nolint:gosec // no object has exabytes
	data, err := encode(Exhibit{Artifact: artifact, Attempt: call.Attempt, Ref: ref})
	if err == nil {
		_, err = s.evidence.Put(ctx, exhibitKey(call, artifact.Name), data)
	}
	return ref, err
}

func exhibitKey(call task.Call, name string) string {
	return fmt.Sprintf("%s.%d.%s", call.Task, call.Attempt, name)
}

// Exhibit returns what one attempt kept under a name, or ErrNotFound.
func (s *Store) Exhibit(ctx context.Context, call task.Call, name string) (Exhibit, error) {
	exhibit, _, err := get[Exhibit](ctx, s.evidence, exhibitKey(call, name))
	return exhibit, err
}

// Exhibits lists what a task kept on the last phone where it kept anything: the steps in order, and then the rest.
func (s *Store) Exhibits(ctx context.Context, id string) (exhibits []Exhibit, err error) {
	last := 0
	err = scan(ctx, s.evidence, id+".>", func(exhibit Exhibit, _ uint64) {
		exhibits, last = append(exhibits, exhibit), max(last, exhibit.Attempt)
	})
	exhibits = slices.DeleteFunc(exhibits, func(exhibit Exhibit) bool { return exhibit.Attempt != last })
	slices.SortFunc(exhibits, func(a, b Exhibit) int {
		if (a.Step == 0) != (b.Step == 0) {
			return cmp.Compare(b.Step, a.Step)
		}
		return cmp.Or(cmp.Compare(a.Step, b.Step), cmp.Compare(a.Name, b.Name))
	})
	return exhibits, err
}

// OpenArtifact streams what a reference refers to, until ctx ends.
func (s *Store) OpenArtifact(ctx context.Context, ref string) (io.ReadCloser, error) {
	return s.artifacts.Get(ctx, ref)
}

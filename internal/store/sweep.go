package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/phonefleet/phonefleet/internal/rawstream"
)

// longestUpload is how long chunks may lack the object that they belong to.
const longestUpload = 24 * time.Hour

// queueBucket is the device pool's.
const queueBucket = "queue"

// The first group of each is the id of the object's owner.
var (
	taskArtifact = regexp.MustCompile(`^([^/]+)/\d+/\d+/`)
	runFile      = regexp.MustCompile(`^([^/]+)/(input|result)$`)
)

// Swept counts what a Sweep deleted. Bytes are those of its objects.
type Swept struct {
	Artifacts, Builds, Files int
	Bytes                    int64
}

// A sweep looks only at what was written before a time. That is the head of each stream, so it need not read the rest.
type sweep struct {
	*Store
	Swept
	before time.Time
}

// Sweep deletes what was stored before a time and belongs to nothing any more: the artifacts
// of dropped tasks and runs, builds that nothing names, and then files that nothing refers to.
func (s *Store) Sweep(ctx context.Context, before time.Time) (Swept, error) {
	w := &sweep{Store: s, before: before}
	for _, step := range []func(context.Context) error{w.sweepRunFiles, w.sweepArtifacts, w.sweepMarkers} {
		if err := step(ctx); err != nil {
			return w.Swept, err
		}
	}
	return w.Swept, nil
}

// objects are the stream under an object store.
type objects struct {
	jetstream.Stream
	bucket string
}

type object struct {
	jetstream.ObjectInfo
	stored rawstream.Message
}

func (s *Store) objectsOf(ctx context.Context, bucket string) (objects, error) {
	stream, err := s.js.Stream(ctx, "OBJ_"+bucket)
	return objects{stream, bucket}, err
}

func (o objects) chunks(id string) string { return "$O." + o.bucket + ".C." + id }

// each visits the objects, oldest first.
func (o objects) each(ctx context.Context, visit func(object) error) error {
	return rawstream.Read(ctx, o, "$O."+o.bucket+".M.>", func(message rawstream.Message) error {
		found := object{stored: message}
		if err := json.Unmarshal(message.Data, &found.ObjectInfo); err != nil {
			return fmt.Errorf("%s: %w", message.Subject, err)
		}
		return visit(found)
	})
}

// drop takes the chunks last, so that no reader finds an object without them.
func (w *sweep) drop(ctx context.Context, from objects, gone object) error {
	if err := rawstream.Drop(ctx, from, gone.stored); err != nil {
		return err
	}
	w.Bytes += int64(gone.Size) //nolint:gosec // no object has exabytes
	return from.Purge(ctx, jetstream.WithPurgeSubject(from.chunks(gone.NUID)))
}

// dropOrphans drops the old objects whose owner has no record, and returns the other old ones.
func (w *sweep) dropOrphans(ctx context.Context, from objects, owned *regexp.Regexp, owners jetstream.KeyValue) (kept []object, _ error) {
	gone := map[string]bool{}
	err := from.each(ctx, func(old object) error {
		if !old.stored.Time.Before(w.before) {
			return rawstream.ErrEnough
		}
		orphan := old.Deleted
		if match := owned.FindStringSubmatch(old.Name); match != nil && !orphan {
			if _, known := gone[match[1]]; !known {
				_, err := owners.Get(ctx, match[1])
				if gone[match[1]] = errors.Is(err, ErrNotFound); err != nil && !gone[match[1]] {
					return err
				}
			}
			orphan = gone[match[1]]
		}
		if !orphan {
			kept = append(kept, old)
			return nil
		}
		w.Artifacts++
		return w.drop(ctx, from, old)
	})
	return kept, err
}

func (w *sweep) sweepRunFiles(ctx context.Context) error {
	files, err := w.objectsOf(ctx, runFilesBucket)
	if err != nil {
		return err
	}
	runs, err := w.js.KeyValue(ctx, runsBucket)
	if err != nil {
		return err
	}
	kept, err := w.dropOrphans(ctx, files, runFile, runs)
	if err != nil {
		return err
	}
	return w.dropLooseChunks(ctx, files, kept)
}

func (w *sweep) sweepArtifacts(ctx context.Context) error {
	artifacts, err := w.objectsOf(ctx, artifactsBucket)
	if err != nil {
		return err
	}
	kept, err := w.dropOrphans(ctx, artifacts, taskArtifact, w.tasks)
	if err == nil {
		err = w.sweepFiles(ctx, artifacts, kept)
	}
	if err != nil {
		return err
	}
	return w.dropLooseChunks(ctx, artifacts, kept)
}

// dropLooseChunks frees what a crash left of an object that was being written or dropped.
func (w *sweep) dropLooseChunks(ctx context.Context, from objects, kept []object) error {
	ends, loose := map[string]uint64{}, map[string]bool{}
	for _, old := range kept {
		ends[from.chunks(old.NUID)] = old.stored.Seq
	}
	for seq := uint64(1); ; {
		chunk, found, err := rawstream.Next(ctx, from, from.chunks("*"), seq)
		if err != nil {
			return err
		}
		if !found || !chunk.Time.Before(w.before.Add(-longestUpload)) {
			break
		}
		if ends[chunk.Subject] == 0 {
			loose[chunk.Subject] = true
		}
		seq = max(chunk.Seq, ends[chunk.Subject]) + 1
	}
	if len(loose) == 0 {
		return nil
	}
	// A younger object may own them after all.
	err := from.each(ctx, func(owner object) error {
		delete(loose, from.chunks(owner.NUID))
		return nil
	})
	for subject := range loose {
		if err == nil {
			err = from.Purge(ctx, jetstream.WithPurgeSubject(subject))
		}
	}
	return err
}

// sweepMarkers frees what the queue keeps of each task that has left it. A ticket that a crash
// then brings back is dropped as a dead waiter. Other buckets keep their few markers, which
// stop a deleted secret or flow from coming back; graves.go has the reason.
func (w *sweep) sweepMarkers(ctx context.Context) error {
	stream, err := w.js.Stream(ctx, "KV_"+queueBucket)
	if errors.Is(err, jetstream.ErrStreamNotFound) { // no pool has been opened
		return nil
	} else if err != nil {
		return err
	}
	old := func(message rawstream.Message) bool { return message.Time.Before(w.before) }
	return w.readHead(ctx, queueBucket, old, func(_ string, message rawstream.Message) error {
		if message.Deleted() {
			return rawstream.Drop(ctx, stream, message)
		}
		return nil
	})
}

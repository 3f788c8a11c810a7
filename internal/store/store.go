// Package store keeps tasks, their events, the action journal and artifacts in JetStream.
package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/phonefleet/phonefleet/internal/streams"
)

// format is the version of every record that this package writes.
const format = 1

const (
	tasksBucket       = "tasks"
	eventsBucket      = "events"
	journalBucket     = "journal"
	tokensBucket      = "tokens"
	checkpointsBucket = "checkpoints"
	shelfBucket       = "shelf"
	secretsBucket     = "secrets"
	artifactsBucket   = "artifacts"
)

// ShelfBucket is the one bucket that a host may list.
const ShelfBucket = shelfBucket

// Errors that callers tell apart with errors.Is.
var (
	ErrNotFound = jetstream.ErrKeyNotFound
	ErrExists   = jetstream.ErrKeyExists
)

// A Store is safe for concurrent use. A write is on disk when it returns.
type Store struct {
	js                              jetstream.JetStream
	evidence                        jetstream.KeyValue
	tokens, members, flows          jetstream.KeyValue
	tasks, events, journal, secrets jetstream.KeyValue
	checkpoints                     jetstream.KeyValue
	builds, graves                  jetstream.KeyValue
	recordings                      jetstream.KeyValue
	artifacts, shelf                jetstream.ObjectStore
	// rawArtifacts is missing on a host.
	rawArtifacts objects

	uses fileUses
}

// Open creates the buckets that are missing.
func Open(ctx context.Context, conn *nats.Conn) (*Store, error) {
	js, err := streams.Open(ctx, conn)
	if err != nil {
		return nil, err
	}
	if _, err := js.CreateStream(ctx, auditStream); err != nil {
		return nil, fmt.Errorf("opening the audit trail: %w", err)
	}
	s, err := OpenThrough(ctx, js)
	if err == nil {
		s.js = js
		s.graves, err = js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: gravesBucket})
	}
	if err == nil {
		s.rawArtifacts, err = s.objectsOf(ctx, artifactsBucket)
	}
	return s, err
}

// Buckets are JetStream, or a confined host's way to it.
type Buckets interface {
	KeyValue(ctx context.Context, bucket string) (jetstream.KeyValue, error)
	CreateKeyValue(context.Context, jetstream.KeyValueConfig) (jetstream.KeyValue, error)
	CreateObjectStore(context.Context, jetstream.ObjectStoreConfig) (jetstream.ObjectStore, error)
}

// OpenThrough opens a host's store, which has no runs and no audit trail. HostMay says what it reaches.
func OpenThrough(ctx context.Context, js Buckets) (_ *Store, err error) {
	s := &Store{}
	for name, bucket := range map[string]*jetstream.KeyValue{recordingsBucket: &s.recordings, tasksBucket: &s.tasks, evidenceBucket: &s.evidence, buildsBucket: &s.builds, checkpointsBucket: &s.checkpoints, eventsBucket: &s.events, journalBucket: &s.journal, secretsBucket: &s.secrets, tokensBucket: &s.tokens, membersBucket: &s.members, flowsBucket: &s.flows} {
		if *bucket, err = js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: name}); err != nil {
			return nil, fmt.Errorf("opening the %s store: %w", name, err)
		}
	}
	for name, objects := range map[string]*jetstream.ObjectStore{artifactsBucket: &s.artifacts, shelfBucket: &s.shelf} {
		if *objects, err = js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: name}); err != nil {
			return nil, fmt.Errorf("opening the %s store: %w", name, err)
		}
	}
	return s, nil
}

type envelope[T any] struct {
	Format int `json:"format"`
	Value  T   `json:"value"`
}

func encode[T any](value T) ([]byte, error) {
	return json.Marshal(envelope[T]{Format: format, Value: value})
}

func decode[T any](data []byte) (T, error) {
	var stored envelope[T]
	err := json.Unmarshal(data, &stored)
	if stored.Format > format {
		err = fmt.Errorf("a stored record has format %d and this version reads up to %d; upgrade Phonefleet", stored.Format, format)
	}
	return stored.Value, err
}

func get[T any](ctx context.Context, bucket jetstream.KeyValue, key string) (value T, revision uint64, err error) {
	entry, err := bucket.Get(ctx, key)
	if errors.Is(err, jetstream.ErrInvalidKey) {
		err = ErrNotFound
	}
	if err != nil {
		return value, 0, err
	}
	value, err = decode[T](entry.Value())
	return value, entry.Revision(), err
}

func create[T any](ctx context.Context, bucket jetstream.KeyValue, key string, value T) (revision uint64, err error) {
	data, err := encode(value)
	if err != nil {
		return 0, err
	}
	return bucket.Create(ctx, key, data)
}

// scan visits the values whose keys fit the pattern, in the order of their last writes.
func scan[T any](ctx context.Context, bucket jetstream.KeyValue, pattern string, visit func(T, uint64)) error {
	if replicated, ok := bucket.(streams.Scanner); ok {
		return replicated.Scan(ctx, pattern, func(data []byte, revision uint64) error {
			value, err := decode[T](data)
			if err == nil {
				visit(value, revision)
			}
			return err
		})
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watcher, err := bucket.Watch(ctx, pattern, jetstream.IgnoreDeletes())
	if err != nil {
		return err
	}
	defer stopWatching(watcher)
	for entry := range watcher.Updates() {
		if entry == nil {
			return nil
		}
		value, err := decode[T](entry.Value())
		if err != nil {
			return fmt.Errorf("%s %s: %w", bucket.Bucket(), entry.Key(), err)
		}
		visit(value, entry.Revision())
	}
	return errors.Join(fmt.Errorf("reading the %s store was cut short", bucket.Bucket()), ctx.Err())
}

// stopWatching also empties the watcher, whose goroutine would block on a full channel for good.
func stopWatching(watcher jetstream.KeyWatcher) {
	_ = watcher.Stop()
	go func() {
		for range watcher.Updates() { //nolint:revive // draining is the point
		}
	}()
}

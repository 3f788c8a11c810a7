package store

import (
	"context"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// DropTask deletes an ended task, and leaves its artifacts to Sweep. The
// record goes last, so that a new task with its id never finds its journal.
func (s *Store) DropTask(ctx context.Context, id string) error {
	for _, bucket := range []string{journalBucket, checkpointsBucket, evidenceBucket, eventsBucket} {
		if err := purgeKeys(ctx, s.js, bucket, id+".>"); err != nil {
			return err
		}
	}
	return purgeKeys(ctx, s.js, tasksBucket, id)
}

// Drop deletes an ended run, and leaves its input and result to Sweep.
func (r *Runs) Drop(ctx context.Context, id string) error {
	if err := r.DropLog(ctx, id); err != nil {
		return err
	}
	return purgeKeys(ctx, r.js, runsBucket, id)
}

// DropBuilds deletes every build under a name, and leaves their files to Sweep.
func (s *Store) DropBuilds(ctx context.Context, name string) error {
	goods, err := s.GoodBuilds(ctx)
	for _, good := range goods {
		if good.Name == name && err == nil {
			err = purgeKeys(ctx, s.js, buildsBucket, keyOf("good", name+"\n"+good.Suite))
		}
	}
	if err != nil {
		return err
	}
	return purgeKeys(ctx, s.js, buildsBucket, keyOf("build", name)+".*")
}

// purgeKeys leaves no marker behind, as a bucket's own Purge would for each key.
func purgeKeys(ctx context.Context, js jetstream.JetStream, bucket, pattern string) error {
	stream, err := js.Stream(ctx, "KV_"+bucket)
	if err == nil {
		err = stream.Purge(ctx, jetstream.WithPurgeSubject("$KV."+bucket+"."+pattern))
	}
	if err != nil {
		return fmt.Errorf("deleting %s from the %s store: %w", pattern, bucket, err)
	}
	return nil
}

// Sizes returns the bytes that each bucket holds.
func (s *Store) Sizes(ctx context.Context) (map[string]int64, error) {
	sizes := map[string]int64{}
	streams := s.js.ListStreams(ctx)
	for info := range streams.Info() {
		sizes[strings.TrimPrefix(strings.TrimPrefix(info.Config.Name, "KV_"), "OBJ_")] += int64(info.State.Bytes) //nolint:gosec // no bucket has exabytes
	}
	return sizes, streams.Err()
}

// JetStream is for what copies every bucket, whoever owns it.
func (s *Store) JetStream() jetstream.JetStream { return s.js }

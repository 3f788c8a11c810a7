package gateway

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/nats-io/nats.go/jetstream"
)

// A stalledBucket notes each call that reaches it, and answers none until it is released.
type stalledBucket struct {
	jetstream.KeyValue
	release chan struct{}
	mu      sync.Mutex
	reached []verb
}

func (b *stalledBucket) stall(v verb) error {
	b.mu.Lock()
	b.reached = append(b.reached, v)
	b.mu.Unlock()
	<-b.release
	return jetstream.ErrKeyNotFound
}

func (b *stalledBucket) Get(context.Context, string) (jetstream.KeyValueEntry, error) {
	return nil, b.stall(getKey)
}

func (b *stalledBucket) Put(context.Context, string, []byte) (uint64, error) {
	return 0, b.stall(putKey)
}

func TestCallsWaitForAKeysWritesAndNotForItsReads(t *testing.T) {
	for _, c := range []struct{ sent, reached []verb }{
		{[]verb{getKey, getKey, getKey}, []verb{getKey, getKey, getKey}},
		{[]verb{putKey, getKey, putKey}, []verb{putKey}},
		{[]verb{getKey, putKey, putKey}, []verb{getKey, putKey}},
	} {
		synctest.Test(t, func(t *testing.T) {
			bucket := &stalledBucket{release: make(chan struct{})}
			s := &server{js: struct{ jetstream.JetStream }{}, inFlight: map[string]int{}, latest: map[place]chan struct{}{}}
			s.keyBuckets.Store(namesBucket, bucket)
			for _, v := range c.sent {
				s.take(t.Context(), "rack", pack("", call{Verb: v, Bucket: namesBucket, Key: keyOf("rack")}, nil))
				synctest.Wait()
			}
			if !slices.Equal(bucket.reached, c.reached) {
				t.Errorf("of %v, %v reached the stalled bucket, want %v", c.sent, bucket.reached, c.reached)
			}
			close(bucket.release)
			if synctest.Wait(); len(bucket.reached) != len(c.sent) {
				t.Errorf("of %v, only %v arrived in the end", c.sent, bucket.reached)
			}
		})
	}
}

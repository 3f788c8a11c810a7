package streams_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/phonefleet/phonefleet/internal/natstest"
	"github.com/phonefleet/phonefleet/internal/streams"
)

func TestScanAgreesWithAWatch(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, conn := t.Context(), natstest.Start(t)()
	_, err := streams.Prepare(ctx, conn, 0)
	check(err)
	js, err := streams.Open(ctx, conn)
	check(err)
	bucket, err := js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: "journal"})
	check(err)
	random := rand.New(rand.NewPCG(1, 0))
	for round := range 60 {
		for _, pattern := range []string{jetstream.AllKeys, "task0.>", "task1.*", "none.>"} {
			var got, want []string
			check(bucket.(streams.Scanner).Scan(ctx, pattern, func(value []byte, revision uint64) error {
				got = append(got, fmt.Sprint(string(value), "@", revision))
				return nil
			}))
			watcher, err := bucket.Watch(ctx, pattern, jetstream.IgnoreDeletes())
			check(err)
			for entry := <-watcher.Updates(); entry != nil; entry = <-watcher.Updates() {
				want = append(want, fmt.Sprint(string(entry.Value()), "@", entry.Revision()))
			}
			if check(watcher.Stop()); !slices.Equal(got, want) {
				t.Fatalf("round %d, %s: scanned %v, watched %v", round, pattern, got, want)
			}
		}
		switch key := fmt.Sprintf("task%d.%d", random.IntN(2), random.IntN(4)); random.IntN(6) {
		case 0:
			check(bucket.Delete(ctx, key))
		case 1:
			check(bucket.Purge(ctx, key))
		default:
			_, err := bucket.PutString(ctx, key, key)
			check(err)
		}
	}
}

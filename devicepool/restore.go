package devicepool

import (
	"context"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// RevokeAll is for buckets that come from a backup, before a Pool opens them. It empties the queue,
// and raises each phone's epoch past any that was granted since. A phone is then leased again only
// once its host confirms that nothing is in flight. It returns the number of phones.
func RevokeAll(ctx context.Context, js jetstream.JetStream) (int, error) {
	var phones, leases, queue, hosts jetstream.KeyValue
	for name, bucket := range map[string]*jetstream.KeyValue{phonesBucket: &phones, leasesBucket: &leases, queueBucket: &queue, hostsBucket: &hosts} {
		var err error
		if *bucket, err = js.CreateOrUpdateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: name}); err != nil {
			return 0, err
		}
	}
	// A host may have restarted since, and would take its earlier self for a rival.
	for _, name := range []string{queueBucket, hostsBucket} {
		stream, err := js.Stream(ctx, "KV_"+name)
		if err == nil {
			err = stream.Purge(ctx)
		}
		if err != nil {
			return 0, err
		}
	}
	known, err := loadAll[Phone](ctx, phones)
	if err != nil {
		return 0, err
	}
	granted, err := loadAll[leaseRecord](ctx, leases)
	if err != nil {
		return 0, err
	}
	hostOf := map[string]string{}
	for _, record := range granted {
		hostOf[record.Phone] = record.Host
	}
	for _, phone := range known {
		hostOf[phone.ID] = phone.Host
	}
	// No phone is granted a thousand times a second, so the clock outruns every epoch, also after an earlier restore.
	clock := uint64(time.Now().UnixMilli()) //nolint:gosec // it is after 1970
	for phone, host := range hostOf {
		if _, err := changeLease(ctx, leases, phone, func(record *leaseRecord) bool {
			epoch := max(record.Epoch+1, clock)
			if record.State == free {
				record.Lease = Lease{Phone: phone, Host: host}
			}
			record.State, record.Epoch = revoked, epoch
			return true
		}); err != nil {
			return 0, err
		}
	}
	return len(hostOf), nil
}

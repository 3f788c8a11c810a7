// Package streams opens JetStream so that a cluster keeps the promises of a lone server.
//
// By default any replica answers a read, and one that lags would show a lease
// before its revocation, or a journal without its last action. Here only a
// stream's leader answers, and every stream has as many copies as the fleet asks for.
package streams

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// fleetBucket exists only on an external NATS. Its number of replicas is that of all streams.
const fleetBucket = "fleetd"

// Prepare marks the account as a fleet's, and returns the bucket in which its fleetd meet.
// Zero replicas keeps the number, which at first is 3 on a cluster.
func Prepare(ctx context.Context, conn *nats.Conn, replicas int) (jetstream.KeyValue, error) {
	js, err := Open(ctx, conn)
	if err != nil {
		return nil, err
	}
	r, prepared := js.(replicated)
	if !prepared {
		if r = (replicated{JetStream: js, replicas: 1}); conn.ConnectedClusterName() != "" {
			r.replicas = 3
		}
	}
	if replicas != 0 {
		r.replicas = replicas
	}
	return r.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: fleetBucket})
}

// Open is how fleetd gets at JetStream.
func Open(ctx context.Context, conn *nats.Conn) (jetstream.JetStream, error) {
	js, err := jetstream.New(conn)
	if err != nil {
		return nil, err
	}
	marker, err := js.Stream(ctx, keyStream(fleetBucket))
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return js, nil
	} else if err != nil {
		return nil, fmt.Errorf("asking JetStream for its streams: %w", err)
	}
	return replicated{JetStream: js, replicas: marker.CachedInfo().Config.Replicas}, nil
}

func keyStream(bucket string) string { return "KV_" + bucket }

// replicated creates what is missing. Of what exists it changes only the replicas and who answers reads.
type replicated struct {
	jetstream.JetStream
	replicas int
}

func (r replicated) CreateStream(ctx context.Context, config jetstream.StreamConfig) (jetstream.Stream, error) {
	config.Replicas = r.replicas
	return r.ensure(ctx, config.Name, func() error {
		_, err := r.JetStream.CreateStream(ctx, config)
		return err
	})
}

func (r replicated) CreateKeyValue(ctx context.Context, config jetstream.KeyValueConfig) (jetstream.KeyValue, error) {
	config.Replicas = r.replicas
	if _, err := r.ensure(ctx, keyStream(config.Bucket), func() error {
		_, err := r.JetStream.CreateKeyValue(ctx, config)
		return err
	}); err != nil {
		return nil, err
	}
	return r.KeyValue(ctx, config.Bucket)
}

func (r replicated) CreateOrUpdateKeyValue(ctx context.Context, config jetstream.KeyValueConfig) (jetstream.KeyValue, error) {
	return r.CreateKeyValue(ctx, config)
}

func (r replicated) CreateObjectStore(ctx context.Context, config jetstream.ObjectStoreConfig) (jetstream.ObjectStore, error) {
	config.Replicas = r.replicas
	if _, err := r.ensure(ctx, "OBJ_"+config.Bucket, func() error {
		_, err := r.JetStream.CreateObjectStore(ctx, config)
		return err
	}); err != nil {
		return nil, err
	}
	return r.ObjectStore(ctx, config.Bucket)
}

func (r replicated) KeyValue(ctx context.Context, bucket string) (jetstream.KeyValue, error) {
	opened, err := r.JetStream.KeyValue(ctx, bucket)
	if err != nil {
		return nil, err
	}
	stream, err := r.Stream(ctx, keyStream(bucket))
	if err != nil {
		return nil, err
	}
	return keys{KeyValue: opened, stream: stream}, nil
}

func (r replicated) ensure(ctx context.Context, name string, create func() error) (jetstream.Stream, error) {
	stream, err := r.Stream(ctx, name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		if err = create(); err == nil {
			stream, err = r.Stream(ctx, name)
		}
	}
	if err != nil {
		return nil, err
	}
	if config := stream.CachedInfo().Config; config.AllowDirect || config.Replicas != r.replicas {
		config.AllowDirect, config.Replicas = false, r.replicas
		if stream, err = r.UpdateStream(ctx, config); err != nil {
			return nil, err
		}
	}
	return stream, awaitReplicas(ctx, stream)
}

// awaitReplicas lets a node that has just come back catch up, since the watch that loads a bucket may be put on any replica.
func awaitReplicas(ctx context.Context, stream jetstream.Stream) (err error) {
	const silent, patience = 2 * time.Second, 10 * time.Second
	behind := func(peer *jetstream.PeerInfo) bool {
		return peer.Lag > 0 && !peer.Offline && peer.Active > 0 && peer.Active < silent
	}
	deadline := time.Now().Add(patience)
	for info := stream.CachedInfo(); info.Cluster != nil && slices.ContainsFunc(info.Cluster.Replicas, behind); {
		if time.Now().After(deadline) {
			return fmt.Errorf("a replica of %s is still catching up", info.Config.Name)
		}
		time.Sleep(20 * time.Millisecond)
		if info, err = stream.Info(ctx); err != nil {
			return err
		}
	}
	return nil
}

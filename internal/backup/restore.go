package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/streams"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// Limits on the messages that are on their way to the disk at once.
const (
	batchMessages = 256
	batchBytes    = 8 << 20
	batchTimeout  = 2 * time.Minute
)

// Restored says what a restore did.
type Restored struct {
	BackedUpAt    time.Time `json:"backed_up_at"`
	Records       int       `json:"records"`
	FailedTasks   int       `json:"failed_tasks"`
	CancelledRuns int       `json:"cancelled_runs"`
	Phones        int       `json:"phones"`
}

// marker is a stream that exists for as long as a restore has not finished.
const marker = "restoring"

// ErrNotEmpty means that a restore would replace a fleet's data.
var ErrNotEmpty = errors.New("a restore replaces nothing, and NATS already holds a fleet's data")

// CheckFinished refuses stores whose restore was cut short. Their open tasks would act a second time.
func CheckFinished(ctx context.Context, conn *nats.Conn) error {
	js, err := jetstream.New(conn)
	if err == nil {
		_, err = js.Stream(ctx, marker)
	}
	if err == nil {
		return wire.Invalid("a restore was cut short; run `fleetd restore` again")
	} else if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil
	}
	return err
}

// Restore fills a NATS that no fleetd uses, and that is empty but for what an unfinished
// restore left. It then ends all open work, and raises every epoch.
func Restore(ctx context.Context, conn *nats.Conn, from io.Reader) (done Restored, _ error) {
	js, err := streams.Open(ctx, conn)
	if err == nil {
		err = begin(ctx, js)
	}
	if err != nil {
		return done, err
	}
	loading := loader{js: js}
	contents, err := read(from, func(next line) error { return loading.take(ctx, next) })
	if err != nil {
		return done, err
	}
	done.BackedUpAt, done.Records = contents.CreatedAt, contents.Messages
	if done.Phones, err = devicepool.RevokeAll(ctx, js); err != nil {
		return done, err
	}
	stores, err := store.Open(ctx, conn)
	if err == nil {
		done.FailedTasks, done.CancelledRuns, err = stores.EndOpenWork(ctx, contents.CreatedAt)
	}
	if err != nil {
		return done, err
	}
	return done, js.DeleteStream(ctx, marker)
}

// CheckEmpty returns ErrNotEmpty if Restore would.
func CheckEmpty(ctx context.Context, conn *nats.Conn) error {
	js, _ := jetstream.New(conn) // only an option could fail
	_, err := leftovers(ctx, js)
	return err
}

// leftovers returns the streams of an unfinished restore.
func leftovers(ctx context.Context, js jetstream.JetStream) ([]string, error) {
	names, err := streamNames(ctx, js)
	if err == nil && len(names) > 0 && !slices.Contains(names, marker) {
		return nil, ErrNotEmpty
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == marker }), err
}

func begin(ctx context.Context, js jetstream.JetStream) error {
	names, err := leftovers(ctx, js)
	if err == nil {
		_, err = js.CreateStream(ctx, jetstream.StreamConfig{Name: marker})
	}
	for _, name := range names {
		if err == nil {
			err = js.DeleteStream(ctx, name)
		}
	}
	return err
}

type loader struct {
	js      jetstream.JetStream
	pending []jetstream.PubAckFuture
	bytes   int
}

func (l *loader) take(ctx context.Context, next line) error {
	if next.Message == nil || len(l.pending) == batchMessages || l.bytes > batchBytes {
		if err := l.flush(ctx); err != nil {
			return err
		}
	}
	if next.Stream != nil {
		// As a lone server has it. On a cluster, js changes that.
		config := *next.Stream
		config.Replicas, config.Placement, config.Metadata = 1, nil, nil
		config.AllowDirect = strings.HasPrefix(config.Name, "KV_") || strings.HasPrefix(config.Name, "OBJ_")
		if _, err := l.js.CreateStream(ctx, config); err != nil {
			return fmt.Errorf("creating %s: %w", config.Name, err)
		}
	}
	if next.Message == nil {
		return nil
	}
	sent, err := l.js.PublishMsgAsync(next.Message.Again())
	l.pending, l.bytes = append(l.pending, sent), l.bytes+len(next.Message.Data)
	return err
}

func (l *loader) flush(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	for _, sent := range l.pending {
		select {
		case <-sent.Ok():
		case err := <-sent.Err():
			return fmt.Errorf("storing %s: %w", sent.Msg().Subject, err)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	l.pending, l.bytes = nil, 0
	return nil
}

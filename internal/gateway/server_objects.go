package gateway

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/phonefleet/phonefleet/internal/hostcall"
	"github.com/phonefleet/phonefleet/internal/store"
)

const (
	maxObjectBytes = 4 << 30
	// transferTimeout replaces the 5 s that JetStream's client gives a whole object.
	transferTimeout = time.Hour
)

func (s *server) doObject(ctx context.Context, e *exchange) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	defer func() {
		if e.chunks != nil {
			_ = e.chunks.Unsubscribe()
		}
	}()
	bucket, err := opened(ctx, &s.objectBuckets, e.Bucket, s.js.ObjectStore)
	if err != nil {
		return answer{}, err
	}
	var info *jetstream.ObjectInfo
	switch e.Verb {
	case getObject:
		return s.send(ctx, bucket, e)
	case deleteObject:
		return answer{}, bucket.Delete(ctx, e.Key)
	case statObject:
		info, err = bucket.GetInfo(ctx, e.Key)
	case putObject:
		info, err = bucket.Put(ctx, jetstream.ObjectMeta{Name: e.Key}, &upload{ctx: ctx, server: s, exchange: e, rest: e.message.Data})
	default:
		err = e.refuse()
	}
	if err != nil {
		return answer{}, err
	}
	return answer{Size: info.Size}, nil
}

// proceed answers a transfer's latest message, and waits for the next. That comes to a
// subject of its own, so it finds this fleetd among several.
func (s *server) proceed(ctx context.Context, e *exchange, with answer) (err error) {
	if e.chunks == nil {
		if e.chunks, err = s.conn.SubscribeSync(hostcall.Subject(transferKind, e.host) + "." + rand.Text()); err != nil {
			return err
		}
	}
	with.Next = e.chunks.Subject
	e.respond(with, nil)
	ctx, cancel := context.WithTimeout(ctx, objectTimeout)
	defer cancel()
	message, err := e.chunks.NextMsgWithContext(ctx)
	if err != nil {
		return err
	}
	if _, ok := hostcall.Sender(message); !ok {
		return e.refuse()
	}
	next, err := unpack[call](message)
	e.message, e.More = message, next.More
	return err
}

func (s *server) send(ctx context.Context, bucket jetstream.ObjectStore, e *exchange) (answer, error) {
	content, err := bucket.Get(ctx, e.Key)
	if err != nil {
		return answer{}, err
	}
	defer func() { _ = content.Close() }()
	info, err := content.Info()
	for err == nil {
		chunk := answer{Size: info.Size}
		if chunk.body, err = io.ReadAll(io.LimitReader(content, chunkBytes)); err != nil || len(chunk.body) < chunkBytes {
			return chunk, err
		}
		err = s.proceed(ctx, e, chunk)
	}
	return answer{}, err
}

type upload struct {
	*exchange
	ctx    context.Context
	server *server
	rest   []byte
	total  int64
}

func (u *upload) Read(buffer []byte) (int, error) {
	for len(u.rest) == 0 {
		if !u.More {
			return 0, io.EOF
		}
		if err := u.server.proceed(u.ctx, u.exchange, answer{}); err != nil {
			return 0, err
		}
		u.rest = u.message.Data
	}
	n := copy(buffer, u.rest)
	if u.rest, u.total = u.rest[n:], u.total+int64(n); u.total > maxObjectBytes {
		return 0, fmt.Errorf("%s is larger than %d GiB, so it is not kept", u.Key, maxObjectBytes>>30)
	}
	return n, nil
}

// list serves the shelf only. The other buckets are too large to list for a host.
func (s *server) list(ctx context.Context, e *exchange) (done answer, _ error) {
	if e.Bucket != store.ShelfBucket {
		return done, e.refuse()
	}
	bucket, err := opened(ctx, &s.objectBuckets, e.Bucket, s.js.ObjectStore)
	if err != nil {
		return done, err
	}
	infos, err := bucket.List(ctx)
	if err != nil && !errors.Is(err, jetstream.ErrNoObjectsFound) {
		return done, err
	}
	var names []string
	tenancies := s.leases.tenancies(e.host)
	for _, info := range infos {
		if store.HostMay(tenancies, e.Bucket, info.Name, false) {
			names = append(names, info.Name)
		}
	}
	done.body, err = json.Marshal(names)
	return done, err
}

package gateway

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/hostcall"
	"github.com/phonefleet/phonefleet/internal/natstest"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A rack has hosts a and b. Host a has phone pa, held by task ta, and so has b.
type rack struct {
	testing.TB
	server  *nats.Conn
	store   *store.Store
	pool    *devicepool.Pool
	granted chan devicepool.Lease
	a, b    host
}

type host struct {
	Client
	store  *store.Store
	leases *devicepool.Host
	lease  devicepool.Lease
}

func (r *rack) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func newRack(t testing.TB) *rack {
	connectAs, ctx := natstest.StartWithHosts(t), t.Context()
	r := &rack{TB: t, server: connectAs(""), granted: make(chan devicepool.Lease, 1)}
	var err error
	r.store, err = store.Open(ctx, r.server)
	r.ok(err)
	r.pool, err = devicepool.Open(ctx, r.server, devicepool.Options{
		Grace: time.Hour,
		Granted: func(_ context.Context, lease devicepool.Lease, _ devicepool.Phone) error {
			r.granted <- lease
			return nil
		},
		AwaitClose: func(ctx context.Context, _ devicepool.Ticket) error { <-ctx.Done(); return ctx.Err() },
	})
	r.ok(err)
	t.Cleanup(r.pool.Close)
	r.ok(Serve(ctx, r.server))
	for name, h := range map[string]*host{"a": &r.a, "b": &r.b} {
		h.Client = Client{Conn: connectAs(name), Host: name}
		h.Conn.SetErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})
		h.store, err = store.OpenThrough(ctx, h.Client)
		r.ok(err)
		h.leases, err = devicepool.Join(ctx, h.Conn, name, h.KeyValue)
		r.ok(err)
		r.ok(h.leases.Announce(ctx, []devicepool.Phone{{ID: "p" + name, State: devicepool.Ready}}, "", time.Hour))
		r.grant(h, "t"+name)
	}
	return r
}

func (r *rack) grant(h *host, id string) {
	r.ok(errorOf(r.store.CreateTask(r.Context(), store.Record{Task: task.Task{ID: id}})))
	r.ok(r.pool.Enqueue(r.Context(), devicepool.Ticket{Workflow: id, Run: "run", Task: id, Attempt: 2, On: devicepool.Selector{"id": "p" + h.Host}}))
	h.lease = <-r.granted
	r.ok(errorOf(h.leases.Check(r.Context(), h.lease.Phone, h.lease.Epoch, "run")))
}

func TestAHostReachesOnlyWhatItsLeasesCover(t *testing.T) {
	r, ctx := newRack(t), t.Context()
	mine, theirs := task.Call{Task: "ta", Attempt: 2}, task.Call{Task: "tb", Attempt: 2}
	ref, err := r.b.store.PutArtifact(ctx, theirs, "screen", []byte("private"))
	r.ok(err)
	r.ok(errors.Join(r.b.store.Shelf().Put(ctx, "clipboards/pb", nil), r.b.store.Shelf().Put(ctx, "notes/1", nil)))

	s := r.a.store
	r.ok(errors.Join(errorOf(s.Task(ctx, "ta")), s.PutEntry(ctx, store.JournalKey(mine, "main"), store.Entry{}), s.PutPhoneNotes(ctx, "pa", store.PhoneNotes{}),
		s.AddEvent(ctx, "ta", task.Event{Attempt: 2, Type: "x"}), s.AddEvent(ctx, "ta", task.Event{Attempt: 2, Type: "x"}), s.Shelf().Put(ctx, "muted/pa/3", nil)))
	if names, err := s.Shelf().Names(ctx, ""); err != nil || !slices.Equal(names, []string{"muted/pa/3", "notes/1"}) {
		t.Errorf("the shelf lists %v, %v", names, err)
	}
	raw := func(bucket string) jetstream.KeyValue { return keys{client: r.a.Client, bucket: bucket} }
	for what, err := range map[string]error{
		"approve its own task":     errorOf(s.ChangeTask(ctx, "ta", func(*store.Record) bool { return true })),
		"read another's task":      errorOf(s.Task(ctx, "tb")),
		"read another's journal":   errorOf(s.Entry(ctx, store.JournalKey(theirs, "main"))),
		"write another's journal":  s.PutEntry(ctx, store.JournalKey(theirs, "main"), store.Entry{}),
		"rewrite an earlier try":   s.PutEntry(ctx, "ta.1.main.0", store.Entry{}),
		"read a later try":         errorOf(s.Entry(ctx, "ta.3.main.0")),
		"read another's artifact":  errorOf(s.Artifact(ctx, ref)),
		"replace an upload":        s.PutFile(ctx, fmt.Sprintf("%x", sha256.Sum256(nil)), strings.NewReader("")),
		"read another's clipboard": errorOf(s.Shelf().Get(ctx, "clipboards/pb")),
		"write another's notes":    s.PutPhoneNotes(ctx, "pb", store.PhoneNotes{}),
		"push a build":             s.PutBuild(ctx, task.Build{Name: "shop", Digest: "0"}),
		"read a secret":            errorOf(s.Secret(ctx, "PASSWORD")),
		"read a token":             errorOf(s.Token(ctx, "0")),
		"save a flow":              s.PutFlow(ctx, store.Flow{Name: "f"}),
		"take another's name":      errorOf(raw(namesBucket).Put(ctx, keyOf("b"), nil)),
		"overwrite a lease":        errorOf(raw(leasesBucket).Put(ctx, keyOf("pa"), nil)),
		"use an unknown bucket":    errorOf(raw("queue").Get(ctx, "ta.2")),
		"list the artifacts":       errorOf(objects{client: r.a.Client, bucket: "artifacts"}.List(ctx)),
	} {
		if !errors.Is(err, store.ErrOutOfReach) {
			t.Errorf("a host that tries to %s gets %v", what, err)
		}
	}
	if err := r.a.leases.Admit(ctx, r.b.lease, "tap"); !errors.Is(err, devicepool.ErrStaleLease) {
		t.Errorf("acting under another's lease gives %v", err)
	}
}

func TestAHostWritesOnlyIntentsAndConfirmationsIntoALease(t *testing.T) {
	r, ctx := newRack(t), t.Context()
	r.ok(r.a.leases.Admit(ctx, r.a.lease, "tap"))
	edit := func(by, of host, old, changed string) error {
		stored, err := keys{client: of.Client, bucket: leasesBucket}.Get(ctx, keyOf(of.lease.Phone))
		r.ok(err)
		return errorOf(keys{client: by.Client, bucket: leasesBucket}.Update(ctx, stored.Key(), bytes.Replace(stored.Value(), []byte(old), []byte(changed), 1), stored.Revision()))
	}
	r.ok(r.pool.Release(ctx, "tb", 2))
	for what, err := range map[string]error{
		"name another task":       edit(r.a, r.a, `"task":"ta"`, `"task":"tb"`),
		"name it in other case":   edit(r.a, r.a, `"task":"ta"`, `"task":"ta","Task":"tb"`),
		"free what is still held": edit(r.a, r.a, `"held"`, `""`),
		"undo a revocation":       edit(r.b, r.b, `"revoked"`, `"held"`),
		"confirm for another":     edit(r.a, r.b, `"revoked"`, `""`),
	} {
		if !errors.Is(err, store.ErrOutOfReach) {
			t.Errorf("a host that tries to %s gets %v", what, err)
		}
	}
}

func TestAnOutcomeIsJournalledUntilThePhoneIsLeasedAgain(t *testing.T) {
	r := newRack(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	late := func(ctx context.Context, _ devicepool.Lease) error {
		return r.a.store.PutEntry(ctx, "ta.2.main.1", store.Entry{Outcome: task.Unknown})
	}
	go r.a.leases.ConfirmRevocations(ctx, late)
	r.ok(r.pool.Release(ctx, "ta", 2))
	r.grant(&r.a, "next")
	r.ok(errorOf(r.store.Entry(ctx, "ta.2.main.1")))
	if err := late(ctx, r.a.lease); !errors.Is(err, store.ErrOutOfReach) {
		t.Errorf("after the next lease began, journalling gives %v", err)
	}
}

func TestNATSKeepsAHostToItsSubjects(t *testing.T) {
	r, ctx := newRack(t), t.Context()
	for _, subject := range []string{"$KV.tasks.ta", "$JS.API.STREAM.INFO.KV_secrets", hostcall.Subject(storeKind, "b"), hostcall.Inbox("b") + ".x", "_INBOX.x"} {
		r.ok(errors.Join(r.a.Conn.Publish(subject, nil), r.a.Conn.Flush()))
		if err := r.a.Conn.LastError(); err == nil || !strings.Contains(err.Error(), subject) {
			t.Errorf("publishing to %s gives %v", subject, err)
		}
	}
	for _, subject := range []string{">", "fleet.>", "fleet.screen.*", hostcall.Inbox("b") + ".>", "_INBOX.>"} {
		r.ok(errors.Join(errorOf(r.a.Conn.SubscribeSync(subject)), r.a.Conn.Flush()))
		if err := r.a.Conn.LastError(); err == nil || !strings.Contains(err.Error(), fmt.Sprintf("Subscription to %q", subject)) {
			t.Errorf("subscribing to %s gives %v", subject, err)
		}
	}

	// The server must not be made to write for a host, by a reply, nor to take its word for another's.
	announce := func(as string) []byte { return fmt.Appendf(nil, `{"format":1,"value":{"host":%q}}`, as) }
	r.ok(errors.Join(
		r.a.Conn.PublishRequest(r.a.subject(), "$KV.tasks.tb", nil),
		r.a.Conn.PublishRequest(hostcall.Subject("announce", "a"), "$KV.tasks.tb", announce("a")),
		r.a.Conn.PublishRequest(hostcall.Subject("announce", "a"), hostcall.Inbox("a")+".x", announce("b")),
		r.a.leases.Announce(ctx, nil, "", time.Hour), // answered after those
	))
	r.ok(errorOf(r.store.Task(ctx, "tb")))
	if phone := r.pool.Phones()[1]; phone.State != devicepool.Leased {
		t.Errorf("the other host's phone is %s: %s", phone.State, phone.Reason)
	}
}

func TestObjectsOfAnySizeTravelWhole(t *testing.T) {
	r, ctx := newRack(t), t.Context()
	call, path := task.Call{Task: "ta", Attempt: 2}, filepath.Join(t.TempDir(), "app")
	for _, size := range []int{0, 1, chunkBytes, chunkBytes + 1, 9 << 20} {
		content := make([]byte, size)
		rand.Read(content)
		ref, err := r.a.store.PutArtifact(ctx, call, "video", content)
		r.ok(err)
		stored, err := r.store.Artifact(ctx, ref)
		digest := fmt.Sprintf("%x", sha256.Sum256(content))
		r.ok(errors.Join(err, r.store.PutFile(ctx, digest, bytes.NewReader(stored)), r.a.store.CopyFile(ctx, digest, path)))
		if copied, err := os.ReadFile(path); err != nil || !bytes.Equal(copied, content) {
			t.Errorf("%d bytes came back as %d, %v", size, len(copied), err)
		}
	}
	broken := io.MultiReader(bytes.NewReader(make([]byte, 2*chunkBytes)), iotest.ErrReader(io.ErrClosedPipe))
	bucket := objects{client: r.a.Client, bucket: "artifacts"}
	if _, err := bucket.Put(ctx, jetstream.ObjectMeta{Name: "ta/2/cut"}, broken); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("an upload that broke off gives %v", err)
	}
	if _, err := bucket.GetInfo(ctx, "ta/2/cut"); !errors.Is(err, jetstream.ErrObjectNotFound) {
		t.Errorf("looking for it gives %v", err)
	}
}

// BenchmarkStep is a host's traffic for one action and the look that follows it.
func BenchmarkStep(b *testing.B) {
	for _, way := range []string{"direct", "gateway"} {
		b.Run(way, func(b *testing.B) {
			r, ctx, screen := newRack(b), b.Context(), make([]byte, 20<<10)
			h := r.a
			if way == "direct" {
				h.Conn.Close()
				for h.store, h.leases = r.store, nil; h.leases == nil; {
					h.leases, _ = devicepool.Join(ctx, r.server, "a", natstest.Buckets(r.server))
				}
			}
			for step := 0; b.Loop(); step++ {
				call := task.Call{Task: "ta", Attempt: 2, Step: step}
				key := store.JournalKey(call, store.MainBranch)
				_, _ = h.store.Entry(ctx, key)
				r.ok(errors.Join(
					errorOf(h.leases.Check(ctx, "pa", h.lease.Epoch, "run")), h.store.PutEntry(ctx, key, store.Entry{}), h.leases.Admit(ctx, h.lease, key),
					h.store.PutEntry(ctx, key, store.Entry{}), h.store.AddEvent(ctx, "ta", task.Event{Attempt: 2, Step: step, Type: "act"}),
					errorOf(h.leases.Check(ctx, "pa", h.lease.Epoch, "run")), errorOf(h.store.PutArtifact(ctx, call, "screen", screen)),
					h.store.AddEvent(ctx, "ta", task.Event{Attempt: 2, Step: step, Type: "verify"}),
				))
			}
		})
	}
}

// Package gateway is a confined host's way to JetStream. Subject permissions
// cannot say "the tasks that it holds", so a host has no rights on any bucket.
// It asks fleetd, which checks each key against the host's leases by the rules
// of store.HostMay. To the host's code the buckets look like JetStream's own.
package gateway

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/phonefleet/phonefleet/internal/store"
)

const (
	storeKind    = "store"
	transferKind = "transfer"
	// header holds a call or an answer as JSON, so that a message's body is the bytes as they are.
	header = "Fleet"

	keyTimeout    = 5 * time.Second // as JetStream's client has
	objectTimeout = 30 * time.Second
	slowCall      = 250 * time.Millisecond
	// watchWait is how long fleetd holds a watch before it answers that nothing changed.
	watchWait  = 3 * time.Second
	chunkBytes = 512 << 10
)

type verb string

const (
	getKey       verb = "get"
	createKey    verb = "create"
	putKey       verb = "put"
	updateKey    verb = "update"
	purgeKey     verb = "purge"
	watchKeys    verb = "watch"
	getObject    verb = "get-object"
	statObject   verb = "stat-object"
	putObject    verb = "put-object"
	deleteObject verb = "delete-object"
	listObjects  verb = "list-objects"
)

func (v verb) writes() bool {
	return !slices.Contains([]verb{getKey, watchKeys, getObject, statObject, listObjects}, v)
}

func (v verb) onKey() bool {
	return slices.Contains([]verb{getKey, createKey, putKey, updateKey, purgeKey}, v)
}

type call struct {
	Verb     verb   `json:"verb,omitempty"`
	Bucket   string `json:"bucket,omitempty"`
	Key      string `json:"key,omitempty"`
	Revision uint64 `json:"revision,omitempty"`
	// More says that another chunk of the object follows.
	More bool `json:"more,omitempty"`
}

type answer struct {
	Revision uint64 `json:"revision,omitempty"`
	Size     uint64 `json:"size,omitempty"`
	// Next is the subject at which the object's transfer goes on.
	Next    string   `json:"next,omitempty"`
	Failure *failure `json:"failure,omitempty"`

	body []byte
}

// sentinels are the errors that callers tell apart.
var sentinels = map[string]error{
	"no-key": jetstream.ErrKeyNotFound, "exists": jetstream.ErrKeyExists, "changed": jetstream.ErrKeyRevisionMismatch,
	"bad-key": jetstream.ErrInvalidKey, "no-object": jetstream.ErrObjectNotFound, "no-objects": jetstream.ErrNoObjectsFound,
	"out-of-reach": store.ErrOutOfReach,
}

type failure struct {
	Text  string   `json:"text"`
	Kinds []string `json:"kinds,omitempty"`
}

func failureOf(err error) *failure {
	f := &failure{Text: err.Error()}
	for kind, sentinel := range sentinels {
		if errors.Is(err, sentinel) {
			f.Kinds = append(f.Kinds, kind)
		}
	}
	return f
}

func (f *failure) Error() string { return f.Text }

func (f *failure) Is(target error) bool {
	return slices.ContainsFunc(f.Kinds, func(kind string) bool { return errors.Is(sentinels[kind], target) })
}

func pack[T call | answer](subject string, head T, body []byte) *nats.Msg {
	text, _ := json.Marshal(head) // it holds only strings and numbers
	return &nats.Msg{Subject: subject, Header: nats.Header{header: {string(text)}}, Data: body}
}

func unpack[T call | answer](message *nats.Msg) (head T, err error) {
	if json.Unmarshal([]byte(message.Header.Get(header)), &head) != nil {
		err = errors.New("a message about the stores is unreadable; run the same release of fleetd and fleethost")
	}
	return head, err
}

// An entry is a key's value as the gateway gave it.
type entry struct {
	In   string `json:"bucket"`
	Name string `json:"key"`
	Data []byte `json:"value"`
	Seq  uint64 `json:"revision"`
}

func bySeq(a, b entry) int { return cmp.Compare(a.Seq, b.Seq) }

func (e entry) Bucket() string                { return e.In }
func (e entry) Key() string                   { return e.Name }
func (e entry) Value() []byte                 { return e.Data }
func (e entry) Revision() uint64              { return e.Seq }
func (entry) Created() time.Time              { return time.Time{} }
func (entry) Delta() uint64                   { return 0 }
func (entry) Operation() jetstream.KeyValueOp { return jetstream.KeyValuePut }

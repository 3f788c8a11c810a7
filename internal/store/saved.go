package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/trigger"
)

// flowsBucket holds three kinds of record, told apart by the first part of the key.
const flowsBucket = "flows"

// A Flow is one that was saved under a name, with the settings of its tasks.
type Flow struct {
	Name string    `json:"name"`
	Spec task.Spec `json:"spec"`
	// Files are the entries of its bundle's Called that it brought itself.
	Files []string `json:"files,omitempty"`
	// Trigger is in words.
	Trigger string    `json:"trigger,omitempty"`
	SavedBy string    `json:"saved_by"`
	SavedAt time.Time `json:"saved_at"`
}

// An Enabling lasts from a flow's enable until its schedule and its runs are gone.
type Enabling struct {
	ID      string          `json:"id"`
	Flow    string          `json:"flow"`
	Spec    task.Spec       `json:"spec"`
	Trigger trigger.Trigger `json:"trigger"`
	Zone    string          `json:"zone,omitempty"`
	By      string          `json:"by"`
	At      time.Time       `json:"at"`
	// Watch selects the phones whose events count.
	Watch map[string]string `json:"watch,omitempty"`
	// Due is the id of the event that enabling itself is, until a lane has it.
	Due      string `json:"due,omitempty"`
	Disabled bool   `json:"disabled,omitempty"`
}

// A Lane is an Enabling's runs for one phone's events, or with no phone, for its timer.
type Lane struct {
	Enabling string `json:"enabling"`
	Phone    string `json:"phone,omitempty"`
	trigger.Lane
	// Last is what became of the latest event.
	Last   string    `json:"last,omitempty"`
	LastAt time.Time `json:"last_at,omitzero"`
}

// keyOf lets a name hold characters that a key may not.
func keyOf(kind, name string) string {
	sum := sha256.Sum256([]byte(name))
	return kind + "." + hex.EncodeToString(sum[:16])
}

func (l Lane) key() string { return keyOf("lane", l.Enabling+"/"+l.Phone) }

func replace[T any](ctx context.Context, bucket jetstream.KeyValue, key string, value T) error {
	data, err := encode(value)
	if err == nil {
		_, err = bucket.Put(ctx, key, data)
	}
	return err
}

func all[T any](ctx context.Context, bucket jetstream.KeyValue, kind string) (values []T, err error) {
	err = scan(ctx, bucket, kind+".*", func(value T, _ uint64) { values = append(values, value) })
	return values, err
}

// PutFlow adds or replaces a stored flow.
func (s *Store) PutFlow(ctx context.Context, saved Flow) error {
	return replace(ctx, s.flows, keyOf("flow", saved.Name), saved)
}

// Flow returns a stored flow, or ErrNotFound.
func (s *Store) Flow(ctx context.Context, name string) (Flow, error) {
	saved, _, err := get[Flow](ctx, s.flows, keyOf("flow", name))
	return saved, err
}

// Flows returns all stored flows.
func (s *Store) Flows(ctx context.Context) ([]Flow, error) { return all[Flow](ctx, s.flows, "flow") }

// DeleteFlow forgets a stored flow. Its bundle stays, for the tasks that ran it.
func (s *Store) DeleteFlow(ctx context.Context, name string) error {
	return s.flows.Purge(ctx, keyOf("flow", name))
}

// PutEnabling adds or replaces an enabling.
func (s *Store) PutEnabling(ctx context.Context, enabling Enabling) error {
	return replace(ctx, s.flows, keyOf("enabling", enabling.ID), enabling)
}

// Enablings returns all enablings.
func (s *Store) Enablings(ctx context.Context) ([]Enabling, error) {
	return all[Enabling](ctx, s.flows, "enabling")
}

// DeleteEnabling forgets an enabling.
func (s *Store) DeleteEnabling(ctx context.Context, id string) error {
	return s.flows.Purge(ctx, keyOf("enabling", id))
}

// PutLane adds or replaces a lane.
func (s *Store) PutLane(ctx context.Context, lane Lane) error {
	return replace(ctx, s.flows, lane.key(), lane)
}

// Lanes returns all lanes.
func (s *Store) Lanes(ctx context.Context) ([]Lane, error) { return all[Lane](ctx, s.flows, "lane") }

// DeleteLane forgets a lane.
func (s *Store) DeleteLane(ctx context.Context, lane Lane) error {
	return s.flows.Purge(ctx, lane.key())
}

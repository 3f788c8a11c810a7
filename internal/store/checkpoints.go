package store

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/task"
)

const (
	// largeText is the size from which a variable is stored once, and not with every checkpoint.
	largeText = 8 << 10
	// maxInline keeps a record well within a NATS message.
	maxInline = 256 << 10
)

// A Checkpoint is where a flow resumes.
type Checkpoint struct {
	State *flow.State
	// SecretTyped says that a secret was typed, and its form has not been sent.
	SecretTyped bool

	key      string
	call     task.Call
	revision uint64
	large    map[string]storedText // by variable
}

type storedText struct{ text, ref string }

type storedCheckpoint struct {
	// State is inline, or else at Ref.
	State       json.RawMessage   `json:"state,omitempty"`
	Ref         string            `json:"ref,omitempty"`
	SecretTyped bool              `json:"secret_typed,omitempty"`
	Large       map[string]string `json:"large,omitempty"`
}

// Checkpoint returns a flow's latest. With ErrNotFound it returns one that has no State yet.
func (s *Store) Checkpoint(ctx context.Context, call task.Call, branch string) (*Checkpoint, error) {
	c := &Checkpoint{key: fmt.Sprintf("%s.%d.%s", call.Task, call.Attempt, branch), call: call, large: map[string]storedText{}}
	stored, revision, err := get[storedCheckpoint](ctx, s.checkpoints, c.key)
	if err == nil && stored.Ref != "" {
		stored.State, err = s.Artifact(ctx, stored.Ref)
	}
	if err == nil {
		err = json.Unmarshal(stored.State, &c.State)
	}
	if err != nil {
		return c, err
	}
	c.revision, c.SecretTyped = revision, stored.SecretTyped
	for name, ref := range stored.Large {
		text, err := s.Artifact(ctx, ref)
		if err != nil {
			return c, err
		}
		c.large[name] = storedText{string(text), ref}
		c.State.Variables[name] = flow.String(c.large[name].text)
	}
	return c, nil
}

// SaveCheckpoint fails if another was stored since this one was read, so a host that was frozen cannot turn a flow back.
func (s *Store) SaveCheckpoint(ctx context.Context, c *Checkpoint) (err error) {
	state, stored := *c.State, storedCheckpoint{SecretTyped: c.SecretTyped, Large: map[string]string{}}
	state.Variables = maps.Clone(state.Variables)
	for name, value := range c.State.Variables {
		if len(value.Str) < largeText {
			continue
		}
		if c.large[name].text != value.Str {
			ref, err := s.PutArtifact(ctx, c.call, "variable", []byte(value.Str))
			if err != nil {
				return err
			}
			c.large[name] = storedText{value.Str, ref}
		}
		stored.Large[name] = c.large[name].ref
		delete(state.Variables, name)
	}
	if stored.State, err = json.Marshal(state); err == nil && len(stored.State) > maxInline {
		stored.Ref, err = s.PutArtifact(ctx, c.call, "state", stored.State)
		stored.State = nil
	}
	if err != nil {
		return err
	}
	data, err := encode(stored)
	if err == nil {
		c.revision, err = s.checkpoints.Update(ctx, c.key, data, c.revision)
	}
	return err
}

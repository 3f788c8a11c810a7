package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"time"
)

// Patience is the argument of the tools that can wait. It stays under the minute after which clients give up.
type Patience struct {
	WaitSeconds int `json:"wait_seconds,omitempty" minimum:"0" maximum:"50" doc:"Wait up to this long for it, in place of polling."`
}

func (p Patience) duration() time.Duration { return time.Duration(p.WaitSeconds) * time.Second }

// await runs watch until that calls enough, ends, or the time is up. The read that follows reports any error.
func (p Patience) await(ctx context.Context, watch func(ctx context.Context, enough func()) error) {
	if p.WaitSeconds > 0 {
		ctx, cancel := context.WithTimeout(ctx, p.duration())
		defer cancel()
		_ = watch(ctx, cancel)
	}
}

// Page is the argument of the tools whose lists could flood a model's context.
type Page struct {
	Offset int `json:"offset,omitempty" minimum:"0" maximum:"1000000" doc:"Skip this many. Give the last result's next_offset."`
}

const pageSize = 50

// pageOf returns the items at an offset, and the offset of the next page, or nil.
func pageOf[T any](items []T, at Page) (_ []T, next *int) {
	items = items[min(at.Offset, len(items)):]
	if len(items) > pageSize {
		return items[:pageSize], new(at.Offset + pageSize)
	}
	return append([]T{}, items...), nil
}

const maxTextLength = 4000

// shortened replaces each value that is too long for a model's context by its beginning.
func shortened(variables map[string]json.RawMessage) map[string]json.RawMessage {
	for name, value := range variables {
		if len(value) > maxTextLength {
			variables[name], _ = json.Marshal(fmt.Sprintf("[cut from %d bytes of JSON] %.*s", len(value), maxTextLength, []byte(value))) // a string always marshals
		}
	}
	return variables
}

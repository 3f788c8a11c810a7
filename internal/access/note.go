package access

import (
	"context"
	"sync/atomic"
)

type noteKey struct{}

// WithNote returns a context that takes a Note, and a function that reads the latest.
func WithNote(ctx context.Context) (context.Context, func() string) {
	var note atomic.Value
	return context.WithValue(ctx, noteKey{}, &note), func() string {
		text, _ := note.Load().(string)
		return text
	}
}

// Note gives the request's audit entry a detail that its route does not tell.
// The text must hold nothing that a user typed freely, which might be a secret.
func Note(ctx context.Context, text string) {
	if note, ok := ctx.Value(noteKey{}).(*atomic.Value); ok {
		note.Store(text)
	}
}

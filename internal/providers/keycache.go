package providers

import (
	"context"
	"errors"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
)

const (
	rememberSuccess = 5 * time.Minute
	rememberFailure = 10 * time.Second
)

// A keyCache makes one check serve the tasks that start together.
type keyCache struct {
	checker     adapters.KeyChecker
	keyVariable string
	now         func() time.Time

	// turn guards the fields below. Unlike a mutex, it can be waited for under a context.
	turn    chan struct{}
	verdict error
	until   time.Time
}

func newKeyCache(checker adapters.KeyChecker, keyVariable string, now func() time.Time) *keyCache {
	return &keyCache{checker: checker, keyVariable: keyVariable, now: now, turn: make(chan struct{}, 1)}
}

func (c *keyCache) CheckKey(ctx context.Context) error {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if c.now().Before(c.until) {
		return c.verdict
	}
	err := c.checker.CheckKey(ctx)
	if err == nil {
		c.verdict, c.until = nil, c.now().Add(rememberSuccess)
		return nil
	}
	failed, ok := errors.AsType[*adapters.ProviderError](err)
	if !ok {
		return err // this caller gave up, which says nothing of the key
	}
	if failed.Reason == "KEY_REFUSED" {
		failed.Message += "; fleetd reads it from " + c.keyVariable + " as it starts"
	}
	c.verdict, c.until = failed, c.now().Add(rememberFailure)
	return failed
}

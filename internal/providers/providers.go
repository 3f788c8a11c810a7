// Package providers builds the deciders that the environment configures.
package providers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/time/rate"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/jev"
	"github.com/phonefleet/phonefleet/adapters/openai"
	"github.com/phonefleet/phonefleet/internal/agent/local"
)

// A Set holds the providers that a task may name.
type Set struct {
	Deciders map[string]adapters.Decider
	// Default serves a task that names no provider.
	Default string

	chatter adapters.Chatter
}

type checked struct {
	adapters.Decider
	adapters.KeyChecker
}

type planning struct {
	checked
	adapters.Planner
}

// FromEnv builds the providers without contacting any of them. All of their
// requests share one limit of requestsPerMinute, where zero sets none.
func FromEnv(getenv func(string) string, requestsPerMinute int) (Set, error) {
	if requestsPerMinute < 0 {
		return Set{}, errors.New("the limit on model requests must not be negative")
	}
	env := &environment{getenv: getenv}
	jevOptions, chatOptions := env.jev(), env.openai()
	if env.err != nil {
		return Set{}, env.err
	}
	limiter := newLimiter(requestsPerMinute)
	set := Set{Deciders: map[string]adapters.Decider{"local": local.New()}}

	var planner adapters.Planner
	if chatOptions.BaseURL != "" {
		chatOptions.Wait = limiter.Wait
		decider, err := openai.New(chatOptions)
		if err != nil {
			return Set{}, fmt.Errorf("%w; check the LLM_* variables", err)
		}
		planner, set.chatter = decider.(adapters.Planner), decider.(adapters.Chatter)
		set.Deciders["openai"], set.Default = planning{withKeyCache(decider, "LLM_API_KEY"), planner}, "openai"
	}
	if cmp.Or(jevOptions.APIKey, jevOptions.BaseURL) != "" {
		jevOptions.Wait = limiter.Wait
		decider, err := jev.New(jevOptions)
		if err != nil {
			return Set{}, fmt.Errorf("%w; check the TYPESAFE_* variables", err)
		}
		chooser := withKeyCache(decider, "TYPESAFE_API_KEY or TYPESAFE_API_KEY_FILE")
		set.Deciders["jev"], set.Default = chooser, "jev"
		if planner != nil {
			set.Deciders["jev"] = planning{chooser, planner}
		}
	}
	if jevOptions.APIKey == "" && chatOptions.APIKey == "" {
		set.Default = "local"
	}
	return set, nil
}

// newLimiter lets at most one second's worth of requests go at once.
func newLimiter(requestsPerMinute int) *rate.Limiter {
	if requestsPerMinute == 0 {
		return rate.NewLimiter(rate.Inf, 0)
	}
	return rate.NewLimiter(rate.Limit(float64(requestsPerMinute)/60), max(requestsPerMinute/60, 1))
}

func withKeyCache(decider adapters.Decider, keyVariable string) checked {
	return checked{decider, newKeyCache(decider.(adapters.KeyChecker), keyVariable, time.Now)}
}

// Chat asks the chat model, whichever provider is the default. Its error is the context's or an *adapters.ProviderError.
func (s Set) Chat(ctx context.Context, messages []adapters.Message) (string, adapters.Usage, error) {
	if s.chatter == nil {
		return "", adapters.Usage{}, &adapters.ProviderError{
			Reason:  "NOT_CONFIGURED",
			Message: "there is no chat model: start fleetd with LLM_BASE_URL, LLM_MODEL and, if the server wants one, LLM_API_KEY",
		}
	}
	return s.chatter.Chat(ctx, messages)
}

// Missing says why the named provider cannot be used, or is nil if it can.
func (s Set) Missing(name string) error {
	switch {
	case s.Deciders[name] != nil:
		return nil
	case name == "jev":
		return errors.New("provider jev is not configured: start fleetd with TYPESAFE_API_KEY or TYPESAFE_API_KEY_FILE, or with TYPESAFE_BASE_URL for a self-hosted server")
	case name == "openai":
		return errors.New("provider openai is not configured: start fleetd with LLM_BASE_URL, LLM_MODEL and, if the server wants one, LLM_API_KEY")
	}
	return fmt.Errorf("unknown provider %q: use local, jev or openai", name)
}

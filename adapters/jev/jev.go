// Package jev decides through TypeSafe's System One API, or a self-hosted server that speaks it.
package jev

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/model"
)

const mostOptions = 255

// Options configure New. TypeSafe's own service needs only APIKey.
type Options struct {
	// APIKey may be empty if BaseURL names a server that wants none.
	APIKey string
	// BaseURL is the address before /v1. The default is https://api.typesafe.ai.
	BaseURL string
	// Model defaults to jev-latest.
	Model string
	// MaxOptions is how many options the server takes in one question, from 2 to the
	// default of 255. More are spread over several questions of the same request.
	MaxOptions int
	// Proxy is the URL of an HTTP or SOCKS5 proxy. Without it none is used, whatever the environment says.
	Proxy string
	// Timeout bounds each request. The default is 10 seconds.
	Timeout time.Duration
	// Wait, if set, is called before every request, retries included. An error from it ends the call.
	Wait func(ctx context.Context) error
}

type decider struct {
	client     *model.Client
	model      string
	maxOptions int
}

// New returns a Decider that is also an adapters.KeyChecker, and is safe for
// concurrent use. It contacts nothing and reads no environment variable.
func New(options Options) (adapters.Decider, error) {
	if options.APIKey == "" && options.BaseURL == "" {
		return nil, errors.New("jev: a key or the base URL of a self-hosted server is needed")
	}
	maxOptions := cmp.Or(options.MaxOptions, mostOptions)
	if maxOptions < 2 || maxOptions > mostOptions {
		return nil, fmt.Errorf("jev: the option cap must be from 2 to %d", mostOptions)
	}
	client, err := model.NewClient(model.Config{
		Provider: "jev", BaseURL: cmp.Or(options.BaseURL, "https://api.typesafe.ai"), Key: options.APIKey,
		Proxy: options.Proxy, Timeout: cmp.Or(options.Timeout, 10*time.Second), Wait: options.Wait,
	})
	if err != nil {
		return nil, fmt.Errorf("jev: %w", err)
	}
	return &decider{client: client, model: cmp.Or(options.Model, "jev-latest"), maxOptions: maxOptions}, nil
}

func (d *decider) CheckKey(ctx context.Context) error { return d.client.CheckKey(ctx, "v1/models") }

func (d *decider) Decide(ctx context.Context, question adapters.Question) (adapters.Choice, error) {
	asked, err := newBallot(question, d.maxOptions)
	if err != nil || len(asked.questions) == 0 {
		return adapters.Choice{}, err
	}
	var choice adapters.Choice
	usage, err := d.client.Call(ctx, "decide", func(ctx context.Context, screenBytes int) (adapters.Usage, error) {
		got, err := d.ask(ctx, request{Model: d.model, State: model.NewState(question, screenBytes), Questions: asked.questions})
		if err != nil {
			return adapters.Usage{}, err
		}
		choice, err = asked.count(got.Answers)
		return adapters.Usage{Model: cmp.Or(got.Model, d.model), InputTokens: got.Usage.InputTokens, OutputTokens: got.Usage.OutputTokens}, err
	})
	choice.Usage = usage
	return choice, err
}

func (d *decider) ask(ctx context.Context, asked request) (got reply, err error) {
	body, err := json.Marshal(asked)
	if err != nil {
		return got, err
	}
	if body, err = d.client.Send(ctx, http.MethodPost, "v1/systemone", body); err != nil {
		return got, err
	}
	err = json.Unmarshal(body, &got)
	return got, err
}

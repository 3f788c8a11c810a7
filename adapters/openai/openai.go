// Package openai decides and plans through a server that speaks OpenAI's chat
// completions API, such as DeepSeek, OpenAI, Ollama, vLLM or llama.cpp.
package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/model"
)

// Options configure New. BaseURL and Model are required.
type Options struct {
	// BaseURL is the address before /chat/completions. It has no default, so a key cannot go to the wrong company.
	BaseURL string
	// APIKey is empty for a server that wants none.
	APIKey string
	Model  string
	// ResponseFormat is json_object (the default), json_schema, or text for a server that takes neither.
	ResponseFormat string
	// MaxTokens caps a reply, reasoning included. The default is 2048. A reply that is cut off is asked for again with twice as many.
	MaxTokens int
	// MaxTokensField is the cap's name: max_tokens or max_completion_tokens. The default is the latter at api.openai.com only.
	MaxTokensField string
	// ExtraBody is a JSON object of further request fields, such as {"thinking":{"type":"disabled"}}.
	ExtraBody json.RawMessage
	// Proxy is the URL of an HTTP or SOCKS5 proxy. Without it none is used, whatever the environment says.
	Proxy string
	// Timeout bounds each request. The default is one minute.
	Timeout time.Duration
	// Wait, if set, is called before every request, retries included. An error from it ends the call.
	Wait func(ctx context.Context) error
}

const (
	formatObject = "json_object"
	formatSchema = "json_schema"
	formatText   = "text"

	oldCapField = "max_tokens"
	newCapField = "max_completion_tokens"
)

// ownFields may not be set through ExtraBody.
var ownFields = []string{"model", "messages", "stream", "response_format", oldCapField, newCapField}

// fieldName leaves out what the SDK would read as a path.
var fieldName = regexp.MustCompile(`^[A-Za-z][\w-]*$`)

type provider struct {
	client      *model.Client
	completions sdk.ChatCompletionService
	model       string
	format      string
	maxTokens   int64
	capField    string
}

// New returns a Decider that is also an adapters.Planner, an adapters.Chatter and an adapters.KeyChecker,
// and is safe for concurrent use. It contacts nothing and reads no environment variable.
func New(options Options) (adapters.Decider, error) {
	p, err := newProvider(options)
	if err != nil {
		return nil, fmt.Errorf("openai: %w", err)
	}
	return p, nil
}

func newProvider(options Options) (*provider, error) {
	client, err := model.NewClient(model.Config{
		Provider: "openai", BaseURL: options.BaseURL, Key: options.APIKey,
		Proxy: options.Proxy, Timeout: cmp.Or(options.Timeout, time.Minute), Wait: options.Wait,
	})
	if err != nil {
		return nil, err
	}
	p := &provider{
		client: client, model: options.Model, format: cmp.Or(options.ResponseFormat, formatObject),
		maxTokens: int64(cmp.Or(options.MaxTokens, 2048)), capField: cmp.Or(options.MaxTokensField, oldCapField),
	}
	if options.MaxTokensField == "" && client.Host() == "api.openai.com" {
		p.capField = newCapField
	}
	switch {
	case p.model == "":
		return nil, errors.New("a model must be named")
	case p.format != formatObject && p.format != formatSchema && p.format != formatText:
		return nil, errors.New("the response format must be json_object, json_schema or text")
	case p.capField != oldCapField && p.capField != newCapField:
		return nil, errors.New("the field for the token cap must be max_tokens or max_completion_tokens")
	case p.maxTokens < 1 || p.maxTokens > 1_000_000:
		return nil, errors.New("the token cap must be from 1 to 1000000")
	}
	extra, err := extraFields(options.ExtraBody)
	if err != nil {
		return nil, err
	}
	// A service is built directly because the SDK's NewClient reads OPENAI_* variables.
	// Retries are ours, so that each passes the rate limit and none repeats a billing 429.
	p.completions = sdk.NewChatCompletionService(append(extra,
		option.WithBaseURL(client.BaseURL()), option.WithHTTPClient(client), option.WithMaxRetries(0))...)
	return p, nil
}

func extraFields(body json.RawMessage) (set []option.RequestOption, err error) {
	var fields map[string]json.RawMessage
	if len(body) > 0 && json.Unmarshal(body, &fields) != nil {
		return nil, errors.New("the extra body must be a JSON object")
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if slices.Contains(ownFields, name) || !fieldName.MatchString(name) {
			return nil, fmt.Errorf("the extra body may not set %q", name)
		}
		set = append(set, option.WithJSONSet(name, fields[name]))
	}
	return set, nil
}

func (p *provider) CheckKey(ctx context.Context) error { return p.client.CheckKey(ctx, "models") }

package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/shared"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/model"
)

// A form is one kind of request and the reply that it wants.
type form struct {
	name   string
	policy string
	sample string // of a reply
	schema string
	// loose says that the schema has free keys, which strict mode refuses.
	loose bool
}

// ask sends the policy as the system message and the data, as JSON, as the user's.
// It calls accept on each reply until that returns nil.
func ask[Data, Reply any](ctx context.Context, p *provider, f form, rules []string, data func(screenBytes int) Data, accept func(Reply) error) (adapters.Usage, error) {
	system, err := model.WithRules(f.policy+"\nThe user's message is JSON data. Reply with one json object and nothing else, like this: "+f.sample, rules)
	if err != nil {
		return adapters.Usage{}, err
	}
	maxTokens := p.maxTokens
	return p.client.Call(ctx, f.name, func(ctx context.Context, screenBytes int) (adapters.Usage, error) {
		user, err := encode(data(screenBytes))
		if err != nil {
			return adapters.Usage{}, err
		}
		first, usage, err := p.complete(ctx, p.params(f, system, user), maxTokens)
		if err != nil {
			return usage, err
		}
		content := bare(first.Message.Content)
		var reply Reply
		if json.Unmarshal([]byte(content), &reply) == nil {
			return usage, accept(reply)
		}
		return usage, cmp.Or(unfinished(first, content, &maxTokens), model.Malformed("is not the JSON that was asked for"))
	})
}

// Chat returns the whole reply, less the reasoning that some models put before it.
func (p *provider) Chat(ctx context.Context, messages []adapters.Message) (string, adapters.Usage, error) {
	var params sdk.ChatCompletionNewParams
	for _, message := range messages {
		switch message.Role {
		case "system":
			params.Messages = append(params.Messages, sdk.SystemMessage(message.Text))
		case "assistant":
			params.Messages = append(params.Messages, sdk.AssistantMessage(message.Text))
		default:
			params.Messages = append(params.Messages, sdk.UserMessage(message.Text))
		}
	}
	maxTokens := p.maxTokens
	var text string
	usage, err := p.client.Call(ctx, "chat", func(ctx context.Context, _ int) (adapters.Usage, error) {
		first, usage, err := p.complete(ctx, params, maxTokens)
		if err != nil {
			return usage, err
		}
		content := afterReasoning(first.Message.Content)
		if err = unfinished(first, content, &maxTokens); err == nil {
			text = content
		}
		return usage, err
	})
	return text, usage, err
}

// complete makes one request.
func (p *provider) complete(ctx context.Context, params sdk.ChatCompletionNewParams, maxTokens int64) (sdk.ChatCompletionChoice, adapters.Usage, error) {
	params.Model = p.model
	if p.capField == newCapField {
		params.MaxCompletionTokens = sdk.Int(maxTokens)
	} else {
		params.MaxTokens = sdk.Int(maxTokens)
	}
	completion, err := p.completions.New(ctx, params)
	if err != nil {
		return sdk.ChatCompletionChoice{}, adapters.Usage{}, err
	}
	if completion == nil || len(completion.Choices) == 0 {
		return sdk.ChatCompletionChoice{}, adapters.Usage{}, model.Malformed("holds no message")
	}
	usage := adapters.Usage{Model: cmp.Or(completion.Model, p.model), InputTokens: int(completion.Usage.PromptTokens), OutputTokens: int(completion.Usage.CompletionTokens)}
	return completion.Choices[0], usage, nil
}

// unfinished says why a reply is no whole answer, if it is none. It doubles a cap that was reached.
func unfinished(reply sdk.ChatCompletionChoice, content string, maxTokens *int64) error {
	switch {
	case reply.FinishReason == "length":
		*maxTokens *= 2
		return model.Malformed("was cut off by the token cap, as happens when thinking is on")
	case reply.Message.Refusal != "":
		return model.Malformed("declines to answer")
	case content == "":
		return model.Malformed("is empty")
	}
	return nil
}

func (p *provider) params(f form, system, user string) sdk.ChatCompletionNewParams {
	params := sdk.ChatCompletionNewParams{Messages: []sdk.ChatCompletionMessageParamUnion{sdk.SystemMessage(system), sdk.UserMessage(user)}}
	switch p.format {
	case formatObject:
		params.ResponseFormat.OfJSONObject = &shared.ResponseFormatJSONObjectParam{}
	case formatSchema:
		params.ResponseFormat.OfJSONSchema = &shared.ResponseFormatJSONSchemaParam{
			JSONSchema: shared.ResponseFormatJSONSchemaJSONSchemaParam{Name: f.name, Schema: json.RawMessage(f.schema), Strict: sdk.Bool(!f.loose)},
		}
	}
	return params
}

// encode escapes "<", so that no screen can spell a chat template's markers, and leaves "&" readable.
func encode[Data any](data Data) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(data)
	return strings.ReplaceAll(text.String(), "<", `\u003c`), err
}

// afterReasoning needs no opening tag, which some chat templates put in the prompt.
func afterReasoning(content string) string {
	const endOfReasoning = "</think>"
	if end := strings.LastIndex(content, endOfReasoning); end >= 0 && !json.Valid([]byte(content)) {
		content = content[end+len(endOfReasoning):]
	}
	return strings.TrimSpace(content)
}

// bare drops the reasoning and the code fence that some models put around their answer.
func bare(content string) string {
	content = afterReasoning(content)
	if fenced, ok := strings.CutPrefix(content, "```"); ok {
		content = strings.TrimSuffix(strings.TrimPrefix(fenced, "json"), "```")
	}
	return strings.TrimSpace(content)
}

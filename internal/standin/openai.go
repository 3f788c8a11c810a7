package standin

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
)

const chatModel = "standin-chat"

// OpenAI starts a chat completions server that stops with the test.
func OpenAI(t testing.TB) *Server {
	return start(t, api{
		askPath: "/v1/chat/completions",
		models:  `{"object":"list","data":[{"id":"` + chatModel + `","object":"model","created":1,"owned_by":"standin"}]}`,
		noKey:   http.StatusUnauthorized,
		failure: chatFailure,
		faults: map[Fault]Reply{
			Empty:         completion(object{"content": ""}, "stop"),
			UnknownOption: Completion(`{"choice": "not_offered", "done": false}`),
			MissingAnswer: Completion(`{}`),
			WrongType:     Completion(`{"choice": 1, "done": "maybe", "steps": "none"}`),
			CutOff:        completion(object{"content": nil, "reasoning_content": `So far {"choice": "m1", "done": true}`}, "length"),
			Refusal:       completion(object{"content": nil, "refusal": "I cannot help with that."}, "stop"),
			NoQuota:       chatError(http.StatusTooManyRequests, "insufficient_quota", "credit_balance_exhausted", "No quota left"),
			TooLong:       chatError(http.StatusBadRequest, "invalid_request_error", "context_length_exceeded", "The messages are too long"),
			UnknownModel:  chatUnknownModel(),
		},
		answer: chatAnswer,
	}, "/v1", "standin-chat-key-0123456789", chatModel)
}

// Completion is a successful reply of the OpenAI server with the given content, for Respond.
func Completion(content string) Reply { return completion(object{"content": content}, "stop") }

func completion(message object, finishReason string) Reply {
	message["role"] = "assistant"
	return reply("X-Request-Id", http.StatusOK, object{
		"id": "chatcmpl-standin", "object": "chat.completion", "created": 1, "model": chatModel + "-2026-12",
		"choices": []object{{"index": 0, "message": message, "finish_reason": finishReason}},
		"usage":   object{"prompt_tokens": 400, "completion_tokens": 12, "total_tokens": 412},
	})
}

func chatError(status int, errorType, code, message string) Reply {
	return reply("X-Request-Id", status, object{"error": object{"type": errorType, "code": code, "message": message, "param": nil}})
}

func chatInvalid(message string) Reply {
	return chatError(http.StatusBadRequest, "invalid_request_error", "invalid_request_error", message)
}

func chatUnknownModel() Reply {
	return chatError(http.StatusNotFound, "invalid_request_error", "model_not_found", "No such model")
}

func chatFailure(status int) Reply {
	switch {
	case status == http.StatusUnauthorized:
		return chatError(status, "invalid_request_error", "invalid_api_key", "Incorrect API key")
	case status == http.StatusPaymentRequired:
		return chatError(status, "unknown_error", "invalid_request_error", "Insufficient Balance")
	case status == http.StatusTooManyRequests:
		return chatError(status, "requests", "rate_limit_exceeded", "Rate limit reached")
	case status >= http.StatusInternalServerError:
		return chatError(status, "server_error", "server_error", http.StatusText(status))
	}
	return chatError(status, "invalid_request_error", "invalid_request_error", http.StatusText(status))
}

type chatRequest struct {
	Model    string `json:"model"`
	Messages []struct {
		Role    string  `json:"role"`
		Content *string `json:"content"`
	} `json:"messages"`
	ResponseFormat *struct {
		Type       string `json:"type"`
		JSONSchema *struct {
			Name   string `json:"name"`
			Strict bool   `json:"strict"`
			Schema schema `json:"schema"`
		} `json:"json_schema"`
	} `json:"response_format"`
	MaxTokens           *int `json:"max_tokens"`
	MaxCompletionTokens *int `json:"max_completion_tokens"`

	// The switches of the various servers are accepted and have no effect.
	Temperature        float64                    `json:"temperature"`
	ReasoningEffort    string                     `json:"reasoning_effort"`
	Thinking           map[string]string          `json:"thinking"`
	ChatTemplateKwargs map[string]json.RawMessage `json:"chat_template_kwargs"`
}

type schema struct {
	Type                 string            `json:"type"`
	Required             []string          `json:"required"`
	Properties           map[string]schema `json:"properties"`
	AdditionalProperties json.RawMessage   `json:"additionalProperties"`
	Items                *schema           `json:"items"`
}

// closed says that every object lists all of its keys as required and allows no others, as strict mode demands.
func (s schema) closed() bool {
	for name, property := range s.Properties {
		if !slices.Contains(s.Required, name) || !property.closed() {
			return false
		}
	}
	return (s.Type != "object" || string(s.AdditionalProperties) == "false") && (s.Items == nil || s.Items.closed())
}

// flaw says what is wrong with the request, if anything.
func (r chatRequest) flaw(refused []string) string {
	saysJSON := false
	for _, message := range r.Messages {
		if message.Content == nil || !slices.Contains([]string{"system", "developer", "user", "assistant"}, message.Role) {
			return "each message needs a role and content"
		}
		saysJSON = saysJSON || strings.Contains(strings.ToLower(*message.Content), "json")
	}
	format := r.ResponseFormat
	switch {
	case len(r.Messages) == 0:
		return "messages must not be empty"
	case r.MaxTokens != nil && (*r.MaxTokens < 1 || r.MaxCompletionTokens != nil):
		return "max_tokens must be positive and the only cap"
	case format == nil:
		return ""
	case slices.Contains(refused, format.Type) || !slices.Contains([]string{"text", "json_object", "json_schema"}, format.Type):
		return "this response_format type is unavailable"
	case format.Type == "json_object" && !saysJSON:
		return "the prompt must contain the word json to use this response_format"
	case format.Type == "json_schema" && (format.JSONSchema == nil || format.JSONSchema.Name == "" || format.JSONSchema.Schema.Type != "object"):
		return "response_format needs a named schema of an object"
	case format.Type == "json_schema" && format.JSONSchema.Strict && !format.JSONSchema.Schema.closed():
		return "the schema in response_format is not strict"
	}
	return ""
}

func chatAnswer(s settings, body []byte, fault Fault) Reply {
	var request chatRequest
	var fields map[string]json.RawMessage
	if json.Unmarshal(body, &fields) != nil || strictly(body, &request) != nil {
		return chatInvalid("not a request: " + string(body))
	}
	for _, name := range s.refused {
		if fields[name] != nil {
			return chatInvalid("unsupported parameter: " + name)
		}
	}
	if flaw := request.flaw(s.refused); flaw != "" {
		return chatInvalid(flaw)
	}
	if request.Model != chatModel {
		return chatUnknownModel()
	}
	var question Question
	_ = json.Unmarshal([]byte(*request.Messages[len(request.Messages)-1].Content), &question) // plain text has no goal

	// Like a model, it learns what is wanted from the sample reply in the prompt.
	var content string
	switch prompt := *request.Messages[0].Content; {
	case !strings.Contains(prompt, "Reply with one json object"):
		var messages []adapters.Message
		for _, message := range request.Messages {
			messages = append(messages, adapters.Message{Role: message.Role, Text: *message.Content})
		}
		content = s.chat(messages)
	case strings.Contains(prompt, `{"steps"`):
		content = encode(object{"steps": append([]adapters.PlanStep{}, s.plan(question)...)})
	case strings.Contains(prompt, `{"choice"`):
		answer := s.choose(question)
		content = encode(object{"choice": answer.option(), "done": answer.Done >= 0.5})
	default:
		review := s.review(question)
		content = encode(object{"done": review.Done, "reason": review.Reason, "answer": review.Answer})
	}
	if fault == Thinking {
		content = "<think>Perhaps {\"choice\": \"none\"}.</think>\n```json\n" + content + "\n```"
	}
	return Completion(content)
}

package adapters

import "context"

// A Chatter is a Decider that can also continue a conversation in plain text.
type Chatter interface {
	Chat(ctx context.Context, messages []Message) (string, Usage, error)
}

// A Message is one turn of a conversation.
type Message struct {
	// Role is "system", "user" or "assistant". Anything else counts as "user".
	Role string `json:"role"`
	Text string `json:"text"`
}

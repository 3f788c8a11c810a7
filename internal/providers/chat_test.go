package providers

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/standin"
)

var conversation = []adapters.Message{{Role: "system", Text: "Be brief."}, {Role: "user", Text: "你好"}, {Role: "assistant", Text: "Hello"}, {Role: "user", Text: "Again"}}

func TestChatUsesTheChatModelThoughJevIsTheDefault(t *testing.T) {
	chat := standin.OpenAI(t)
	chat.Chat(func(got []adapters.Message) string {
		if !slices.Equal(got, conversation) {
			t.Errorf("the model got %v", got)
		}
		return "<think>Hm.</think>\n```\n再见\n```"
	})
	chat.Fail(http.StatusServiceUnavailable, 1)
	chat.Respond(standin.Completion(" "), 1)
	text, usage, err := build(t, chatVars(chat), jevVars(standin.Jev(t))).Chat(t.Context(), conversation)
	if text != "```\n再见\n```" || usage.Requests != 3 || usage.InputTokens == 0 || err != nil {
		t.Errorf("Chat = %q, %+v, %v", text, usage, err)
	}
}

func TestChatGivesNoTextThatWasCutOffOrRefused(t *testing.T) {
	for _, fault := range []standin.Fault{standin.CutOff, standin.Refusal} {
		chat := standin.OpenAI(t)
		chat.Stage(fault, 0)
		if text, _, err := build(t, chatVars(chat)).Chat(t.Context(), conversation); text != "" || reason(err) != "MALFORMED_REPLY" {
			t.Errorf("%s: Chat = %q, %v", fault, text, err)
		}
	}
}

func TestChatWithoutAModelNamesTheVariables(t *testing.T) {
	_, _, err := build(t).Chat(t.Context(), conversation)
	if reason(err) != "NOT_CONFIGURED" || !strings.Contains(err.Error(), "LLM_BASE_URL, LLM_MODEL") {
		t.Errorf("Chat = %v", err)
	}
}

// Package network holds the nodes that use the network or a model.
package network

import (
	"context"
	"errors"
	"strings"

	"github.com/phonefleet/phonefleet/internal/flow"
)

const category = "Network and AI"

// Types describes them.
var Types = []flow.Type{
	httpType, statusType, weatherType("https://api.open-meteo.com"), geocodeType("https://nominatim.openstreetmap.org"), chatType,
}

var serversModel = flow.Standing{Note: "The server's chat model answers, where Habitat runs one on the phone."}

var chatType = flow.Type{
	Name: "ACTION_AI_CHAT", Category: category, Summary: "Asks a chat model. A secret in the prompt stays masked.",
	Params:  []flow.Param{{Name: "prompt", Required: true, Doc: "The question."}},
	Result:  flow.Output{Name: "llm_result", Kind: flow.StringKind, Doc: "The answer."},
	Success: "llm_success", Error: "llm_error", OffPhone: true, Android: serversModel, HarmonyOS: serversModel,
	Run: func(_ context.Context, v *flow.Visit) error {
		const maxPrompt = 256 << 10 // it travels in the task's history
		prompt := v.Text("prompt")
		if strings.TrimSpace(prompt) == "" || len(prompt) > maxPrompt {
			return v.Report(errors.New("the prompt is empty or above 256 KiB: give a question that fits"))
		}
		reply, ok := v.Ask(flow.Request{Prompt: prompt})
		if !ok {
			return nil
		}
		if reply.Failure != nil {
			return v.Report(errors.New(reply.Failure.Message))
		}
		v.SetResult(flow.String(reply.Text))
		return v.Report(nil)
	},
}

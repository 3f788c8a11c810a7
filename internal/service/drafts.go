package service

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow/generate"
	"github.com/phonefleet/phonefleet/internal/flow/nodes"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const (
	maxDraftRequestBytes = 32 << 10
	maxDraftAppBytes     = 255
)

// DraftFlow has the chat model write a flow, which it neither stores nor runs.
func (s *Service) DraftFlow(ctx context.Context, asked wire.DraftRequest) (wire.Draft, error) {
	request, err := s.draftRequest(ctx, asked)
	if err != nil {
		return wire.Draft{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, wire.DraftTimeout)
	defer cancel()
	written, err := generate.Write(ctx, s.Agent.Providers, nodes.Lists(), request)
	if _, rejected := errors.AsType[*generate.Rejected](err); rejected {
		return wire.Draft{}, &wire.Refusal{Status: http.StatusBadGateway, Detail: err.Error()}
	}
	if failed, ok := errors.AsType[*adapters.ProviderError](err); ok {
		return wire.Draft{}, wire.Unavailable("%s", failed.Message)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return wire.Draft{}, wire.Unavailable("the model wrote no valid flow within %s; ask for less, or use a faster model", wire.DraftTimeout)
	}
	draft := wire.Draft{Source: written.Source, Warnings: []string{}, Dangerous: []wire.DangerousNode{}, Attempts: written.Attempts}
	for _, warning := range written.Warnings {
		draft.Warnings = append(draft.Warnings, warning.Error())
	}
	for _, node := range written.Dangerous {
		draft.Dangerous = append(draft.Dangerous, wire.DangerousNode{Node: node.Key, Type: node.Type, Line: node.Line})
	}
	return draft, err
}

func (s *Service) draftRequest(ctx context.Context, asked wire.DraftRequest) (generate.Request, error) {
	request := generate.Request{
		Text: strings.TrimSpace(asked.Request), App: strings.TrimSpace(asked.App),
		Platform: adapters.Platform(strings.ToLower(strings.TrimSpace(asked.Platform))),
	}
	switch {
	case request.Text == "":
		return request, wire.Invalid("the request is empty; say what the flow should do")
	case len(request.Text) > maxDraftRequestBytes:
		return request, wire.Invalid("the request is longer than %d KiB; ask for several smaller flows", maxDraftRequestBytes>>10)
	case len(request.App) > maxDraftAppBytes:
		return request, wire.Invalid("the app's name is longer than %d bytes; give its package or bundle name", maxDraftAppBytes)
	case request.Platform != "" && request.Platform != adapters.Android && request.Platform != adapters.HarmonyOS:
		return request, wire.Invalid("unknown platform %.60q; use android or harmonyos", asked.Platform)
	case asked.Device == "":
		return request, nil
	}
	phone, view, err := s.look(ctx, asked.Device, false)
	if err == nil && request.Platform != "" && request.Platform != phone.Platform {
		err = wire.Invalid("%s runs %s, not %s; name another phone, or leave the platform out", phone.ID, phone.Platform, request.Platform)
	}
	request.Platform, request.Screen = phone.Platform, &view.Screen
	return request, err
}

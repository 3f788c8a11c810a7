// Package wiring holds what the commands hand to package activities.
// The types are here so that their fields are no part of the API that is kept for good.
package wiring

import (
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/connect"
	"github.com/phonefleet/phonefleet/internal/deciding"
	"github.com/phonefleet/phonefleet/internal/lifecycle"
	"github.com/phonefleet/phonefleet/internal/triggering"
	"github.com/phonefleet/phonefleet/internal/webhook"
)

// A Host says what a rack machine runs.
type Host struct {
	Config   config.Config
	Backends *connect.Backends
	Drivers  []adapters.Driver
	// Apps, unless it is empty, holds the only apps that may be launched.
	Apps []adapters.App
	// Announced is called once, when the server has heard of every phone that
	// was attached at the start. problem says why some may be missing.
	Announced func(phones []devicepool.Phone, problem string)
	// Heard, unless it is nil, is called each time that the server takes an announcement.
	Heard func(problem string)
}

// A Server is what the server's activities work with.
type Server struct {
	Tasks    *lifecycle.Tasks
	Agent    *deciding.Agent
	Triggers *triggering.Keeper
	// Webhook may be nil.
	Webhook         *webhook.Hook
	ApprovalTimeout time.Duration
}

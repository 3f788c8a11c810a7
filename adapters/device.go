// Package adapters holds the contracts between Phonefleet and the outside
// world: phones, their screens, the actions they take, and the providers that
// choose among actions. The packages below it implement them.
//
// The interfaces here never gain a method. A further ability is a small
// interface of its own that a Device may also implement.
package adapters

import (
	"context"
	"errors"
)

// Platform is a phone's operating system.
type Platform string

// The supported platforms.
const (
	Android   Platform = "android"
	HarmonyOS Platform = "harmonyos"
)

// Errors that callers tell apart with errors.Is. One error may match several.
var (
	// ErrNotPerformed means that an action certainly did not change the phone.
	// After any other error from Perform, it may have.
	ErrNotPerformed = errors.New("action not performed")
	// ErrUnreachable means that the phone, or the server that leads to it, is
	// gone or did not answer in time.
	ErrUnreachable = errors.New("phone unreachable")
	// ErrUnsupported means that this phone cannot do what was asked, so trying
	// again will not help.
	ErrUnsupported = errors.New("not supported")
	// ErrAsleep means that the screen is dark or locked, so Wake must come first.
	ErrAsleep = errors.New("screen asleep")
	// ErrOutOfService means that the phone is at fault, not the app or the
	// action, and that a person must see to it.
	ErrOutOfService = errors.New("phone out of service")
)

// A Device is one phone. It is safe for concurrent use. Every call has a
// deadline and a size limit of its own, and ends when its context does.
type Device interface {
	// Describe reads the phone's fixed facts. Those it will not tell stay empty.
	Describe(ctx context.Context) (Info, error)
	// Observe captures the screen. A failed capture is an error, never an empty Screen.
	Observe(ctx context.Context) (Screen, error)
	// Perform sends one action, at most once. Beside Shell, it is the only call that changes the phone.
	Perform(ctx context.Context, action Action) error
	// Screenshot returns the screen as a PNG or JPEG image.
	Screenshot(ctx context.Context) ([]byte, error)
	// Apps lists the apps that can be launched.
	Apps(ctx context.Context) ([]App, error)
}

// Info describes a phone.
type Info struct {
	// HardwareID is the same over USB and Wi-Fi and on every host. It is empty
	// if the phone has none, or has a placeholder that many phones share.
	HardwareID string
	// BootID is unique to one boot of one phone. It tells two links to one
	// phone from two phones with one HardwareID.
	BootID string
	Model  string
	OS     string // the version people know, such as "14"
	API    int
	Locale string // a language tag, such as "en-US"
}

// An App can be launched.
type App struct {
	ID    string `json:"id"`              // package or bundle name
	Entry string `json:"entry,omitempty"` // activity or ability
	Label string `json:"label,omitempty"` // empty where the phone does not tell
}

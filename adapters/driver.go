package adapters

import "context"

// A Driver finds the phones behind one adb or hdc server.
type Driver interface {
	// Watch reports the whole list of phones, at once and after every change,
	// until ctx ends. While the server cannot be reached it reports an error
	// that names the remedy, and keeps trying. Calls of report do not overlap.
	Watch(ctx context.Context, report func(links []Link, err error))
}

// A Link is one connection to a phone. A phone on USB and Wi-Fi has two.
type Link struct {
	// Key is unique among a Driver's links, even where serials repeat. A phone
	// that is plugged in again may get a new one.
	Key      string
	Platform Platform
	Serial   string // as adb or hdc prints it
	USB      string // the port path, if known
	State    LinkState
	Reason   string // unless State is Online: the cause and the remedy
	Device   Device
}

// LinkState says whether a Link carries commands.
type LinkState string

// The states of a Link.
const (
	Online       LinkState = "online"
	Offline      LinkState = "offline"
	Unauthorized LinkState = "unauthorized"
)

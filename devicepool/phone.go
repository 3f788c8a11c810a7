// Package devicepool shares phones among tasks. Hosts announce their phones
// over NATS; a Pool on the server keeps the inventory and the queue, and grants
// leases; a Host enforces them next to the cable.
//
// Each phone has one lease record in JetStream, changed only by compare-and-set:
//
//	free --grant, epoch+1--> held --revoke--> revoked --the host confirms--> free
//
// A host writes its intent to act into the same record. So an action either
// comes before a revocation, which then sees it, or is refused; and a phone is
// granted again only after its host has confirmed that nothing is in flight.
package devicepool

import (
	"github.com/phonefleet/phonefleet/adapters"
)

// A Phone is one entry of the inventory.
type Phone struct {
	ID          string            `json:"id"`
	Serial      string            `json:"serial"`
	Host        string            `json:"host"`
	USB         string            `json:"usb"`
	Platform    adapters.Platform `json:"platform"`
	Model       string            `json:"model"`
	OS          string            `json:"os"`
	API         int               `json:"api"`
	Locale      string            `json:"locale"`
	State       State             `json:"state"`
	Reason      string            `json:"reason"`
	Battery     *int              `json:"battery"`     // percent
	Temperature *float64          `json:"temperature"` // °C
	Labels      map[string]string `json:"labels"`
	Holder      string            `json:"holder,omitempty"` // the task that has it leased
	// Busy says that it is leased, or that its host has yet to confirm the end of a lease.
	Busy  bool   `json:"busy,omitempty"`
	Holds []Hold `json:"holds,omitempty"`

	FreeStorage  *int64                `json:"free_storage"` // bytes
	Capabilities []adapters.Capability `json:"capabilities"`
	Backend      string                `json:"backend"`          // how its screen is read
	Notice       string                `json:"notice,omitempty"` // why it is not driven as configured
}

// State says whether a phone can take work. Unless it is Ready, Phone.Reason says why not.
type State string

// The states of a phone.
const (
	Ready        State = "ready"
	Leased       State = "leased"
	Preparing    State = "preparing"
	Offline      State = "offline"
	Unauthorized State = "unauthorized"
	Draining     State = "draining"
	Quarantined  State = "quarantined"
)

package wire

import (
	"time"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/task"
)

// Protocol numbers what a host and fleetd say to each other: subjects, activities
// and records. Raise it when a host needs more of fleetd, and OldestProtocol
// when fleetd needs more of a host.
const (
	Protocol       = 1
	OldestProtocol = 1
)

// CheckProtocol refuses a host's protocol number, unless this fleetd speaks it.
func CheckProtocol(hosts int) error {
	switch {
	case hosts > Protocol:
		return Conflict("this fleethost speaks protocol %d, and fleetd only up to %d; upgrade fleetd first", hosts, Protocol)
	case hosts < OldestProtocol:
		return Conflict("this fleethost speaks protocol %d, and fleetd needs %d or later; upgrade fleethost", hosts, OldestProtocol)
	default:
		return nil
	}
}

// An InvitationRequest asks for a string with which one host can join.
type InvitationRequest struct {
	Name      string        `json:"name,omitempty" doc:"The name that the host will have. Without it, the host chooses."`
	ExpiresIn task.Duration `json:"expires_in,omitempty" doc:"An hour unless it is given."`
}

// An Invitation holds a join string, which is never shown again.
type Invitation struct {
	Value     string    `json:"token"`
	Server    string    `json:"server" doc:"The address in the string."`
	Name      string    `json:"name,omitempty"`
	ExpiresAt time.Time `json:"expires_at"`
}

// A JoinRequest holds a secret that the host made and stored, so asking again after a lost answer is safe.
type JoinRequest struct {
	Name     string `json:"name"`
	Secret   string `json:"secret" pattern:"^[a-z2-7]{26,64}$"`
	Protocol int    `json:"protocol"`
}

// Joined gives a host its name and its token.
type Joined struct {
	Name  string `json:"name"`
	Token string `json:"token"`
}

// A Host is a rack machine.
type Host struct {
	Name     string            `json:"name"`
	State    HostState         `json:"state" enum:"online,offline,revoked"`
	Version  string            `json:"version"`
	Phones   int               `json:"phones"`
	LastSeen time.Time         `json:"last_seen,omitzero" doc:"Absent if it has not reported since fleetd started."`
	JoinedAt time.Time         `json:"joined_at,omitzero" doc:"Absent for a host that runs with an admin's token."`
	Holds    []devicepool.Hold `json:"holds,omitempty" doc:"Set while the host is drained."`
}

// HostState says whether a Host is at work.
type HostState string

// The states of a Host.
const (
	HostOnline  HostState = "online"
	HostOffline HostState = "offline"
	HostRevoked HostState = "revoked"
)

// The prefixes of a join string and of a host's own token.
const (
	InvitationPrefix = "pfj_"
	HostTokenPrefix  = "pfh_"
)

package wire

import (
	"time"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A TokenRequest asks for a user token.
type TokenRequest struct {
	Name      string        `json:"name"`
	Role      access.Role   `json:"role" doc:"viewer, submitter, approver or admin."`
	Tunnel    bool          `json:"tunnel,omitempty" doc:"It may use the shell and the adb tunnel of phones that it leases."`
	ExpiresIn task.Duration `json:"expires_in,omitempty" doc:"Without it, the token lasts until it is revoked."`
}

// A Token is all that can be read back of one.
type Token struct {
	Name      string      `json:"name"`
	Role      access.Role `json:"role"`
	Tunnel    bool        `json:"tunnel"`
	State     TokenState  `json:"state" enum:"active,expired,revoked"`
	CreatedBy string      `json:"created_by"`
	CreatedAt time.Time   `json:"created_at"`
	ExpiresAt time.Time   `json:"expires_at,omitzero"`
	RevokedAt time.Time   `json:"revoked_at,omitzero"`
}

// TokenState says whether a Token works.
type TokenState string

// The states of a Token.
const (
	TokenActive  TokenState = "active"
	TokenExpired TokenState = "expired"
	TokenRevoked TokenState = "revoked"
)

// An IssuedToken holds a new token's string, which is never shown again.
type IssuedToken struct {
	Token
	Value string `json:"token"`
}

// An AuditEntry is one change, or one refusal of too weak a role.
type AuditEntry struct {
	Seq     uint64       `json:"seq"`
	Time    time.Time    `json:"timestamp"`
	Token   string       `json:"token_name"`
	Role    access.Role  `json:"role"`
	Action  string       `json:"action" doc:"The id of the operation."`
	Target  string       `json:"target"`
	Outcome AuditOutcome `json:"outcome" enum:"done,refused,failed"`
	Detail  string       `json:"detail"`
}

// AuditOutcome says what came of an audited request.
type AuditOutcome string

// The outcomes of an AuditEntry.
const (
	AuditDone    AuditOutcome = "done"
	AuditRefused AuditOutcome = "refused"
	AuditFailed  AuditOutcome = "failed" // by the fleet's fault, perhaps after the change was made
)

// An AuditFilter picks audit entries. A zero field picks all.
type AuditFilter struct {
	Since  time.Time
	Before uint64 // a Seq
	Limit  int
}

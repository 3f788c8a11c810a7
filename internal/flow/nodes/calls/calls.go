// Package calls holds the nodes for calls and SMS.
package calls

import "github.com/phonefleet/phonefleet/internal/flow"

// Types describes them.
var Types []flow.Type

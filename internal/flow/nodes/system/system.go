// Package system holds the nodes that control apps and the system.
package system

import "github.com/phonefleet/phonefleet/internal/flow"

// Types describes them.
var Types []flow.Type

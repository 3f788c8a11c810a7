// Package network holds the nodes that use the network or a model.
package network

import "github.com/phonefleet/phonefleet/internal/flow"

// Types describes them.
var Types []flow.Type

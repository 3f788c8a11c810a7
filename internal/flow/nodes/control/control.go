// Package control holds the nodes that steer a flow.
package control

import "github.com/phonefleet/phonefleet/internal/flow"

// Types describes them.
var Types []flow.Type

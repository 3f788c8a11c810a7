// Package screen holds the nodes that read and touch the screen.
package screen

import "github.com/phonefleet/phonefleet/internal/flow"

// Types describes them.
var Types []flow.Type

// Package readings holds the nodes that read the phone's state.
package readings

import "github.com/phonefleet/phonefleet/internal/flow"

// Types describes them.
var Types []flow.Type

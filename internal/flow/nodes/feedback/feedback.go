// Package feedback holds the nodes for feedback and media.
package feedback

import "github.com/phonefleet/phonefleet/internal/flow"

// Types describes them.
var Types []flow.Type

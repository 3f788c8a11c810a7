// Package data holds the nodes that work on texts, numbers and times.
package data

import "github.com/phonefleet/phonefleet/internal/flow"

// Types describes them.
var Types []flow.Type

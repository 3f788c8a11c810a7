// Package storage holds the nodes that work on the phone's files and on notes.
package storage

import "github.com/phonefleet/phonefleet/internal/flow"

// Types describes them.
var Types []flow.Type

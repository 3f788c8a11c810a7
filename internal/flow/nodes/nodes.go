// Package nodes gathers every built-in node type.
package nodes

import (
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/calls"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/control"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/data"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/feedback"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/network"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/pages"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/readings"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/screen"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/storage"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/system"
)

// Lists returns the types by category, in the order of the reference.
func Lists() [][]flow.Type {
	return [][]flow.Type{control.Types, screen.Types, pages.Types, data.Types, storage.Types, system.Types, readings.Types, calls.Types, network.Types, feedback.Types}
}

// Catalogue returns a new one, to which the caller may add.
func Catalogue() flow.Catalogue { return flow.NewCatalogue(Lists()...) }

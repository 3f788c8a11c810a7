// Package flow reads and runs flows: flat JSON graphs of nodes, in the format of
// Habitat's workflows. A run is a state machine whose State can be stored at any
// node. It knows no node type, and reaches the phone only through a Host.
package flow

// Limits on a flow and on a run.
const (
	MaxFileBytes     = 4 << 20
	MaxBundleBytes   = 16 << 20 // of a flow and all that it calls
	MaxNesting       = 100      // of lists and objects in a file
	MaxNodes         = 10_000
	MaxVisits        = 1000    // of one path: the main one, or a forked one
	MaxRunVisits     = 100_000 // of all paths, since each call has a cap of its own
	MaxPaths         = 256     // forked or called, at once
	MaxForks         = 4096    // in one run
	MaxUnhandled     = 10_000  // failures and misses in one run
	MaxCallDepth     = 16
	MaxCalledFlows   = 100
	MaxVariables     = 10_000
	MaxVariableBytes = 16 << 20
	MaxStateBytes    = 64 << 20 // of all variables together
)

// A Flow is one file.
type Flow struct {
	Start   string
	Nodes   map[string]*Node // by key
	Order   []string         // the keys, as in the file
	Trigger Value            // a map, or null

	startAt position
	// oddities are what Lint warns of, though only the text shows it.
	oddities []Finding
}

// A Node is one step of a Flow.
type Node struct {
	Key, ID, Type      string
	Label, Description string
	Params             Value // a map, or null if the node has none
	Next               string
	Branches           map[string]string
	Line               int

	// at holds where the key ("") and each field stand: "next", "params.NAME", "branches.NAME".
	at map[string]position
}

// A Program is a flow and all that it calls, by the keys of Bundle.Called.
type Program struct {
	Main   *Flow
	Called map[string]*Flow
}

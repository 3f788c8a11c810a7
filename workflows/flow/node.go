package flow

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/phonefleet/phonefleet/adapters"
	engine "github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A Node is a node type of the caller's. Like any other, it takes on_error, require and node_timeout_ms.
type Node struct {
	// Type is what flows call it. It may not be a built-in type's name, so begin it with neither ACTION_ nor CONDITION_.
	Type string
	// Params names its parameters.
	Params []string
	// Run fails the node by returning an error.
	Run func(ctx context.Context, step *Step) error
}

func (n Node) addTo(types engine.Catalogue) error {
	if n.Type == "" || n.Run == nil || types[n.Type] != nil {
		return fmt.Errorf("the custom node %q needs a Run, and a Type that no other node has", n.Type)
	}
	t := &engine.Type{Name: n.Type, Run: func(ctx context.Context, v *engine.Visit) error { return n.Run(ctx, &Step{visit: v}) }}
	for _, name := range n.Params {
		t.Params = append(t.Params, engine.Param{Name: name})
	}
	types[n.Type] = t
	return nil
}

// A Step is one visit to a Node. It is valid until the Node's Run returns, and is not for concurrent use.
type Step struct {
	visit *engine.Visit
	moves int
}

// Param returns a parameter as text, with each ${name} replaced. It is empty if the flow does not give it.
// A name that is not in the Node's Params ends the run.
func (s *Step) Param(name string) string {
	if !slices.ContainsFunc(s.visit.Type.Params, func(p engine.Param) bool { return p.Name == name }) {
		s.visit.Halt(task.Fail(task.UnsupportedTask, "UNKNOWN_PARAMETER", "the custom node %s reads the parameter %q; add it to the node's Params", s.visit.Type.Name, name))
		return ""
	}
	return s.visit.Text(name)
}

// Get returns a variable, in a form of Result.Variables, or nil.
func (s *Step) Get(name string) any { return plain(s.visit.Get(name)) }

// Set writes a variable, which is anything that encoding/json can write. nil deletes it.
// After Look, a require or an assertion on the variable verifies the run.
func (s *Step) Set(name string, value any) error {
	converted, err := valueOf(value)
	if err != nil {
		return fmt.Errorf("the variable %q: %w", name, err)
	}
	s.visit.Set(name, converted)
	return nil
}

// Look captures the screen. If it cannot, the run ends, whatever Run returns.
func (s *Step) Look(ctx context.Context) (adapters.Screen, error) { return s.visit.Look(ctx) }

// Perform sends an action through the risk gate, once. If the gate blocks it, or it is risky
// and gets no answer, the run ends, whatever Run returns.
func (s *Step) Perform(ctx context.Context, action adapters.Action) error {
	s.moves++
	return s.visit.Perform(ctx, strconv.Itoa(s.moves), fmt.Sprintf("The %s of node %.80q", action.Kind, s.visit.Node.Key), action)
}

func valueOf(given any) (value engine.Value, err error) {
	if n, ok := given.(float64); ok { // JSON would make 5.0 an integer
		return engine.Double(n), nil
	}
	encoded, err := json.Marshal(given)
	if err == nil {
		err = value.UnmarshalJSON(encoded)
	}
	return value, err
}

func plain(value engine.Value) any {
	switch value.Kind {
	case engine.StringKind:
		return value.Str
	case engine.IntKind:
		return value.Int
	case engine.DoubleKind:
		return value.Double
	case engine.BoolKind:
		return value.Bool
	case engine.ListKind:
		items := make([]any, len(value.Items))
		for i, item := range value.Items {
			items[i] = plain(item)
		}
		return items
	case engine.MapKind:
		fields := map[string]any{}
		for _, field := range value.Fields {
			fields[field.Name] = plain(field.Value)
		}
		return fields
	default:
		return nil
	}
}

package flow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/clock"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A Machine runs a Program from a State, which it changes in place.
type Machine struct {
	Environment
	Program Program
	State   *State

	bytes int // in all variables
}

// A Pause says why Run returned. With no field set, the stretch was over.
type Pause struct {
	Done bool
	// Request is answered with State.Answer.
	Request *Request
	// WakeAt, which lies beyond the stretch, is when the first path can go on.
	WakeAt time.Time
}

// Run lets the paths take turns until the flow ends or needs the server, or until is past (zero: never).
// After an error the State is still whole, and Run goes on at the same node.
func (m *Machine) Run(ctx context.Context, until time.Time) (Pause, error) {
	for name := range m.State.NonFinite {
		n, _ := ParseNumber(m.State.Variables[name].Text())
		m.State.Variables[name] = Double(n)
	}
	m.bytes = 0
	for _, value := range m.State.Variables {
		m.bytes += value.size()
	}
	for len(m.State.Paths) > 0 {
		path, wakeAt := m.State.pick(time.Now())
		if path == nil {
			if !until.IsZero() && wakeAt.After(until) {
				return Pause{WakeAt: wakeAt}, nil
			}
			if !clock.Pause(ctx, time.Until(wakeAt)) {
				return Pause{}, ctx.Err()
			}
			continue
		}
		err := ctx.Err()
		if err == nil {
			err = m.advance(ctx, path)
		}
		if request, asked := errors.AsType[*Request](err); asked {
			return Pause{Request: request}, nil
		}
		if err != nil || !until.IsZero() && time.Now().After(until) && len(m.State.Paths) > 0 {
			return Pause{}, err
		}
	}
	return Pause{Done: true}, nil
}

func (m *Machine) node(place Place) *Node {
	if place.Flow == "" {
		return m.Program.Main.Nodes[place.Key]
	}
	return m.Program.Called[place.Flow].Nodes[place.Key]
}

// advance gives one path one pass through its node.
func (m *Machine) advance(ctx context.Context, path *Path) error {
	s, node := m.State, m.node(path.Place)
	if path.Open == nil {
		if s.Stopped { // only the nodes that are already running finish
			node = nil
		}
		if node == nil || path.Visits == MaxVisits {
			m.end(path, node)
			return nil
		}
		if s.Steps >= MaxRunVisits {
			return task.Fail(task.StepLimit, "STEP_CAP", "%s was not reached: all paths and calls together may visit %d nodes. Check the flow's loops", describe(path.Place, node), MaxRunVisits)
		}
		s.Steps, path.Visits = s.Steps+1, path.Visits+1
		path.Open = &OpenVisit{Step: s.Steps}
	}
	kind := m.Types[node.Type]
	if kind == nil {
		return task.Fail(task.UnsupportedTask, "UNKNOWN_NODE_TYPE", "this host does not know the node type %.80q; upgrade fleethost", node.Type)
	}
	v := &Visit{Node: node, Type: kind, machine: m, path: path, next: node.Next, began: time.Now(), written: map[string]Value{}}
	failure := v.run(ctx)
	if v.halt != nil {
		return v.halt
	}
	if failure == nil && v.repeats {
		return v.rest()
	}
	return m.finish(ctx, v, failure)
}

// end takes a path out of the run. Its children go on.
func (m *Machine) end(path *Path, unvisited *Node) {
	s := m.State
	if unvisited != nil {
		s.Ledger.fail(path, s.Steps, true, task.Fail(task.StepLimit, "STEP_CAP",
			"%s was not reached: a path may visit %d nodes. Check the flow's loops, or move their bodies into a called flow", describe(path.Place, unvisited), MaxVisits))
	}
	if s.Turn < len(s.Paths) && s.Paths[s.Turn] == path {
		s.Paths = slices.Delete(s.Paths, s.Turn, s.Turn+1)
	}
}

// finish closes a visit: it applies the common parameters, and moves the path on.
func (m *Machine) finish(ctx context.Context, v *Visit, failure error) error {
	v.checkTarget(v.next)
	if !v.Type.Plain {
		if failure == nil {
			failure = v.checkRequirement()
		}
		v.noteError(failure)
	}
	if err := v.checkLimits(); err != nil {
		return err
	}
	if visited := v.account(failure); visited.Message != "" {
		if err := m.Host.Report(ctx, visited); err != nil {
			return err
		}
	}
	v.commit()
	s := m.State
	s.Ledger.enter(v, failure)
	s.Stopped = s.Stopped || failure != nil && v.Choice("on_error") == "stop"
	v.leaveFootprint(failure != nil)
	v.path.Key, v.path.Open = v.next, nil
	if v.Type.ReadsError || !m.readsError(v.path.Place) {
		s.Turn++
	}
	return nil
}

func (m *Machine) readsError(place Place) bool {
	node := m.node(place)
	return node != nil && m.Types[node.Type] != nil && m.Types[node.Type].ReadsError
}

// checkTarget notes a key that lint could not check, and that ends a path by mistake.
func (v *Visit) checkTarget(key string) {
	if strings.TrimSpace(key) != "" && v.machine.node(Place{Flow: v.path.Flow, Key: key}) == nil {
		v.Slip(fmt.Sprintf("there is no node %.80q, so the path ended", key))
	}
}

func describe(place Place, node *Node) string {
	text := fmt.Sprintf("node %.80q (%s, line %d", node.Key, node.Type, node.Line)
	if place.Flow != "" {
		text += " of " + place.Flow
	}
	return text + ")"
}

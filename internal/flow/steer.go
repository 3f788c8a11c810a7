package flow

import (
	"fmt"
	"slices"
)

// Goto sends the path to a node in place of `next`. A key that names none ends the path.
func (v *Visit) Goto(key string) { v.next = key }

// Branch takes one of the node's branches. An absent one ends the path.
func (v *Visit) Branch(name string) { v.next = v.Node.Branches[name] }

// Fork starts a path at each node.
func (v *Visit) Fork(keys []string) {
	if v.machine.State.Forks+len(keys) > MaxForks {
		v.Halt(v.tooLarge("a run may fork %d times", MaxForks))
	}
	v.effects = append(v.effects, func(s *State) {
		for _, key := range keys {
			s.Forks++
			s.start(v.path, Place{Flow: v.path.Flow, Key: key}, v.path.Depth)
		}
	})
}

// Join brings the node back, as Again does, once all that its path has forked is finished.
func (v *Visit) Join() error {
	v.effects = append(v.effects, func(*State) { v.path.Open.Awaits = v.path.ID })
	return v.Again(0)
}

// Call runs another flow on the same variables, and then brings the node back as Again does.
func (v *Visit) Call(name string) error {
	name = calledName(v.path.Flow, name)
	called := v.machine.Program.Called[name]
	if called == nil {
		return fmt.Errorf("the flow %.200q was not given with this one", name)
	}
	if v.path.Depth == MaxCallDepth {
		v.Halt(v.tooLarge("calls may nest %d deep", MaxCallDepth))
	}
	v.effects = append(v.effects, func(s *State) {
		v.path.Open.Awaits = s.start(v.path, Place{Flow: name, Key: called.Start}, v.path.Depth+1)
	})
	return v.Again(0)
}

// Unhandled returns the message of the first failure in what Call ran that nothing there handled, or "".
// The calling node must then fail, and its failure stands in for those.
func (v *Visit) Unhandled() string {
	inCall := func(f failed) bool { return !f.Final && isWithin(f.Path, v.path.Open.Awaits) }
	failures := v.machine.State.Ledger.Failures
	at := slices.IndexFunc(failures, inCall)
	if at < 0 {
		return ""
	}
	v.effects = append(v.effects, func(s *State) { s.Ledger.Failures = slices.DeleteFunc(s.Ledger.Failures, inCall) })
	return failures[at].Failure.Message
}

// Catch counts the run's latest failure as handled.
func (v *Visit) Catch() {
	v.effects = append(v.effects, func(s *State) {
		s.Ledger.Failures = slices.DeleteFunc(s.Ledger.Failures, func(f failed) bool { return !f.Final && f.Step == s.Ledger.LastFailed })
	})
}

// BeginRetry marks where a RETRY's attempts begin.
func (v *Visit) BeginRetry() {
	v.effects = append(v.effects, func(*State) { put(&v.path.Marks, v.Node.ID, v.path.Open.Step) })
}

// NextAttempt drops the misses of the attempts so far, since only the last one's count.
func (v *Visit) NextAttempt() {
	v.effects = append(v.effects, func(s *State) {
		s.Ledger.Misses = slices.DeleteFunc(s.Ledger.Misses, func(m miss) bool { return v.inRetry(m.Path, m.Step) })
	})
}

// EndRetry ends what BeginRetry began. If the last attempt succeeded, the failures of the others count as handled.
func (v *Visit) EndRetry(succeeded bool) {
	v.effects = append(v.effects, func(s *State) {
		s.Ledger.Failures = slices.DeleteFunc(s.Ledger.Failures, func(f failed) bool { return succeeded && !f.Final && v.inRetry(f.Path, f.Step) })
		delete(v.path.Marks, v.Node.ID)
	})
}

func (v *Visit) inRetry(path string, step int) bool {
	since, marked := v.path.Marks[v.Node.ID]
	return marked && step > since && isWithin(path, v.path.ID)
}

// Ask returns the server's reply. At first it halts the run to get one, and ok is false.
func (v *Visit) Ask(request Request) (reply Reply, ok bool) {
	if v.path.Open.Reply == nil {
		v.Halt(&request)
		return Reply{}, false
	}
	v.fromPhone = v.fromPhone || request.Goal != ""
	return *v.path.Open.Reply, true
}

// Halt stops the run at this node. A *task.Failure ends the task, and after any other error the node runs again.
func (v *Visit) Halt(err error) {
	if v.halt == nil {
		v.halt = err
	}
}

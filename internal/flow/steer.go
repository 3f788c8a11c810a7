package flow

import (
	"fmt"
	"slices"
	"strings"
)

// Goto sends the path to a node in place of `next`. A key that names none ends the path.
func (v *Visit) Goto(key string) { v.next = key }

// Branch takes one of the node's branches. An absent one ends the path.
func (v *Visit) Branch(name string) { v.next = v.Node.Branches[name] }

// Fork starts a path at each node.
func (v *Visit) Fork(keys []string) {
	if s := v.machine.State; s.Forks+len(keys) > MaxForks || len(s.Paths)-1+len(keys) > MaxPaths {
		v.Halt(v.tooLarge("a run may have %d forked paths at once, and fork %d times in all", MaxPaths, MaxForks))
	}
	for _, key := range keys {
		v.checkTarget(key)
	}
	v.effects = append(v.effects, func(s *State) {
		for _, key := range keys {
			s.Forks++
			v.noteWayTo(key)
			s.start(v.path, Place{Flow: v.path.Flow, Key: key})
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
		path := s.start(v.path, Place{Flow: name, Key: called.Start})
		path.Depth, path.Call, v.path.Open.Awaits = path.Depth+1, path.ID, path.ID
	})
	return v.Again(0)
}

// OwnID is the node's id, made unique to the present call, for the names of variables that keep a node's state.
func (v *Visit) OwnID() string {
	if v.path.Call == "" {
		return v.Node.ID
	}
	return v.Node.ID + "@" + v.path.Call
}

// EndCall ends what Call began. It returns the first failure in the called flow that nothing there handled, or nil.
// The calling node must fail with it, and then stands in for those.
func (v *Visit) EndCall() error {
	call, s := v.path.Open.Awaits, v.machine.State
	for name := range s.Variables {
		if strings.HasPrefix(name, "_") && strings.HasSuffix(name, "@"+call) {
			v.Set(name, Value{})
		}
	}
	at := slices.IndexFunc(s.Ledger.Failures, func(f failed) bool { return isWithin(f.Path, call) })
	if at < 0 {
		return nil
	}
	v.effects = append(v.effects, func(s *State) {
		s.Ledger.Failures = slices.DeleteFunc(s.Ledger.Failures, func(f failed) bool { return !f.Final && isWithin(f.Path, call) })
	})
	return new(s.Ledger.Failures[at].Failure)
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
		put(&v.path.Retrying, v.Node.ID, true)
		if v.path.Harmed > v.path.Marks[v.Node.ID] {
			put(&v.path.Spent, v.Node.ID, true)
		}
		earlier := func(m miss) bool { return v.inRetry(m.Path, m.Step) }
		s.Ledger.Misses, s.Ledger.Unread = slices.DeleteFunc(s.Ledger.Misses, earlier), slices.DeleteFunc(s.Ledger.Unread, earlier)
	})
}

// EndRetry ends what BeginRetry began. If the last attempt succeeded, the failures of the others count as handled.
func (v *Visit) EndRetry(succeeded bool) {
	v.effects = append(v.effects, func(s *State) {
		s.Ledger.Failures = slices.DeleteFunc(s.Ledger.Failures, func(f failed) bool { return succeeded && !f.Final && v.inRetry(f.Path, f.Step) })
		delete(v.path.Marks, v.Node.ID)
		delete(v.path.Retrying, v.Node.ID)
		delete(v.path.Spent, v.Node.ID)
	})
}

// inRetry leaves out a path that was forked before the RETRY began, since no attempt repeats it.
func (v *Visit) inRetry(path string, step int) bool {
	since, marked := v.path.Marks[v.Node.ID]
	return marked && step > since && isWithinSince(path, v.path.ID, since)
}

// Ask returns the server's reply. At first it halts the run to get one, and ok is false.
func (v *Visit) Ask(request Request) (reply Reply, ok bool) {
	if v.path.Open.Reply == nil {
		request.Retried = v.retried("ask")
		v.Halt(&request)
		return Reply{}, false
	}
	v.effects = append(v.effects, func(*State) { v.noteMoved("ask") })
	v.tookIn = true
	v.fromPhone = v.path.Open.Reply.Verified // a model's word is no evidence, whatever it was shown
	return *v.path.Open.Reply, true
}

// Halt stops the run at this node. A *task.Failure ends the task, and after any other error the node runs again.
func (v *Visit) Halt(err error) {
	if v.halt == nil {
		v.halt = err
	}
}

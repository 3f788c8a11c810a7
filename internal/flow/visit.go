package flow

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/task"
)

// A Visit is one pass through a node. What it writes takes effect when the pass
// ends. Once one of its methods has halted the run, all that the pass did is
// dropped, whatever Run returns, so a node may treat any error as its own miss.
type Visit struct {
	Node *Node
	Type *Type

	machine *Machine
	path    *Path
	began   time.Time
	halt    error
	// alive is the run's context, which outlasts the node's timeout.
	alive context.Context

	written map[string]Value
	read    []string
	// fromPhone says that the pass used the phone, or a variable that rests on it.
	fromPhone bool
	// foreign says that it took in text which may hold a secret.
	foreign bool
	// readSecret says that it read a variable in State.Secret, and tookIn that it also saw text whose handles are not to be revealed.
	readSecret, tookIn bool

	next    string
	repeats bool
	wait    time.Duration
	// effects change the State beyond its variables.
	effects []func(*State)
	said    []string
	entries entries
}

// Environment returns what the run can reach.
func (v *Visit) Environment() *Environment { return &v.machine.Environment }

// Get returns a variable, or null.
func (v *Visit) Get(name string) Value {
	if value, ok := v.written[name]; ok {
		return value
	}
	v.read = append(v.read, name)
	v.fromPhone = v.fromPhone || v.machine.State.FromPhone[name]
	return v.vetted(name)
}

// Set writes a variable. Null deletes it.
func (v *Visit) Set(name string, value Value) {
	if name != "" {
		v.written[name] = value
	}
}

// SetResult writes the type's Result.
func (v *Visit) SetResult(value Value) {
	named := v.Text("output_var")
	if v.Set(named, value); named == "" || v.Type.KeepsResult {
		v.Set(v.Type.Result.Name, value)
	}
}

// Report sets the type's Success, and for an error its Error too, which counts as a Miss. It returns nil for Run to return.
func (v *Visit) Report(err error) error {
	v.Set(v.Type.Success, Bool(err == nil))
	if err != nil {
		v.Set(v.Type.Error, String(err.Error()))
		v.Miss(err.Error())
	}
	return nil
}

// Miss notes that an action did not work or a wait ran out. That is a warning, and under strict a failure, unless the
// node is optional or the flow reads the type's Success, its Error, or one of the further variables that tell of it.
func (v *Visit) Miss(reason string, toldBy ...string) {
	v.entries.miss, v.entries.toldBy = reason, append([]string{v.Type.Success, v.Type.Error}, toldBy...)
}

// Slip notes a mistake of the flow's, such as typing an unset variable: a warning, and under strict a failure.
func (v *Visit) Slip(reason string) { v.entries.slips = append(v.entries.slips, reason) }

// Warn adds a warning that never fails the run.
func (v *Visit) Warn(format string, args ...any) {
	v.entries.warnings = append(v.entries.warnings, fmt.Sprintf(format, args...))
}

// Say adds to the visit's line in the task's log.
func (v *Visit) Say(message string) { v.said = append(v.said, message) }

// Tell adds a value to the run's answer.
func (v *Visit) Tell(value string) { v.entries.answers = append(v.entries.answers, value) }

// Prove records a check. One that is satisfied, and rests on the phone, verifies the run.
func (v *Visit) Prove(evidence task.Evidence) {
	if v.fromPhone {
		v.entries.evidence = append(v.entries.evidence, evidence)
	}
}

// Pass counts, from 0, how often Again has brought the node back.
func (v *Visit) Pass() int { return v.path.Open.Pass }

// Elapsed is how long the node has run and waited, over all its passes.
func (v *Visit) Elapsed() time.Duration { return v.path.Open.Spent + time.Since(v.began) }

// Again has Run called once more after a wait, in which other paths go on. It returns nil for Run to return.
func (v *Visit) Again(after time.Duration) error {
	v.repeats, v.wait = true, max(after, 0)
	return nil
}

// Note keeps a small text until the node is done. One made before a move survives a crash with it.
func (v *Visit) Note(name, text string) { put(&v.path.Open.Notes, name, text) }

// Recall returns a Note.
func (v *Visit) Recall(name string) string { return v.path.Open.Notes[name] }

func put[T any](into *map[string]T, key string, value T) {
	if *into == nil {
		*into = map[string]T{}
	}
	(*into)[key] = value
}

// Timeout is the node's own limit.
func (v *Visit) Timeout() time.Duration {
	const standard, least, none = 30 * time.Minute, 100, 100 * 365 * 24 * time.Hour
	millis, given := v.Node.Params.Field("node_timeout_ms").Number()
	switch {
	case v.Type.Plain, given && (millis == 0 || millis > float64(none/time.Millisecond)):
		return none
	case !given:
		return standard
	}
	return time.Duration(math.Max(millis, least)) * time.Millisecond
}

// run makes one pass within the node's timeout, and returns the node's failure.
func (v *Visit) run(ctx context.Context) error {
	v.alive = ctx
	left := v.Timeout() - v.path.Open.Spent
	var failure error
	if left > 0 {
		limited, cancel := context.WithTimeout(ctx, left)
		defer cancel()
		failure = v.Type.Run(limited, v)
	}
	if v.halt == nil {
		v.halt = ctx.Err()
	}
	if time.Since(v.began) >= left {
		v.repeats = false
		return task.Fail(task.Timeout, "NODE_TIMEOUT", "it did not finish within %s; raise its node_timeout_ms", v.Timeout())
	}
	return failure
}

// rest ends a pass that another follows.
func (v *Visit) rest() error {
	if err := v.checkLimits(); err != nil {
		return err
	}
	open, spent := v.path.Open, v.Elapsed()
	wait := min(v.wait, v.Timeout()-spent)
	open.Pass, open.Spent, open.WakeAt = open.Pass+1, spent+wait, time.Now().Add(wait)
	v.commit()
	v.machine.State.Ledger.enter(v, nil)
	v.machine.State.Turn++
	return nil
}

func (v *Visit) checkRequirement() error {
	name := v.Text("require")
	if name == "" {
		return nil
	}
	_, own := v.written[name]
	value := v.Get(name)
	v.read = append(v.read, name)
	if own && v.entries.miss != "" && !value.IsTrue() {
		reason := v.entries.miss
		v.entries.miss = ""
		return fmt.Errorf("it requires %s, but %s", name, reason)
	}
	if !value.IsTrue() {
		return fmt.Errorf("it requires %s, which is %.80s and not the boolean true", name, value.Text())
	}
	if (own || v.machine.State.FromPhone[name]) && !v.Doubtful() && v.entries.miss == "" && len(v.entries.evidence) == 0 {
		v.Prove(task.Evidence{Requirement: fmt.Sprintf("%s after node %s", name, v.Node.Key), Satisfied: true, Observed: strings.Join(append([]string{name + " is true"}, v.path.Open.Made...), "; ")})
	}
	return nil
}

// Doubtful reports whether one of the node's moves got no answer, and may not have happened.
func (v *Visit) Doubtful() bool {
	for _, outcome := range v.path.Open.Moves {
		if outcome.Doubtful {
			return true
		}
	}
	return false
}

func messageOf(failure error) string {
	if known, ok := errors.AsType[*task.Failure](failure); ok {
		return known.Message
	}
	return failure.Error()
}

// noteError keeps the variables through which a flow sees failures.
func (v *Visit) noteError(failure error) {
	v.Set("last_node", String(v.Node.ID))
	v.Set("last_node_type", String(v.Node.Type))
	var message Value
	if failure != nil {
		message = String(messageOf(failure))
		v.Set("last_error_any", message)
		v.Set("run_errors", Int(v.machine.State.Variables["run_errors"].Int+1))
	}
	v.Set("last_error", message)
	v.Set("last_error_msg", message)
}

func (v *Visit) commit() {
	m := v.machine
	for name, value := range v.written {
		if old, exists := m.State.Variables[name]; exists {
			m.bytes -= old.size()
		}
		delete(m.State.Variables, name)
		delete(m.State.FromPhone, name)
		delete(m.State.NonFinite, name)
		if delete(m.State.Secret, name); v.passesSecret(name, value) {
			put(&m.State.Secret, name, true)
		}
		if value.IsNull() {
			continue
		}
		if v.foreign {
			value = value.mapTexts(m.Mask)
		}
		m.State.store(name, value)
		if m.bytes += value.size(); v.fromPhone && name != "last_node" && name != "last_node_type" {
			m.State.FromPhone[name] = true
		}
	}
	for _, effect := range v.effects {
		effect(m.State)
	}
}

// account is the visit's line in the log. A node that only computed has none.
func (v *Visit) account(failure error) Visited {
	parts := append(append([]string{}, v.path.Open.Made...), v.said...)
	for _, evidence := range v.entries.evidence {
		if evidence.Satisfied && len(parts) == 0 {
			parts = append(parts, "Checked "+evidence.Requirement)
		}
	}
	if failure != nil {
		parts = append(parts, "failed: "+messageOf(failure))
	} else if v.entries.miss != "" {
		parts = append(parts, "missed: "+v.entries.miss)
	}
	if len(parts) == 0 {
		return Visited{}
	}
	return Visited{Step: v.path.Open.Step, Node: v.Node, Failed: failure != nil, Message: brief(v.machine.Mask(strings.Join(parts, "; ")))}
}

// brief bounds a text that is stored with the task.
func brief(text string) string { return fmt.Sprintf("%.1000s", text) }

package faultrun

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

type verb string

const (
	grant  verb = "grant"
	admit  verb = "intent"
	revoke verb = "revocation"
	free   verb = "release"
	touch  verb = "touch"
)

// An operation is a write of a phone's lease, or an input that the phone recorded.
type operation struct {
	verb  verb
	epoch uint64 // of a write
	task  string // empty for a touch in a visit without marks
	input string // of a touch
}

func (o operation) String() string {
	if o.verb == touch {
		return fmt.Sprintf("%s from %s", o.input, cmp.Or(o.task, "a task"))
	}
	return fmt.Sprintf("the %s of epoch %d for %s", o.verb, o.epoch, o.task)
}

// A lock is what one phone's lease is meant to be.
type lock struct {
	state  LeaseState
	epoch  uint64
	holder string
	// drained says that the one action which a revocation can find in flight has landed.
	drained bool
}

func (l lock) String() string {
	return fmt.Sprintf("epoch %d of %s is %s (an action has landed since: %t)", l.epoch, cmp.Or(l.holder, "nobody"), cmp.Or(l.state, "free"), l.drained)
}

func (l lock) step(o operation) (legal bool, after lock) {
	current := o.epoch == l.epoch && o.task == l.holder
	switch after = l; o.verb {
	case grant:
		return l.state == Free && o.epoch > l.epoch, lock{state: Held, epoch: o.epoch, holder: o.task}
	case admit:
		return l.state == Held && current, after
	case revoke:
		after.state = Revoked
		return l.state == Held && current, after
	case free:
		after.state = Free
		return l.state == Revoked && current, after
	default:
		after.drained = l.state == Revoked
		return l.state != Free && !l.drained && (o.task == "" || o.task == l.holder), after
	}
}

var lockModel = porcupine.Model{
	Init: func() any { return lock{} },
	Step: func(state, input, _ any) (bool, any) { return state.(lock).step(input.(operation)) },
}

func between(from, to time.Time, o operation) porcupine.Operation {
	return porcupine.Operation{Input: o, Call: from.UnixNano(), Return: to.UnixNano()}
}

// writesFrom returns the operations that lead from a phone's record to its next. If writes in
// between were missed, those that the protocol needs are taken to have happened at any time there.
func writesFrom(before, now LeaseRecord, missed bool) (operations []porcupine.Operation) {
	write := func(v verb, record LeaseRecord, from time.Time) {
		operations = append(operations, between(from, now.At, operation{verb: v, epoch: record.Epoch, task: record.Ticket.Task}))
	}
	last, renewed := map[LeaseState]verb{Held: admit, Revoked: revoke, Free: free}[now.State], now.Epoch != before.Epoch
	if now.State == Held && renewed && (now.Intent.Key == "" || !missed) {
		last = grant
	}
	if missed && renewed {
		if before.State == Held {
			write(revoke, before, before.At)
		}
		if before.State != Free {
			write(free, before, before.At)
		}
		if last != grant {
			write(grant, now, before.At)
		}
	}
	if missed && last == free && (renewed || before.State == Held) {
		write(revoke, now, before.At)
	}
	write(last, now, now.At)
	return operations
}

// judgeLeases asks porcupine whether each phone's leases and inputs fit one order that a lock allows.
func (r *Report) judgeLeases(history History, outcomes map[string]Outcome) {
	for _, open := range Open(history.Leases) {
		r.violate(LeaseLeftBehind, "%s is still %s for %s", open.Phone, open.State, open.Ticket.Task)
	}
	operations := map[string][]porcupine.Operation{}
	latest, places := map[string]LeaseRecord{}, map[string]int{}
	for i, now := range history.Leases {
		before := latest[now.Phone]
		if before.Revision == 0 {
			before.At = time.Unix(0, 0)
		}
		if now.Epoch != before.Epoch {
			r.Leases++
		}
		missed := now.Revision-before.Revision > uint64(i+1-places[now.Phone])
		operations[now.Phone] = append(operations[now.Phone], writesFrom(before, now, missed)...)
		latest[now.Phone], places[now.Phone] = now, i+1
	}
	for phone, record := range history.Records {
		tapsToType := slices.ContainsFunc(history.Phones, func(p devicepool.Phone) bool { return p.ID == phone && p.Platform == adapters.HarmonyOS })
		for _, v := range visitsTo(phone, record) {
			for i, input := range v.inputs {
				// A host may press keys to tend a phone that nobody holds, and one action may press many.
				if input.Kind == handset.KindKey || input.Kind == handset.KindReboot {
					continue
				}
				if tapsToType && beginsTyping(v.inputs[i:]) { // one command, which its text stands for
					continue
				}
				name := nameIn(input)
				if len(v.names) == 1 {
					name = v.names[0]
				}
				operations[phone] = append(operations[phone], between(input.At, input.At, operation{verb: touch, task: outcomes[name].Task.ID, input: describe(input)}))
			}
		}
	}
	for _, phone := range slices.Sorted(maps.Keys(operations)) {
		r.Operations += len(operations[phone])
		if result, info := porcupine.CheckOperationsVerbose(lockModel, operations[phone], time.Minute); result != porcupine.Ok {
			r.violate(NotLinearizable, "on %s, %s", phone, obstacle(operations[phone], info))
		}
	}
}

func beginsTyping(inputs []handset.Input) bool {
	return len(inputs) > 1 && inputs[0].Kind == handset.KindTap && inputs[0].Target == markField && inputs[1].Kind == handset.KindText
}

// obstacle names the first operation that the longest legal order leaves out.
func obstacle(operations []porcupine.Operation, info porcupine.LinearizationInfo) string {
	var longest []int
	for _, order := range slices.Concat(info.PartialLinearizations()...) {
		if len(order) > len(longest) {
			longest = order
		}
	}
	var state lock
	left := slices.Clone(operations)
	for _, i := range longest {
		_, state = state.step(operations[i].Input.(operation))
		left[i].Input = nil
	}
	if left = slices.DeleteFunc(left, func(o porcupine.Operation) bool { return o.Input == nil }); len(left) == 0 {
		return "the check ran out of time"
	}
	first := slices.MinFunc(left, func(a, b porcupine.Operation) int { return cmp.Compare(a.Return, b.Return) })
	return fmt.Sprintf("%s came at %s, when %s", first.Input, timeOfDay(time.Unix(0, first.Return)), state)
}

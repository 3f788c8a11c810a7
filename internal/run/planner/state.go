package planner

import (
	"cmp"
	"time"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

// An entry is one case in one cell.
type entry struct {
	key      entryKey
	name     string
	lane     *lane // nil if it has nowhere to run
	family   *family
	expected time.Duration
	rounds   []*round
	open     int    // rounds that are not closed
	probe    *round // its experiments
	listing  bool
	parts    []*entry // which replace a listing
	skipped  string   // why some of it was not run
	begun    bool
	decided  bool
}

type entryKey struct {
	index int // of the case
	part  string
	cell  int
}

const probeRound = -1

// A round is one repetition of an entry, with its retries. It has at most one attempt in flight.
type round struct {
	entry    *entry
	index    int
	attempts []*attempt
	queued   int // its ticket in the lane's heap, or zero
	closed   bool
	note     string // why it was not tried again
}

func (r *round) last() *attempt {
	if len(r.attempts) == 0 {
		return nil
	}
	return r.attempts[len(r.attempts)-1]
}

func (r *round) inFlight() bool { return r.last() != nil && !r.last().ended }

type attempt struct {
	Outcome
	order     Order
	round     *round
	ended     bool
	withdrawn bool
}

func oldestFirst(a, b *attempt) int {
	return cmp.Or(a.order.At.Compare(b.order.At), cmp.Compare(a.Task, b.Task))
}

func (a *attempt) passed() bool { return a.ended && a.Status == task.Succeeded }

func (a *attempt) failed() bool {
	return a.ended && a.Status == task.Failed && a.Failure.Fault != task.FleetFault
}

func (a *attempt) fleetFault() bool {
	return a.ended && a.Status == task.Failed && a.Failure.Fault == task.FleetFault
}

func (a *attempt) crashed() bool { return a.failed() && a.Failure.Category == task.AppCrashed }

// failedAtOutset says that the case itself was never begun.
func (a *attempt) failedAtOutset() bool {
	return a.failed() && (a.Failure.Reason == task.InstallFailed || a.Failure.Reason == task.SetupFailed)
}

func (a *attempt) queueTimeout() bool {
	return a.fleetFault() && a.Failure.Reason == task.QueueTimeout
}

// choosy says that it would not take just any phone of its cell.
func (a *attempt) choosy() bool { return a.order.Pin != "" || len(a.order.Avoid) > 0 }

// reachedOutside passes over a set-up's sign-in, which the suite asks for before every case.
func (a *attempt) reachedOutside() bool {
	return a.OutsideEffects && !a.OnlySignedIn || a.Failure != nil && a.Failure.Category == task.OutcomeUnknown
}

// refused says that a person or a rule said no, which asking again must not wear down.
func (a *attempt) refused() bool { return a.failed() && a.Failure.Category == task.SafetyBlocked }

func (e *entry) attempts() []*attempt {
	var all []*attempt
	for _, r := range e.rounds {
		all = append(all, r.attempts...)
	}
	return all
}

// A group is the phones of one Place.
type group struct {
	Place
	narrowed  bool
	phones    []*phone
	usable    []*phone
	platforms map[string]bool
	// These two are reset for each Step.
	cursor, spare int
}

// A lane queues the rounds that want the same phones and the same resources.
type lane struct {
	*group
	index     int // among the planner's
	pools     map[string]int
	waiting   queue
	open      int // undecided entries
	lastOrder time.Time
	timeout   *attempt // the latest to time out in the queue
	closed    string   // why it was given up
}

type phone struct {
	Phone
	inRun       bool
	quarantined bool
	lastEnd     time.Time
	seated      int // the Step in which it was last spoken for
	record
}

func (p *phone) canWork() bool {
	return !p.quarantined && (p.State == "ready" || p.State == "leased" || p.State == "preparing")
}

func public(attempts []*attempt) []run.Attempt {
	shown := make([]run.Attempt, len(attempts))
	for i, a := range attempts {
		shown[i] = a.Attempt
	}
	return shown
}

type ticket struct {
	round  *round
	serial int
}

// A queue is a heap of rounds. A ticket is stale once its round holds another serial.
type queue []ticket

func (q queue) Len() int           { return len(q) }
func (q queue) Less(i, j int) bool { return compareRounds(q[i].round, q[j].round) < 0 }
func (q queue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(t any)        { *q = append(*q, t.(ticket)) }

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

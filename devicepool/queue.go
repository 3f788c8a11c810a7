package devicepool

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

type waiter struct {
	Ticket
	fits func(Phone) bool
	// selector is the same for waiters whom the same phones fit.
	selector string
	wants    map[string]int // items, by pool
	// short are the pools that it lacked when a phone was last free for it, and missed all that it ever lacked then.
	short  []string
	missed map[string]bool
}

func newWaiter(ticket Ticket) (*waiter, error) {
	selected, err := ticket.On.compile()
	w := &waiter{Ticket: ticket, selector: fmt.Sprintf("%q %q", map[string]string(ticket.On), ticket.Avoid), wants: map[string]int{}, missed: map[string]bool{}}
	w.fits = func(p Phone) bool { return selected(p) && !slices.Contains(ticket.Avoid, p.ID) }
	for _, pool := range ticket.Resources {
		w.wants[pool]++
	}
	return w, err
}

// A queue keeps waiters in the order in which they are served.
type queue struct {
	ordered    []*waiter
	byWorkflow map[string]*waiter
	suspended  string // why nobody is served
}

func servedBefore(a, b *waiter) int {
	return cmp.Or(cmp.Compare(b.Priority, a.Priority), a.Since.Compare(b.Since), cmp.Compare(a.Workflow, b.Workflow))
}

func (q *queue) add(w *waiter) {
	q.remove(w.Workflow)
	at, _ := slices.BinarySearchFunc(q.ordered, w, servedBefore)
	q.ordered = slices.Insert(q.ordered, at, w)
	q.byWorkflow[w.Workflow] = w
}

func (q *queue) remove(workflow string) {
	if w, ok := q.byWorkflow[workflow]; ok {
		at, _ := slices.BinarySearchFunc(q.ordered, w, servedBefore)
		q.ordered = slices.Delete(q.ordered, at, at+1)
		delete(q.byWorkflow, workflow)
	}
}

// Enqueue puts a ticket in the queue. Repeating it changes nothing.
func (p *Pool) Enqueue(ctx context.Context, ticket Ticket) error {
	added, err := newWaiter(ticket)
	if err != nil {
		return err
	}
	p.writing.Lock()
	defer p.writing.Unlock()

	p.mu.Lock()
	waiting, isWaiting := p.queue.byWorkflow[ticket.Workflow]
	lease, isHolding := p.heldByLocked(ticket.Workflow)
	p.mu.Unlock()
	if isWaiting && waiting.Attempt >= ticket.Attempt || isHolding && lease.Ticket.Attempt >= ticket.Attempt {
		return nil
	}
	if isHolding { // a late repeat of an earlier attempt's Enqueue won a phone that nobody uses
		if err := p.revoke(ctx, lease); err != nil {
			return err
		}
	}
	if err := put(ctx, p.queueKeys, ticket.Workflow, ticket); err != nil {
		return err
	}
	p.mu.Lock()
	p.queue.add(added)
	p.mu.Unlock()
	p.nudge()
	return nil
}

// dequeue removes a workflow's ticket, if it has one. p.writing must be held.
func (p *Pool) dequeue(ctx context.Context, workflow string) error {
	p.mu.Lock()
	_, isWaiting := p.queue.byWorkflow[workflow]
	p.mu.Unlock()
	if !isWaiting {
		return nil
	}
	if err := p.queueKeys.Delete(ctx, keyOf(workflow)); err != nil {
		return err
	}
	p.mu.Lock()
	p.queue.remove(workflow)
	p.mu.Unlock()
	return nil
}

// Waiting counts the tickets in the queue.
func (p *Pool) Waiting() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.queue.ordered)
}

// Explain says what a workflow waits for: a phone to come free, or its own to
// come back. It is empty if the workflow waits for neither.
func (p *Pool) Explain(workflow string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if lease, ok := p.heldByLocked(workflow); ok {
		if phone := p.inventory.on(lease.Host, lease.Phone); phone.State != Ready {
			return lease.Phone + " is away: " + phone.Reason
		}
		return ""
	}
	if w, ok := p.queue.byWorkflow[workflow]; ok {
		return cmp.Or(p.queue.suspended, strings.Join(append(p.explainItemsLocked(w), p.explainLocked(w)), "; "))
	}
	return ""
}

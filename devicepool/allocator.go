package devicepool

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	retryDelay    = 250 * time.Millisecond
	sweepInterval = 5 * time.Second
)

// allocate grants whenever something has changed, and now and then in case a grant failed.
func (p *Pool) allocate() {
	sweep := time.NewTicker(sweepInterval)
	defer sweep.Stop()
	for {
		select {
		case <-p.ctx.Done():
			return
		case <-p.wake:
		case <-sweep.C:
		}
		if err := p.grantAll(p.ctx); err != nil && p.ctx.Err() == nil {
			slog.Warn("a grant failed and will be tried again", "error", err)
		}
	}
}

func (p *Pool) grantAll(ctx context.Context) error {
	p.writing.Lock()
	defer p.writing.Unlock()
	if p.doubted != "" { // or its items could be granted again with another phone
		record, err := readLease(ctx, p.leases, p.doubted)
		if err != nil {
			return err
		}
		p.note(record)
		p.doubted = ""
	}
	for _, planned := range p.plan() {
		if err := p.grant(ctx, planned); err != nil {
			p.doubted = planned.Phone
			return fmt.Errorf("%s for %s: %w", planned.Phone, planned.Ticket.Task, err)
		}
	}
	return nil
}

// plan pairs waiters, in order, with free phones and the items that they need.
func (p *Pool) plan() []Lease {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.queue.ordered) == 0 || p.queue.suspended != "" {
		return nil
	}
	ready := p.readyLocked()
	if len(ready) == 0 {
		return nil
	}
	phones := sync.OnceValue(func() []Phone { return slices.Collect(p.phonesLocked) })
	var planned []Lease
	items := p.stockLocked()
	firstFit := map[string]int{} // by selector, the place in ready; -1 if no remaining phone fits
	for _, w := range p.queue.ordered {
		if len(ready) == 0 {
			break
		}
		at, known := firstFit[w.selector]
		if !known {
			at = slices.IndexFunc(ready, func(id string) bool { return w.fits(p.phoneLocked(id)) })
			firstFit[w.selector] = at
		}
		if w.short = nil; at >= 0 {
			w.short = items.short(w)
		}
		for _, pool := range w.short {
			w.missed[pool] = true
		}
		if at < 0 || len(w.short) > 0 {
			items.keepFor(w, phones)
			continue
		}
		planned = append(planned, Lease{Phone: ready[at], Host: p.phoneLocked(ready[at]).Host, Ticket: w.Ticket, Items: items.take(w)})
		ready = slices.Delete(ready, at, at+1)
		maps.DeleteFunc(firstFit, func(_ string, place int) bool { return place >= at })
	}
	return planned
}

// readyLocked lists the phones that can be granted. The one that has rested longest comes first, which spreads heat and wear.
func (p *Pool) readyLocked() (ids []string) {
	rested := map[string]uint64{}
	for _, id := range p.inventory.ids() {
		if p.records[id].State == free && p.phoneLocked(id).State == Ready {
			ids, rested[id] = append(ids, id), p.records[id].revision
		}
	}
	slices.SortStableFunc(ids, func(a, b string) int { return cmp.Compare(rested[a], rested[b]) })
	return ids
}

// grant stores a planned lease and takes its ticket off the queue. p.writing must be held.
func (p *Pool) grant(ctx context.Context, lease Lease) error {
	p.mu.Lock()
	_, granted := p.heldByLocked(lease.Ticket.Workflow) // by a grant that was cut short before it dequeued
	p.mu.Unlock()
	if !granted {
		record, err := changeLease(ctx, p.leases, lease.Phone, func(record *leaseRecord) bool {
			if record.State != free {
				return false
			}
			lease.Epoch = record.Epoch + 1
			record.Lease, record.State = lease, held
			return true
		})
		if err != nil {
			return err
		}
		p.note(record)
		if record.State != held || record.Ticket.Workflow != lease.Ticket.Workflow {
			return nil
		}
	}
	return p.dequeue(ctx, lease.Ticket.Workflow)
}

func (p *Pool) heldByLocked(workflow string) (Lease, bool) {
	phone, ok := p.holders[workflow]
	return p.records[phone].Lease, ok
}

// Release takes a workflow's attempts, up to the given one, out of the queue
// and revokes their lease. Once it returns, they can send no further action.
func (p *Pool) Release(ctx context.Context, workflow string, attempt int) error {
	p.writing.Lock()
	defer p.writing.Unlock()
	p.mu.Lock()
	waiting, isWaiting := p.queue.byWorkflow[workflow]
	lease, isHolding := p.heldByLocked(workflow)
	p.mu.Unlock()
	if isWaiting && waiting.Attempt <= attempt {
		if err := p.dequeue(ctx, workflow); err != nil {
			return err
		}
	}
	if isHolding && lease.Ticket.Attempt <= attempt {
		return p.revoke(ctx, lease)
	}
	return nil
}

func (p *Pool) revoke(ctx context.Context, lease Lease) error {
	record, err := changeLease(ctx, p.leases, lease.Phone, func(record *leaseRecord) bool {
		if record.State != held || record.Epoch != lease.Epoch {
			return false
		}
		record.State = revoked
		return true
	})
	if err == nil {
		p.note(record)
	}
	return err
}

// Force frees a phone whose last lease has ended, without its host's
// confirmation. The operator vouches that nothing is in flight.
func (p *Pool) Force(ctx context.Context, phone string) error {
	record, err := readLease(ctx, p.leases, phone)
	if err == nil {
		record, err = freeLease(ctx, p.leases, record.Lease)
	}
	if err == nil {
		p.note(record)
	}
	return err
}

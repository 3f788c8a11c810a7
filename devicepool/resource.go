package devicepool

import (
	"cmp"
	"context"
	"maps"
	"slices"
)

const maxItems = 10_000 // in all pools together

// An Item is something other than a phone that one task at a time may use, such
// as a test account. It is granted inside a phone's Lease, and is free when that is.
type Item struct {
	Pool    string            `json:"pool"`
	ID      string            `json:"id"`
	Fields  map[string]string `json:"fields,omitempty"`
	Secrets map[string]string `json:"secrets,omitempty"` // further fields, each as the name of a stored secret
	Holder  string            `json:"holder,omitempty"`  // in a list, the task that has it
}

type itemKey struct{ pool, id string }

func (i Item) key() itemKey { return itemKey{i.Pool, i.ID} }

func (k itemKey) String() string { return k.pool + "\x00" + k.id }

// PutItems adds items, or replaces those with the same pool and id. A holder keeps the fields that it was granted.
func (p *Pool) PutItems(ctx context.Context, items []Item) error {
	p.writing.Lock()
	defer p.writing.Unlock()
	defer p.nudge()
	after := map[itemKey]bool{}
	for _, item := range slices.Concat(p.Items(""), items) {
		after[item.key()] = true
	}
	if len(after) > maxItems {
		return refuse("that would make %d items in all pools, and the limit is %d; remove some", len(after), maxItems)
	}
	for _, item := range items {
		item.Holder = ""
		if err := put(ctx, p.itemKeys, item.key().String(), item); err != nil {
			return err
		}
		p.mu.Lock()
		p.keepItemLocked(item)
		p.mu.Unlock()
	}
	return nil
}

func (p *Pool) keepItemLocked(item Item) {
	pool := p.items[item.Pool]
	if at, found := slices.BinarySearchFunc(pool, item, func(a, b Item) int { return cmp.Compare(a.ID, b.ID) }); found {
		pool[at] = item
	} else {
		p.items[item.Pool] = slices.Insert(pool, at, item)
	}
}

// RemoveItem keeps an item from being granted again. Its holder, if it has one, finishes with it.
func (p *Pool) RemoveItem(ctx context.Context, pool, id string) error {
	p.writing.Lock()
	defer p.writing.Unlock()
	defer p.nudge()
	if err := p.itemKeys.Delete(ctx, keyOf(itemKey{pool, id}.String())); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.items[pool] = slices.DeleteFunc(p.items[pool], func(item Item) bool { return item.ID == id }); len(p.items[pool]) == 0 {
		delete(p.items, pool)
	}
	return nil
}

// Items lists the items of a pool, or of all if its name is empty, by pool and id.
func (p *Pool) Items(pool string) (items []Item) {
	p.mu.Lock()
	defer p.mu.Unlock()
	taken := p.takenLocked()
	for _, name := range slices.Sorted(maps.Keys(p.items)) {
		if pool != "" && pool != name {
			continue
		}
		for _, item := range p.items[name] {
			item.Holder = taken[item.key()].Ticket.Task
			items = append(items, item)
		}
	}
	return items
}

// takenLocked returns the lease that keeps each item. A revoked one still does, since an action may be in flight.
func (p *Pool) takenLocked() map[itemKey]leaseRecord {
	taken := map[itemKey]leaseRecord{}
	for _, record := range p.records {
		for _, item := range record.Items {
			if record.State != free && taken[item.key()].State != held {
				taken[item.key()] = record
			}
		}
	}
	return taken
}

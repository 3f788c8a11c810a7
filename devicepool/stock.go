package devicepool

import (
	"fmt"
	"maps"
	"slices"
)

// A stock is the items that one round of granting has left to give.
type stock struct {
	all  map[string][]Item
	free map[string][]Item // by pool
	// left are the items of revoked leases, by task. Only that task may have them
	// before the host confirms, so that it can move off a dead host.
	left map[string][]Item
	// kept counts, by pool, the free items that wait for an earlier waiter.
	kept map[string]int
}

func (p *Pool) stockLocked() stock {
	s := stock{all: p.items, free: map[string][]Item{}, left: map[string][]Item{}, kept: map[string]int{}}
	if len(p.items) == 0 {
		return s
	}
	taken := p.takenLocked()
	for pool, items := range p.items {
		for _, item := range items {
			switch record := taken[item.key()]; record.State {
			case free:
				s.free[pool] = append(s.free[pool], item)
			case revoked:
				s.left[record.Ticket.Task] = append(s.left[record.Ticket.Task], item)
			case held:
			}
		}
	}
	return s
}

// short returns the pools that cannot serve a waiter now.
func (s stock) short(w *waiter) (pools []string) {
	for pool, wanted := range w.wants {
		available := max(0, len(s.free[pool])-s.kept[pool])
		for _, item := range s.left[w.Task] {
			if item.Pool == pool {
				available++
			}
		}
		if available < wanted {
			pools = append(pools, pool)
		}
	}
	slices.Sort(pools)
	return pools
}

// take gives a waiter that is short of nothing its items, by name.
func (s stock) take(w *waiter) map[string]Item {
	if len(w.Resources) == 0 {
		return nil
	}
	items := map[string]Item{}
	for _, name := range slices.Sorted(maps.Keys(w.Resources)) {
		pool, own := w.Resources[name], s.left[w.Task]
		if at := slices.IndexFunc(own, func(item Item) bool { return item.Pool == pool }); at >= 0 {
			items[name] = own[at]
			s.left[w.Task] = slices.Delete(own, at, at+1)
		} else {
			items[name], s.free[pool] = s.free[pool][0], s.free[pool][1:]
		}
	}
	return items
}

// keepFor holds back items of the pools for want of which a waiter has had to
// let a phone go by. Otherwise later waiters could take the phones and the items
// in turns for ever. Nothing is kept for a waiter that waiting would not help.
func (s stock) keepFor(w *waiter, phones func() []Phone) {
	worthKeeping := false
	for pool, wanted := range w.wants {
		if len(s.all[pool]) < wanted {
			return
		}
		worthKeeping = worthKeeping || w.missed[pool] && len(s.free[pool]) > s.kept[pool]
	}
	if worthKeeping && slices.ContainsFunc(phones(), func(p Phone) bool {
		working := p.State == Ready || p.State == Leased || p.State == Preparing && p.Busy
		p.State = Ready // as it will be
		return working && w.fits(p)
	}) {
		for pool := range w.missed {
			s.kept[pool] += w.wants[pool]
		}
	}
}

// explainItemsLocked says which pools a waiter waits for, if any.
func (p *Pool) explainItemsLocked(w *waiter) (reasons []string) {
	if len(w.wants) == 0 {
		return nil
	}
	short, taken := p.stockLocked().short(w), p.takenLocked()
	for _, pool := range slices.Sorted(maps.Keys(w.wants)) {
		items := p.items[pool]
		stuck := slices.IndexFunc(items, func(item Item) bool {
			record := taken[item.key()]
			return record.State == revoked && !p.inventory.hosts[record.Host].alive()
		})
		inUse := slices.DeleteFunc(slices.Clone(items), func(item Item) bool { return taken[item.key()].State == free })
		var why string
		switch {
		case len(items) < w.wants[pool]:
			why = fmt.Sprintf("it has %d and the task needs %d; add to it with `fleetctl resource add %s`", len(items), w.wants[pool], pool)
		case !slices.Contains(short, pool) && slices.Contains(w.short, pool):
			why = "its free items go to earlier tasks"
		case !slices.Contains(short, pool):
			continue
		case stuck >= 0:
			record := taken[items[stuck].key()]
			why = fmt.Sprintf("%s was last used on host %s, which is silent; if that host is gone for good, run `fleetctl device release %s`", items[stuck].ID, record.Host, record.Phone)
		default:
			why = fmt.Sprintf("%d of %d in use, such as by %s", len(inUse), len(items), taken[inUse[0].key()].Ticket.Task)
		}
		reasons = append(reasons, fmt.Sprintf("waiting for the resource pool %s (%s)", pool, why))
	}
	return reasons
}

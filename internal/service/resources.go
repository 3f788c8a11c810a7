package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/lifecycle"
	"github.com/phonefleet/phonefleet/internal/secrets"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// Resources lists the items of a pool, or of all if its name is empty.
func (s *Service) Resources(pool string) ([]devicepool.Item, error) {
	items := s.Tasks.Pool.Items(pool)
	if len(items) == 0 && pool != "" {
		return nil, wire.NotFound("no resource pool is named %.80q; `fleetctl resource list` shows them", pool)
	}
	return orEmpty(items), nil
}

// AddResources stores all of the items, or refuses and stores none.
func (s *Service) AddResources(ctx context.Context, pool string, given []wire.NewItem) ([]devicepool.Item, error) {
	if len(given) == 0 {
		return nil, wire.Invalid("no item is given; give its fields, as in user=qa1@example.com")
	}
	var items []devicepool.Item
	ids := map[string]bool{}
	for i, one := range given {
		item, err := s.checkItem(ctx, pool, one)
		if err == nil && ids[item.ID] {
			err = wire.Invalid("%s is given twice; keep one", item.ID)
		}
		if refusal, refused := errors.AsType[*wire.Refusal](err); refused && len(given) > 1 {
			err = wire.Invalid("item %d: %s", i+1, refusal.Detail)
		}
		if err != nil {
			return nil, err
		}
		items, ids[item.ID] = append(items, item), true
	}
	access.Note(ctx, brief(slices.Sorted(maps.Keys(ids))))
	return items, poolRefusal(s.Tasks.Pool.PutItems(context.WithoutCancel(ctx), items))
}

func (s *Service) checkItem(ctx context.Context, pool string, given wire.NewItem) (devicepool.Item, error) {
	item := devicepool.Item{Pool: pool, ID: cmp.Or(given.ID, given.Fields["id"]), Fields: maps.Clone(given.Fields), Secrets: given.Secrets}
	if id, has := item.Fields["id"]; has && id != item.ID || item.Secrets["id"] != "" {
		return item, wire.Invalid("the field id is the item's own id; call yours something else")
	}
	delete(item.Fields, "id")
	for _, field := range slices.Sorted(maps.Keys(item.Secrets)) {
		if _, twice := item.Fields[field]; twice {
			return item, wire.Invalid("the field %.60q has both a value and a secret; keep one", field)
		}
	}
	if item.ID == "" && len(item.Fields)+len(item.Secrets) == 0 {
		return item, wire.Invalid("the item has neither an id nor fields; give some, as in user=qa1@example.com")
	}
	// Adding the same account twice must not make two items of it.
	item.ID = cmp.Or(item.ID, digest(fmt.Sprintf("%q %q", item.Fields, item.Secrets))[:10])
	resource := lifecycle.ResourceOf(item)
	if err := resource.Validate(); err != nil {
		return item, wire.Invalid("%v", err)
	}
	for _, field := range slices.Sorted(maps.Keys(item.Secrets)) {
		// The name is not repeated, in case it is the secret itself.
		if _, err := s.Vault.Open(ctx, map[string]task.InputValue{field: resource.Fields[field]}); errors.Is(err, secrets.ErrUnusable) {
			return item, wire.Invalid("the field %s names no usable secret; see `fleetctl secret list`, and store one with `fleetctl secret set NAME`", field)
		} else if err != nil {
			return item, err
		}
	}
	return item, nil
}

// RemoveResources removes the named items of a pool, or all of them. A holder finishes with its item.
func (s *Service) RemoveResources(ctx context.Context, pool string, ids []string, all bool) ([]devicepool.Item, error) {
	if all == (len(ids) > 0) || pool == "" {
		return nil, wire.Invalid("name the pool, and either its items or --all")
	}
	items, err := s.Resources(pool)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		if !slices.ContainsFunc(items, func(item devicepool.Item) bool { return item.ID == id }) {
			return nil, wire.NotFound("%s has no item %.120q, so nothing was removed; `fleetctl resource list %[1]s` shows them", pool, id)
		}
	}
	items = slices.DeleteFunc(items, func(item devicepool.Item) bool { return !all && !slices.Contains(ids, item.ID) })
	access.Note(ctx, cmp.Or(brief(ids), "all"))
	for _, item := range items {
		if err := s.Tasks.Pool.RemoveItem(context.WithoutCancel(ctx), pool, item.ID); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// checkResources refuses a task that its pools could never serve.
func (s *Service) checkResources(spec task.Spec) error {
	wanted := map[string]int{}
	for _, name := range slices.Sorted(maps.Keys(spec.Resources)) {
		pool := spec.Resources[name]
		items := s.Tasks.Pool.Items(pool)
		if len(items) == 0 {
			return wire.Invalid("resources: no pool is named %q; see `fleetctl resource list`, or fill it with `fleetctl resource add %[1]s`", pool)
		}
		if wanted[pool]++; wanted[pool] > len(items) {
			return wire.Invalid("resources: the task needs more items of %s at once than the %d that it has; add some with `fleetctl resource add %[1]s`", pool, len(items))
		}
		for _, field := range spec.FieldsRead(name) {
			if at := slices.IndexFunc(items, func(item devicepool.Item) bool { return field != "id" && item.Fields[field]+item.Secrets[field] == "" }); at >= 0 {
				return wire.Invalid("the task reads ${%s.%s}, and item %s of %s has no such field; `fleetctl resource list %[4]s` shows the fields", name, field, items[at].ID, pool)
			}
		}
	}
	return nil
}

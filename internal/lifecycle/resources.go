package lifecycle

import (
	"fmt"
	"maps"
	"slices"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/task"
)

// ResourceOf returns an item as a task reads it.
func ResourceOf(item devicepool.Item) task.Resource {
	resource := task.Resource{Pool: item.Pool, ID: item.ID, Fields: map[string]task.InputValue{"id": {Value: item.ID}}}
	for field, value := range item.Fields {
		resource.Fields[field] = task.InputValue{Value: value}
	}
	for field, secret := range item.Secrets {
		resource.Fields[field] = task.InputValue{Secret: secret}
	}
	return resource
}

func resourcesOf(lease devicepool.Lease) map[string]task.Resource {
	resources := map[string]task.Resource{}
	for name, item := range lease.Items {
		resources[name] = ResourceOf(item)
	}
	return resources
}

func describeItems(lease devicepool.Lease) (text string) {
	for _, name := range slices.Sorted(maps.Keys(lease.Items)) {
		text += fmt.Sprintf(", with %s of %s as %s", lease.Items[name].ID, lease.Items[name].Pool, name)
	}
	return text
}

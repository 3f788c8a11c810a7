package feedback

import (
	"context"
	"fmt"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/storage/phonefiles"
)

// find checks a path against the rules of the file nodes.
func find(ctx context.Context, v *flow.Visit, name string, access phonefiles.Access) (entry phonefiles.Entry, err error) {
	err = v.Read(ctx, func(device adapters.Device) error {
		entry, err = (&phonefiles.Disk{Device: device, Platform: v.Environment().Platform}).Find(ctx, name, access)
		return err
	})
	if err == nil && access == phonefiles.Read && entry.Kind != phonefiles.File {
		err = fmt.Errorf("the phone has no file %s: check the path", name)
	}
	return entry, err
}

// writing is the move that writes a file. Its output is the file's path.
func writing(v *flow.Visit, summary string, file phonefiles.Entry, write func(context.Context, *phonefiles.Disk) error) *flow.Move {
	return &flow.Move{Summary: summary + " " + file.Path, Outside: true, Do: func(ctx context.Context, device adapters.Device) (string, error) {
		disk := &phonefiles.Disk{Device: device, Platform: v.Environment().Platform}
		return file.Path, disk.Account(write(ctx, disk))
	}}
}

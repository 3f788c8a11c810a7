package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/clock"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const (
	leasePoll = time.Second
	// leaseOutage is how long a command waits for a fleetd that is restarting.
	leaseOutage = 2 * time.Minute
)

// LeaseEnded is the error of a command whose lease ended too soon.
func LeaseEnded(lease wire.Lease) error {
	ending := exit{code: task.ExitFailed, err: fmt.Errorf("the lease %s has ended: %s", lease.ID, lease.Reason)}
	if lease.Failure != nil && lease.Failure.Fault == task.FleetFault {
		ending.code = task.ExitFleet
	}
	return ending
}

// AwaitLease returns the lease once it has left a state. It sits out a restart of fleetd.
func AwaitLease(ctx context.Context, out Printer, fleet *client.Client, id string, while wire.LeaseState) (wire.Lease, error) {
	for said, heard := "", time.Now(); ; {
		asked := time.Now()
		lease, err := fleet.Lease(ctx, id, leasePoll)
		switch {
		case err == nil && lease.State != while:
			return lease, nil
		case err == nil:
			if heard = time.Now(); while == wire.LeaseQueued && lease.Reason != said {
				said = lease.Reason
				out.Note("Waiting: %s", said)
			}
		case client.Refused(err), time.Since(heard) > leaseOutage:
			return lease, cmp.Or(ctx.Err(), err)
		}
		if !clock.Pause(ctx, leasePoll-time.Since(asked)) {
			return lease, ctx.Err()
		}
	}
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const (
	leasePoll = time.Second
	// leaseOutage is how long a command waits for a fleetd that is restarting.
	leaseOutage = 2 * time.Minute
)

// ExitWith ends a command with the code of another program, which has said all there is.
func ExitWith(code int) error {
	if code == exitOK {
		return nil
	}
	return exit{code: code}
}

// LeaseEnded is the error of a command whose lease ended too soon.
func LeaseEnded(lease wire.Lease) error {
	ending := exit{code: exitFailed, err: fmt.Errorf("the lease %s has ended: %s", lease.ID, lease.Reason)}
	if lease.Failure != nil && lease.Failure.Fault == task.FleetFault {
		ending.code = exitFleet
	}
	return ending
}

// AwaitLease returns the lease once it has left a state. It sits out a restart of fleetd.
func AwaitLease(ctx context.Context, out Printer, fleet *client.Client, id string, while wire.LeaseState) (wire.Lease, error) {
	for said, heard := "", time.Now(); ; {
		asked := time.Now()
		lease, err := fleet.Lease(ctx, id, leasePoll)
		refusal, refused := errors.AsType[*wire.Refusal](err)
		switch {
		case err == nil && lease.State != while:
			return lease, nil
		case err == nil:
			if heard = time.Now(); while == wire.LeaseQueued && lease.Reason != said {
				said = lease.Reason
				out.Note("Waiting: %s", said)
			}
		case refused && refusal.Status < http.StatusInternalServerError, time.Since(heard) > leaseOutage:
			return lease, cmp.Or(ctx.Err(), err)
		}
		select {
		case <-ctx.Done():
			return lease, ctx.Err()
		case <-time.After(leasePoll - time.Since(asked)):
		}
	}
}

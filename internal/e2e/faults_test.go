package e2e

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/clock"
	"github.com/phonefleet/phonefleet/internal/faultrun"
	"github.com/phonefleet/phonefleet/internal/task"
)

var (
	faultSize = flag.String("faults.size", "short", "the size of TestFaultRun: short, medium or full")
	faultSeed = flag.Uint64("faults.seed", 1, "the seed of TestFaultRun's tasks and faults")
)

type runSize struct {
	phones                           []int // of each host
	tasks, faults                    int
	heartbeat, grace, commandTimeout time.Duration
	// succeed is the least share of the tasks that were not cancelled. Where faults are dense, more tasks are hit as they pay.
	succeed float64
}

// The full size has the product's own clocks.
var runSizes = map[string]runSize{
	"short":  {[]int{4, 2, 2}, 48, 24, 500 * time.Millisecond, 4 * time.Second, 5 * time.Second, 0.75},
	"medium": {[]int{4, 4, 4}, 160, 48, time.Second, 6 * time.Second, 5 * time.Second, 0.85},
	"full":   {[]int{17, 17, 16}, 1000, 120, 2 * time.Second, 20 * time.Second, 15 * time.Second, 0.98},
}

// TestFaultRun has the machine to itself, or its short clocks would measure the other tests. docs/faults.md has the method.
func TestFaultRun(t *testing.T) {
	size, known := runSizes[*faultSize]
	if !known {
		t.Fatalf("-faults.size is %q; choose short, medium or full", *faultSize)
	}
	r := startRig(t, "fast", size.phones,
		fmt.Sprint("FLEET_HEARTBEAT=", size.heartbeat), fmt.Sprint("FLEET_GRACE=", size.grace), fmt.Sprint("FLEET_COMMAND_TIMEOUT=", size.commandTimeout))
	backends := r.backends()
	leases := faultrun.WatchLeases(t.Context(), backends.NATS)

	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	customer := faultrun.NewCustomer(func() *client.Client { return r.api }, faultrun.Orders(*faultSeed, size.tasks))
	s := &saboteur{rig: r, size: size, customer: customer, temporal: backends.Temporal}
	plan := faultrun.Plan(*faultSeed, size.faults, size.tasks, len(r.phones), size.grace)
	customer.Before = func(order int) {
		for ; len(plan) > 0 && plan[0].Before <= order; plan = plan[1:] {
			s.begin(ctx, plan[0])
		}
	}
	go giveUpOnAStandstill(ctx, customer, giveUp)
	customer.Run(ctx, len(r.phones)*5/4)
	giveUp() // which mends all
	s.underWay.Wait()

	for deadline := time.Now().Add(patience); time.Now().Before(deadline) && (!r.allReady() || len(faultrun.Open(leases.Records())) > 0); {
		time.Sleep(200 * time.Millisecond)
	}
	if !r.allReady() {
		t.Errorf("not every phone came back:\n%s", r.ctl("devices"))
	}
	r.server.wantAlive()
	for _, host := range r.hosts {
		host.wantAlive()
	}

	report := faultrun.Judge(faultrun.History{Outcomes: customer.Outcomes(), Records: faultrun.RecordsOf(r.phones, r.listed), Phones: r.listed, Leases: leases.Records()})
	t.Logf("seed %d, %d hosts, %d phones\n%s\n%s", *faultSeed, len(r.hosts), len(r.phones), faultrun.Tally(s.struck), report)
	for _, violation := range report.Violations {
		t.Error(violation)
	}
	if report.SuccessRate() < size.succeed {
		t.Errorf("fewer than %.0f%% succeeded", 100*size.succeed)
	}
	for _, kind := range faultrun.Kinds {
		if !slices.ContainsFunc(s.struck, func(f faultrun.Fault) bool { return f.Kind == kind }) {
			t.Errorf("no %s met an open task", kind)
		}
	}
	if len(s.struck) < size.faults*5/6 {
		t.Errorf("only %d of %d faults met open tasks", len(s.struck), size.faults)
	}
	r.explain(customer.Outcomes(), report)
}

func giveUpOnAStandstill(ctx context.Context, customer *faultrun.Customer, giveUp func()) {
	for before := 0; clock.Pause(ctx, 2*patience); {
		ended, _ := customer.Progress()
		if ended == before {
			giveUp()
		}
		before = ended
	}
}

// explain logs why tasks failed, and the events of the first few that a violation names.
func (r *rig) explain(outcomes []faultrun.Outcome, report faultrun.Report) {
	told := 0
	for _, o := range outcomes {
		if o.Task.Status == task.Failed {
			r.t.Logf("%s failed on %s: %v", o.Name, o.Task.Device, o.Task.Failure)
		}
		if told < 5 && o.Task.ID != "" && slices.ContainsFunc(report.Violations, func(v faultrun.Violation) bool {
			return strings.Contains(v.Detail, o.Task.ID) || strings.Contains(v.Detail, `"`+o.Name+`"`) || strings.HasPrefix(v.Detail, o.Name+" ")
		}) {
			told++
			r.t.Logf("%s: %s", o.Name, r.ctl("events", o.Task.ID))
		}
	}
}

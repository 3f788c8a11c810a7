package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/task"
)

// markedGoal leaves the task's name in the phone's record, early and again at its end.
func markedGoal(name string) string {
	return fmt.Sprintf(`Open Settings, tap Search settings, type "%s<", go back, tap Search settings and type "%s>"`, name, name)
}

// marks returns the names of the marked goals that ran on a phone, and fails if two overlapped.
func marks(t *testing.T, phone *sim.Phone) (names []string) {
	t.Helper()
	var typed []string
	for _, input := range phone.Record() {
		if input.Kind == "text" {
			typed = append(typed, input.Text)
		}
	}
	for pair := range slices.Chunk(typed, 2) {
		name, opens := strings.CutSuffix(pair[0], "<")
		if !opens || len(pair) < 2 || pair[1] != name+">" {
			t.Fatalf("tasks are interleaved on %s: %q", phone.Serial(), typed)
		}
		names = append(names, name)
	}
	return names
}

func TestFortyTasksShareFivePhonesOnTwoHosts(t *testing.T) {
	t.Parallel()
	f := newMachine(t).startFleet("serve")
	east, west := startRack(t, sim.Options{Android: 3, SerialPrefix: "east"}), startRack(t, sim.Options{Android: 2, SerialPrefix: "west"})
	f.startHost("east", east)
	f.startHost("west", west)

	ids := map[string]string{}
	for i := range 40 {
		name := fmt.Sprintf("t%d", i)
		ids[name] = must(f.api.Submit(t.Context(), task.Spec{Goal: markedGoal(name)}, ""))(t).ID
	}
	reported := map[string]string{}
	for name, id := range ids {
		reported[name] = f.end(id, 0).Device
	}
	for _, phone := range slices.Concat(east.Phones(), west.Phones()) {
		names := marks(t, phone)
		if len(names) == 0 {
			t.Errorf("%s got no work", phone.Serial())
		}
		for _, name := range names {
			if reported[name] != phone.Serial() {
				t.Errorf("%s ran on %s, but was reported on %q", name, phone.Serial(), reported[name])
			}
			delete(reported, name)
		}
		f.awaitPhone(phone.Serial(), devicepool.Ready)
	}
	if len(reported) > 0 {
		t.Errorf("no phone recorded %v", reported)
	}
}

func TestQueueExplainsItselfAndServesByPriorityThenAge(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 3, "FLEET_COMMAND_TIMEOUT=2m")
	phones[2].Unplug()
	f.awaitPhone("sim-03", devicepool.Offline)
	_, release := holdTap(t, phones[0], "Battery", func() string { return f.submit("--device", "sim-01", batteryGoal) })
	holdTap(t, phones[1], "Battery", func() string { return f.submit("--device", "sim-02", batteryGoal) })

	last := f.submit("--priority", "-1", markedGoal("low"))
	f.awaitReason(last, "3 match: 2 leased, 1 offline")
	for _, args := range [][]string{{markedGoal("old")}, {markedGoal("new")}, {"--priority", "5", markedGoal("high")}} {
		f.awaitReason(f.submit(args...), "3 match")
	}
	wantContains(t, f.ctl("get", last).wantExit(0).stdout.String(), "queued", "3 match: 2 leased, 1 offline")
	release()
	f.end(last, 0)
	if got, want := marks(t, phones[0]), []string{"high", "old", "new", "low"}; !slices.Equal(got, want) {
		t.Errorf("the phone ran %v, want %v", got, want)
	}
}

func TestIdempotencyAndRetry(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 1)
	phones[0].Unplug()
	f.awaitPhone("sim-01", devicepool.Offline)

	request := []string{"--idempotency-key", "build 7/ü", "--queue-timeout", "3s", batteryGoal}
	var racing []*process
	for range 5 {
		racing = append(racing, f.start("fleetctl", append([]string{"submit"}, request...)...))
	}
	id := f.submit(request...)
	for _, p := range racing {
		if got := strings.TrimSpace(p.wantExit(0).stdout.String()); got != id {
			t.Errorf("the same request gave %s and %s", got, id)
		}
	}
	f.ctl("submit", "--idempotency-key", "build 7/ü", "Turn off Wi-Fi").wantRefusal(2, "another request", id)
	wantFailure(t, f.end(id, 5), task.DeviceUnavailable, task.QueueTimeout, "1 match: 1 offline", "cable")

	phones[0].Plug()
	f.awaitPhone("sim-01", devicepool.Ready)
	if retried := decode[task.Task](f.ctl("retry", "--wait", "--json", id).wantExit(0)); retried.ID != id || retried.Attempt != 2 || retried.Failure != nil {
		t.Errorf("the retry gave %+v", retried)
	}
	f.finish(0, request...)
	wantTaps(t, phones[0], "Battery", 1)
	f.ctl("retry", id).wantRefusal(2, "has succeeded")
	f.ctl("cancel", id).wantRefusal(2, "already succeeded")

	changed := f.finish(4, "--max-steps", "1", "Turn off Wi-Fi")
	f.ctl("retry", changed.ID).wantRefusal(2, "changed the phone")
	if tasks := decode[[]task.Task](f.ctl("list", "--json")); len(tasks) != 2 {
		t.Errorf("%d tasks exist, want 2", len(tasks))
	}
}

func TestInterruptCancelsUnlessDetached(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 1)
	phones[0].Unplug()
	f.awaitPhone("sim-01", devicepool.Offline)

	interrupt := func(args ...string) string {
		waiting := f.start("fleetctl", append([]string{"submit", "--wait", batteryGoal}, args...)...)
		eventually(t, "the reason for the wait", func() bool { return strings.Contains(waiting.stderr.String(), "1 match: 1 offline") })
		waiting.signal(syscall.SIGTERM)
		id, _, _ := strings.Cut(waiting.wantExit(130).stdout.String(), "\n")
		return id
	}
	if cancelled := f.task(interrupt()); cancelled.Status != task.Cancelled {
		t.Errorf("an interrupted task is %s", cancelled.Status)
	}
	detached := interrupt("--detach")
	phones[0].Plug()
	f.end(detached, 0)
	wantTaps(t, phones[0], "Battery", 1)
}

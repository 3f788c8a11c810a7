package e2e

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/connect"
	"github.com/phonefleet/phonefleet/internal/datadir"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/task"
)

const (
	batteryGoal = "Open Settings and view battery information"
	// The dialog's button is eraseButton, and eraseRow opens the dialog.
	eraseGoal   = "Open Settings > System > Reset options and erase all data"
	eraseButton = "Erase all data"
	eraseRow    = "Erase all data (factory reset)"
)

// A fleet is a machine with a running fleetd.
type fleet struct {
	*machine
	args   []string
	fleetd *process
	at     datadir.Addresses
	api    *client.Client
}

func (m *machine) startFleet(args ...string) *fleet {
	m.t.Helper()
	f := &fleet{machine: m, args: append(args, "--json"), api: client.New(config.Config{DataDir: m.dataDir})}
	f.restart()
	return f
}

func (f *fleet) restart() {
	f.t.Helper()
	f.fleetd = f.start("fleetd", f.args...).awaitReady()
	f.at = decode[datadir.Addresses](f.fleetd)
}

func startRack(t testing.TB, options sim.Options) *sim.Rack {
	t.Helper()
	rack, err := sim.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = rack.Close() })
	return rack
}

// startDev runs `fleetd dev` on simulated Android phones.
func startDev(t testing.TB, phones int, env ...string) (*fleet, []*sim.Phone) {
	t.Helper()
	rack := startRack(t, sim.Options{Android: phones})
	return newMachine(t, env...).startFleet("dev", "--adb-server", rack.ADBServer()), rack.Phones()
}

func (f *fleet) startHost(name string, rack *sim.Rack, args ...string) *process {
	f.t.Helper()
	return f.start("fleethost", append(args, "--host-name", name, "--adb-server", rack.ADBServer())...).awaitReady()
}

func (f *fleet) ctl(args ...string) *process {
	f.t.Helper()
	return f.run("fleetctl", args...)
}

// submit returns the id that `fleetctl submit` prints.
func (f *fleet) submit(args ...string) string {
	f.t.Helper()
	return strings.TrimSpace(f.ctl(append([]string{"submit"}, args...)...).wantExit(0).stdout.String())
}

// finish runs a task to its end, and checks the exit code.
func (f *fleet) finish(code int, args ...string) task.Task {
	f.t.Helper()
	return decode[task.Task](f.ctl(append([]string{"submit", "--wait", "--json"}, args...)...).wantExit(code))
}

// end waits for a task, and checks the exit code of `fleetctl watch`.
func (f *fleet) end(id string, code int) task.Task {
	f.t.Helper()
	f.ctl("watch", id).wantExit(code)
	return f.task(id)
}

func (f *fleet) task(id string) task.Task {
	f.t.Helper()
	return must(f.api.Task(f.t.Context(), id))(f.t)
}

func (f *fleet) awaitReason(id, words string) {
	f.t.Helper()
	eventually(f.t, "the reason "+words, func() bool {
		now := f.task(id)
		if now.Status.Final() {
			f.t.Fatalf("the task ended as %s (%v) without waiting for %q", now.Status, now.Failure, words)
		}
		return strings.Contains(now.Reason, words)
	})
}

func (f *fleet) awaitPhone(id string, state devicepool.State) (phone devicepool.Phone) {
	f.t.Helper()
	eventually(f.t, id+" to be "+string(state), func() bool {
		phones := must(f.api.Devices(f.t.Context(), "id="+id, "state="+string(state)))(f.t)
		if len(phones) == 1 {
			phone = phones[0]
		}
		return len(phones) == 1
	})
	return phone
}

// backends connects as a host does.
func (f *fleet) backends() *connect.Backends {
	f.t.Helper()
	backends := must(connect.Dial(f.t.Context(), f.api.Backends))(f.t)
	f.t.Cleanup(backends.Close)
	return backends
}

func (f *fleet) token() string {
	return must(datadir.ReadToken(datadir.TokenPath(f.dataDir)))(f.t)
}

func get(ctx context.Context, t testing.TB, url, token string) (status int, body string) {
	t.Helper()
	request := must(http.NewRequestWithContext(ctx, http.MethodGet, url, nil))(t)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	return response.StatusCode, string(must(io.ReadAll(response.Body))(t))
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// holdTap returns once the phone has taken a tap of the task that begin starts, and has not answered it.
func holdTap[T any](t testing.TB, phone *sim.Phone, target string, begin func() T) (begun T, release func()) {
	t.Helper()
	reached, release := phone.HoldReply("tap", target)
	t.Cleanup(release)
	begun = begin()
	await(t, "the tap on "+target, reached)
	return begun, release
}

func wantTaps(t testing.TB, phone *sim.Phone, target string, want int) {
	t.Helper()
	taps := slices.DeleteFunc(phone.Record(), func(input sim.Input) bool { return input.Kind != "tap" || input.Target != target })
	if len(taps) != want {
		t.Errorf("%s got %d taps on %q, want %d: %+v", phone.Serial(), len(taps), target, want, phone.Record())
	}
}

func wantFailure(t testing.TB, ended task.Task, category task.Category, words ...string) {
	t.Helper()
	if ended.Status != task.Failed || ended.Verified || ended.Failure.Category != category {
		t.Fatalf("got %s, verified %t, %v; want a failure of category %s", ended.Status, ended.Verified, ended.Failure, category)
	}
	wantContains(t, ended.Failure.Error(), words...)
}

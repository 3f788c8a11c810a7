package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/task"
)

func TestLostTaskDoesNotStartOverOnThePhoneThatItChanged(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 1, "FLEET_GRACE=1s")
	id, _ := holdTap(t, phones[0], switchLabel, func() string { return f.submit("Toggle dark theme in Display settings") })
	phones[0].Unplug()
	wantFailure(t, f.end(id, 5), task.DeviceUnavailable, "NO_OTHER_PHONE", "was lost")
	wantTaps(t, phones[0], switchLabel, 1)
}

func TestTimeoutInAnOutageIsTheFleetsFault(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 1, "FLEET_GRACE=10m")
	id, _ := holdTap(t, phones[0], "", func() string { return f.submit("--timeout", "8s", batteryGoal) })
	phones[0].Unplug()
	wantFailure(t, f.end(id, 5), task.DeviceUnavailable, "is away")
}

func TestCountdownDoesNotProveATapThatNeverArrived(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 1)
	phone := phones[0]
	show := func(minutes int) {
		if err := phone.SetScreen(fmt.Appendf(nil, `<?xml version="1.0"?><hierarchy><node package="com.example.till" bounds="[0,0][1080,2400]">
			<node class="android.widget.TextView" package="com.example.till" text="Reserved for %d minutes" enabled="true" bounds="[0,300][1080,400]"/>
			<node class="android.widget.Button" package="com.example.till" text="Pay" clickable="true" enabled="true" bounds="[0,2000][1080,2200]"/>
			</node></hierarchy>`, minutes)); err != nil {
			t.Fatal(err)
		}
	}
	show(10)
	phone.DropInput("tap", "")
	waiting := f.start("fleetctl", "submit", "--wait", "--json", "--allow", "money", "Tap Pay")
	eventually(t, "the unanswered tap", func() bool { return strings.Contains(waiting.stderr.String(), ": unknown") })
	show(9)
	wantFailure(t, decode[task.Task](waiting.wantExit(5)), task.OutcomeUnknown, "Pay")
}

func TestRunDoesNotCarryOutWhatOthersLeft(t *testing.T) {
	t.Parallel()
	m, rack := newMachine(t, "FLEET_COMMAND_TIMEOUT=3s"), startRack(t, sim.Options{Android: 1})
	phone := rack.Phones()[0]
	run := func(args ...string) *process {
		return m.start("fleetd", append([]string{"run", "--adb-server", rack.ADBServer()}, args...)...)
	}
	killed, _ := holdTap(t, phone, "Reset options", func() *process { return run("--allow", "destruction", eraseGoal) })
	killed.kill()
	wantContains(t, run(batteryGoal).wantExit(0).stderr.String(), "Cancelling task-")
	wantTaps(t, phone, eraseRow, 0)

	f := m.startFleet("serve")
	queued := f.submit(switchGoal)
	f.fleetd.kill()
	run(batteryGoal).wantRefusal(2, queued, "fleetd dev")
	wantTaps(t, phone, switchLabel, 0)
}

func TestHostWhoseNameWasTakenStops(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	f := m.startFleet("serve")
	replaced := f.startHost("rack", startRack(t, sim.Options{Android: 1, SerialPrefix: "old"}))
	f.fleetd.kill()
	f = m.startFleet("dev", "--sim", "1", "--host-name", "rack")
	wantContains(t, replaced.wantExit(2).stderr.String(), "has joined as", "--host-name")
	f.awaitPhone("sim-01", devicepool.Ready)
}

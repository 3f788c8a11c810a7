package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim"
)

const flowTaps = 50

// killFlows runs a flow of distinct taps on ten phones, kills fleetd and its host once while
// all of them run, and returns how many made every tap. It fails on a tap that came twice.
func killFlows(t testing.TB, seed uint64) (complete int) {
	random := rand.New(rand.NewPCG(seed, 0))
	rack := startRack(t, sim.Options{Android: 10, Latency: "fast"})
	f := newMachine(t).startFleet("dev", "--adb-server", rack.ADBServer())
	var nodes []string
	for i := range flowTaps {
		nodes = append(nodes, fmt.Sprintf(`ACTION_CLICK {"target": "%d,5"}`, 100+i))
	}
	file := f.chain("taps", nodes...)
	tapsOf := func(phone *sim.Phone) []sim.Input {
		return slices.DeleteFunc(phone.Record(), func(input sim.Input) bool { return input.Kind != "tap" })
	}
	var ids []string
	for _, phone := range rack.Phones() {
		ids = append(ids, f.submit("--device", phone.Serial(), file))
		time.Sleep(time.Duration(random.IntN(200)) * time.Millisecond)
	}
	after := 1 + random.IntN(flowTaps/2)
	eventually(t, "the point of the kill", func() bool { return len(tapsOf(rack.Phones()[9])) >= after })
	time.Sleep(time.Duration(random.IntN(200)) * time.Millisecond)
	f.fleetd.kill()
	f.restart()

	for i, phone := range rack.Phones() {
		ended, taps := f.end(ids[i], 0), tapsOf(phone)
		for n := 1; n < len(taps); n++ {
			if taps[n].X <= taps[n-1].X {
				t.Errorf("%s got a tap again or out of order: %+v", phone.Serial(), taps[n-1:n+1])
			}
		}
		switch doubted := strings.Contains(strings.Join(ended.Warnings, "\n"), "got no answer"); {
		case len(taps) == flowTaps:
			complete++
		case len(taps) != flowTaps-1 || !doubted:
			t.Errorf("%s got %d taps, and the task warns of %q", phone.Serial(), len(taps), ended.Warnings)
		}
	}
	f.fleetd.kill()
	return complete
}

func TestKilledFlowsRepeatNoTap(t *testing.T) {
	t.Parallel()
	killFlows(t, 1)
}

// BenchmarkKilledFlows reports the share of killed flows that still make every tap. That depends on how long a synced write takes.
func BenchmarkKilledFlows(b *testing.B) {
	complete, rounds := 0, 0
	for b.Loop() {
		rounds++
		complete += killFlows(b, uint64(rounds))
	}
	b.ReportMetric(10*float64(complete)/float64(rounds), "%complete")
	b.ReportMetric(0, "ns/op")
}

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"
)

// BenchmarkDevReady times a first start, from exec until the API answers with the phone announced.
func BenchmarkDevReady(b *testing.B) {
	newMachine(b) // builds
	for b.Loop() {
		f := newMachine(b).startFleet("dev", "--sim", "1")
		b.StopTimer()
		f.fleetd.kill()
		b.StartTimer()
	}
}

// BenchmarkDevIdle reports the peak resident memory of a fleetd that has run a task and then idled for a minute.
func BenchmarkDevIdle(b *testing.B) {
	f := newMachine(b).startFleet("dev", "--sim", "1")
	f.finish(0, batteryGoal)
	for b.Loop() {
		time.Sleep(time.Minute)
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", f.fleetd.command.Process.Pid))
	if err != nil {
		b.Skip("needs Linux: ", err)
	}
	peak := must(strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64))(b)
	b.ReportMetric(peak*1024/1e6, "MB")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkFleetctl times a whole `fleetctl devices`, from exec to exit.
func BenchmarkFleetctl(b *testing.B) {
	f := newMachine(b).startFleet("dev", "--sim", "1")
	for b.Loop() {
		f.ctl("devices").wantExit(0)
	}
}

// BenchmarkTask times a six-step task on a phone that answers at once, which leaves the fleet's own cost.
func BenchmarkTask(b *testing.B) {
	f, _ := startDev(b, 1)
	for b.Loop() {
		f.finish(0, markedGoal("bench"))
	}
}

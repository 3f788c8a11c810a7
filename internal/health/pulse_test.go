package health

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestPulseTellsAHostThatRunsFromOneThatWorks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := filepath.Join(t.TempDir(), "new")
		want := func(live, ready string) {
			t.Helper()
			synctest.Wait()
			gotLive, gotReady := fmt.Sprint(CheckPulse(dir, true)), fmt.Sprint(CheckPulse(dir, false))
			if !strings.Contains(gotLive, live) || !strings.Contains(gotReady, ready) {
				t.Errorf("got %q and %q, want %q and %q", gotLive, gotReady, live, ready)
			}
		}
		const passes = "<nil>"
		pulse, stop := KeepPulse(dir, 2*time.Second)
		want(passes, "does not hear")
		pulse.Heard("")
		want(passes, passes)
		pulse.Heard("no adb server")
		want(passes, "no adb server")
		time.Sleep(time.Minute)
		want(passes, "does not hear")

		left, err := os.ReadFile(pulse.path)
		stop()
		want("no fleethost runs", "no fleethost runs")
		if err != nil || os.WriteFile(pulse.path, left, 0o600) != nil { // as after kill -9
			t.Fatal("the file cannot be put back", err)
		}
		time.Sleep(time.Minute)
		want("no sign of life", "no sign of life")
	})
}

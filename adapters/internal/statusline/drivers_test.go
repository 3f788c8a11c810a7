package statusline_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
	"github.com/phonefleet/phonefleet/internal/sim/adb"
)

func onEveryProtocol(t *testing.T, test func(*testing.T, *flowtest.Bench, adapters.Shell)) {
	for name, platform := range map[string]adapters.Platform{"shell v2": adapters.Android, "old adbd": adapters.Android, "hdc": adapters.HarmonyOS} {
		t.Run(name, func(t *testing.T) {
			var faults []string
			if name == "old adbd" {
				faults = append(faults, adb.FaultCRLFShell)
			}
			bench := flowtest.OnFaulty(t, platform, "", faults)
			test(t, bench, bench.Device.(adapters.Shell))
		})
	}
}

func TestALineEndsWithItsOwnOutputAndCode(t *testing.T) {
	onEveryProtocol(t, func(t *testing.T, _ *flowtest.Bench, shell adapters.Shell) {
		for line, want := range map[string]adapters.ShellResult{
			`true`:                           {},
			`false`:                          {ExitCode: 1},
			`exit 7`:                         {ExitCode: 7},
			`printf ' a\n\nb '`:              {Stdout: " a\n\nb "},
			`echo "it's" # a comment`:        {Stdout: "it's\n"},
			`echo __rc=3; exit 4`:            {Stdout: "__rc=3\n", ExitCode: 4},
			"cat <<E\n中文\nE":                 {Stdout: "中文\n"},
			`echo '[Fail][E000004] of mine'`: {Stdout: "[Fail][E000004] of mine\n"},
		} {
			if got, err := shell.Shell(t.Context(), line, 0); got != want || err != nil {
				t.Errorf("%q gave %+v, %v, want %+v", line, got, err, want)
			}
		}
		for _, line := range []string{`echo "open`, `if`, `echo a |`, `nosuch`} {
			if got, err := shell.Shell(t.Context(), line, 0); got.ExitCode == 0 || got.Stdout+got.Stderr == "" || err != nil {
				t.Errorf("%q gave %+v, %v, want a failed command that says why", line, got, err)
			}
		}
	})
}

func TestOnlyAnUnsentLineIsNotPerformed(t *testing.T) {
	onEveryProtocol(t, func(t *testing.T, bench *flowtest.Bench, shell adapters.Shell) {
		_, err := shell.Shell(t.Context(), "sleep 4321", 100*time.Millisecond)
		if err == nil || errors.Is(err, adapters.ErrNotPerformed) || errors.Is(err, adapters.ErrUnreachable) || strings.Contains(err.Error(), "4321") {
			t.Errorf("a slow line gave %v, want an error that blames neither the link nor quotes the line", err)
		}
		if _, err := shell.Shell(t.Context(), "echo \x00", 0); !errors.Is(err, adapters.ErrNotPerformed) {
			t.Errorf("a NUL gave %v", err)
		}
		bench.Phone.DropInput("", "")
		home := map[adapters.Platform]string{adapters.Android: "input keyevent 3", adapters.HarmonyOS: "uitest uiInput keyEvent Home"}[bench.Platform]
		if _, err := shell.Shell(t.Context(), home, 0); err == nil || errors.Is(err, adapters.ErrNotPerformed) {
			t.Errorf("a line that was cut off gave %v", err)
		}
		bench.Phone.Unplug()
		if _, err := shell.Shell(t.Context(), "true", 0); !errors.Is(err, adapters.ErrNotPerformed) || !errors.Is(err, adapters.ErrUnreachable) {
			t.Errorf("an unplugged phone gave %v", err)
		}
	})
}

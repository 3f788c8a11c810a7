package android_test

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

// A panic on one phone would take down its whole rack.
func FuzzNoCommandLinePanics(f *testing.F) {
	for _, line := range []string{
		"input", "input -d", "input swipe 1 2 3", "am", "am start -n", "am force-stop", "monkey", "pm list", "cmd package", "settings --user",
		"head -n", "grep -E", "[", "x=; export y z=1 a[1]=2 b=(1)", "cat <<E\nE", `echo ${x:1:2} ${#x} ${!x} ${x[1]} ${x/a/b} "$@" ~u $((1/0))`,
		"printf '%5d %c \\x' 1", "echo $(<f) /*/* >&3", "for x; do :; done", "input tap 400 730; input tap 500 450; input text a; uiautomator dump",
	} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		// The deadline only ends a sleep; the result is not judged.
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, _ = newPhone(t).system.Run(ctx, line, shell.Streams{Stdin: strings.NewReader(""), Stdout: io.Discard, Stderr: io.Discard})
	})
}

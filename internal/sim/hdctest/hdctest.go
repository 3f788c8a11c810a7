// Package hdctest gives tests a stand-in for the hdc command line.
package hdctest

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// CLI builds the stand-in and returns its path, which lasts as long as the
// test. Point it at a simulated server with -s or OHOS_HDC_SERVER_PORT.
func CLI(t testing.TB) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "hdc")
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path,
		"github.com/phonefleet/phonefleet/internal/sim/hdc/hdccli")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building the stand-in hdc: %v\n%s", err, output)
	}
	return path
}

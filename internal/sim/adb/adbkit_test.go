package adb_test

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"testing"
)

// packageMissing is the exit code with which the script says that adbkit is not installed.
const packageMissing = 77

func TestAdbkitDrivesThePhone(t *testing.T) {
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("node is not installed")
	}
	onBothRoutes(t, func(r route) {
		_, port, _ := net.SplitHostPort(r.address)
		cmd := exec.CommandContext(r.Context(), "node", "testdata/adbkit.js", port, r.serial, r.apk("extra.apk", extraID))
		cmd.Env = []string{"NODE_PATH=" + os.Getenv("NODE_PATH")}
		output, err := cmd.CombinedOutput()
		if exit := new(exec.ExitError); errors.As(err, &exit) && exit.ExitCode() == packageMissing {
			r.Skip("@devicefarmer/adbkit is not in NODE_PATH; .ci/run installs it")
		}
		if err != nil {
			r.Fatalf("%v\n%s", err, output)
		}
		var record string
		for _, in := range r.one.Record() {
			record += in.Kind + " " + in.Target + ";"
		}
		r.wantIn(record, "key HOME;install com.example.extra;launch com.example.extra;clear com.example.extra;uninstall com.example.extra;")
	})
}

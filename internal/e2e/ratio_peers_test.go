package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/adbtest"
)

// A peerSite is a temporary folder in which a peer is installed, and the phone that it is to tap.
type peerSite struct {
	*testing.B
	dir   string
	env   []string
	phone *pager
}

// A peer installs itself, and returns what times its flow in milliseconds.
type peer func(peerSite) func() float64

func flowAgainstPeer(b *testing.B, install peer) {
	if version, _ := exec.Command("node", "-p", "parseInt(process.versions.node) >= 22").Output(); string(version) != "true\n" {
		b.Skip("the peers need Node 22 or later on PATH")
	}
	adb, dir := adbtest.Start(b), b.TempDir()
	phone := showPager(b, startRack(b, sim.Options{Android: 1}).Phones()[0])
	adb.Connect(b, phone.Address())
	f := startTraced(b, nil, 0)
	f.pagers = []*pager{phone}
	f.start("fleethost", "--adb-server", adb.Address()).awaitReady()
	compare(b, "ms", f.timeFlow, install(peerSite{B: b, dir: dir, phone: phone, env: append(adb.Command().Env,
		"ADB_SERVER_SOCKET=tcp:"+adb.Address(), "PATH="+os.Getenv("PATH"), "NODE_PATH="+filepath.Join(dir, "node_modules"), "AGENT_DEVICE_STATE_DIR="+dir,
		"MOBILEMCP_DISABLE_TELEMETRY=1", "AGENT_DEVICE_NO_UPDATE_NOTIFIER=1",
	)}))
}

func (s peerSite) install(name string) {
	if output, err := exec.Command("npm", "install", "--prefix", s.dir, "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", name).CombinedOutput(); err != nil {
		s.Fatalf("installing %s: %v\n%s", name, err, output)
	}
}

func (s peerSite) node(args ...string) string {
	command := exec.Command("node", args...)
	command.Env = s.env
	output, err := command.CombinedOutput()
	if err != nil {
		s.Fatalf("node %q: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func mobileMCP(s peerSite) func() float64 {
	s.install("@mobilenext/mobile-mcp@1.0.4")
	return func() (took float64) {
		s.phone.timeTaps(s, ratioTaps, func() {
			took = must(strconv.ParseFloat(s.node("testdata/peers/robot.cjs", s.phone.Address(), strconv.Itoa(ratioTaps)), 64))(s)
		})
		return took
	}
}

// agentDevice replays a script in a session that is already open, so its daemon's start does not count.
func agentDevice(s peerSite) func() float64 {
	s.install("agent-device@0.19.3")
	cli := func(args ...string) {
		s.node(append([]string{filepath.Join(s.dir, "node_modules/agent-device/bin/agent-device.mjs")}, args...)...)
	}
	s.Cleanup(func() {
		var daemon struct{ PID int }
		if info, err := os.ReadFile(filepath.Join(s.dir, "daemon.json")); err == nil && json.Unmarshal(info, &daemon) == nil && daemon.PID > 0 {
			_ = syscall.Kill(daemon.PID, syscall.SIGKILL)
		}
	})
	script := filepath.Join(s.dir, "taps.ad")
	if err := os.WriteFile(script, []byte(strings.Repeat("press \"text=Next\"\n", ratioTaps)), 0o600); err != nil {
		s.Fatal(err)
	}
	cli("open", "--platform", "android", "--serial", s.phone.Address())
	return func() float64 { return millis(s.phone.timeTaps(s, ratioTaps, func() { cli("replay", script) })) }
}

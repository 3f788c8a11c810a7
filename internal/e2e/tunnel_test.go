package e2e

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/adbtest"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// A tunnel is a running `fleetctl lease`.
type tunnel struct {
	wire.Lease
	Environment []string `json:"environment"`
	fleetctl    *process
}

func (m *machine) lease(args ...string) tunnel {
	m.t.Helper()
	fleetctl := m.start("fleetctl", append(append([]string{"lease"}, args...), "--json")...).awaitReady()
	opened := decode[tunnel](fleetctl)
	opened.fleetctl = fleetctl
	return opened
}

// command is the real adb, which knows only what `lease` printed.
func (u tunnel) command(args ...string) *exec.Cmd {
	t := u.fleetctl.t
	command, home := exec.CommandContext(t.Context(), "adb", args...), t.TempDir()
	command.Env = append([]string{"HOME=" + home, "TMPDIR=" + home, "ADB_EMU=0", "ADB_USB=0", "ADB_MDNS=0"}, u.Environment...)
	return command
}

func (u tunnel) adb(code int, args ...string) string {
	u.fleetctl.t.Helper()
	command := u.command(args...)
	output, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != code {
		u.fleetctl.t.Fatalf("adb %q: %v, want exit %d: %.600s", args, err, code, output)
	}
	return string(output)
}

// keepRunning returns once a command that never ends by itself has printed something. The channel closes when it ends.
func (u tunnel) keepRunning(line string) <-chan struct{} {
	t := u.fleetctl.t
	t.Helper()
	command, ended := u.command("shell", line), make(chan struct{})
	output := must(command.StdoutPipe())(t)
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	must(output.Read(make([]byte, 1)))(t)
	go func() {
		_, _ = io.Copy(io.Discard, output)
		_ = command.Wait()
		close(ended)
	}()
	return ended
}

func TestRealADBThroughTheTunnelSeesTheLeasedPhoneOnly(t *testing.T) {
	t.Parallel()
	server, rack := adbtest.Start(t), startRack(t, sim.Options{Android: 2})
	mine, other := rack.Phones()[0], rack.Phones()[1]
	server.Connect(t, mine.Address())
	server.Connect(t, other.Address())
	f := startTLS(t)
	newMachine(t).start("fleethost", "--adb-server", server.Address(), "--join", f.invite(), "--host-name", "rack-1").awaitReady()
	desk := func(token string) *machine {
		return newMachine(t, "FLEET_SERVER="+f.at.URL, "FLEET_TOKEN="+token, "ADB_EMU=0", "ADB_USB=0", "ADB_MDNS=0", "PATH="+os.Getenv("PATH"))
	}
	dev, boss := desk(f.createToken("dev", access.Submitter, "--tunnel")), desk(f.createToken("boss", access.Approver))

	boss.run("fleetctl", "lease").wantRefusal(2, `"boss"`, "--tunnel")
	u := dev.lease("--device", mine.Address(), "--for", "30m")
	boss.run("fleetctl", "lease", "attach", u.ID).wantRefusal(2, "--tunnel")
	desk(f.createToken("colleague", access.Submitter, "--tunnel")).run("fleetctl", "lease", "attach", u.ID).wantRefusal(2, "dev has leased")

	if listed := strings.Fields(strings.TrimPrefix(u.adb(0, "devices"), "List of devices attached")); !slices.Equal(listed, []string{u.Device, "device"}) {
		t.Errorf("adb lists %q, want only %s", listed, u.Device)
	}
	wantContains(t, u.adb(0, "devices", "-l"), "transport_id:1")
	wantContains(t, u.adb(7, "wait-for-device", "shell", "getprop ro.serialno; input tap 5 600; exit 7"), mine.Serial())
	for _, elsewhere := range [][]string{{"-s", other.Address()}, {"-s", other.Serial()}, {"-t", "2"}} {
		wantContains(t, u.adb(1, append(elsewhere, "shell", "input tap 5 600")...), "not found")
	}
	wantContains(t, u.adb(1, "connect", other.Address()), "one leased phone")
	wantContains(t, u.adb(1, "reverse", "tcp:9", "tcp:"+strings.TrimPrefix(server.Address(), "127.0.0.1:")), "beyond the phone")
	u.adb(0, "kill-server")
	for _, service := range []string{"host:devices", "host:kill", "host:transport:" + other.Address(), "host-serial:" + other.Address() + ":get-state"} {
		wantContains(t, fmt.Sprint(errorOf(f.api.OpenADB(t.Context(), u.ID, service))), "beyond the phone") // the host refuses, whatever the client
	}
	wantContains(t, string(must(server.Command("devices").Output())(t)), mine.Address(), other.Address())

	data, copied := make([]byte, 3<<20+1), filepath.Join(dev.home, "copy")
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	u.adb(0, "push", dev.write("data", string(data)), "/sdcard/data")
	u.adb(0, "pull", "/sdcard/data", copied)
	if !bytes.Equal(must(mine.Files().Read("/sdcard/data"))(t), data) || !bytes.Equal(must(os.ReadFile(copied))(t), data) {
		t.Error("the file changed on its way")
	}

	// As Appium does it: install its server, run it, and forward a port of this machine to it.
	const appium = "io.appium.uiautomator2.server"
	u.adb(0, "install", dev.writePackage("server.apk", appium))
	u.adb(0, "install", dev.writePackage("test.apk", appium+".test"))
	const runAppium = "am instrument -w " + appium + ".test/androidx.test.runner.AndroidJUnitRunner"
	appiumEnded := func() bool { return server.Command("-s", mine.Address(), "shell", "pidof", appium).Run() != nil }
	serving := u.keepRunning(runAppium)
	port := strings.TrimSpace(u.adb(0, "forward", "tcp:0", "tcp:6790"))
	wantContains(t, u.adb(0, "forward", "--list"), u.Device+" tcp:"+port+" tcp:6790")
	_, status := get(t.Context(), t, "http://127.0.0.1:"+port+"/status", "")
	if wantContains(t, status, `"ready":true`); appiumEnded() {
		t.Fatal("the phone does not list the server")
	}

	// With fleetctl frozen, only the host can cut the stream.
	u.fleetctl.signal(syscall.SIGSTOP)
	f.ctl("lease", "release", u.ID).wantExit(0)
	f.awaitPhone(u.Device, devicepool.Ready)
	eventually(t, "the server on the phone to lose its stream", appiumEnded)
	wantContains(t, fmt.Sprint(errorOf(f.api.OpenADB(t.Context(), u.ID, "shell:input tap 5 600"))), "has ended")
	u.fleetctl.signal(syscall.SIGCONT)
	await(t, "the end of adb", serving)
	wantContains(t, u.fleetctl.wantExit(0).stderr.String(), "Released by admin")
	u.adb(1, "shell", "input tap 5 600")
	if taps := slices.DeleteFunc(mine.Record(), func(input sim.Input) bool { return input.Kind != "tap" }); len(taps) != 1 || len(other.Record()) > 0 {
		t.Errorf("the leased phone got the taps %+v, and the other %+v", taps, other.Record())
	}
	if ended := f.task(u.ID); ended.Status != task.Succeeded || ended.Verified || !strings.Contains(ended.OutsideAction, "tunnel") {
		t.Errorf("the lease ended as %+v", ended)
	}

	ran := dev.run("fleetctl", "exec", "--device", other.Address(), "--", "adb", "shell", "getprop ro.serialno; exit 42").wantExit(42)
	wantContains(t, ran.stdout.String(), other.Serial())
	dev.run("fleetctl", "exec", "--", "absent-program").wantRefusal(2, "absent-program")
	if open := must(f.api.Leases(t.Context()))(t); len(open) > 0 {
		t.Errorf("exec left %+v", open)
	}
	wantContains(t, dev.run("fleetctl", "exec", "--for", "3s", "--", "adb", "logcat").wantExit(1).stderr.String(), "has ended")

	u = dev.lease("--device", mine.Address())
	serving = u.keepRunning(runAppium)
	u.fleetctl.signal(syscall.SIGSTOP)
	f.ctl("token", "revoke", "dev").wantExit(0)
	eventually(t, "the stream of a revoked token to be cut", appiumEnded)
	u.fleetctl.signal(syscall.SIGCONT)
	await(t, "the end of adb", serving)
	u.fleetctl.wantExit(2)
}

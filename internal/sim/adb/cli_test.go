package adb_test

import (
	"bytes"
	"errors"
	"image/png"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/sim/adb"
	"github.com/phonefleet/phonefleet/internal/sim/adbtest"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

const (
	extraID  = "com.example.extra"
	serverID = "io.appium.uiautomator2.server"
)

// route is a way to a rack's first phone.
type route struct {
	rack
	address, serial string
}

// onBothRoutes runs a test through the real adb server and through the simulated one.
func onBothRoutes(t *testing.T, test func(route), faults ...string) {
	t.Parallel()
	start := func(t *testing.T) rack {
		t.Parallel()
		r := newRack(t)
		for _, fault := range faults {
			r.one.Stage(fault, 0)
		}
		return r
	}
	t.Run("real server", func(t *testing.T) {
		r, server := start(t), adbtest.Start(t)
		server.Connect(t, r.daemon)
		test(route{r, server.Address(), r.daemon})
	})
	t.Run("simulated server", func(t *testing.T) {
		r := start(t)
		test(route{r, r.server, "one"})
	})
}

// command is the real adb. Given a host by number, it never starts a server.
func (r route) command(args ...string) *exec.Cmd {
	if _, err := exec.LookPath("adb"); err != nil {
		r.Skip("adb is not installed; install it (apt-get install adb) to run this test")
	}
	host, port, _ := net.SplitHostPort(r.address)
	cmd, home := exec.CommandContext(r.Context(), "adb", append([]string{"-H", host, "-P", port, "-s", r.serial}, args...)...), r.TempDir()
	cmd.Env = []string{"HOME=" + home, "TMPDIR=" + home, "ADB_EMU=0", "ADB_USB=0", "ADB_MDNS=0"}
	return cmd
}

func (r route) adb(code int, args ...string) string {
	r.Helper()
	cmd := r.command(args...)
	output, err := cmd.CombinedOutput()
	if err != nil && !errors.As(err, new(*exec.ExitError)) || cmd.ProcessState.ExitCode() != code {
		r.Fatalf("adb %q: %v, want exit %d: %.600s", args, err, code, output)
	}
	return string(output)
}

func (r rack) file(name string, data []byte) string {
	r.Helper()
	name = filepath.Join(r.TempDir(), name)
	r.check(os.WriteFile(name, data, 0o600))
	return name
}

func (r rack) apk(name, id string) string {
	return r.file(name, handset.Package{ID: id, Label: "Extra", Version: 1}.File())
}

func (r rack) wantInstalled(want bool) {
	r.Helper()
	if _, installed := r.one.App(extraID); installed != want {
		r.Errorf("installed: %t, want %t", installed, want)
	}
}

func (r route) copyBothWays() {
	data := make([]byte, 200_001)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	copied := filepath.Join(r.TempDir(), "copy")
	r.adb(0, "push", r.file("data", data), "/sdcard/new folder/data")
	r.adb(0, "pull", "/sdcard/new folder/data", copied)
	if got, err := os.ReadFile(copied); err != nil || !bytes.Equal(got, data) {
		r.Errorf("pulled %d bytes that differ from the %d pushed: %v", len(got), len(data), err)
	}
	if r.adb(0, "exec-out", "cat '/sdcard/new folder/data'") != string(data) {
		r.Error("exec-out changed the bytes")
	}
}

func TestADBRunsCommandsAndCopiesFiles(t *testing.T) {
	onBothRoutes(t, func(r route) {
		r.wantIn(r.adb(7, "shell", "input keyevent SLEEP; getprop ro.serialno; exit 7"), "one\n")
		if !r.one.State().Asleep {
			r.Error("the key did not arrive")
		}
		_, err := png.DecodeConfig(strings.NewReader(r.adb(0, "exec-out", "screencap", "-p")))
		r.check(err)
		r.copyBothWays()
		r.one.WriteLog("W", "Test", "a line")
		r.wantIn(r.adb(0, "logcat", "-d"), "W Test    : a line\n")
	})
}

func TestADBInstalls(t *testing.T) {
	onBothRoutes(t, func(r route) {
		base := r.apk("base.apk", extraID)
		for _, args := range [][]string{
			{"install", "-r", "-t", base}, {"install", "--no-streaming", base}, {"install-multiple", "-r", base, r.apk("split.apk", extraID)},
		} {
			r.wantIn(r.adb(0, args...), "Success")
			r.wantInstalled(true)
			r.wantIn(r.adb(0, "uninstall", extraID), "Success")
			r.wantInstalled(false)
		}
		r.wantIn(r.adb(1, "install", r.file("junk.apk", []byte("junk"))), "INSTALL_PARSE_FAILED_NOT_APK")
		r.wantIn(r.adb(1, "install-multiple", base, r.apk("other.apk", "com.example.other")), "INSTALL_FAILED_INVALID_APK")
		r.one.Stage("install-restricted", 1)
		r.wantIn(r.adb(1, "install", base), "INSTALL_FAILED_USER_RESTRICTED")
		r.wantInstalled(false)
	})
}

func TestADBWorksWithAnOldPhone(t *testing.T) {
	onBothRoutes(t, func(r route) {
		r.wantIn(r.adb(0, "shell", "echo old; exit 7"), "old\r\n")
		r.copyBothWays()
		r.wantIn(r.adb(0, "install", r.apk("base.apk", extraID)), "Success")
		r.wantInstalled(true)
	}, adb.FaultCRLFShell)
}

func TestADBForwardsToTheServerOnThePhone(t *testing.T) {
	onBothRoutes(t, func(r route) {
		r.adb(0, "install", r.apk("server.apk", serverID))
		r.adb(0, "install", r.apk("test.apk", serverID+".test"))
		server := r.command("shell", "am instrument -w "+serverID+".test/androidx.test.runner.AndroidJUnitRunner")
		output, err := server.StdoutPipe()
		r.check(err)
		r.check(server.Start())
		_, err = output.Read(make([]byte, 1))
		r.check(err)

		port := strings.TrimSpace(r.adb(0, "forward", "tcp:0", "tcp:6790"))
		r.wantIn(r.adb(0, "forward", "--list"), r.serial+" tcp:"+port+" tcp:6790\n")
		transport := new(http.Transport)
		defer transport.CloseIdleConnections()
		for range 2 {
			response, err := (&http.Client{Transport: transport, Timeout: patience}).Get("http://127.0.0.1:" + port + "/status")
			r.check(err)
			body, err := io.ReadAll(response.Body)
			r.check(errors.Join(err, response.Body.Close()))
			r.wantIn(string(body), `"ready":true`)
		}
		r.adb(0, "forward", "--remove", "tcp:"+port)
		r.wantIn(r.adb(1, "forward", "--remove", "tcp:"+port), "not found")

		r.check(server.Process.Kill())
		_ = server.Wait()
		r.eventually(func() bool { return r.command("shell", "pidof", serverID).Run() != nil })
	})
}

func TestRealServerSeesAnUnauthorizedPhone(t *testing.T) {
	t.Parallel()
	r, server := newRack(t), adbtest.Start(t)
	r.one.Stage(adb.FaultUnauthorized, 0)
	r.server = server.Address()
	r.open("host:connect:" + r.daemon)
	r.eventually(func() bool { return strings.Contains(r.ask("host:devices"), r.daemon+"\tunauthorized\n") })
	r.wantIn(route{r, r.server, r.daemon}.adb(1, "shell", "true"), "device unauthorized.")
}

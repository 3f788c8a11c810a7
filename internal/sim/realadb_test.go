package sim_test

import (
	"bytes"
	"errors"
	"image/png"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/adbtest"
)

func startRack(t *testing.T, phones int) *sim.Rack {
	t.Helper()
	return start(t, sim.Options{Android: phones})
}

// cli is the real adb command, aimed at one phone.
type cli struct {
	*testing.T
	phone   *sim.Phone
	command func(args ...string) *exec.Cmd
	// reattach waits for a replugged phone.
	reattach func()
}

func (c cli) run(args ...string) (stdout, stderr string, code int) {
	c.Helper()
	var out, errOut bytes.Buffer
	cmd := c.command(args...)
	cmd.Stdout, cmd.Stderr = &out, &errOut
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		c.Fatal(err)
	}
	return out.String(), errOut.String(), cmd.ProcessState.ExitCode()
}

func (c cli) must(args ...string) string {
	c.Helper()
	stdout, stderr, code := c.run(args...)
	if code != 0 {
		c.Fatalf("adb %q exited %d: %s%s", args, code, stdout, stderr)
	}
	return stdout
}

// onBothRoutes runs a test through the real adb server and through the rack's own.
func onBothRoutes(t *testing.T, test func(cli)) {
	t.Run("real server", func(t *testing.T) {
		phone, server := startRack(t, 2).Phones()[1], adbtest.Start(t)
		c := cli{T: t, phone: phone, reattach: func() { server.Connect(t, phone.Address()) }}
		c.command = func(args ...string) *exec.Cmd {
			return server.Command(append([]string{"-s", phone.Address()}, args...)...)
		}
		c.reattach()
		test(c)
	})
	t.Run("rack server", func(t *testing.T) {
		if _, err := exec.LookPath("adb"); err != nil {
			t.Skip("adb is not installed")
		}
		rack, home := startRack(t, 2), t.TempDir()
		host, port, _ := net.SplitHostPort(rack.ADBServer())
		c := cli{T: t, phone: rack.Phones()[1]}
		c.command = func(args ...string) *exec.Cmd {
			cmd := exec.CommandContext(t.Context(), "adb", append([]string{"-H", host, "-P", port, "-s", "sim-02"}, args...)...)
			cmd.Env = []string{"HOME=" + home, "TMPDIR=" + home, "ADB_EMU=0", "ADB_USB=0", "ADB_MDNS=0"}
			return cmd
		}
		c.reattach = func() { c.must("wait-for-device") }
		test(c)
	})
}

func TestShellKeepsStreamsAndStatusApart(t *testing.T) {
	onBothRoutes(t, func(c cli) {
		stdout, stderr, code := c.run("shell", "getprop ro.serialno; frobnicate")
		if stdout != "sim-02\n" || stderr != "/system/bin/sh: frobnicate: inaccessible or not found\n" || code != 127 {
			c.Errorf("shell v2 gave %q, %q, exit %d", stdout, stderr, code)
		}
		if got := c.must("shell", "-x", "echo out; echo err >&2; exit 3"); got != "out\nerr\n" {
			c.Errorf("shell v1 gave %q, want both streams mixed", got)
		}
		cat := c.command("shell", "cat")
		cat.Stdin = strings.NewReader("from the host")
		if got, err := cat.Output(); err != nil || string(got) != "from the host" {
			c.Errorf("cat of standard input = %q, %v", got, err)
		}
		if got := c.must("devices", "-l"); !strings.Contains(got, "product:sim_phone_pro model:Sim_Phone_Pro device:simphonepro transport_id:") {
			c.Errorf("devices -l = %q", got)
		}
	})
}

func TestDumpToTerminalNeedsATerminal(t *testing.T) {
	onBothRoutes(t, func(c cli) {
		got := c.must("exec-out", "uiautomator", "dump", "/dev/tty")
		if !strings.HasPrefix(got, "<?xml") || !strings.HasSuffix(got, "dumped to: /dev/tty\n") {
			c.Errorf("exec-out gave %q, want XML and then the status line", got)
		}
		if got := c.must("shell", "uiautomator dump /dev/tty"); strings.Contains(got, "<?xml") {
			c.Error("shell v2 has no terminal, yet it showed the dump")
		}
	})
}

func TestScreenshotIsAFullSizePNG(t *testing.T) {
	onBothRoutes(t, func(c cli) {
		home := c.must("exec-out", "screencap", "-p")
		image, err := png.Decode(strings.NewReader(home))
		if err != nil || image.Bounds().Dx() != 1440 || image.Bounds().Dy() != 3120 {
			c.Fatalf("not a 1440x3120 PNG: %v", err)
		}
		if c.must("shell", "am start -a android.settings.SETTINGS >/dev/null; screencap -p") == home {
			c.Error("Settings looks the same as the home screen")
		}
	})
}

func TestPushedFileComesBackWhole(t *testing.T) {
	onBothRoutes(t, func(c cli) {
		data := make([]byte, 3<<20+17)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data)
		source, copied := filepath.Join(c.TempDir(), "a, b.bin"), filepath.Join(c.TempDir(), "copy")
		if err := os.WriteFile(source, data, 0o600); err != nil {
			c.Fatal(err)
		}
		c.must("push", source, "/data/local/tmp/")
		c.must("pull", "/data/local/tmp/a, b.bin", copied)
		if got, err := os.ReadFile(copied); err != nil || !bytes.Equal(got, data) {
			c.Errorf("pulled %d bytes that differ from the %d pushed: %v", len(got), len(data), err)
		}
		if got := c.must("ls", "/data/local/tmp"); !strings.Contains(got, "a, b.bin") {
			c.Errorf("ls = %q", got)
		}
		if stdout, stderr, code := c.run("push", source, "/system/x"); code == 0 || !strings.Contains(stdout+stderr, "Read-only file system") {
			c.Errorf("push to /system gave %q, exit %d", stdout+stderr, code)
		}
		if _, _, code := c.run("pull", source, copied); code == 0 {
			c.Error("pulled a file that exists only on the host")
		}
	})
}

func TestHeldInputActsBeforeItsReply(t *testing.T) {
	onBothRoutes(t, func(c cli) {
		reached, release := c.phone.HoldReply("launch", "com.android.settings")
		held := c.command("shell", "am start -n com.android.settings/.Settings; echo yes >/sdcard/replied")
		if err := held.Start(); err != nil {
			c.Fatal(err)
		}
		<-reached
		if state := c.phone.State(); state.Page != "Settings" || len(c.phone.Record()) != 1 {
			c.Errorf("while held: page %q, record %v", state.Page, c.phone.Record())
		}
		if got := c.must("shell", "ls /sdcard"); got != "" {
			c.Errorf("the held command went on: %q", got)
		}
		release()
		if err := held.Wait(); err != nil {
			c.Errorf("after release: %v", err)
		}
	})
}

func TestDroppedInputHasNoEffectAndNoReply(t *testing.T) {
	onBothRoutes(t, func(c cli) {
		c.phone.DropInput("key", "SLEEP")
		// Some versions of adb exit 0 when cut off, so only the output tells.
		stdout, _, _ := c.run("shell", "input keyevent 223; echo done")
		if stdout != "" || c.phone.State().Asleep || len(c.phone.Record()) != 0 {
			c.Errorf("output %q, record %v", stdout, c.phone.Record())
		}
		if c.must("shell", "input keyevent 223"); !c.phone.State().Asleep {
			c.Error("the second input was lost too")
		}
	})
}

func TestUnplugCutsCommandsAndKeepsState(t *testing.T) {
	onBothRoutes(t, func(c cli) {
		reached, _ := c.phone.HoldReply("launch", "")
		held := c.command("shell", "am start -a android.settings.DISPLAY_SETTINGS; echo finished")
		var output strings.Builder
		held.Stdout = &output
		if err := held.Start(); err != nil {
			c.Fatal(err)
		}
		<-reached
		c.phone.Unplug()
		_ = held.Wait()
		if strings.Contains(output.String(), "finished") {
			c.Error("a command finished though the phone was unplugged")
		}
		if _, _, code := c.run("shell", "true"); code == 0 {
			c.Error("an unplugged phone answered")
		}
		c.phone.Plug()
		c.reattach()
		if got := c.must("shell", "dumpsys window | grep mCurrentFocus"); !strings.Contains(got, "com.android.settings.SubSettings") {
			c.Errorf("after replugging: %q", got)
		}
	})
}

package hdc_test

import (
	"bytes"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/hdctest"
)

// expect runs the stand-in, which must exit 0 and print every one of the parts.
func (r *rack) expect(cli string, args []string, parts ...string) {
	r.Helper()
	var stderr bytes.Buffer
	command := exec.CommandContext(r.Context(), cli, append([]string{"-s", r.server.Address()}, args...)...)
	command.Stderr = &stderr
	stdout, err := command.Output()
	got := string(stdout) + "stderr:" + stderr.String()
	for _, part := range parts {
		if err != nil || !strings.Contains(got, part) {
			r.Errorf("hdc %q = %q, %v; want %q in it and exit 0", args, got, err, part)
		}
	}
}

func writeFile(t *testing.T, name string, data []byte) string {
	t.Helper()
	name = filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(name, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func TestStandInCommandLine(t *testing.T) {
	t.Parallel()
	cli := hdctest.CLI(t)

	t.Run("quotes as hdc does", func(t *testing.T) {
		r := newRack(t, "a")
		r.expect(cli, []string{"shell", "echo 'a $(echo b)'"}, "a $(echo b)\n")
		r.expect(cli, []string{"shell", "echo", "'a $(echo b)'"}, "'a b'\n")
		r.expect(cli, []string{"shell", "-l"}, "[Fail]")
		r.expect(cli, []string{"-t", "b", "shell", "true"}, "[Fail]Not match target founded")
		r.expect(cli, []string{"-t", "b", "list", "targets", "-v"}, "a\t\tUSB\tConnected")
		r.expect(cli, []string{"checkserver"}, "Client version:Ver: 3.2.0d, server version:Ver: 3.2.0d\n")
	})

	t.Run("moves files exactly", func(t *testing.T) {
		r := newRack(t, "a")
		for _, size := range []int{0, 3_000_000} {
			data := make([]byte, size)
			_, _ = rand.Read(data)
			local, back := writeFile(t, "a b.bin", data), t.TempDir()
			r.expect(cli, []string{"-t", "a", "file", "send", local, "/data/local/tmp"}, "FileTransfer finish, Size:")
			r.expect(cli, []string{"file", "recv", "/data/local/tmp/a b.bin", back}, "File count = 1")
			if got, err := os.ReadFile(filepath.Join(back, "a b.bin")); err != nil || !bytes.Equal(got, data) {
				t.Errorf("%d bytes came back as %d others: %v", size, len(got), err)
			}
			r.expect(cli, []string{"file", "send", local, "/system/x"}, "[Fail]Error opening file: ")
			r.phones[0].Stage("transfer-stops", 1)
			r.expect(cli, []string{"file", "send", local, "/data/local/tmp/x"}, "[Fail]Transfer Stop at:")
		}
		r.expect(cli, []string{"file", "recv", "/data/local/tmp/x", t.TempDir()}, "no such file or directory, path:/data/local/tmp/x")
	})

	t.Run("installs", func(t *testing.T) {
		r := newRack(t, "a")
		hap := writeFile(t, "extra.hap", handset.Package{ID: "com.example.extra", Label: "Extra", Version: 1}.File())
		installed := func() bool { _, ok := r.phones[0].App("com.example.extra"); return ok }
		r.expect(cli, []string{"install", hap + ".missing"}, "[Fail][E006001]")
		for fault, code := range map[string]string{"install-unsigned": "code:9568320 ", "install-older-sdk": "code:9568297 "} {
			r.phones[0].Stage(fault, 1)
			r.expect(cli, []string{"install", hap}, "[Info]App install path:", "msg:error: failed to install bundle. "+code, "AppMod finish")
		}
		if installed() {
			t.Error("a refused package was installed")
		}
		r.expect(cli, []string{"install", "-r", hap}, "msg:install bundle successfully. \r\nAppMod finish\r\n")
		if !installed() {
			t.Error("the package was not installed")
		}
		r.want("a", "shell ls /data/local/tmp", "")
		r.expect(cli, []string{"uninstall", "com.example.extra"}, "[Info]App uninstall path: msg:uninstall bundle successfully. \r\n")
		if installed() {
			t.Error("the package is still installed")
		}
	})

	t.Run("starts a server that is down", func(t *testing.T) {
		r := newRack(t, "a")
		r.phones[0].Stage("server-down", 0)
		r.expect(cli, []string{"-p", "list", "targets"}, "stderr:Connect server failed\n")
		r.expect(cli, []string{"start"})
		r.want("", "list targets", "a\n")
		_ = r.server.Close()
		r.expect(cli, []string{"start"}, "stderr:Connect server failed\n")
	})
}

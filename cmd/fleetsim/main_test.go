package main

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestServesThePhonesItPrintsUntilStopped(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	output, stdout := io.Pipe()
	exited := make(chan int, 1)
	go func() {
		exited <- run(ctx, []string{"--android", "2", "--json"}, stdout, t.Output())
		_ = stdout.Close()
	}()
	var rack struct {
		Server string `json:"adb_server"`
		Phones []struct{ Serial, Address string }
	}
	if err := json.NewDecoder(output).Decode(&rack); err != nil || len(rack.Phones) != 2 || rack.Phones[1].Serial != "sim-02" {
		t.Fatalf("printed %+v, %v", rack, err)
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", rack.Server)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	if _, err := io.WriteString(conn, "000chost:devices"); err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(conn); err != nil || string(got) != "OKAY001csim-01\tdevice\nsim-02\tdevice\n" {
		t.Errorf("host:devices = %q, %v", got, err)
	}
	stop()
	if code := <-exited; code != 0 {
		t.Errorf("exit code %d, want 0", code)
	}
}

func TestFlagsChooseThePlatforms(t *testing.T) {
	stopped, cancel := context.WithCancel(t.Context())
	cancel()
	for args, want := range map[string]string{
		"":                        "sim-01 android;",
		"--harmony 2":             "sim-h01 harmonyos;sim-h02 harmonyos;",
		"--harmony 1 --android 1": "sim-01 android;sim-h01 harmonyos;",
	} {
		var stdout strings.Builder
		code := run(stopped, strings.Fields("--json "+args), &stdout, t.Output())
		var rack struct {
			HDCServer string `json:"hdc_server"`
			Control   string
			Phones    []struct{ Serial, Platform string }
		}
		err := json.Unmarshal([]byte(stdout.String()), &rack)
		got := ""
		for _, phone := range rack.Phones {
			got += phone.Serial + " " + phone.Platform + ";"
		}
		if code != 0 || err != nil || got != want || rack.HDCServer == "" || rack.Control == "" {
			t.Errorf("fleetsim %s: exit %d, %v, printed %s", args, code, err, &stdout)
		}
	}
}

func TestBadInputGetsOneLineAndExitCode2(t *testing.T) {
	busy, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = busy.Close() }()
	dir := t.TempDir()
	empty := filepath.Join(dir, "empty.xml")
	if err := os.WriteFile(empty, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	// Already cancelled, so that input accepted by mistake fails the test instead of hanging it.
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for args, want := range map[string]string{
		"--android 0":    "from 1 to 256",
		"--android 257":  "at most 256",
		"--harmony 0":    "from 1 to 256",
		"--harmony -1":   "at most 256",
		"--language fr":  "en or zh",
		"--latency slow": "none, stock or fast",
		"--screen " + filepath.Join(dir, "absent"): "--screen",
		"--screen " + dir:                          "--screen",
		"--screen " + empty:                        "is empty",
		"--control-listen :0":                      "loopback",
		"--hdc-listen " + busy.Addr().String():     "choose another --hdc-listen",
		"--control-listen " + busy.Addr().String(): "choose another --control-listen",
		"--android many":                           "--help",
		"--andriod 2":                              "unknown flag",
		"3":                                        "--android N",
		"--adb-listen :0":                          "loopback",
		"--adb-listen 127.0.0.1":                   "HOST:PORT",
		"--adb-listen 127.0.0.1:99999":             "HOST:PORT",
		"--serial-prefix a/b":                      "serial prefix",
		"--adb-listen " + busy.Addr().String():     "choose another --adb-listen",
	} {
		var stdout, stderr strings.Builder
		code := run(ctx, strings.Fields(args), &stdout, &stderr)
		if code != 2 || stdout.Len() > 0 || strings.Count(stderr.String(), "\n") != 1 || !strings.Contains(stderr.String(), want) {
			t.Errorf("fleetsim %s: exit %d, output %q, error %q; want exit 2 and one line with %q", args, code, &stdout, &stderr, want)
		}
	}
}

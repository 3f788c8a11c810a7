package hdc

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
)

func corpusFile(t *testing.T, name string) string {
	t.Helper()
	corpus := os.Getenv("FLEET_CORPUS")
	if corpus == "" {
		t.Skip("FLEET_CORPUS is not set, so the output of the real hdc is not checked")
	}
	content, err := os.ReadFile(filepath.Join(corpus, "harmonyos", "hdc", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func listen(t *testing.T, handle func(net.Conn)) Client {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			handle(conn)
			_ = conn.Close()
		}
	}()
	return Client{Address: listener.Addr().String(), Timeout: 10 * time.Second}
}

// serve answers each command in frames of one byte.
func serve(t *testing.T, reply func(key, command string) string) Client {
	t.Helper()
	return listen(t, func(conn net.Conn) {
		greeting := make([]byte, 44)
		copy(greeting, "OHOS HDC\x00\x00KH\x00\x00\x00\x07")
		_, _ = conn.Write(appendFrame(nil, greeting))
		var hello, command bytes.Buffer
		if readFrame(conn, &hello, 44) != nil || readFrame(conn, &command, 4096) != nil || !bytes.HasPrefix(hello.Bytes(), greeting[:12]) {
			return
		}
		var frames []byte
		for _, b := range []byte(reply(strings.TrimRight(hello.String()[12:], "\x00"), strings.TrimSuffix(command.String(), "\x00"))) {
			frames = appendFrame(frames, []byte{b})
		}
		_, _ = conn.Write(frames)
	})
}

func always(t *testing.T, reply string) Client {
	t.Helper()
	return serve(t, func(string, string) string { return reply })
}

func TestRealHDCOutputIsReadCorrectly(t *testing.T) {
	for file, want := range map[string][]Entry{
		"list-targets-empty.txt":       nil,
		"list-targets-v-connected.txt": {{Key: "127.0.0.1:10000", Transport: "TCP", State: Connected}},
		"list-targets-v-offline.txt":   {{Key: "127.0.0.1:10000", Transport: "TCP", State: Offline}},
	} {
		if got, err := always(t, corpusFile(t, file)).List(t.Context()); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s = %v, %v, want %v", file, got, err, want)
		}
	}
	for _, file := range []string{"version.txt", "checkserver.txt", "unknown-target.txt", "tconn-failed.txt"} {
		if got, err := always(t, corpusFile(t, file)).List(t.Context()); err == nil {
			t.Errorf("%s was taken for the list %v", file, got)
		}
	}
	if err := always(t, corpusFile(t, "tconn-failed.txt")).Connect(t.Context(), "127.0.0.1:1"); err == nil {
		t.Error("a failed tconn was taken for success")
	}
	result, err := always(t, corpusFile(t, "unknown-target.txt")).Target("a").Shell(t.Context(), 0, Cmd("true"))
	if result.Sent || !errors.Is(err, adapters.ErrUnreachable) {
		t.Errorf("an unknown target gives Sent %t, %v", result.Sent, err)
	}
}

func TestListKeepsPhonesAndDropsTheRest(t *testing.T) {
	got, err := always(t, "[I][2024-05-28 20:15:45] log\r\nA\t\tUSB\tOffline\tunknown...\nCOM1\t\tUART\tReady\tunknown...\n"+
		"B b\t\tUSB\tUnauthorized\tlocalhost\thdc\r\nA\t\tUSB\tConnected\tlocalhost\nC\tUnauthorized\n").List(t.Context())
	want := []Entry{{"A", "USB", Connected}, {"B b", "USB", Unauthorized}, {"C", "", Unauthorized}}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("List = %v, %v, want %v", got, err, want)
	}
	for _, reply := range []string{"", "Connect server failed\n", "[Fail]no\tgood\r\n"} {
		if got, err := always(t, reply).List(t.Context()); err == nil {
			t.Errorf("the reply %q was taken for the list %v", reply, got)
		}
	}
}

func TestShellSelectsThePhoneAndQuotes(t *testing.T) {
	key := strings.Repeat("k", MaxKey)
	echo := serve(t, func(key, command string) string { return key + "|" + command })
	result, err := echo.Target(key).Shell(t.Context(), 0, Cmd("echo", "it's $(好)"), Cmd("true"))
	if want := key + `|shell echo 'it'\''s $(好)' ; true`; err != nil || result.Text() != want {
		t.Errorf("the server got %q, %v, want %q", result.Text(), err, want)
	}
	if result, err := echo.Target(key).Shell(t.Context(), 0, Cmd("rm", "/a\x00b")); result.Sent || err == nil {
		t.Errorf("a line that hdc would cut at its NUL gives Sent %t, %v", result.Sent, err)
	}
}

func TestFailureTextSaysWhetherTheCommandMayHaveRun(t *testing.T) {
	for _, c := range []struct {
		output string
		sent   bool
		want   error
	}{
		{"[Fail][E001005] reworded\r\n", false, adapters.ErrUnreachable},
		{"[Fail]Device not founded or connected\r\n", false, adapters.ErrUnreachable},
		{"[Fail][E000002]:The device unauthorized.\r\nThis server's public key is not set.\r\n", false, adapters.ErrUnreachable},
		{"[Fail][E000001]:The sdk hdc.exe version is too low\r\n", false, adapters.ErrOutOfService},
		{"[Fail][E002106] Failed to communicate with daemon\r\n", true, adapters.ErrUnreachable},
		{"half of the out[Fail][E001005] Device not found or connected\r\n", true, adapters.ErrUnreachable},
		{"[Fail]Something new\r\n", true, ErrRefused},
		{`{"text":"[Fail][E001005] Device not found"}`, true, nil},
	} {
		result, err := always(t, c.output).Target("a").Shell(t.Context(), 0, Cmd("true"))
		if result.Sent != c.sent || !errors.Is(err, c.want) {
			t.Errorf("%q gives Sent %t, %v, want %t, %v", c.output, result.Sent, err, c.sent, c.want)
		}
	}
}

func TestSilenceIsALostPhoneOnlyIfItIsNoLongerConnected(t *testing.T) {
	var state atomic.Value
	target := serve(t, func(key, _ string) string {
		if key == "" {
			return "a\t\tUSB\t" + state.Load().(string) + "\tlocalhost\n"
		}
		return ""
	}).Target("a")
	for listed, want := range map[string]error{Connected: nil, Offline: adapters.ErrUnreachable} {
		state.Store(listed)
		if result, err := target.Shell(t.Context(), 0, Cmd("true")); !result.Sent || !errors.Is(err, want) {
			t.Errorf("silence while %s gives Sent %t, %v", listed, result.Sent, err)
		}
	}
}

func TestAnotherProtocolIsNamedAndSentNothing(t *testing.T) {
	received := make(chan []byte, 1)
	client := listen(t, func(conn net.Conn) {
		_, _ = io.WriteString(conn, "SSH-2.0-Example\r\n")
		data, _ := io.ReadAll(conn)
		received <- data
	})
	if _, err := client.List(t.Context()); !errors.Is(err, errNotHDC) {
		t.Errorf("List = %v, want %v", err, errNotHDC)
	}
	if data := <-received; len(data) > 0 {
		t.Errorf("it was sent %q", data)
	}
}

// script returns a client whose program is a shell script.
func script(t *testing.T, body string) Client {
	t.Helper()
	program := filepath.Join(t.TempDir(), "hdc")
	if err := os.WriteFile(program, []byte("#!/bin/sh\n"+body+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	return Client{Address: "localhost:1", Timeout: time.Second, Program: program}
}

func TestProgramIsPointedAtTheServerAndStartsNone(t *testing.T) {
	client := script(t, `printf '%s|' "$@"; exit 3`)
	result, err := client.Target("a").Install(t.Context(), client.Program)
	if want := "-s|127.0.0.1:1|-p|-t|a|install|-r|" + client.Program + "|"; err != nil || result.Text() != want {
		t.Errorf("the program got %q, %v, want %q", result.Text(), err, want)
	}
}

func TestProgramIsJudgedByItsTextAndItsFile(t *testing.T) {
	const last = `for last; do :; done; `
	for body, want := range map[string]string{
		`echo 'Connect server failed' >&2`:                                            "no hdc server answers",
		`printf '[I][2024-05-28 20:15:45] log\n[Fail][E001005] Device not found\r\n'`: "no longer has it connected",
		`echo '[Fail]Error opening file: no such file'`:                               "no such file",
		`true`:                       "did not finish",
		`echo 'FileTransfer finish'`: "left no file",
		`exec yes`:                   "size limit",
		last + `echo far too long >"$last"; exec sleep 60`: "size limit",
		last + `mkdir "$last"; echo 'FileTransfer finish'`: "folder",
	} {
		var copied bytes.Buffer
		err := script(t, body).Target("a").Receive(t.Context(), "/data/f", &copied, 4)
		if err == nil || !strings.Contains(err.Error(), want) || copied.Len() > 0 {
			t.Errorf("%s: Receive = %v with %q, want an error about %q", body, err, &copied, want)
		}
	}
}

func TestProgramEndsWithItsContext(t *testing.T) {
	client := script(t, "exec sleep 600")
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(50*time.Millisecond, cancel)
	if _, err := client.Target("a").Install(ctx, client.Program); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled Install = %v", err)
	}
	client.Timeout = 5 * time.Millisecond
	if _, err := client.Target("a").Install(t.Context(), client.Program); !errors.Is(err, adapters.ErrUnreachable) {
		t.Errorf("an Install that hangs = %v", err)
	}
}

func TestServerIsStartedOnlyOnLoopback(t *testing.T) {
	client := script(t, `echo "$@" >"$0.ran"`)
	client.Address = "192.0.2.1:1" // never contacted: the program is the script above
	if err := client.StartServer(t.Context()); err == nil {
		t.Error("a server was started for another machine")
	}
	if _, err := os.Stat(client.Program + ".ran"); err == nil {
		t.Error("the program ran")
	}
}

func FuzzServerOutput(f *testing.F) {
	f.Add([]byte("A\t\tUSB\tConnected\tlocalhost\nA\tOffline\n[Empty]\r\n"))
	f.Add([]byte("out\n[Fail][E002106] gone\r\n"))
	f.Add(appendFrame(appendFrame(nil, append([]byte(banner), make([]byte, 36)...)), []byte("hi")))
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, _ := parseList(string(data))
		keys := map[string]bool{}
		for _, entry := range entries {
			if entry.Key == "" || keys[entry.Key] {
				t.Errorf("empty or repeated key in %v", entries)
			}
			keys[entry.Key] = true
		}
		if result, err := judge(Result{Output: data, Sent: true}); err == nil && !result.Sent {
			t.Error("a command that worked counts as unsent")
		}
		if output, _ := readFrames(bytes.NewReader(data), 16); len(output) > 16 {
			t.Errorf("%d bytes passed a limit of 16", len(output))
		}
		if hello, err := handshake(bytes.NewReader(data), "key"); err == nil && string(hello[keyOffset:keyOffset+4]) != "key\x00" {
			t.Errorf("the answer %q lacks the key", hello)
		}
	})
}

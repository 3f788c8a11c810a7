package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// patience bounds every wait. It only matters when something is broken.
const patience = 2 * time.Minute

var binDir string

func TestMain(m *testing.M) {
	// These tests mostly wait, so even two cores carry five. -parallel still overrides this.
	err := flag.Set("test.parallel", strconv.Itoa(max(5, runtime.GOMAXPROCS(0))))
	if err != nil {
		panic(err)
	}
	if binDir, err = os.MkdirTemp("", "phonefleet-bin-"); err != nil {
		panic(err)
	}
	code := m.Run()
	_ = os.RemoveAll(binDir)
	os.Exit(code)
}

var build = sync.OnceValue(func() error {
	// Looking at the sources makes `go test` forget its cached result when one changes.
	if err := filepath.WalkDir("../..", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		return err
	}); err != nil {
		return err
	}
	if output, err := exec.Command("go", "build", "-ldflags=-s", "-o", binDir, "../../cmd/...").CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
})

// linkProgram lets a machine start a program that is on the test's PATH.
func linkProgram(name string) error {
	path, err := exec.LookPath(name)
	if err == nil {
		err = os.Symlink(path, filepath.Join(binDir, name))
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

type syncBuffer struct {
	mu   sync.Mutex
	data bytes.Buffer
}

func (b *syncBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.Write(data)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.String()
}

type process struct {
	t              testing.TB
	command        *exec.Cmd
	stdout, stderr syncBuffer
	done           chan struct{}
}

// A machine is a home directory and an environment that leads to nothing but the test's own ports.
type machine struct {
	t       testing.TB
	home    string
	dataDir string
	env     []string
	stdin   io.Reader // of the next process
	// atHome starts programs in the home directory, and names its files as a user there would.
	atHome bool
}

func newMachine(t testing.TB, env ...string) *machine {
	t.Helper()
	if err := build(); err != nil {
		t.Fatal(err)
	}
	m := &machine{t: t, home: t.TempDir()}
	m.dataDir = filepath.Join(m.home, ".phonefleet")
	m.env = append([]string{
		"HOME=" + m.home, "TMPDIR=" + m.home, "FLEET_ADB_SERVER=off", "FLEET_HDC_SERVER=off",
		"FLEET_LISTEN=127.0.0.1:0", "FLEET_TEMPORAL_PORT=0", "FLEET_UI_PORT=0", "FLEET_NATS_PORT=0",
	}, env...)
	return m
}

func (m *machine) start(program string, args ...string) *process {
	m.t.Helper()
	p := &process{t: m.t, command: exec.Command(filepath.Join(binDir, program), args...), done: make(chan struct{})}
	p.command.Env, p.command.Stdout, p.command.Stderr = m.env, &p.stdout, &p.stderr
	if p.command.Stdin = m.stdin; m.atHome {
		p.command.Dir = m.home
		for i, arg := range p.command.Args {
			p.command.Args[i] = strings.TrimPrefix(arg, m.home+"/")
		}
	}
	if err := p.command.Start(); err != nil {
		m.t.Fatal(err)
	}
	go func() {
		_ = p.command.Wait()
		close(p.done)
	}()
	m.t.Cleanup(func() {
		p.kill()
		if m.t.Failed() && program != "fleetctl" {
			m.t.Logf("%s", p)
		}
	})
	return p
}

func (m *machine) run(program string, args ...string) *process {
	m.t.Helper()
	return m.start(program, args...).wait()
}

func (m *machine) write(name, content string) string {
	m.t.Helper()
	path := filepath.Join(m.home, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		m.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		m.t.Fatal(err)
	}
	return path
}

func (p *process) String() string {
	return fmt.Sprintf("%s %q\nstdout: %s\nstderr: %s", filepath.Base(p.command.Path), p.command.Args[1:], &p.stdout, &p.stderr)
}

func (p *process) signal(signal syscall.Signal) { _ = p.command.Process.Signal(signal) }

func (p *process) kill() {
	p.signal(syscall.SIGKILL)
	<-p.done
}

func (p *process) wait() *process {
	p.t.Helper()
	await(p.t, "the end of "+strings.Join(p.command.Args, " "), p.done)
	return p
}

// awaitReady waits for the first line, which a daemon prints once it works.
func (p *process) awaitReady() *process {
	p.t.Helper()
	eventually(p.t, "a daemon's first line", func() bool {
		select {
		case <-p.done:
			p.t.Fatalf("ended before it was ready: %s", p)
		default:
		}
		return strings.Contains(p.stdout.String(), "\n")
	})
	return p
}

func (p *process) wantExit(code int) *process {
	p.t.Helper()
	if got := p.wait().command.ProcessState.ExitCode(); got != code {
		p.t.Fatalf("exit code %d, want %d: %s", got, code, p)
	}
	return p
}

// wantRefusal checks for the exit code and one line that holds all the words.
func (p *process) wantRefusal(code int, words ...string) {
	p.t.Helper()
	message := p.wantExit(code).stderr.String()
	if strings.Count(message, "\n") != 1 {
		p.t.Errorf("want one line on standard error: %s", p)
	}
	wantContains(p.t, message, words...)
}

// decode reads the one JSON document that the process printed.
func decode[T any](p *process) (value T) {
	p.t.Helper()
	if err := json.Unmarshal([]byte(p.stdout.String()), &value); err != nil {
		p.t.Fatalf("%v: %s", err, p)
	}
	return value
}

func wantContains(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is missing from: %s", word, text)
		}
	}
}

func await(t testing.TB, what string, happened <-chan struct{}) {
	t.Helper()
	select {
	case <-happened:
	case <-time.After(patience):
		t.Fatalf("gave up waiting for %s", what)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

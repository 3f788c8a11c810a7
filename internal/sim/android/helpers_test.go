package android_test

import (
	"bufio"
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/android"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

const (
	dump      = "rm -f /sdcard/d; uiautomator dump /sdcard/d; status=$?; cat /sdcard/d 2>/dev/null; exit $status"
	startShop = "am start -n com.example.shop/.MainActivity"
	extraID   = "com.example.extra"
	// patience is generous because it is spent only when something is broken.
	patience = time.Minute
)

// fullPhone has the shop and notes too.
func fullPhone(t *testing.T, api int) phone {
	spec := android.Spec("test")
	spec.API = api
	h := apps.NewHandset(spec)
	return phone{t, h, android.New(h)}
}

func (p phone) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p phone) want(line, text string, status shell.Status) {
	p.Helper()
	if got, exit := p.try(line); !strings.Contains(got, text) || exit != status {
		p.Errorf("%s = %.400q, exit %d; want %q, exit %d", line, got, exit, text, status)
	}
}

// push puts a package on the phone and returns its path.
func (p phone) push(pkg handset.Package) string {
	p.Helper()
	file := "/data/local/tmp/" + pkg.ID + ".apk"
	p.check(p.system.Files().Write(file, pkg.File(), time.Now()))
	return file
}

func (p phone) install(ids ...string) {
	p.Helper()
	for _, id := range ids {
		p.run("pm install " + p.push(handset.Package{ID: id, Version: 1}))
	}
}

func (p phone) editNote() {
	p.Helper()
	p.tap("Notes", "New note", "Text")
}

func (p phone) wantNote(text string) {
	p.Helper()
	if got := p.State().Fields["note_body"]; got != text {
		p.Errorf("the note holds %q, want %q", got, text)
	}
}

// background is a command line that is still running.
type background struct {
	*bufio.Reader
	hangUp context.CancelFunc
}

func (p phone) start(line string) background {
	ctx, hangUp := context.WithCancel(p.Context())
	output, to := io.Pipe()
	context.AfterFunc(p.Context(), func() { _ = output.Close() })
	go func() {
		_, err := p.system.Run(ctx, line, shell.Streams{Stdin: strings.NewReader(""), Stdout: to, Stderr: to})
		_ = to.CloseWithError(err)
	}()
	return background{bufio.NewReader(output), hangUp}
}

// rest waits for the end of the command line. An error means that it was cut off.
func (b background) rest() (string, error) {
	output, err := io.ReadAll(b)
	return string(output), err
}

func (p phone) eventually(holds func() bool) {
	p.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Error("gave up waiting")
			return
		}
	}
}

func (p phone) awaitStrike(fault string) { p.eventually(func() bool { return !p.Staged(fault) }) }

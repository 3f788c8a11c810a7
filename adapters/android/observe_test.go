package android

import (
	"context"
	"errors"
	"io"
	"net"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
)

const (
	dumpToTerminal = "uiautomator dump /dev/tty"
	dumpToPath     = "uiautomator dump /data"
	nullRoot       = "ERROR: null root node returned by UiTestAutomationBridge.\n"
	vendorNoise    = "java.io.FileNotFoundException: /data/system/theme.xml: open failed: ENOENT (No such file or directory)\n\tat a.b.<init>(B.java:1)\n"
)

func TestObserveGetsPastPassingFaults(t *testing.T) {
	for name, server := range map[string]*fakeServer{
		"noise":     {phone: answers(map[string][]reply{dumpToTerminal: {{out: vendorNoise + page + "UI hierchary dumped to: /dev/tty\n"}}})},
		"null root": {phone: answers(map[string][]reply{dumpToTerminal: {{out: nullRoot}, {out: page}}})},
		"not idle":  {phone: answers(map[string][]reply{dumpToTerminal: {{out: "ERROR: could not get idle state.\n"}, {out: page}}})},
		"empty":     {phone: answers(map[string][]reply{"uiautomator": {{}, {}, {out: page}}})},
		"cut short": {phone: answers(map[string][]reply{"uiautomator": {{out: page[:120]}, {}, {out: page}}})},
		"no exec":   {unknown: []string{"exec:"}, phone: answers(map[string][]reply{dumpToTerminal: {{out: page}}})},
		"file only": {phone: answers(map[string][]reply{"uiautomator": {{}}, "cat": {{out: page}}})},
		"old shell": {oldShell: true, phone: answers(map[string][]reply{"uiautomator": {{}}, "cat": {{out: page}}})},
		"no cat":    {file: page, phone: answers(map[string][]reply{"uiautomator": {{}}})},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			screen, err := server.device(t).Observe(t.Context())
			if err != nil || screen.Package != "com.example" || len(screen.Elements) != 1 {
				t.Errorf("Observe = %+v, %v", screen, err)
			}
		})
	}
}

func TestAFailedDumpIsAnErrorThatNamesItsCause(t *testing.T) {
	for want, answer := range map[string]reply{
		"never went idle": {out: "ERROR: could not get idle state.\n"},
		"screen is on":    {out: nullRoot},
		"no window":       {out: `<hierarchy rotation="0"></hierarchy>`},
		"UiAutomation":    {exit: exitKilled},
		"emoji":           {out: "java.lang.IllegalArgumentException: Illegal character (d83d)\n"},
		"printed nothing": {},
		"no uiautomator":  unknownCommand,
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			server := &fakeServer{phone: answers(map[string][]reply{"uiautomator": {answer}})}
			if _, err := server.device(t).Observe(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("Observe = %v, want %q", err, want)
			}
		})
	}
}

func TestAnEarlierDumpFileIsNeverReadAgain(t *testing.T) {
	var written atomic.Pointer[string]
	server := &fakeServer{phone: func(command string) reply {
		path := command[strings.LastIndex(command, " ")+1:]
		switch {
		case strings.HasPrefix(command, dumpToPath):
			written.CompareAndSwap(nil, &path)
		case strings.HasPrefix(command, "cat") && path == *written.Load():
			return reply{out: page}
		}
		return reply{}
	}}
	phone := server.device(t)
	if _, err := phone.Observe(t.Context()); err != nil {
		t.Fatal(err)
	}
	if removed := server.received("rm -f " + *written.Load()); len(removed) != 1 {
		t.Error("the dump file was left on the phone")
	}
	if screen, err := phone.Observe(t.Context()); err == nil {
		t.Errorf("Observe = %+v, though the phone wrote no new dump", screen)
	}
}

func TestDumpsTakeOneCommandEachAndNeverOverlap(t *testing.T) {
	var running atomic.Int32
	server := &fakeServer{phone: func(string) reply {
		defer running.Add(-1)
		if running.Add(1) > 1 {
			t.Error("two dumps at once")
		}
		time.Sleep(time.Millisecond)
		return reply{out: page}
	}}
	phone := server.device(t)
	var observers sync.WaitGroup
	for range 8 {
		observers.Go(func() {
			if _, err := phone.Observe(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	observers.Wait()
	if commands := server.received(""); len(commands) != 8 {
		t.Errorf("commands = %q, want one for each dump", commands)
	}
}

func TestAPhoneThatHangsOrBabblesLeaksNothing(t *testing.T) {
	babble := func(conn net.Conn) {
		send(conn, "OKAY")
		for noise, err := strings.Repeat("y", 1<<16), error(nil); err == nil; {
			_, err = io.WriteString(conn, noise)
		}
	}
	before := runtime.NumGoroutine()
	t.Run("hangs", func(t *testing.T) {
		phone := (&fakeServer{timeout: 100 * time.Millisecond, phone: func(string) reply { return reply{raw: hang} }}).device(t)
		_, observeErr := phone.Observe(t.Context())
		_, describeErr := phone.Describe(t.Context())
		_, screenshotErr := phone.Screenshot(t.Context())
		_, appsErr := phone.Apps(t.Context())
		for _, err := range []error{observeErr, describeErr, screenshotErr, appsErr, phone.Perform(t.Context(), tap)} {
			if !errors.Is(err, adapters.ErrUnreachable) {
				t.Errorf("error = %v, want %v", err, adapters.ErrUnreachable)
			}
		}
	})
	t.Run("babbles", func(t *testing.T) {
		phone := (&fakeServer{phone: func(string) reply { return reply{raw: babble} }}).device(t)
		_, observeErr := phone.Observe(t.Context())
		for _, err := range []error{observeErr, phone.Perform(t.Context(), tap)} {
			if err == nil || !strings.Contains(err.Error(), "printed more than") {
				t.Errorf("error = %v, want the size limit", err)
			}
		}
	})
	t.Run("is cancelled", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		phone := (&fakeServer{timeout: time.Hour, phone: func(string) reply { cancel(); return reply{raw: hang} }}).device(t)
		if _, err := phone.Observe(ctx); !errors.Is(err, context.Canceled) || errors.Is(err, adapters.ErrUnreachable) {
			t.Errorf("Observe = %v, want only %v", err, context.Canceled)
		}
	})
	eventually(t, "every goroutine ends", func() bool { return runtime.NumGoroutine() <= before })
}

package adb

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

func TestRowsAreSplitAroundTheirState(t *testing.T) {
	for row, want := range map[string]Entry{
		"my device device product:device transport_id:1":   {Serial: "my device", State: "device", TransportID: "1"},
		"(no serial number)     offline usb:1-2":           {Serial: "(no serial number)", State: "offline", USB: "1-2"},
		"[::1]:5555\tdevice\r\n":                           {Serial: "[::1]:5555", State: "device"},
		"a\tno permissions (missing udev rules? a); see b": {Serial: "a", State: "no permissions"},
		"a detached usb:3-1 transport_id:9":                {Serial: "a", State: "detached", USB: "3-1", TransportID: "9"},
	} {
		if got := ParseList(row); !slices.Equal(got, []Entry{want}) {
			t.Errorf("ParseList(%q) = %+v, want %+v", row, got, want)
		}
	}
}

const frames = "\x01\x02\x00\x00\x00ab" + "\x02\x01\x00\x00\x00e" + "\x09\x00\x00\x00\x00" + "\x01\x01\x00\x00\x00c" + "\x03\x01\x00\x00\x00\x07"

func TestOnlyAnExitFrameEndsACommand(t *testing.T) {
	result, err := readFrames(iotest.OneByteReader(strings.NewReader(frames)))
	if err != nil || string(result.Stdout) != "abc" || string(result.Stderr) != "e" || result.ExitCode != 7 {
		t.Errorf("readFrames = %+v, %v", result, err)
	}
	for end := range len(frames) {
		if _, err := readFrames(strings.NewReader(frames[:end])); err == nil {
			t.Errorf("%q passed for a finished command", frames[:end])
		}
	}
}

func TestCancellingEndsAGadbCallAndItsSockets(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	hungUp := make(chan struct{})
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer func() { _ = conn.Close() }()
				if _, err := conn.Read(make([]byte, 1)); err == nil {
					cancel()
					_, _ = io.Copy(io.Discard, conn)
					close(hungUp)
				}
			}()
		}
	}()
	phone := Client{Address: listener.Addr().String(), Timeout: time.Hour}.Transport(Entry{Serial: "a"})
	if err := phone.Pull(ctx, "/file", io.Discard, 1); !errors.Is(err, context.Canceled) {
		t.Fatalf("Pull = %v, want %v", err, context.Canceled)
	}
	<-hungUp
}

func FuzzList(f *testing.F) {
	f.Add("a b device 1-1 model:m transport_id:1\nc\tno permissions (x); see [y:z]\n")
	f.Fuzz(func(t *testing.T, list string) {
		for _, entry := range ParseList(list) {
			if entry.State == "" || strings.Trim(entry.TransportID, "0123456789") != "" {
				t.Errorf("entry = %+v", entry)
			}
		}
	})
}

func FuzzFrames(f *testing.F) {
	f.Add([]byte(frames))
	f.Add([]byte("\x01\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		if result, _ := readFrames(bytes.NewReader(stream)); len(result.Stdout)+len(result.Stderr) > len(stream) {
			t.Error("more came out than went in")
		}
	})
}

func FuzzBlock(f *testing.F) {
	f.Add("0002ab")
	f.Add("-001")
	f.Fuzz(func(t *testing.T, stream string) {
		if block, err := readBlock(strings.NewReader(stream)); err == nil && !strings.HasPrefix(stream[4:], block) {
			t.Errorf("block = %q", block)
		}
	})
}

func FuzzResponse(f *testing.F) {
	f.Add("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}")
	f.Add("HTTP/1.1 500 x\r\nTransfer-Encoding: chunked\r\n\r\nffffffff\r\n")
	f.Fuzz(func(t *testing.T, stream string) {
		if _, body, _ := readResponse(strings.NewReader(stream)); len(body) > len(stream) {
			t.Error("more came out than went in")
		}
	})
}

func FuzzSyncReplies(f *testing.F) {
	f.Add("DATA\x02\x00\x00\x00abDONE\x00\x00\x00\x00")
	f.Add("DATA\xff\xff\xff\x7f")
	f.Fuzz(func(t *testing.T, stream string) {
		var passed strings.Builder
		copySyncReplies(&passed, strings.NewReader(stream))
		if got := passed.String(); !strings.HasPrefix(stream, got) || (got != "" && (got[7] != 0 || got[6] > 1)) {
			t.Errorf("passed on %q", got)
		}
	})
}

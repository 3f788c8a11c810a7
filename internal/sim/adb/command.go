package adb

import (
	"context"
	"encoding/binary"
	"io"
	"slices"
	"sync"

	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

// The frames of the shell protocol, version 2.
const (
	frameStdin      = 0
	frameStdout     = 1
	frameStderr     = 2
	frameExit       = 3
	frameCloseStdin = 4

	frameHeaderSize = 5
	maxFrameData    = 32 << 10
)

// command is a shell or exec service.
type command struct {
	system System
	line   string
	// framed keeps the output streams apart and reports the exit status.
	framed bool
	// terminal mixes them, and makes /dev/tty usable.
	terminal bool
	// cooked turns LF into CRLF, as the terminal of an old phone does.
	cooked bool
}

func newCommand(system System, line string, options []string) command {
	framed := slices.Contains(options, "v2")
	return command{system: system, line: line, framed: framed, terminal: !framed || slices.Contains(options, "pty")}
}

func (c command) serve(ctx context.Context, stream io.ReadWriteCloser) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	stdin, feed := io.Pipe()
	context.AfterFunc(ctx, func() { _ = stdin.Close() })
	var reading sync.WaitGroup
	reading.Go(func() {
		defer hangUp()
		c.readInput(stream, feed)
		_ = feed.Close()
	})

	streams := shell.Streams{Stdin: stdin, Stdout: stream}
	if c.framed {
		streams.Stdout, streams.Stderr = frameWriter{stream, frameStdout}, frameWriter{stream, frameStderr}
	}
	if c.cooked {
		streams.Stdout = shell.CRLFWriter{To: stream}
	}
	if c.terminal {
		streams.Stderr, streams.Terminal = streams.Stdout, streams.Stdout
	}
	// A command that was cut off sends no exit frame, which is the only sign of it.
	if status, err := c.system.Run(ctx, c.line, streams); err == nil && c.framed {
		_, _ = frameWriter{stream, frameExit}.Write([]byte{byte(status)})
	}
	_ = stdin.Close()
	_ = stream.Close()
	reading.Wait()
}

// readInput returns when the client hangs up.
func (c command) readInput(stream io.Reader, stdin io.WriteCloser) {
	if !c.framed {
		// Few commands get input, so the copy's buffer waits for a first byte.
		if _, err := io.CopyN(lenientWriter{stdin}, stream, 1); err == nil {
			_, _ = io.Copy(lenientWriter{stdin}, stream)
		}
		return
	}
	for {
		var header [frameHeaderSize]byte
		if _, err := io.ReadFull(stream, header[:]); err != nil {
			return
		}
		to := io.Discard
		switch header[0] {
		case frameStdin:
			to = lenientWriter{stdin}
		case frameCloseStdin:
			_ = stdin.Close()
		}
		if _, err := io.CopyN(to, stream, int64(binary.LittleEndian.Uint32(header[1:]))); err != nil {
			return
		}
	}
}

// lenientWriter discards the input that a finished command no longer reads.
type lenientWriter struct{ to io.Writer }

func (w lenientWriter) Write(p []byte) (int, error) {
	_, _ = w.to.Write(p)
	return len(p), nil
}

type frameWriter struct {
	to io.Writer
	id byte
}

func (w frameWriter) Write(p []byte) (int, error) {
	written := 0
	for data := range slices.Chunk(p, maxFrameData) {
		if _, err := w.to.Write(append(appendLength([]byte{w.id}, data), data...)); err != nil {
			return written, err
		}
		written += len(data)
	}
	return written, nil
}

func appendLength(to, data []byte) []byte {
	return binary.LittleEndian.AppendUint32(to, uint32(len(data))) //nolint:gosec // Callers send at most a megabyte at once.
}

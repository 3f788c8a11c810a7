package hdc

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

// outputFrameSize is odd, so that frames end inside characters and tokens.
const outputFrameSize = 4093

// frameWriter cuts output into frames, whatever its content.
type frameWriter struct {
	conn Conn
	tiny bool
	sent int
}

func (w *frameWriter) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; w.sent++ {
		size := outputFrameSize
		if w.tiny {
			size = 1 + w.sent%7
		}
		size = min(size, len(rest))
		if err := w.conn.Send(rest[:size]); err != nil {
			return len(p) - len(rest), err
		}
		rest = rest[size:]
	}
	return len(p), nil
}

// shell runs a command line until it ends, the client hangs up or the phone goes.
func (c client) shell(ctx context.Context, t target, line string) {
	ctx, cancel := t.session.bound(ctx)
	defer cancel()
	// A client that has stopped reading must not keep a lost phone's command alive.
	defer context.AfterFunc(ctx, func() { _ = c.SetWriteDeadline(time.Now()) })()
	_ = c.SetReadDeadline(time.Time{})
	var watching sync.WaitGroup
	watching.Go(func() {
		defer cancel()
		_, _ = io.Copy(io.Discard, c)
	})
	if err := c.run(ctx, t.device.system, unquote(line)); errors.Is(err, ErrLinkLost) {
		c.say(failLinkLost)
	}
	c.endOutput()
	watching.Wait()
}

// unquote does as the daemon does, even to a line such as "a" "b".
func unquote(line string) string {
	if len(line) >= 2 && line[0] == '"' && line[len(line)-1] == '"' {
		return line[1 : len(line)-1]
	}
	return line
}

func (c client) run(ctx context.Context, system System, line string) error {
	out := &frameWriter{conn: c.Conn, tiny: system.Strikes(faultTinyFrames)}
	// Both streams share one pipe, and the exit status is dropped.
	runTo := func(w io.Writer) error {
		_, err := system.Run(ctx, line, shell.Streams{Stdin: strings.NewReader(""), Stdout: w, Stderr: w})
		return err
	}
	switch {
	case system.Strikes(faultShellHangs):
		<-ctx.Done()
		return ctx.Err()
	case system.Strikes(faultEmptyReply):
		return nil
	case system.Strikes(faultBabble):
		babble := bytes.Repeat([]byte("[D] transfer loop: nothing to read, trying again\n"), 1000)
		for {
			if _, err := out.Write(babble); err != nil {
				return err
			}
		}
	case system.Strikes(faultSessionDead):
		_ = runTo(io.Discard) // The reply is the same however it ends.
		c.say(failDead)
		return nil
	case system.Strikes(faultCutShort):
		var kept headBuffer
		err := runTo(&kept)
		_, _ = out.Write(kept[:len(kept)/2])
		return err
	case system.Strikes(faultMangled):
		return runTo(shell.CRLFWriter{To: out})
	case system.Strikes(faultNoise):
		_, _ = io.WriteString(out, noiseBefore)
		defer func() { _, _ = io.WriteString(out, noiseAfter) }()
	}
	return runTo(out)
}

// headBuffer keeps the first MiB of what is written to it.
type headBuffer []byte

func (b *headBuffer) Write(p []byte) (int, error) {
	*b = append(*b, p[:min(len(p), maxFrameSize-len(*b))]...)
	return len(p), nil
}

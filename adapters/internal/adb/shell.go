package adb

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/phonefleet/phonefleet/adapters"
)

const (
	maxOutput = 32 << 20
	// A longer request to an old phone crashes the server, and with it every link.
	maxRequest = 4000
)

// ErrRefused means that an attached phone closed a service instead of opening it.
var ErrRefused = errors.New("the phone refused the service")

// ErrTooLarge is the error of a command that printed too much.
var ErrTooLarge = fmt.Errorf("the phone printed more than %d MiB: restart it", maxOutput>>20)

// A Result is what came of a command. It is meaningful beside an error too.
type Result struct {
	// Sent is false only if the command certainly did not reach the phone.
	Sent bool
	// Stdout includes standard error where the protocol mixes them.
	Stdout, Stderr []byte
	// ExitCode is zero where the protocol carries none.
	ExitCode    int
	HasExitCode bool
}

// Text returns both streams, without the carriage returns of old phones.
func (r Result) Text() string {
	return strings.ReplaceAll(string(r.Stdout)+"\n"+string(r.Stderr), "\r", "")
}

// Shell runs a command, sending it at most once.
func (t *Transport) Shell(ctx context.Context, command Command) (Result, error) {
	return t.run(ctx, "shell", command, func(ctx context.Context) (Result, error) {
		if t.hasFeature(ctx, "shell_v2") {
			return t.exchange(ctx, "shell,v2,raw:"+command.Line(), func(stream io.ReadWriter) (Result, error) { return readFrames(stream) })
		}
		return t.exchangeUnframed(ctx, "shell:", command)
	})
}

// HasExitCodes reports whether Shell's results will carry one.
func (t *Transport) HasExitCodes(ctx context.Context) bool { return t.hasFeature(ctx, "shell_v2") }

// Exec runs a command on a raw terminal, which keeps binary output intact and
// provides /dev/tty. It may send the command twice, so it is only for reading.
func (t *Transport) Exec(ctx context.Context, command Command) (Result, error) {
	return t.run(ctx, "exec", command, func(ctx context.Context) (Result, error) {
		result, err := t.exchangeUnframed(ctx, "exec:", command)
		if errors.Is(err, ErrRefused) {
			return t.exchangeUnframed(ctx, "shell:", command)
		}
		return result, err
	})
}

// Feed runs a command that reads a known number of bytes from its standard input.
func (t *Transport) Feed(ctx context.Context, command Command, input io.Reader) (Result, error) {
	return t.run(ctx, "exec", command, func(ctx context.Context) (Result, error) {
		var feeding sync.WaitGroup
		defer feeding.Wait()
		return t.exchange(ctx, "exec:"+command.Line(), func(stream io.ReadWriter) (Result, error) {
			// A command that fails stops reading, and its output says why.
			feeding.Go(func() { _, _ = io.Copy(stream, input) })
			result, err := readUnframed(stream)
			if len(result.Stdout) > 0 {
				return result, nil
			}
			return result, cmp.Or(err, t.checkAttached(ctx))
		})
	})
}

// Reboot returns once the phone has taken the order.
func (t *Transport) Reboot(ctx context.Context) (Result, error) {
	return t.run(ctx, "service", Cmd("reboot"), func(ctx context.Context) (Result, error) {
		return t.exchange(ctx, "reboot:", func(stream io.ReadWriter) (Result, error) {
			// Hanging up early can cancel the order. The phone may go without closing the stream.
			result, _ := readUnframed(stream)
			return result, nil
		})
	})
}

// run gives a command its deadline, its span and its place in a transcript.
func (t *Transport) run(ctx context.Context, service string, command Command, send func(context.Context) (Result, error)) (Result, error) {
	ctx, endSpan := t.startSpan(ctx, "adb "+service+" "+command.Name())
	ctx, cancel := withDeadline(ctx, cmp.Or(command.limit, t.client.Timeout))
	defer cancel()
	result, err := send(ctx)
	endSpan(err != nil || result.ExitCode != 0)
	if err != nil {
		err = fmt.Errorf("%s: %w", command.Name(), err)
	}
	adapters.Transcribe(ctx, adapters.Exchange{Command: command.Line(), Output: append(slices.Clip(result.Stdout), result.Stderr...), Err: err})
	return result, err
}

func (t *Transport) exchangeUnframed(ctx context.Context, service string, command Command) (Result, error) {
	result, err := t.exchange(ctx, service+command.Line(), func(stream io.ReadWriter) (Result, error) { return readUnframed(stream) })
	if err != nil || command.ending != "" && bytes.Contains(result.Stdout, []byte(command.ending)) {
		return result, err
	}
	// With no exit code, a phone that dropped looks like a command that ended.
	return result, t.checkAttached(ctx)
}

func (t *Transport) exchange(ctx context.Context, service string, read func(io.ReadWriter) (Result, error)) (Result, error) {
	if len(service) > maxRequest {
		return Result{}, fmt.Errorf("%w: a command of over %d bytes", adapters.ErrUnsupported, maxRequest)
	}
	s, err := t.connect(ctx)
	if err != nil {
		return Result{}, unreachable(ctx, err)
	}
	defer s.release()
	if err := s.request(service); err != nil {
		// The server also answers FAIL when the link drops just after the command started.
		return Result{Sent: true}, t.explainUnopened(ctx, err)
	}
	result, err := read(s)
	result.Sent = true
	if err != nil && !errors.Is(err, ErrTooLarge) {
		err = unreachable(ctx, err)
	}
	return result, err
}

func (t *Transport) explainUnopened(ctx context.Context, err error) error {
	message, refused := errors.AsType[refusal](err)
	if !refused {
		return unreachable(ctx, err)
	}
	if err := t.checkAttached(ctx); err != nil {
		return err
	}
	if strings.HasPrefix(string(message), "device ") {
		return unreachable(ctx, err)
	}
	// The message is left out, as it may repeat the command's arguments.
	return ErrRefused
}

func readUnframed(r io.Reader) (Result, error) {
	output, err := io.ReadAll(io.LimitReader(r, maxOutput+1))
	if len(output) > maxOutput {
		return Result{}, ErrTooLarge
	}
	return Result{Stdout: output}, err
}

// The frames of the shell_v2 protocol that a phone sends.
const (
	frameStdout = 1
	frameStderr = 2
	frameExit   = 3
)

// readFrames succeeds only on an exit frame, the one proof that a command finished.
func readFrames(r io.Reader) (Result, error) {
	limited := &io.LimitedReader{R: r, N: maxOutput}
	var stdout, stderr, exit bytes.Buffer
	for exit.Len() == 0 {
		var header [5]byte
		_, err := io.ReadFull(limited, header[:])
		if err == nil {
			stream := io.Discard
			switch header[0] {
			case frameStdout:
				stream = &stdout
			case frameStderr:
				stream = &stderr
			case frameExit:
				stream = &exit
			}
			_, err = io.CopyN(stream, limited, int64(binary.LittleEndian.Uint32(header[1:])))
		}
		if err != nil && limited.N == 0 {
			return Result{}, ErrTooLarge
		}
		if err != nil {
			return Result{}, fmt.Errorf("the link dropped before the command finished (%w)", err)
		}
	}
	return Result{Stdout: stdout.Bytes(), Stderr: stderr.Bytes(), ExitCode: int(exit.Bytes()[0]), HasExitCode: true}, nil
}

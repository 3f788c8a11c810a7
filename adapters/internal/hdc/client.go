// Package hdc is a small client of an hdc server's socket and of the hdc
// program. Every call has a deadline and a size limit, and ends with its context.
package hdc

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
)

// A Client talks to one hdc server.
type Client struct {
	Address string // HOST:PORT
	Timeout time.Duration
	// Program is the path of the hdc program, or empty if there is none.
	Program string
}

const (
	// MaxOutput limits what one command may print.
	MaxOutput = 32 << 20
	// MaxKey is the room that the handshake has for a phone's key.
	MaxKey = 32

	maxServerReply = 1 << 20
	banner         = "OHOS HDC"
	keyOffset      = 12
	maxGreeting    = 1024
)

var (
	// ErrNoServer means that nothing answers at the server's address.
	ErrNoServer = errors.New("no hdc server answers")

	errTimeout    = errors.New("no answer in time")
	errNotHDC     = errors.New("the reply is not in the hdc protocol: correct the server's address")
	errNoGreeting = errors.New("it sent no greeting")
	errTooLong    = errors.New("the output is over the size limit")
)

// A Result is what came of a command, even one that failed.
type Result struct {
	// Output holds standard output and standard error. hdc gives no exit status.
	Output []byte
	// Sent is false only if the command certainly did not reach the phone.
	Sent bool
}

// Text returns the output as a string.
func (r Result) Text() string { return string(r.Output) }

// exchange runs one command on a connection of its own. key is empty for the server itself.
func (c Client) exchange(ctx context.Context, key, command string, limit int) (Result, error) {
	var dialer net.Dialer
	conn, err := dialer.DialContext(ctx, "tcp", c.Address)
	if err != nil {
		return Result{}, c.noServer(err)
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	hello, err := handshake(conn, key)
	if errors.Is(err, errNotHDC) {
		return Result{}, err
	}
	if err != nil {
		// A port that is forwarded to a dead server accepts, and then hangs up.
		return Result{}, c.noServer(causeOf(ctx, errNoGreeting))
	}
	// The server may refuse the key and hang up before it has read the
	// command, so its reason is read even after a failed write.
	_, writeErr := conn.Write(appendFrame(appendFrame(nil, hello), []byte(command+"\x00")))
	output, err := readFrames(conn, limit)
	if err == nil && len(output) == 0 {
		err = writeErr
	}
	return Result{Output: output, Sent: true}, err
}

func (c Client) noServer(cause error) error {
	return fmt.Errorf("%w at %s (%w): run \"hdc start\" on that machine, or correct the address", ErrNoServer, c.Address, cause)
}

// handshake reads the server's greeting and returns the answer that selects key.
func handshake(r io.Reader, key string) ([]byte, error) {
	var greeting bytes.Buffer
	err := readFrame(r, &greeting, maxGreeting)
	if err != nil && !errors.Is(err, errTooLong) {
		return nil, err
	}
	hello := greeting.Bytes()
	if len(hello) < keyOffset+MaxKey || !bytes.HasPrefix(hello, []byte(banner)) {
		return nil, errNotHDC
	}
	clear(hello[keyOffset : keyOffset+MaxKey])
	copy(hello[keyOffset:keyOffset+MaxKey], key)
	return hello, nil
}

func appendFrame(to, payload []byte) []byte {
	return append(binary.BigEndian.AppendUint32(to, uint32(len(payload))), payload...)
}

// readFrames joins frames until the server hangs up, which is the only end that it marks.
func readFrames(r io.Reader, limit int) ([]byte, error) {
	var output bytes.Buffer
	for {
		switch err := readFrame(r, &output, limit); {
		case errors.Is(err, io.EOF):
			return output.Bytes(), nil
		case err != nil:
			return output.Bytes(), err
		}
	}
}

func readFrame(r io.Reader, into *bytes.Buffer, limit int) error {
	var header [4]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return err
	}
	size := int64(binary.BigEndian.Uint32(header[:]))
	if size > int64(limit-into.Len()) {
		return fmt.Errorf("%w of %d bytes", errTooLong, limit)
	}
	_, err := io.CopyN(into, r, size)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// query runs one of the server's own commands.
func (c Client) query(ctx context.Context, command string) (string, error) {
	ctx, cancel := withDeadline(ctx, c.Timeout)
	defer cancel()
	result, err := c.exchange(ctx, "", command, maxServerReply)
	if err != nil && !errors.Is(err, ErrNoServer) {
		return "", fmt.Errorf("the hdc server at %s failed: %w", c.Address, causeOf(ctx, err))
	}
	return result.Text(), err
}

func withDeadline(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("%w (%s)", errTimeout, limit))
}

// causeOf replaces the error of a socket or process that ctx ended with why ctx ended.
func causeOf(ctx context.Context, err error) error {
	if err == nil || ctx.Err() == nil {
		return err
	}
	if cause := context.Cause(ctx); errors.Is(cause, errTimeout) || errors.Is(cause, errTooLong) {
		return cause
	}
	return ctx.Err()
}

// unreachable blames the link for err, unless the caller gave up or the phone said too much.
func unreachable(ctx context.Context, err error) error {
	err = causeOf(ctx, err)
	switch {
	case errors.Is(err, context.Canceled), errors.Is(err, errTooLong):
		return err
	case errors.Is(err, ErrNoServer):
		return fmt.Errorf("%w: %w", adapters.ErrUnreachable, err)
	}
	return fmt.Errorf("%w: %w: check the phone's cable or network, and restart it if this lasts", adapters.ErrUnreachable, err)
}

// Pause waits for duration, or until ctx ends.
func Pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}

// Package adb is a small client of an adb server's socket. Every call has a
// deadline and a size limit, and closes its socket when its context ends.
package adb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
)

// A Client talks to one adb server.
type Client struct {
	Address string // HOST:PORT
	Timeout time.Duration
}

// ErrNoServer means that nothing listens at the server's address.
var ErrNoServer = errors.New("no adb server answers")

var (
	errTimeout = errors.New("no answer in time")
	errNotADB  = errors.New("the reply is not in the adb protocol")
)

// A refusal is the server's own FAIL message.
type refusal string

func (r refusal) Error() string {
	firstLine, _, _ := strings.Cut(string(r), "\n")
	return fmt.Sprintf("the adb server says %.200q", firstLine)
}

// A socket carries one service.
type socket struct {
	net.Conn
	unwatch func() bool
}

func (c Client) dial(ctx context.Context) (*socket, error) {
	dialer := net.Dialer{Timeout: c.Timeout}
	conn, err := dialer.DialContext(ctx, "tcp", c.Address)
	if err != nil {
		return nil, fmt.Errorf("%w at %s (%w): run \"adb start-server\" on that machine, or correct the address", ErrNoServer, c.Address, err)
	}
	return &socket{Conn: conn, unwatch: context.AfterFunc(ctx, func() { _ = conn.Close() })}, nil
}

func (s *socket) release() {
	s.unwatch()
	_ = s.Close()
}

// request asks for a service and reads whether the server accepts.
func (s *socket) request(service string) error {
	if _, err := fmt.Fprintf(s, "%04x%s", len(service), service); err != nil {
		return err
	}
	var status [4]byte
	if _, err := io.ReadFull(s, status[:]); err != nil {
		return err
	}
	switch string(status[:]) {
	case "OKAY":
		return nil
	case "FAIL":
		message, err := readBlock(s)
		if err != nil {
			return err
		}
		return refusal(message)
	}
	return errNotADB
}

func readBlock(r io.Reader) (string, error) {
	var header [4]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return "", err
	}
	size, err := strconv.ParseUint(string(header[:]), 16, 16)
	if err != nil {
		return "", errNotADB
	}
	block := make([]byte, size)
	_, err = io.ReadFull(r, block)
	return string(block), err
}

// query asks the server itself for one block.
func (c Client) query(ctx context.Context, service string) (string, error) {
	ctx, cancel := withDeadline(ctx, c.Timeout)
	defer cancel()
	s, err := c.dial(ctx)
	if err != nil {
		return "", causeOf(ctx, err)
	}
	defer s.release()
	if err := s.request(service); err != nil {
		return "", causeOf(ctx, err)
	}
	block, err := readBlock(s)
	return block, causeOf(ctx, err)
}

func withDeadline(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("%w (%s)", errTimeout, limit))
}

// causeOf replaces the error of a socket that ctx closed with why ctx ended.
func causeOf(ctx context.Context, err error) error {
	switch {
	case err == nil || ctx.Err() == nil:
		return err
	case errors.Is(ctx.Err(), context.Canceled):
		return ctx.Err()
	}
	return context.Cause(ctx)
}

// unreachable blames the link for err, unless the caller gave up.
func unreachable(ctx context.Context, err error) error {
	err = causeOf(ctx, err)
	switch {
	case errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, ErrNoServer):
		return fmt.Errorf("%w: %w", adapters.ErrUnreachable, err)
	}
	return fmt.Errorf("%w: %w: check the phone's cable or network", adapters.ErrUnreachable, err)
}

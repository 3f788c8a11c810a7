package hdc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/phonefleet/phonefleet/adapters"
)

const (
	// MaxFile limits a file that is copied from a phone.
	MaxFile = 1 << 30
	// TransferTimeouts is how many command timeouts a transfer or an install may take.
	TransferTimeouts = 20

	sizeCheckPause = 100 * time.Millisecond
)

// logLines matches the log that older programs mix into their output.
var logLines = regexp.MustCompile(`(?m)^\[[A-Z]\]\[\d{4}-.*\n`)

// ErrNoProgram is the error of a call that needs the hdc program, if there is none.
var ErrNoProgram = fmt.Errorf("%w: files and installs need the hdc program: give its path with --hdc-path", adapters.ErrUnsupported)

// StartServer has the hdc program start a server, at a loopback address only.
func (c Client) StartServer(ctx context.Context) error {
	if c.Program == "" {
		return errors.New("give the hdc program's path with --hdc-path")
	}
	ctx, cancel := withDeadline(ctx, c.Timeout)
	defer cancel()
	address, err := c.numericAddress(ctx)
	if err != nil {
		return err
	}
	if !address.Addr().IsLoopback() {
		return fmt.Errorf("%s is not a loopback address", c.Address)
	}
	// It gets no pipes, because the server would inherit them and outlive their reader.
	return causeOf(ctx, exec.CommandContext(ctx, c.Program, "-s", flagValue(address), "start").Run())
}

// numericAddress is needed because the hdc program takes no host names.
func (c Client) numericAddress(ctx context.Context) (netip.AddrPort, error) {
	host, port, err := net.SplitHostPort(c.Address)
	if err != nil {
		return netip.AddrPort{}, err
	}
	found, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return netip.AddrPort{}, err
	}
	preferred := max(0, slices.IndexFunc(found, func(ip netip.Addr) bool { return ip.Unmap().Is4() }))
	return netip.ParseAddrPort(net.JoinHostPort(found[preferred].Unmap().String(), port))
}

// flagValue has no brackets, as hdc cuts an address at its last colon.
func flagValue(address netip.AddrPort) string {
	return address.Addr().String() + ":" + strconv.Itoa(int(address.Port()))
}

// HasProgram reports whether files and installs are possible.
func (t *Target) HasProgram() bool { return t.client.Program != "" }

// Install installs one package file, replacing an earlier version. The caller judges the output.
func (t *Target) Install(ctx context.Context, file string) (Result, error) {
	file, err := hostFile(file)
	if err != nil {
		return Result{}, err
	}
	return t.run(ctx, "install -r", file)
}

// Send copies a file to the phone.
func (t *Target) Send(ctx context.Context, file, remote string) (Result, error) {
	file, err := hostFile(file)
	if err != nil {
		return Result{}, err
	}
	return transferred(t.run(ctx, "file send", file, remote))
}

// Receive copies a file from the phone. It writes nothing unless all of it arrived.
func (t *Target) Receive(ctx context.Context, remote string, into io.Writer, limit int64) error {
	folder, err := os.MkdirTemp("", "phonefleet-hdc-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	local := filepath.Join(folder, "file")

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		for Pause(ctx, sizeCheckPause) == nil {
			if err := checkArrival(local, limit); err != nil {
				cancel(err)
			}
		}
	}()
	_, err = transferred(t.run(ctx, "file recv", remote, local))
	if unfit := checkArrival(local, limit); unfit != nil {
		return unfit
	}
	if err != nil {
		return err
	}
	file, err := os.Open(local)
	if err != nil {
		return fmt.Errorf("hdc reported a transfer, but left no file: %w", err)
	}
	defer func() { _ = file.Close() }()
	_, err = io.Copy(into, file)
	return err
}

func checkArrival(path string, limit int64) error {
	switch info, err := os.Lstat(path); {
	case err == nil && !info.Mode().IsRegular():
		return fmt.Errorf("%w: the path on the phone is a folder: name a file", adapters.ErrUnsupported)
	case err == nil && info.Size() > limit:
		return fmt.Errorf("%w of %d bytes", errTooLong, limit)
	}
	return nil
}

// hostFile makes the path absolute, so that it cannot be read as an option.
func hostFile(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", fmt.Errorf("%w: %s is not a file", adapters.ErrUnsupported, path)
	}
	return filepath.Abs(path)
}

func transferred(result Result, err error) (Result, error) {
	if err == nil && !bytes.Contains(result.Output, []byte("FileTransfer finish")) {
		err = fmt.Errorf("the transfer did not finish: hdc printed %.200q", bytes.TrimSpace(result.Output))
	}
	return result, err
}

// run has the hdc program carry out verb on the phone.
func (t *Target) run(ctx context.Context, verb string, paths ...string) (Result, error) {
	if !t.HasProgram() {
		return Result{}, ErrNoProgram
	}
	for _, path := range paths {
		// The program joins its arguments and splits them again, escaping nothing.
		if strings.ContainsFunc(path, func(r rune) bool { return r == '"' || unicode.IsControl(r) }) {
			return Result{}, fmt.Errorf("%w: hdc cannot take the path %q: rename it without quotes and control characters", adapters.ErrUnsupported, path)
		}
	}
	args := append(strings.Fields(verb), paths...)
	return t.call(ctx, verb, strings.Join(args, " "), TransferTimeouts*t.client.Timeout, func(ctx context.Context) (Result, error) {
		return t.execute(ctx, args)
	})
}

func (t *Target) execute(ctx context.Context, args []string) (Result, error) {
	address, err := t.client.numericAddress(ctx)
	if err != nil {
		return Result{}, unreachable(ctx, err)
	}
	// -p forbids the program to start a server of its own.
	process := exec.CommandContext(ctx, t.client.Program, append([]string{"-s", flagValue(address), "-p", "-t", t.key}, args...)...)
	var output cappedBuffer
	process.Stdout, process.Stderr, process.WaitDelay = &output, &output, time.Second
	if err := process.Start(); err != nil {
		if ctx.Err() != nil {
			return Result{}, unreachable(ctx, err)
		}
		return Result{}, fmt.Errorf("%w: the hdc program does not run (%w): correct --hdc-path", adapters.ErrUnsupported, err)
	}
	// Its exit status means nothing.
	err = process.Wait()
	result := Result{Output: output.kept, Sent: true}
	switch {
	case err != nil && ctx.Err() != nil:
		return result, unreachable(ctx, err)
	case output.overflowed:
		return result, fmt.Errorf("%w of %d bytes", errTooLong, maxServerReply)
	case bytes.Contains(result.Output, []byte("Connect server failed")):
		result.Sent = false
		return result, unreachable(ctx, fmt.Errorf("%w at %s: run \"hdc start\" on that machine", ErrNoServer, t.client.Address))
	}
	result.Output = logLines.ReplaceAll(result.Output, nil)
	return judge(result)
}

// A cappedBuffer fails once it is full, which closes the pipe on its writer.
type cappedBuffer struct {
	kept       []byte
	overflowed bool
}

func (b *cappedBuffer) Write(data []byte) (int, error) {
	if len(b.kept)+len(data) > maxServerReply {
		b.overflowed = true
		return 0, errTooLong
	}
	b.kept = append(b.kept, data...)
	return len(data), nil
}

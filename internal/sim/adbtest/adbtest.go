// Package adbtest runs the real adb server for a test, on a port of its own and
// blind to USB, emulators and the network.
package adbtest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"
)

const (
	// patience is generous because it is spent only when something is broken.
	patience   = time.Minute
	pollPause  = 10 * time.Millisecond
	startTries = 3
)

// Server is a running adb server.
type Server struct {
	ctx     context.Context //nolint:containedctx // It ends the commands that outlive the test.
	program string
	port    string
	env     []string
}

// Start runs an adb server until the test ends. It skips the test if adb is not installed.
func Start(t testing.TB) *Server {
	t.Helper()
	program, err := exec.LookPath("adb")
	if err != nil {
		t.Skip("adb is not installed; install it (apt-get install adb) to run this test")
	}
	home := t.TempDir()
	ctx, cancel := context.WithCancel(context.WithoutCancel(t.Context()))
	t.Cleanup(cancel)
	// Nothing is inherited: variables such as ADBHOST would send adb elsewhere.
	s := &Server{ctx: ctx, program: program, env: []string{"HOME=" + home, "TMPDIR=" + home, "ADB_EMU=0", "ADB_USB=0", "ADB_MDNS=0"}}
	// Another process can take a free port before adb binds it.
	for range startTries {
		if err = s.start(t); err == nil {
			return s
		}
	}
	t.Fatalf("start the adb server: %v", err)
	return nil
}

func (s *Server) start(t testing.TB) error {
	probe, err := new(net.ListenConfig).Listen(s.ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	_, s.port, _ = net.SplitHostPort(probe.Addr().String())
	if err := probe.Close(); err != nil {
		return err
	}
	var output bytes.Buffer
	cmd := exec.CommandContext(s.ctx, s.program, "-L", "tcp:"+s.port, "server", "nodaemon") //nolint:gosec // The installed adb.
	cmd.Env, cmd.Stdout, cmd.Stderr = s.env, &output, &output
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait()
	}()
	stop := func() {
		_ = cmd.Process.Kill()
		<-exited
	}
	t.Cleanup(stop)
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		if _, err := s.query("host:version"); err == nil {
			return nil
		}
		select {
		case <-exited:
			return fmt.Errorf("it exited: %s", &output)
		case <-time.After(pollPause):
		}
	}
	stop()
	return fmt.Errorf("no answer within %v: %s", patience, &output)
}

// Address is the server's HOST:PORT.
func (s *Server) Address() string { return net.JoinHostPort("127.0.0.1", s.port) }

// Command prepares an adb command that talks to this server.
func (s *Server) Command(args ...string) *exec.Cmd {
	// Given a host by number, adb never starts a server of its own if this one is gone.
	cmd := exec.CommandContext(s.ctx, s.program, append([]string{"-H", "127.0.0.1", "-P", s.port}, args...)...) //nolint:gosec // The installed adb.
	cmd.Env = s.env
	return cmd
}

// Connect attaches the adbd at address, which becomes the device's serial, and
// waits until it is online. It also brings back a device that went offline.
func (s *Server) Connect(t testing.TB, address string) {
	t.Helper()
	var answer string
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(pollPause) {
		answer, _ = s.query("host:connect:" + address) // The state below is the only proof.
		if state, _ := s.query("host-serial:" + address + ":get-state"); state == "device" {
			return
		}
		// Left alone, the server redials an offline device only every ten seconds.
		_, _ = s.query("host:disconnect:" + address)
	}
	t.Fatalf("%s is not online after %v: %s", address, patience, answer)
}

// query sends one request whose answer is a single block.
func (s *Server) query(request string) (string, error) {
	conn, err := new(net.Dialer).DialContext(s.ctx, "tcp", s.Address())
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close() }()
	if err := conn.SetDeadline(time.Now().Add(patience)); err != nil {
		return "", err
	}
	if _, err := fmt.Fprintf(conn, "%04x%s", len(request), request); err != nil {
		return "", err
	}
	var header [8]byte
	if _, err := io.ReadFull(conn, header[:]); err != nil {
		return "", err
	}
	size, err := strconv.ParseUint(string(header[4:]), 16, 16)
	if err != nil {
		return "", err
	}
	var answer strings.Builder
	if _, err := io.CopyN(&answer, conn, int64(size)); err != nil {
		return "", err
	}
	if string(header[:4]) != "OKAY" {
		return "", fmt.Errorf("%s: %s", request, &answer)
	}
	return answer.String(), nil
}

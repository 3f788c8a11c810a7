package adb

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/electricbubble/gadb"
)

func (c Client) serverVersion(ctx context.Context) (version int, err error) {
	err = c.askServer(ctx, func(server gadb.Client) error {
		version, err = server.ServerVersion()
		return err
	})
	return version, err
}

// IsLocal reports whether the server's address is on loopback.
func (c Client) IsLocal() bool {
	host, _, _ := net.SplitHostPort(c.Address)
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

// StartServer has the adb program start a server on the client's port. The
// server outlives this process, as other tools may come to share it.
func (c Client) StartServer(ctx context.Context, program string) error {
	_, port, err := net.SplitHostPort(c.Address)
	if err != nil {
		return err
	}
	ctx, cancel := withDeadline(ctx, c.Timeout)
	defer cancel()
	command := exec.CommandContext(ctx, program, "-L", "tcp:"+port, "start-server")
	// The server may inherit the output pipe and hold it open.
	command.WaitDelay = time.Second
	output, err := command.CombinedOutput()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	output = bytes.TrimSpace(output)
	return fmt.Errorf("%s did not start one (%w; it printed %.200q)", program, causeOf(ctx, err), output[bytes.LastIndexByte(output, '\n')+1:])
}

// NetworkSerial returns the serial that a phone dialled at HOST or HOST:PORT is listed under.
func NetworkSerial(address string) string {
	if _, _, err := net.SplitHostPort(address); err == nil {
		return address
	}
	return net.JoinHostPort(strings.Trim(address, "[]"), strconv.Itoa(gadb.AdbDaemonPort))
}

// Connect has the server dial the phone with a NetworkSerial.
func (c Client) Connect(ctx context.Context, serial string) error {
	return c.askAbout(ctx, serial, gadb.Client.Connect)
}

// Disconnect has the server forget the phone with a NetworkSerial.
func (c Client) Disconnect(ctx context.Context, serial string) error {
	return c.askAbout(ctx, serial, gadb.Client.Disconnect)
}

func (c Client) askAbout(ctx context.Context, serial string, call func(gadb.Client, string, ...int) error) error {
	colon := strings.LastIndexByte(serial, ':')
	port, err := strconv.ParseUint(serial[colon+1:], 10, 16)
	if err != nil || colon <= 0 {
		return fmt.Errorf("%q is not HOST:PORT", serial)
	}
	return c.askServer(ctx, func(server gadb.Client) error { return call(server, serial[:colon], int(port)) })
}

// Reconnect has the server drop and reopen its link to one phone.
func (c Client) Reconnect(ctx context.Context, entry Entry) error {
	_, err := c.query(ctx, entry.hostService("reconnect"))
	return err
}

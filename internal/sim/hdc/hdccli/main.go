// Command hdccli stands in for the hdc command line in front of a simulated
// server. Like the real one, it exits 0 whatever happens.
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/hdc"
)

var errNoServer = errors.New("no server")

// cli is one run of the command.
type cli struct {
	server, key string
	neverStart  bool
	out         io.Writer
}

func main() {
	// There is no default port, so that a real server is never reached by accident.
	c := cli{server: os.Getenv("OHOS_HDC_SERVER_PORT"), out: os.Stdout}
	if err := c.run(context.Background(), os.Args[1:]); errors.Is(err, errNoServer) {
		fmt.Fprintln(os.Stderr, "Connect server failed")
	} else if err != nil {
		c.say("%v", err)
	}
}

// failure is a message of hdc's, printed as it is.
type failure string

func (f failure) Error() string { return string(f) }

func (c *cli) say(format string, args ...any) { _, _ = fmt.Fprintf(c.out, format+"\r\n", args...) }

func (c *cli) run(ctx context.Context, args []string) error {
	args, err := c.readFlags(args)
	if err != nil {
		return err
	}
	verb, rest := args[0], args[1:]
	if verb == "-v" || verb == "version" {
		_, err := fmt.Fprintln(c.out, hdc.Version)
		return err
	}
	if verb == "start" || !c.neverStart {
		if err := c.start(ctx); err != nil || verb == "start" {
			return err
		}
	}
	switch verb {
	case "checkserver":
		return c.checkServer(ctx)
	case "file":
		return c.file(ctx, rest)
	case "install":
		return c.install(ctx, rest)
	case "uninstall":
		return c.uninstall(ctx, rest)
	case "list", "tconn", "fport":
		c.key = ""
	case "shell":
		if len(rest) > 0 && strings.HasPrefix(rest[0], "-") {
			return failure("[Fail][E003003] Unsupport shell option: " + rest[0])
		}
	}
	return c.ask(ctx, join(args), nil, c.out)
}

func (c *cli) readFlags(args []string) ([]string, error) {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") && args[0] != "-v" {
		switch flag := args[0]; {
		case flag == "-p":
			c.neverStart, args = true, args[1:]
		case flag == "-s" && len(args) > 1:
			c.server, args = args[1], args[2:]
		case flag == "-t" && len(args) > 1:
			c.key, args = args[1], args[2:]
		case flag == "-l" && len(args) > 1:
			args = args[2:]
		default:
			return nil, failure("Unknown parameters")
		}
	}
	if !strings.Contains(c.server, ":") {
		c.server = "127.0.0.1:" + c.server
	}
	switch host, _, _ := net.SplitHostPort(c.server); {
	case net.ParseIP(host) == nil:
		return nil, failure("-s content IP incorrect.")
	case len(c.key) > hdc.MaxKeySize:
		return nil, failure(fmt.Sprintf("Size of parament '-t' %d is too long", len(c.key)))
	case len(args) == 0:
		return nil, failure("Unknown operation command...")
	}
	return args, nil
}

// join quotes as hdc does: an argument with a space gets double quotes, and
// nothing is escaped.
func join(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		if words[i] = arg; strings.Contains(arg, " ") {
			words[i] = `"` + arg + `"`
		}
	}
	return strings.Join(words, " ")
}

// start revives a server that is staged as down. It cannot make a new one,
// since the phones live in the server's process.
func (c *cli) start(ctx context.Context) error {
	conn, err := hdc.Dial(ctx, c.server)
	if err != nil {
		return errNoServer
	}
	defer func() { _ = conn.Close() }()
	if _, err := conn.Receive(); err == nil {
		return nil
	}
	_ = conn.Send([]byte(hdc.RequestStart))
	return c.awaitServer(ctx)
}

// ask sends one request, then body, and copies the reply to its end.
func (c *cli) ask(ctx context.Context, request string, body []byte, reply io.Writer) error {
	conn, err := hdc.Dial(ctx, c.server)
	if err != nil {
		return errNoServer
	}
	defer func() { _ = conn.Close() }()
	if err := conn.Greet(c.key); err != nil {
		return errNoServer
	}
	// A refusal can arrive before the request is written, so the reply is read regardless.
	err = conn.Send([]byte(request + "\x00"))
	for chunk := range slices.Chunk(body, 64<<10) {
		if err == nil {
			err = conn.Send(chunk)
		}
	}
	for {
		frame, err := conn.Receive()
		if err != nil {
			return nil // The end of a reply and a lost phone look the same.
		}
		if _, err := reply.Write(frame); err != nil {
			return err
		}
	}
}

func (c *cli) fetch(ctx context.Context, request string, body []byte) (string, error) {
	var reply bytes.Buffer
	err := c.ask(ctx, request, body, &reply)
	return reply.String(), err
}

func (c *cli) awaitServer(ctx context.Context) error {
	for range 50 {
		if reply, _ := (&cli{server: c.server}).fetch(ctx, "checkserver", nil); reply != "" {
			return nil
		}
		time.Sleep(20 * time.Millisecond)
	}
	return errNoServer
}

func (c *cli) checkServer(ctx context.Context) error {
	c.key = ""
	reply, err := c.fetch(ctx, "checkserver", nil)
	if err == nil {
		_, err = fmt.Fprintf(c.out, "Client version:%s, server version:%s\n", hdc.Version, strings.TrimPrefix(reply, hdc.VersionCode))
	}
	return err
}

// Package hdc is an hdc server with simulated HarmonyOS phones plugged in. It
// listens on loopback only, dials nothing and never touches the host's files.
package hdc

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/socket"
)

const lingerTime = time.Second

// Server is an hdc server whose devices appear to be attached by USB.
type Server struct {
	*socket.Listener
	targets  *targets
	channels atomic.Uint32
}

// Listen serves hdc's client protocol at a loopback address.
func Listen(address string, devices []*Device) (*Server, error) {
	if err := socket.CheckLoopback(address); err != nil {
		return nil, err
	}
	for i, d := range devices {
		d.setAddress(fmt.Sprintf("127.0.%d.%d:10178", 1+i/250, 1+i%250))
	}
	s := &Server{targets: &targets{devices: slices.Clone(devices)}}
	var err error
	if s.Listener, err = socket.Listen(address, s.serve); err != nil {
		return nil, err
	}
	return s, nil
}

// client is one connection, which serves one command.
type client struct {
	Conn
	tcp *net.TCPConn
}

// say sends one of the server's own messages. A client that has gone needs none.
func (c client) say(message string) { _ = c.Send([]byte(message + "\r\n")) }

// endOutput gives the client a moment to hang up: closing a socket with unread
// input would reset it and could lose the end of the reply.
func (c client) endOutput() {
	_ = c.SetReadDeadline(time.Now().Add(lingerTime))
	_ = c.tcp.CloseWrite()
}

func (c client) request() (string, error) {
	frame, err := c.Receive()
	return strings.TrimSuffix(string(frame), "\x00"), err
}

func (s *Server) serve(ctx context.Context, conn *net.TCPConn) {
	c := client{Conn{conn}, conn}
	if s.targets.strikes(faultServerDown) {
		c.endOutput()
		if request, _ := c.request(); request == RequestStart {
			s.targets.restart()
		}
		return
	}
	_ = c.SetReadDeadline(time.Now().Add(requestWait))
	s.converse(ctx, c)
	c.endOutput()
	_, _ = io.Copy(io.Discard, c)
}

func (s *Server) handshake(c client) (key string, ok bool) {
	greeting := make([]byte, handshakeSize)
	copy(greeting, banner)
	greeting[keyOffset-1] = 'H' // A feature flag, which clients must not compare.
	binary.BigEndian.PutUint32(greeting[keyOffset:], s.channels.Add(1))
	if s.targets.strikes(faultLongHandshake) {
		greeting = append(greeting, make([]byte, versionSize)...)
		copy(greeting[handshakeSize:], Version)
	}
	_ = c.Send(greeting) // The read fails too.
	answer, err := c.Receive()
	if err != nil || !isHandshake(answer) || len(answer) != len(greeting) {
		return "", false
	}
	name, _, _ := bytes.Cut(answer[keyOffset:handshakeSize], []byte{0})
	return string(name), true
}

func (s *Server) converse(ctx context.Context, c client) {
	key, ok := s.handshake(c)
	if !ok {
		return
	}
	// A key is judged at once, before the client has said what it wants.
	var t target
	var refusal string
	if key != "" {
		if t, refusal = s.targets.find(key); refusal != "" {
			c.say(refusal)
			return
		}
	}
	request, err := c.request()
	if err != nil || s.answerAsHost(c, request) {
		return
	}
	if key == "" {
		if t, refusal = s.targets.find(key); refusal != "" {
			c.say(refusal)
			return
		}
	}
	c.forward(ctx, t, request)
}

// answerAsHost serves the requests that need no phone.
func (s *Server) answerAsHost(c client, request string) (answered bool) {
	switch verb, rest, _ := strings.Cut(request, " "); {
	case request == "alive":
		_ = c.SetReadDeadline(time.Time{})
		for {
			next, err := c.request()
			if err != nil || s.targets.strikes(faultServerDown) || !s.list(c, next) {
				break
			}
		}
	case request == "checkserver":
		_ = c.Send([]byte(VersionCode + Version))
	case request == "fport ls":
		c.say("[Empty]")
	case verb == "tconn":
		if address, remove := strings.CutSuffix(rest, " -remove"); !remove {
			c.say(s.targets.connect(address))
		} else if !s.targets.disconnect(address) {
			c.say("[Fail]No target available")
		}
	default:
		return s.list(c, request)
	}
	return true
}

func (s *Server) list(c client, request string) (answered bool) {
	if request != "list targets" && request != "list targets -v" {
		return false
	}
	_ = c.Send([]byte(s.targets.list(request != "list targets")))
	return true
}

// forward serves the requests that go to a phone.
func (c client) forward(ctx context.Context, t target, request string) {
	if header, ok := strings.CutPrefix(request, RequestSend); ok {
		c.takeFile(t, header)
		return
	}
	if name, ok := strings.CutPrefix(request, RequestReceive); ok {
		c.giveFile(t, name)
		return
	}
	switch verb, rest, _ := strings.Cut(request, " "); {
	case verb == "shell" && rest != "":
		c.shell(ctx, t, rest)
	case verb == "hilog":
		c.shell(ctx, t, request)
	case request == "target boot":
		_ = t.device.system.Reboot(ctx) // A reboot has no reply, whatever becomes of it.
	case verb == "file", verb == "install":
		c.say("[Fail]Error opening file: a simulated server has no disk, path:" + rest)
	default:
		c.say("[Fail]Unknown operation command...")
	}
}

package hdc

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/socket"
)

const (
	// Version is what the server and the stand-in command line call themselves.
	Version = "Ver: 3.2.0d"
	// VersionCode precedes Version in the reply to checkserver.
	VersionCode = "\x0d\x00"
	// MaxKeySize is the room that a handshake has for a device's key.
	MaxKeySize = 32

	banner        = "OHOS HDC"
	keyOffset     = 12
	handshakeSize = keyOffset + MaxKeySize
	versionSize   = 64
	maxFrameSize  = 1 << 20
	requestWait   = 30 * time.Second
)

// The real command line moves files by an exchange that is not documented, so
// the stand-in and this server have requests of their own.
const (
	// RequestSend is followed by "SIZE\nNAME\nREMOTE", and then by frames that
	// hold SIZE bytes. NAME is used if REMOTE is a directory.
	RequestSend = "simulator send "
	// RequestReceive is followed by a path. The reply is ReplyFile, the size and
	// a newline, and then the file.
	RequestReceive = "simulator receive "
	// RequestStart, in place of a handshake, revives a server that is down.
	RequestStart = "simulator start"
	// ReplyFile begins the reply to a transfer that is going well.
	ReplyFile = "file "
)

var errBadFrame = errors.New("not an hdc frame")

// Conn is one connection between a client and the server.
type Conn struct{ net.Conn }

// Send writes one frame.
func (c Conn) Send(frame []byte) error {
	_, err := c.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(frame))), frame...))
	return err
}

// Receive reads one frame of at most 1 MiB.
func (c Conn) Receive() ([]byte, error) {
	var size uint32
	if err := binary.Read(c, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size == 0 || size > maxFrameSize {
		return nil, errBadFrame
	}
	frame := make([]byte, size)
	_, err := io.ReadFull(c, frame)
	return frame, err
}

// Greet does a client's half of the handshake, for the device with that key.
func (c Conn) Greet(key string) error {
	greeting, err := c.Receive()
	if err != nil {
		return err
	}
	if !isHandshake(greeting) {
		return errBadFrame
	}
	clear(greeting[keyOffset:handshakeSize])
	copy(greeting[keyOffset:handshakeSize], key)
	return c.Send(greeting)
}

func isHandshake(frame []byte) bool {
	return len(frame) >= handshakeSize && bytes.HasPrefix(frame, []byte(banner))
}

// Dial connects to a server at a loopback address.
func Dial(ctx context.Context, address string) (Conn, error) {
	if err := socket.CheckLoopback(address); err != nil {
		return Conn{}, err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	return Conn{conn}, err
}

package adb

import (
	"encoding/binary"
	"errors"
	"io"
)

const (
	protocolVersion = 0x01000001
	maxPayload      = 1 << 20
	minPayload      = 4096
	headerSize      = 24
)

var errBadPacket = errors.New("not an adb packet")

// packet is one message between an adb server and adbd.
type packet struct {
	// command is four letters, such as OPEN.
	command    string
	arg0, arg1 uint32
	payload    []byte
}

// readPacket ignores the checksum, which current servers leave at zero.
func readPacket(r io.Reader) (packet, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return packet{}, err
	}
	word := func(i int) uint32 { return binary.LittleEndian.Uint32(header[4*i:]) }
	if word(5) != ^word(0) || word(3) > maxPayload {
		return packet{}, errBadPacket
	}
	p := packet{command: string(header[:4]), arg0: word(1), arg1: word(2), payload: make([]byte, word(3))}
	_, err := io.ReadFull(r, p.payload)
	return p, err
}

// encode fills in the checksum, which old servers still check.
func (p packet) encode() []byte {
	var sum uint32
	for _, b := range p.payload {
		sum += uint32(b)
	}
	order := binary.LittleEndian
	out := append(make([]byte, 0, headerSize+len(p.payload)), p.command...)
	out = order.AppendUint32(out, p.arg0)
	out = order.AppendUint32(out, p.arg1)
	out = appendLength(out, p.payload)
	out = order.AppendUint32(out, sum)
	out = order.AppendUint32(out, ^order.Uint32(out))
	return append(out, p.payload...)
}

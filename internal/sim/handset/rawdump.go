package handset

import "errors"

// MaxRawDump is the size of the largest dump that a phone shows.
const MaxRawDump = 16 << 20

// ErrDumpTooLarge means that a dump is over MaxRawDump.
var ErrDumpTooLarge = errors.New("dump is larger than 16 MiB")

// SetRawDump gives the face bytes to serve, unchecked, in place of its own
// dump. Until an empty one ends that, touches and typing are recorded with no
// target and do nothing. The bytes are kept, not copied: do not change them.
func (h *Handset) SetRawDump(dump []byte) error {
	if len(dump) > MaxRawDump {
		return ErrDumpTooLarge
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.rawDump = nil
	if len(dump) > 0 {
		h.rawDump = dump
	}
	return nil
}

// RawDump is the dump to serve, or nil for the phone's own screen. It is
// shared: do not change it.
func (h *Handset) RawDump() []byte {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.rawDump
}

package handset

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"
)

// maxRecord bounds a long-running phone's memory. The oldest inputs go first.
const maxRecord = 100_000

// The kinds of input.
const (
	KindTap       = "tap"
	KindLongPress = "long_press"
	KindSwipe     = "swipe"
	KindKey       = "key"
	KindText      = "text"
	KindLaunch    = "launch"
)

// ErrInputLost tells a face to cut the connection without a reply.
var ErrInputLost = errors.New("input lost")

// Input is one thing that was done to the phone.
type Input struct {
	At   time.Time
	Kind string
	// Target is the label of what was touched or typed into, the name of the
	// key, the direction of the swipe or the package launched. It is empty
	// when the input hit nothing.
	Target string
	// Page is the title of the page that received the input.
	Page string
	// Text is what was typed.
	Text string
}

// fault waits for one input. Without a release channel it drops that input.
type fault struct {
	kind, target string
	reached      chan struct{}
	released     chan struct{}
}

func (f *fault) matches(in Input) bool {
	return (f.kind == "" || f.kind == in.Kind) && (f.target == "" || strings.EqualFold(f.target, in.Target))
}

// Record returns the inputs received so far, oldest first.
func (h *Handset) Record() []Input {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.record)
}

// HoldReply lets the next matching input take effect, closes reached, and
// keeps the sender waiting until release is called or the sender hangs up.
// An empty kind or target matches any. Calling release twice is harmless.
func (h *Handset) HoldReply(kind, target string) (reached <-chan struct{}, release func()) {
	f := &fault{kind: kind, target: target, reached: make(chan struct{}), released: make(chan struct{})}
	h.stage(f)
	return f.reached, sync.OnceFunc(func() { close(f.released) })
}

// DropInput loses the next matching input: it has no effect, is not recorded
// and gets no reply. An empty kind or target matches any.
func (h *Handset) DropInput(kind, target string) {
	h.stage(&fault{kind: kind, target: target})
}

func (h *Handset) stage(f *fault) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.faults = append(h.faults, f)
}

// receive is the one path of every input. aim runs with the lock held, and says
// what the input would hit and do without doing it, so that a fault can match first.
func (h *Handset) receive(ctx context.Context, aim func() (in Input, effect func())) error {
	hold, err := h.apply(aim)
	if hold == nil {
		return err
	}
	close(hold.reached)
	select {
	case <-hold.released:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (h *Handset) apply(aim func() (Input, func())) (hold *fault, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	in, effect := aim()
	if i := slices.IndexFunc(h.faults, func(f *fault) bool { return f.matches(in) }); i >= 0 {
		hold = h.faults[i]
		h.faults = slices.Delete(h.faults, i, i+1)
		if hold.released == nil {
			return nil, ErrInputLost
		}
	}
	in.At, in.Page = time.Now(), h.pageLocked().Title
	if len(h.record) == maxRecord {
		h.record = h.record[1:]
	}
	h.record = append(h.record, in)
	if effect != nil {
		effect()
	}
	return hold, nil
}

package handset

import (
	"cmp"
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
	KindLink      = "link"
	KindStop      = "stop"
	KindClear     = "clear"
	KindInstall   = "install"
	KindUninstall = "uninstall"
	KindReboot    = "reboot"
)

// Kinds lists the kinds of input that can be held or dropped.
var Kinds = []string{KindTap, KindLongPress, KindSwipe, KindKey, KindText, KindLaunch, KindLink, KindClear, KindInstall, KindUninstall, KindReboot}

// ErrInputLost tells a face to cut the connection without a reply.
var ErrInputLost = errors.New("input lost")

// Input is one thing that was done to the phone.
type Input struct {
	At   time.Time `json:"at"`
	Kind string    `json:"kind"`
	// Target is the label of what was touched or typed into, the name of the
	// key, the direction of the swipe, the link or the package. It is empty
	// when the input hit nothing.
	Target string `json:"target"`
	// ID is the id of the widget that Target labels, if it has one.
	ID string `json:"id,omitempty"`
	// X and Y are where a finger went down.
	X int `json:"x,omitempty"`
	Y int `json:"y,omitempty"`
	// Page is the title of the page that received the input.
	Page string `json:"page"`
	// Text is what was typed.
	Text string `json:"text,omitempty"`
}

// trap waits for one input. Without a release channel it drops that input.
type trap struct {
	kind, target string
	reached      chan struct{}
	released     chan struct{}
}

func (f *trap) matches(in Input) bool {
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
// An empty kind or target matches any. release also withdraws a hold that no input has met, and may be repeated.
func (h *Handset) HoldReply(kind, target string) (reached <-chan struct{}, release func()) {
	f := &trap{kind: kind, target: target, reached: make(chan struct{}), released: make(chan struct{})}
	h.setTrap(f)
	return f.reached, sync.OnceFunc(func() {
		close(f.released)
		h.mu.Lock()
		defer h.mu.Unlock()
		h.traps = slices.DeleteFunc(h.traps, func(other *trap) bool { return other == f })
	})
}

// DropInput loses the next matching input: it has no effect, is not recorded
// and gets no reply. An empty kind or target matches any.
func (h *Handset) DropInput(kind, target string) {
	h.setTrap(&trap{kind: kind, target: target})
}

// Traps counts the holds and drops that no input has met yet.
func (h *Handset) Traps() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.traps)
}

// ClearTraps forgets the holds and drops that no input has met yet.
func (h *Handset) ClearTraps() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.traps = nil
}

func (h *Handset) setTrap(f *trap) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.traps = append(h.traps, f)
}

// receive is the one path of every input. aim runs with the lock held, and says
// what the input would hit and do without doing it, so that a trap can match first.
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

func (h *Handset) apply(aim func() (Input, func())) (hold *trap, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	in, effect := aim()
	if i := slices.IndexFunc(h.traps, func(f *trap) bool { return f.matches(in) }); i >= 0 {
		hold = h.traps[i]
		h.traps = slices.Delete(h.traps, i, i+1)
		if hold.released == nil {
			return nil, ErrInputLost
		}
	}
	h.recordLocked(in)
	if effect != nil {
		effect()
	}
	return hold, nil
}

func (h *Handset) recordLocked(in Input) {
	in.At, in.Page = time.Now(), h.pageLocked().Title
	h.record = appendBounded(h.record, in, maxRecord)
}

// attempt receives an input that the phone may refuse. It is recorded either way.
func (h *Handset) attempt(ctx context.Context, kind, target string, effect func() error) error {
	var refusal error
	err := h.receive(ctx, func() (Input, func()) {
		return Input{Kind: kind, Target: target}, func() { refusal = effect() }
	})
	return cmp.Or(err, refusal)
}

package handset

import (
	"context"
	"slices"
)

// The kinds of input that reach the system, not a screen.
const (
	KindIntent    = "intent"
	KindBroadcast = "broadcast"
	KindVibrate   = "vibrate"
)

const builtinPage = "built in"

// ShowBuiltin receives an input that opens a page of the system's, such as a
// panel or the camera. It belongs to no installed app, and Back uncovers the app before it.
func (h *Handset) ShowBuiltin(ctx context.Context, in Input, id string, page func(*Session) Page) error {
	return h.receive(ctx, func() (Input, func()) {
		return in, func() {
			h.closeBuiltinLocked()
			delete(h.processes, id)
			h.pushLocked(&App{ID: id, Label: id, Start: builtinPage, Pages: map[string]func(*Session) Page{builtinPage: page}}, builtinPage, h.front.ID)
		}
	})
}

// CloseBuiltin receives an input that closes such a page, if it is in front.
func (h *Handset) CloseBuiltin(ctx context.Context, in Input, id string) error {
	return h.receive(ctx, func() (Input, func()) {
		return in, func() {
			if h.front.ID == id {
				h.closeBuiltinLocked()
			}
		}
	})
}

func (h *Handset) closeBuiltinLocked() {
	if h.front.Start != builtinPage {
		return
	}
	covered := find(h.installedLocked(), h.processes[h.front.ID].top().arg)
	if h.stopLocked(h.front.ID); covered != nil && h.processLocked(covered) != nil {
		h.bringLocked(covered)
	}
}

// Receive records an input that leaves nothing behind, such as a vibration.
func (h *Handset) Receive(ctx context.Context, in Input) error {
	return h.receive(ctx, func() (Input, func()) { return in, nil })
}

// Browse receives a web link that no app claims, and shows its address in the browser with this id.
func (h *Handset) Browse(ctx context.Context, id, link string) error {
	return h.ShowBuiltin(ctx, Input{Kind: KindLink, Target: link}, id, func(s *Session) Page {
		return Page{Title: s.Spec().Say("Browser", "浏览器"), Style: Form, Rows: []Row{{ID: "url_bar", Title: link}}}
	})
}

// The media keys.
const (
	KeyPlay      Key = "MEDIA_PLAY"
	KeyPause     Key = "MEDIA_PAUSE"
	KeyPlayPause Key = "MEDIA_PLAY_PAUSE"
	KeyStop      Key = "MEDIA_STOP"
	KeyNext      Key = "MEDIA_NEXT"
	KeyPrevious  Key = "MEDIA_PREVIOUS"
)

// pressMediaLocked works even while the screen is dark.
func (h *Handset) pressMediaLocked(key Key) (taken bool) {
	if taken = slices.Contains([]Key{KeyPlay, KeyPause, KeyPlayPause, KeyStop}, key); taken {
		h.surroundings.Music = key == KeyPlay || key == KeyPlayPause && !h.surroundings.Music
	}
	return taken
}

package handset

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// Lock is a kind of lock screen.
type Lock string

// The lock screens. One appears whenever the phone sleeps or reboots.
const (
	NoLock Lock = "none"
	// SwipeLock opens to a swipe up, the Menu key or DismissLock.
	SwipeLock Lock = "swipe"
	// PINLock answers those with a password field, which wants the PIN and Enter.
	PINLock Lock = "pin"
)

const pinFieldID = "pin_entry"

// SetLock chooses the lock screen and shows it at once. Only PINLock uses pin.
func (h *Handset) SetLock(lock Lock, pin string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lock, h.pin = lock, pin
	h.lockLocked()
}

// Lock is the kind of lock screen that is set, whether or not it shows.
func (h *Handset) Lock() Lock {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.lock
}

// DismissLock does what a swipe up does on the lock screen, and is not recorded.
func (h *Handset) DismissLock() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.dismissLockLocked()
}

func (h *Handset) lockLocked() {
	h.lockScreen = nil
	if h.lock != NoLock {
		h.lockScreen = &visit{}
	}
}

func (h *Handset) dismissLockLocked() {
	switch {
	case h.lockScreen == nil, h.asleep:
	case h.lock == PINLock:
		h.lockScreen.focus = pinFieldID
	default:
		h.lockScreen = nil
	}
}

func (h *Handset) lockPageLocked() Page {
	say := h.spec.Say
	page := Page{Title: say("Lock screen", "锁定屏幕"), Style: Form}
	if h.lockScreen.focus == "" {
		page.Rows = []Row{{ID: "lock_hint", Title: say("Swipe up to unlock", "向上滑动即可解锁")}}
		return page
	}
	page.Rows = []Row{{ID: pinFieldID, Kind: TextField, Title: say("Enter PIN", "输入 PIN 码"), Password: true, OnSubmit: func() {
		entered := h.lockScreen.field(pinFieldID)
		if string(entered.text) == h.pin {
			h.lockScreen = nil
		}
		*entered = textField{}
	}}}
	return page
}

func (h *Handset) sleepLocked(asleep bool) {
	h.asleep = asleep
	if asleep {
		h.lockLocked()
	}
}

// Reboot ends every app, empties the log and changes the boot id. Data, settings
// and staged faults stay. The handset is up again at once: dropping the
// connections for Latency.Boot is left to the face, which sees the new BootID
// from OnChange.
func (h *Handset) Reboot(ctx context.Context) error {
	defer h.notify()
	return h.attempt(ctx, KindReboot, "", func() error {
		h.bootLocked()
		return nil
	})
}

// BootID is a UUID that changes with each boot.
func (h *Handset) BootID() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.bootID
}

func (h *Handset) bootLocked() {
	h.boots++
	h.bootedAt, h.messages.Notifications = time.Now(), nil
	h.setLineLocked(Idle, "")
	h.bootID, h.asleep, h.log = uuid.NewString(), false, nil
	h.processes = map[string]*process{}
	h.launchLocked(h.home)
	h.lockLocked()
}

package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/access"
)

func (f front) deviceTools() []tool {
	return []tool{
		newTool("list_devices", access.Viewer, "List the phones, with their state and the fields and labels that a selector can use.", f.listDevices),
		newTool("get_device_status", access.Viewer, "Say whether a phone can take work, from its host's last report. Without serial, it tells of the phone that is most ready.", f.deviceStatus),
	}
}

// Selection is the argument that narrows the phones.
type Selection struct {
	Selector map[string]string `json:"selector,omitempty" doc:"Only the phones that fit, such as {\"platform\": \"android\"}."`
}

func (f front) phones(in Selection) ([]devicepool.Phone, error) {
	on, _, err := Placement{Selector: in.Selector}.read()
	if err != nil {
		return nil, err
	}
	phones, err := f.Service.Devices(on)
	if err != nil {
		return nil, invalid("selector", err)
	}
	return phones, nil
}

type listArguments struct {
	Selection
	Page
}

type devicesView struct {
	Devices []devicepool.Phone `json:"devices"`
	Total   int                `json:"total"`
	Next    *int               `json:"next_offset"`
}

func (f front) listDevices(_ context.Context, in listArguments) (devicesView, error) {
	phones, err := f.phones(in.Selection)
	page, next := pageOf(phones, in.Page)
	return devicesView{page, len(phones), next}, err
}

type statusArguments struct {
	Serial  string `json:"serial,omitempty" doc:"A phone's serial or id."`
	Backend string `json:"backend,omitempty" default:"portal-adb" doc:"Has no effect, since each host chooses how its phones are driven."`
	Selection
}

type statusView struct {
	Connected bool      `json:"connected"`
	Backend   string    `json:"backend"`
	Serial    *string   `json:"device_serial"`
	Time      time.Time `json:"status_timestamp"`
	Reason    string    `json:"reason,omitempty"`
	*report
	*glance
}

type report struct {
	UpdatedAt    *time.Time       `json:"updated_at"`
	Worker       string           `json:"worker_id"`
	WorkerActive bool             `json:"worker_active"`
	WorkerReady  bool             `json:"worker_ready"`
	Available    bool             `json:"device_available"`
	Readiness    string           `json:"readiness_category"`
	Device       devicepool.Phone `json:"device"`
}

// A glance is null throughout for a phone that is busy or cannot be read.
type glance struct {
	Package  *string `json:"package"`
	Activity *string `json:"activity"` // no driver reports it
	Elements *int    `json:"elements"`
}

func (f front) deviceStatus(ctx context.Context, in statusArguments) (statusView, error) {
	phones, err := f.phones(in.Selection)
	if err != nil {
		return statusView{}, err
	}
	serial := strings.TrimSpace(in.Serial)
	view := statusView{Backend: cmp.Or(in.Backend, "portal-adb"), Serial: orNull(serial), Time: time.Now().UTC()}
	phones = slices.DeleteFunc(phones, func(p devicepool.Phone) bool { return serial != "" && p.Serial != serial && p.ID != serial })
	if len(phones) == 0 {
		if view.Reason = "no host has reported a phone that fits; attach one, and start fleethost"; serial != "" {
			view.Reason = fmt.Sprintf("no host has reported a phone with the serial %.80q; list_devices shows them", serial)
		}
		return view, nil
	}
	phone := slices.MinFunc(phones, func(a, b devicepool.Phone) int { return unreadiness(a) - unreadiness(b) })
	heard := f.Access.Presence.Hosts()[phone.Host]
	view.Connected, view.Backend, view.Serial = unreadiness(phone) <= working, cmp.Or(phone.Backend, view.Backend), &phone.Serial
	view.report = &report{UpdatedAt: orNull(heard.At.UTC()), Worker: phone.ID, WorkerActive: heard.Live(), WorkerReady: view.Connected,
		Available: view.Connected, Readiness: "READY", Device: phone}
	if !view.Connected {
		view.Readiness, view.Reason = "BACKEND_UNAVAILABLE", string(phone.State)+": "+phone.Reason
		return view, nil
	}
	view.glance = new(f.glanceAt(ctx, phone))
	return view, nil
}

// glanceAge keeps an agent that polls from keeping a phone busy with dumps.
const glanceAge, glanceTimeout = 15 * time.Second, 5 * time.Second

type glances struct {
	mu   sync.Mutex
	kept map[string]*keptGlance // by phone
}

type keptGlance struct {
	at   time.Time
	read func() glance
}

// glanceAt never reads the screen of a phone that is at work.
func (f front) glanceAt(ctx context.Context, phone devicepool.Phone) glance {
	f.glances.mu.Lock()
	kept := f.glances.kept[phone.ID]
	switch {
	case phone.State != devicepool.Ready:
		delete(f.glances.kept, phone.ID)
		f.glances.mu.Unlock()
		return glance{}
	case kept == nil || time.Since(kept.at) > glanceAge:
		kept = &keptGlance{time.Now(), sync.OnceValue(func() glance {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), glanceTimeout) // later callers share the answer
			defer cancel()
			screen, err := f.Service.Screen(ctx, phone.ID)
			if err != nil {
				return glance{}
			}
			return glance{Package: &screen.Package, Elements: new(len(screen.Elements))}
		})}
		f.glances.kept[phone.ID] = kept
	}
	f.glances.mu.Unlock()
	return kept.read()
}

// How far a phone is from taking a task.
const (
	idle = iota
	working
	unfit
)

func unreadiness(phone devicepool.Phone) int {
	switch phone.State {
	case devicepool.Ready:
		return idle
	case devicepool.Leased, devicepool.Preparing:
		return working
	default:
		return unfit
	}
}

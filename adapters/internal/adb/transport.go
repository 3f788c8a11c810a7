package adb

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A Transport leads to one phone. It is safe for concurrent use.
type Transport struct {
	client Client

	mu      sync.Mutex
	entry   Entry
	retired bool
	// features is nil until the server has been asked.
	features []string
}

var (
	errRetired  = errors.New("the phone has left the adb server's list")
	plainSerial = regexp.MustCompile(`^[\w.:-]+$`)
)

// Transport returns the way to the phone that entry lists.
func (c Client) Transport(entry Entry) *Transport {
	return &Transport{client: c, entry: entry}
}

// Update records the phone's latest row in the list.
func (t *Transport) Update(entry Entry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if entry.State != t.entry.State {
		t.features = nil
	}
	t.entry = entry
}

// Retire fails all later calls. Once a phone has left the list, its serial or
// transport id may come to mean another phone.
func (t *Transport) Retire() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.retired = true
}

func (t *Transport) listed() (Entry, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.retired {
		return Entry{}, errRetired
	}
	return t.entry, nil
}

// needsID reports whether the serial will not do as an address. Where it
// will, it is preferred, since every server knows that form.
func (e Entry) needsID() bool {
	return e.TransportID != "" && (e.SharedSerial || !plainSerial.MatchString(e.Serial))
}

// hostService names a service that the server performs about this phone.
func (e Entry) hostService(name string) string {
	if e.needsID() {
		return fmt.Sprintf("host-transport-id:%s:%s", e.TransportID, name)
	}
	return fmt.Sprintf("host-serial:%s:%s", e.Serial, name)
}

// connect returns a socket that leads to the phone, having sent it nothing.
func (t *Transport) connect(ctx context.Context) (*socket, error) {
	entry, err := t.listed()
	if err != nil {
		return nil, err
	}
	service := "host:transport:" + entry.Serial
	if entry.needsID() {
		service = "host:transport-id:" + entry.TransportID
	}
	s, err := t.client.dial(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.request(service); err != nil {
		s.release()
		return nil, err
	}
	return s, nil
}

// checkAttached fails if the server no longer leads to the phone.
func (t *Transport) checkAttached(ctx context.Context) error {
	s, err := t.connect(ctx)
	if err != nil {
		return unreachable(ctx, err)
	}
	s.release()
	return nil
}

// hasFeature is false when in doubt, which leads to the older protocols.
func (t *Transport) hasFeature(ctx context.Context, feature string) bool {
	t.mu.Lock()
	entry, features := t.entry, t.features
	t.mu.Unlock()
	if features == nil {
		list, err := t.client.query(ctx, entry.hostService("features"))
		if err != nil {
			return false
		}
		features = strings.Split(strings.TrimSpace(list), ",")
		t.mu.Lock()
		t.features = features
		t.mu.Unlock()
	}
	return slices.Contains(features, feature)
}

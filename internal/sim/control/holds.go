package control

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

// maxTraps bounds a phone's waiting holds and drops, and also its unreleased holds.
const maxTraps = 100

var errTooManyTraps = refusal{http.StatusConflict, fmt.Sprintf("the phone has %d holds or drops already; DELETE its /faults to clear them", maxTraps)}

// match picks an input. An empty part matches any.
type match struct {
	Kind   string `json:"kind"`
	Target string `json:"target"`
}

type hold struct {
	match
	Reached bool `json:"reached"`

	reached <-chan struct{}
	release func()
}

func (h hold) isReached() bool {
	select {
	case <-h.reached:
		return true
	default:
		return false
	}
}

type holds struct {
	mu     sync.Mutex
	staged []hold
}

func (hs *holds) add(h *handset.Handset, m match) error {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	if len(hs.staged) >= maxTraps {
		return errTooManyTraps
	}
	reached, release := h.HoldReply(m.Kind, m.Target)
	hs.staged = append(hs.staged, hold{match: m, reached: reached, release: release})
	return nil
}

func (hs *holds) list() []hold {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	list := []hold{}
	for _, h := range hs.staged {
		h.Reached = h.isReached()
		list = append(list, h)
	}
	return list
}

func (hs *holds) release(chosen func(hold) bool) {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	hs.staged = slices.DeleteFunc(hs.staged, func(h hold) bool {
		if !chosen(h) {
			return false
		}
		h.release()
		return true
	})
}

func (p *phone) readMatch(r *http.Request) (match, error) {
	var m match
	switch err := decode(r, &m); {
	case err != nil:
		return m, err
	case m.Kind != "" && !slices.Contains(handset.Kinds, m.Kind):
		return m, fmt.Errorf("input kind %q; use one of %s", m.Kind, strings.Join(handset.Kinds, ", "))
	case p.Handset().Traps() >= maxTraps:
		return m, errTooManyTraps
	}
	return m, nil
}

func (p *phone) hold(r *http.Request) error {
	m, err := p.readMatch(r)
	if err != nil {
		return err
	}
	return p.holds.add(p.Handset(), m)
}

func (p *phone) drop(r *http.Request) error {
	m, err := p.readMatch(r)
	if err == nil {
		p.Handset().DropInput(m.Kind, m.Target)
	}
	return err
}

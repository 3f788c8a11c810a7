package running

import (
	"context"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/run/planner"
)

// A Pool is the part of devicepool.Pool that runs use.
type Pool interface {
	Phones() []devicepool.Phone
	Check(on devicepool.Selector) ([]devicepool.Phone, error)
	Explain(workflow string) string
	Items(pool string) []devicepool.Item
	Quarantine(ctx context.Context, phone, reason string, by devicepool.Actor) error
}

// Rack returns the fleet as it is now.
func (r *Runs) Rack() planner.Rack {
	rack, _ := r.survey()
	return rack
}

// survey also returns a text that changes only when the rack does in a way that matters to a planner.
func (r *Runs) survey() (_ planner.Rack, fingerprint string) {
	pool := r.options.Pool
	phones := pool.Phones()
	rack := planner.Rack{Pools: map[string]int{}, Fit: func(on map[string]string) (ids []string, _ error) {
		fitting, err := pool.Check(on)
		if err != nil { // the selector is malformed, or else fits no phone
			_, err = devicepool.Selector(on).Filter(phones)
		}
		for _, phone := range fitting {
			ids = append(ids, phone.ID)
		}
		return ids, err
	}}
	var seen strings.Builder
	for _, phone := range phones {
		fields := map[string]string{}
		maps.Copy(fields, phone.Labels)
		maps.Copy(fields, map[string]string{
			"id": phone.ID, "serial": phone.Serial, "host": phone.Host, "usb": phone.USB, "platform": string(phone.Platform),
			"model": phone.Model, "os": phone.OS, "api": strconv.Itoa(phone.API), "locale": phone.Locale, "backend": phone.Backend,
		})
		rack.Phones = append(rack.Phones, planner.Phone{ID: phone.ID, Model: phone.Model, Platform: string(phone.Platform), State: string(phone.State), Fields: fields})
		state := phone.State
		if state == devicepool.Leased || state == devicepool.Preparing {
			state = devicepool.Ready
		}
		fmt.Fprintln(&seen, state, fields, phone.Capabilities)
	}
	for _, item := range pool.Items("") {
		rack.Pools[item.Pool]++
	}
	fmt.Fprint(&seen, rack.Pools)
	return rack, seen.String()
}

// showRack tells the planner of a changed rack. It looks no more often than twice in a glance, however many attempts end.
func (r *Runs) showRack(s *state) {
	if time.Since(s.surveyed) < glance/2 {
		return
	}
	rack, fingerprint := r.survey()
	if s.surveyed = time.Now(); fingerprint == s.rack {
		return
	}
	s.rack = fingerprint
	for _, phone := range rack.Phones {
		s.phones[phone.ID] = phone
	}
	s.planner.SetRack(rack)
}

package devicepool

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

// missedHeartbeats is how many announcements a host may miss before its phones take no new work.
const missedHeartbeats = 3

type inventory struct {
	known map[string]Phone // every phone that was ever ready, as it last was
	hosts map[string]hostReport
	// sightings holds each host's latest word on a phone, by phone and then host.
	sightings map[string]map[string]Phone
	// sorted holds the ids of known and sightings, or is nil after they changed.
	sorted []string
}

type hostReport struct {
	announcement
	heard time.Time
}

func (h hostReport) alive() bool { return time.Since(h.heard) < missedHeartbeats*h.Interval }

func newInventory() inventory {
	return inventory{known: map[string]Phone{}, hosts: map[string]hostReport{}, sightings: map[string]map[string]Phone{}}
}

// take replaces all that the host said before. It returns the phones whose lasting facts changed.
func (inv *inventory) take(said announcement) (changed []Phone) {
	if !slices.EqualFunc(inv.hosts[said.Host].Phones, said.Phones, func(a, b Phone) bool { return a.ID == b.ID }) {
		inv.sorted = nil
	}
	for _, phone := range inv.hosts[said.Host].Phones {
		delete(inv.sightings[phone.ID], said.Host)
		if len(inv.sightings[phone.ID]) == 0 {
			delete(inv.sightings, phone.ID)
		}
	}
	inv.hosts[said.Host] = hostReport{announcement: said, heard: time.Now()}
	for _, phone := range said.Phones {
		phone.Host = said.Host
		if inv.sightings[phone.ID] == nil {
			inv.sightings[phone.ID] = map[string]Phone{}
		}
		inv.sightings[phone.ID][said.Host] = phone

		// A phone stays with its host for as long as it works there.
		before := inv.known[phone.ID]
		if phone.State != Ready || before.Host != said.Host && inv.on(before.Host, phone.ID).State == Ready {
			continue
		}
		phone.Battery, phone.Temperature, phone.FreeStorage, phone.Holds = nil, nil, nil, nil
		if !reflect.DeepEqual(phone, before) {
			inv.known[phone.ID] = phone
			changed = append(changed, phone)
		}
	}
	return changed
}

// on returns the phone as one host has it now.
func (inv *inventory) on(host, id string) Phone {
	report, heard := inv.hosts[host]
	phone, listed := inv.sightings[id][host]
	if listed && report.alive() {
		return phone
	}
	if !listed {
		phone = inv.known[id]
	}
	phone.Host, phone.State, phone.Holds = host, Offline, nil
	switch {
	case !heard:
		phone.Reason = fmt.Sprintf("host %s has not reported since fleetd started; start fleethost there", host)
	case !report.alive():
		phone.Reason = fmt.Sprintf("host %s has been silent since %s; check that fleethost runs there", host, report.heard.Format(time.RFC3339))
	case report.Problem != "":
		phone.Reason = report.Problem
	default:
		phone.Reason = fmt.Sprintf("no longer attached to %s; check its cable or Wi-Fi", host)
	}
	return phone
}

// anywhere returns the phone as the host that can do most with it has it.
func (inv *inventory) anywhere(id string) Phone {
	known, isKnown := inv.known[id]
	if phone := inv.sightings[id][known.Host]; phone.State == Ready && inv.hosts[known.Host].alive() {
		return phone
	}
	hosts := slices.Sorted(maps.Keys(inv.sightings[id]))
	if isKnown {
		hosts = slices.Insert(hosts, 0, known.Host)
	}
	best := inv.on(hosts[0], id)
	for _, host := range hosts[1:] {
		if other := inv.on(host, id); best.State != Ready && (other.State == Ready || best.State == Offline && other.State != Offline) {
			best = other
		}
	}
	return best
}

// ids lists every phone that is attached or has ever been ready, in order.
func (inv *inventory) ids() []string {
	if inv.sorted == nil {
		inv.sorted = slices.AppendSeq(slices.Collect(maps.Keys(inv.known)), maps.Keys(inv.sightings))
		slices.Sort(inv.sorted)
		inv.sorted = slices.Compact(inv.sorted)
	}
	return inv.sorted
}

func (p *Pool) hear(message *nats.Msg) {
	said, err := decode[announcement](message.Data)
	if err == nil && !sentBy(said.Host, message) {
		err = errors.New("it is not in its sender's name")
	}
	if err != nil {
		slog.Warn("a host's announcement is unreadable", "subject", message.Subject, "error", err)
		return
	}
	p.mu.Lock()
	before := p.inventory.hosts[said.Host]
	changed := p.inventory.take(said)
	p.mu.Unlock()
	for _, phone := range changed {
		if err := put(p.ctx, p.phones, phone.ID, phone); err != nil {
			slog.Warn("a phone's details were not stored", "phone", phone.ID, "error", err)
		}
	}
	if !before.alive() || !reflect.DeepEqual(before.Phones, said.Phones) {
		p.nudge()
	}
	_ = message.Respond(nil) // a host that misses the reply announces again anyway
}

// Phones lists every phone that is attached or has ever been ready, by id.
func (p *Pool) Phones() []Phone {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.AppendSeq(make([]Phone, 0, len(p.inventory.ids())), p.phonesLocked)
}

func (p *Pool) phonesLocked(yield func(Phone) bool) {
	for _, id := range p.inventory.ids() {
		if !yield(p.phoneLocked(id)) {
			return
		}
	}
}

func (p *Pool) phoneLocked(id string) Phone {
	phone := p.unmarkedLocked(id)
	phone = p.markings[id].applyTo(phone, p.markings[hostMarking+phone.Host])
	phone.Busy = p.records[id].State != free
	return phone
}

func (p *Pool) unmarkedLocked(id string) Phone {
	record := p.records[id]
	if record.State == held {
		phone := p.inventory.on(record.Host, id)
		phone.Holder = record.Ticket.Task
		if phone.State == Ready {
			phone.State, phone.Reason = Leased, "held by "+phone.Holder
		}
		return phone
	}
	phone := p.inventory.anywhere(id)
	if record.State == revoked && phone.State == Ready {
		phone.State = Preparing
		phone.Reason = fmt.Sprintf("waiting for host %s to confirm that nothing is in flight", record.Host)
		if !p.inventory.hosts[record.Host].alive() {
			phone.Reason += fmt.Sprintf("; if that host is gone for good, run `fleetctl device release %s`", id)
		}
	}
	return phone
}

// Check refuses a selector that is malformed or fits no phone ever seen. It
// returns the phones that could take the work, now or later.
func (p *Pool) Check(on Selector) ([]Phone, error) {
	phones := p.Phones()
	if _, err := on.Filter(phones); err != nil {
		return nil, err
	}
	lasting := maps.Clone(on)
	maps.DeleteFunc(lasting, func(key, _ string) bool { return slices.Contains(passingFields, normalKey(key)) })
	phones, err := lasting.Filter(phones)
	if err == nil && len(phones) == 0 && len(lasting) > 0 {
		err = errors.New("no phone ever seen fits " + on.String() + "; `fleetctl devices` lists them")
	}
	return phones, err
}

// explainLocked says why no phone is free for a waiter, as in "3 match: 2 leased, 1 offline".
func (p *Pool) explainLocked(w *waiter) string {
	counts := map[State]int{}
	var first Phone
	matching := 0
	for phone := range p.phonesLocked {
		if !w.fits(phone) {
			continue
		}
		if matching++; matching == 1 {
			first = phone
		}
		counts[phone.State]++
	}
	if matching == 0 {
		return "0 match: " + p.absenceLocked(w.On)
	}
	var parts []string
	for _, state := range []State{Ready, Leased, Preparing, Offline, Unauthorized, Draining, Quarantined} {
		if counts[state] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[state], state))
		}
	}
	reason := fmt.Sprintf("%d match: %s", matching, strings.Join(parts, ", "))
	if counts[Ready]+counts[Leased] == 0 { // waiting alone will not help, so name a remedy
		reason += fmt.Sprintf(" (%s: %s)", first.ID, first.Reason)
	}
	return reason
}

func (p *Pool) absenceLocked(on Selector) string {
	if len(p.inventory.known)+len(p.inventory.sightings) > 0 {
		return "no phone fits " + on.String() + " right now"
	}
	if len(p.inventory.hosts) == 0 {
		return "no host has joined; start fleethost beside the phones"
	}
	var problem string
	for _, host := range slices.Sorted(maps.Keys(p.inventory.hosts)) {
		problem = cmp.Or(problem, p.inventory.hosts[host].Problem)
	}
	return cmp.Or(problem, "no phone is attached; plug one in and turn on USB debugging")
}

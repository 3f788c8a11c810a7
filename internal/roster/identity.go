package roster

import (
	"cmp"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/devicepool"
)

// sharedSerial matches what phones show whose maker set no serial.
var sharedSerial = regexp.MustCompile(`(?i)^(0?123456789.*|0+|\?+|unknown|\(.*\))$`)

var longDigest = regexp.MustCompile(`^[0-9A-Fa-f]{40,}$`)

// identifyLocked gives a link its phone's id: the hardware's own, which is the
// same on every host and link. A phone without one is named by its serial, and by
// where it is if that is not enough.
func (r *Roster) identifyLocked(l adapters.Link, info adapters.Info) string {
	id := info.HardwareID
	if longDigest.MatchString(id) {
		id = id[:16] // still unique, and short enough to type
	}
	if id == "" && l.USB != "" && sharedSerial.MatchString(l.Serial) {
		return r.atPort(l.Serial, l)
	}
	id = cmp.Or(id, r.serialID(l))
	for _, other := range r.linksLocked() {
		sameBoot := info.BootID != "" && other.info.BootID == info.BootID
		if other.id != "" && sameBoot && other.info.HardwareID == info.HardwareID && info.HardwareID != "" {
			return other.id
		}
		twoCables := l.USB != "" && other.USB != "" && l.USB != other.USB
		// A link that no longer answers may date from before a reboot.
		twoBoots := info.BootID != "" && other.info.BootID != "" && !sameBoot && other.trouble == ""
		if other.id == id && (twoCables || twoBoots || info.HardwareID == "") {
			id = r.atPort(id, l)
		}
	}
	return id
}

func (r *Roster) atPort(name string, l adapters.Link) string {
	if l.USB == "" || l.USB == "usb" { // hdc does not say which port
		return name + "@" + r.host + ":" + l.Key
	}
	return name + "@" + r.host + ":" + l.USB
}

// serialID names a phone by its serial. One that only means something on this
// machine gets the host's name too, or two hosts' phones would count as one.
func (r *Roster) serialID(l adapters.Link) string {
	address, _ := netip.ParseAddrPort(l.Serial)
	if address.Addr().IsLoopback() || strings.HasPrefix(l.Serial, "localhost:") || strings.HasPrefix(l.Serial, "emulator-") {
		return l.Serial + "@" + r.host
	}
	return l.Serial
}

// linksLocked returns the links in the order in which they are preferred: described, answering, on a cable, oldest.
func (r *Roster) linksLocked() []*link {
	var links []*link
	for _, report := range r.reports {
		links = slices.AppendSeq(links, maps.Values(report.links))
	}
	lacks := func(text string) int { return 1 - min(len(text), 1) }
	slices.SortFunc(links, func(a, b *link) int {
		return cmp.Or(cmp.Compare(lacks(a.id), lacks(b.id)), cmp.Compare(lacks(b.trouble), lacks(a.trouble)),
			cmp.Compare(lacks(a.USB), lacks(b.USB)), a.seen.Compare(b.seen), cmp.Compare(a.Key, b.Key))
	})
	return links
}

// List returns the phones as they are now. A phone with several links appears once.
func (r *Roster) List() List {
	r.mu.Lock()
	defer r.mu.Unlock()
	list := List{Complete: true}
	for _, report := range r.reports {
		list.Complete = list.Complete && report.heard
		list.Problem = cmp.Or(list.Problem, report.problem)
	}
	listed := map[string]*link{}
	for _, l := range r.linksLocked() {
		entry := r.entry(l)
		list.Complete = list.Complete && (entry.State != devicepool.Preparing || l.trouble != "")
		if first := listed[entry.ID]; first != nil && l.id == "" && first.Serial == l.Serial && first.USB != l.USB {
			entry.ID = r.atPort(l.Serial, l.Link) // a twin, whose state and remedy must show too
		}
		if listed[entry.ID] == nil {
			listed[entry.ID] = l
			list.Phones = append(list.Phones, entry)
		}
	}
	slices.SortFunc(list.Phones, func(a, b Entry) int { return cmp.Compare(a.ID, b.ID) })
	return list
}

func (r *Roster) entry(l *link) Entry {
	phone := devicepool.Phone{
		ID: cmp.Or(l.id, r.lastID[place{l.Serial, l.USB}], r.serialID(l.Link)), Serial: l.Serial, Host: r.host, USB: l.USB, Platform: l.Platform,
		Model: l.info.Model, OS: l.info.OS, API: l.info.API, Locale: l.info.Locale,
		Battery: l.vitals.Battery, Temperature: l.vitals.Temperature, FreeStorage: l.vitals.FreeStorage, Labels: r.labels,
		State: devicepool.Offline, Reason: l.Reason,
	}
	var condition adapters.Condition
	if reporter, ok := l.Device.(adapters.ConditionReporter); ok && l.id != "" {
		condition = reporter.Condition()
		phone.Capabilities, phone.Backend, phone.Notice = condition.Capabilities, condition.Backend, condition.Notice
	}
	entry := Entry{Identified: l.id != "" || r.lastID[place{l.Serial, l.USB}] != "", Silent: l.trouble != "", BootID: l.info.BootID}
	if l.State == adapters.Online {
		entry.Link = l.Device
	}
	switch problem := cmp.Or(condition.Problem, l.trouble); {
	case l.id != "" && problem != "":
		phone.State, phone.Reason = devicepool.Quarantined, problem
	case l.id != "":
		phone.State, entry.Device = devicepool.Ready, l.Device
	case l.State == adapters.Online:
		phone.State, phone.Reason = devicepool.Preparing, cmp.Or(l.trouble, "being asked who it is")
	case l.State == adapters.Unauthorized:
		phone.State = devicepool.Unauthorized
	}
	entry.Phone = phone
	return entry
}

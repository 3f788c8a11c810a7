package health

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/phonefleet/phonefleet/devicepool"
)

// together is how close two losses must be to count as one. Phones that hang are found by their probes, one after another.
const together = 90 * time.Second

// The scopes of an Alert.
const (
	OnHub  = "hub"
	OnHost = "host"
)

// An Alert tells of phones that were lost together.
type Alert struct {
	ID    string `json:"alert_id"`
	Scope string `json:"scope"`
	Host  string `json:"host"`
	// Hub is the USB path that leads to all of the phones.
	Hub     string    `json:"hub,omitempty"`
	Devices []string  `json:"devices"`
	Since   time.Time `json:"since"`
	Message string    `json:"message"`
}

// Alerts follows the fleet's phones. It is safe for concurrent use.
type Alerts struct {
	// Patience is how long phones may be away, as while an adb server restarts, before anyone is told.
	Patience  time.Duration
	HostState func(host string) HostState

	mu sync.Mutex
	// up holds the phones that answered when last observed.
	up   map[string]devicepool.Phone
	lost map[string]*loss
	open []*Alert
}

type loss struct {
	phone  devicepool.Phone // as it last answered
	at     time.Time
	reason string
	alert  *Alert
}

// Answers reports whether commands reach a phone, which may be held all the same.
func Answers(phone devicepool.Phone) bool {
	silent := func(hold devicepool.Hold) bool {
		return hold.By == devicepool.Actor{Kind: devicepool.ByProbe, Name: linkProbe}
	}
	return phone.State != devicepool.Offline && phone.State != devicepool.Unauthorized && !slices.ContainsFunc(phone.Holds, silent)
}

// A HostState says whether a host can be to blame for its phones.
type HostState int

// The states of a host.
const (
	HostWorks HostState = iota
	// HostFails is silent, or has lost its adb or hdc server.
	HostFails
	// HostStopped has said goodbye.
	HostStopped
)

// expected says that a person knows why the phone may be away.
func expected(phone devicepool.Phone) bool {
	_, byPerson := holdBy(phone, devicepool.ByPerson)
	_, rebooting := Rebooting(phone)
	return byPerson || rebooting
}

// Observe takes the phones as they are now, and returns the alerts that this raises and ends.
func (a *Alerts) Observe(now time.Time, phones []devicepool.Phone) (raised, ended []Alert) {
	a.mu.Lock()
	defer a.mu.Unlock()
	wasUp, wasLost := a.up, a.lost
	a.up, a.lost = map[string]devicepool.Phone{}, map[string]*loss{}
	for _, phone := range phones {
		before, fell := wasUp[phone.ID]
		earlier := wasLost[phone.ID]
		switch {
		case expected(phone):
		case Answers(phone) && (earlier == nil || phone.State != devicepool.Preparing):
			a.up[phone.ID] = phone
		case earlier != nil:
			a.lost[phone.ID] = earlier
		case fell && a.HostState(before.Host) != HostStopped:
			a.lost[phone.ID] = &loss{phone: before, at: now, reason: phone.Reason}
		}
	}
	return a.raiseLocked(now), a.endLocked()
}

func (a *Alerts) raiseLocked(now time.Time) (raised []Alert) {
	untold := map[string][]*loss{}
	for _, id := range slices.Sorted(maps.Keys(a.lost)) {
		if lost := a.lost[id]; lost.alert == nil && !a.joinLocked(lost) {
			untold[lost.phone.Host] = append(untold[lost.phone.Host], lost)
		}
	}
	for _, host := range slices.Sorted(maps.Keys(untold)) {
		losses := untold[host]
		slices.SortStableFunc(losses, func(a, b *loss) int { return a.at.Compare(b.at) })
		for len(losses) >= 2 && losses[1].at.Sub(losses[0].at) > together {
			losses = losses[1:]
		}
		if len(losses) < 2 || now.Sub(losses[1].at) < a.Patience {
			continue
		}
		first := losses[0]
		losses = slices.DeleteFunc(losses, func(l *loss) bool { return l.at.Sub(first.at) > together })
		alert := &Alert{ID: "alert-" + strings.ToLower(rand.Text()), Host: host, Since: first.at.UTC()}
		for _, lost := range losses {
			lost.alert = alert
		}
		a.open = append(a.open, alert)
		a.wordLocked(alert)
		raised = append(raised, *alert)
	}
	return raised
}

// joinLocked adds a straggler to the alert that it belongs to.
func (a *Alerts) joinLocked(lost *loss) bool {
	for _, alert := range a.open {
		if alert.Host == lost.phone.Host && lost.at.Sub(alert.Since).Abs() <= together {
			lost.alert = alert
			a.wordLocked(alert)
			return true
		}
	}
	return false
}

func (a *Alerts) lossesLocked(alert *Alert) (losses []*loss) {
	for _, id := range slices.Sorted(maps.Keys(a.lost)) {
		if a.lost[id].alert == alert {
			losses = append(losses, a.lost[id])
		}
	}
	return losses
}

func (a *Alerts) wordLocked(alert *Alert) {
	losses := a.lossesLocked(alert)
	var ports []string
	alert.Devices = nil
	for _, lost := range losses {
		alert.Devices, ports = append(alert.Devices, lost.phone.ID), append(ports, lost.phone.USB)
	}
	if alert.Hub = commonHub(ports); alert.Hub != "" && a.HostState(alert.Host) == HostWorks {
		alert.Scope = OnHub
		alert.Message = fmt.Sprintf("%d phones were lost together behind the USB hub %s of host %s; check that hub's power and cable", len(losses), alert.Hub, alert.Host)
		return
	}
	alert.Scope, alert.Hub = OnHost, ""
	alert.Message = fmt.Sprintf("%d phones were lost together on host %s (%s: %s)", len(losses), alert.Host, losses[0].phone.ID, losses[0].reason)
}

// endLocked ends an alert once at most one of its phones is missing, which is then that phone's own fault.
func (a *Alerts) endLocked() (ended []Alert) {
	a.open = slices.DeleteFunc(a.open, func(alert *Alert) bool {
		over := len(a.lossesLocked(alert)) < 2
		if over {
			ended = append(ended, *alert)
		}
		return over
	})
	return ended
}

// Open returns the alerts that stand, by host.
func (a *Alerts) Open() (open []Alert) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, alert := range a.open {
		open = append(open, *alert)
	}
	slices.SortStableFunc(open, func(a, b Alert) int { return cmp.Compare(a.Host, b.Host) })
	return open
}

// behindHub matches a path such as 1-4.2, which is port 2 of the hub in port 4 of bus 1.
var behindHub = regexp.MustCompile(`^\d+-\d+(\.\d+)+$`)

// commonHub returns the nearest hub that all ports are behind, if there is one. A large hub is a chain of small ones.
func commonHub(ports []string) string {
	var common []string
	for i, port := range ports {
		if !behindHub.MatchString(port) {
			return ""
		}
		hubs := strings.Split(port, ".")
		if hubs = hubs[:len(hubs)-1]; i == 0 {
			common = hubs
		}
		shared := 0
		for shared < min(len(common), len(hubs)) && common[shared] == hubs[shared] {
			shared++
		}
		common = common[:shared]
	}
	return strings.Join(common, ".")
}

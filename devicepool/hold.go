package devicepool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const (
	maxLabels      = 100
	maxLabelLength = 200
)

// ErrRefused marks a request that the pool cannot take as it is. The error's text says why.
var ErrRefused = errors.New("refused")

type refusal string

func (r refusal) Error() string        { return string(r) }
func (r refusal) Is(target error) bool { return target == ErrRefused }

func refuse(format string, values ...any) error { return refusal(fmt.Sprintf(format, values...)) }

// An Actor begins or ends a Hold.
type Actor struct {
	Kind ActorKind `json:"kind"`
	Name string    `json:"name"` // of the token, run or probe
}

// An ActorKind decides which holds an Actor may end.
type ActorKind string

// The kinds of Actor.
const (
	ByPerson ActorKind = "person"
	ByRun    ActorKind = "run"
	ByProbe  ActorKind = "probe"
	// ByReboot is a person's order to restart the phone, and ByUnlock a PIN that did not open it.
	ByReboot ActorKind = "reboot"
	ByUnlock ActorKind = "unlock"
	// ByShutdown is a host that is about to stop.
	ByShutdown ActorKind = "shutdown"
)

// mayEnd lets a person overrule all but a probe. A probe's hold stands until a probe finds the phone well.
func (a Actor) mayEnd(hold Hold) bool {
	return a.Kind == hold.By.Kind || a.Kind == ByPerson && hold.By.Kind != ByProbe
}

// A Hold keeps new leases off a phone. A lease that it already has runs to its end.
type Hold struct {
	State  State     `json:"state"` // Draining or Quarantined
	Reason string    `json:"reason"`
	By     Actor     `json:"by"`
	Since  time.Time `json:"since"`
	// Host is set if the hold is on all phones of that host.
	Host string `json:"host,omitempty"`
}

func (h Hold) describe(phone string) string {
	text := "quarantined by " + h.By.Name
	if h.State == Draining {
		text = "drained by " + h.By.Name
	}
	if h.Reason != "" {
		text += ": " + h.Reason
	}
	switch {
	case h.By.Kind == ByProbe:
		return text + "; it returns once the probe passes"
	case h.By.Kind == ByShutdown:
		return text
	case h.By.Kind == ByReboot && h.State == Draining:
		return "restarting on the order of " + h.By.Name + "; it returns to work by itself"
	case h.Host != "":
		return "its host is " + text + "; `fleetctl host enable " + h.Host + "` returns it to work"
	}
	return text + "; `fleetctl device enable " + phone + "` returns it to work"
}

// A marking is what the server, and not the host, says about a phone.
type marking struct {
	Phone  string            `json:"phone"`
	Holds  []Hold            `json:"holds,omitempty"` // at most one for each kind of actor, quarantines first
	Labels map[string]string `json:"labels,omitempty"`
}

// applyTo adds to the holds that the phone's host has announced.
func (m marking) applyTo(phone Phone, ofHost marking) Phone {
	if len(m.Labels) > 0 {
		labels := map[string]string{}
		maps.Copy(labels, phone.Labels)
		maps.Copy(labels, m.Labels)
		phone.Labels = labels
	}
	if phone.Holds = slices.Concat(m.Holds, phone.Holds, ofHost.Holds); len(phone.Holds) == 0 {
		return phone
	}
	slices.SortStableFunc(phone.Holds, quarantinesFirst)
	first := phone.Holds[0]
	why := first.describe(phone.ID)
	if first.State != Draining { // whatever a host says, a hold never frees a phone
		first.State = Quarantined
	}
	switch phone.State {
	case Ready, Preparing:
		phone.State, phone.Reason = first.State, why
	case Leased:
		phone.State, phone.Reason = first.State, "finishing "+phone.Holder+"; "+why
	default:
		phone.Reason += "; also " + why
	}
	return phone
}

// Quarantine holds a phone that is thought to be sick. Once it returns, the phone gets no new lease.
func (p *Pool) Quarantine(ctx context.Context, phone, reason string, by Actor) error {
	return p.hold(ctx, phone, Hold{State: Quarantined, Reason: reason, By: by})
}

// Drain holds a phone that is wanted for something else. Once it returns, the phone gets no new lease.
func (p *Pool) Drain(ctx context.Context, phone, reason string, by Actor) error {
	return p.hold(ctx, phone, Hold{State: Draining, Reason: reason, By: by})
}

func (p *Pool) hold(ctx context.Context, phone string, hold Hold) error {
	hold.Since = time.Now().UTC()
	return p.mark(ctx, phone, func(m *marking) {
		m.Holds = slices.DeleteFunc(m.Holds, func(earlier Hold) bool { return earlier.By.Kind == hold.By.Kind })
		m.Holds = slices.Insert(m.Holds, 0, hold)
		slices.SortStableFunc(m.Holds, quarantinesFirst)
	})
}

func quarantinesFirst(a, b Hold) int { return cmp.Compare(b.State, a.State) }

// Enable ends the holds that the actor may end: those of its own kind, and for
// a person all but a probe's. It ends none that the phone's host began, or that is on the whole host.
func (p *Pool) Enable(ctx context.Context, phone string, by Actor) error {
	return p.mark(ctx, phone, func(m *marking) { m.Holds = slices.DeleteFunc(m.Holds, by.mayEnd) })
}

var labelKey = regexp.MustCompile(`^[\pL\pN]([\pL\pN_./-]{0,61}[\pL\pN])?$`)

// Label changes the labels that the server keeps, by phone, which go before those of
// the phone's host. An empty value removes one. If it refuses any change, it makes none.
func (p *Pool) Label(ctx context.Context, changes map[string]map[string]string) error {
	apply := func(m *marking) {
		for key, value := range changes[m.Phone] {
			if m.Labels[normalKey(key)] = value; value == "" {
				delete(m.Labels, normalKey(key))
			}
		}
	}
	phones := slices.Sorted(maps.Keys(changes))
	for _, phone := range phones {
		changed, err := p.markingOf(phone)
		for _, key := range slices.Sorted(maps.Keys(changes[phone])) {
			err = cmp.Or(err, checkLabel(normalKey(key), changes[phone][key]))
		}
		if err != nil {
			return err
		}
		if apply(&changed); len(changed.Labels) > maxLabels {
			return refuse("%s would have more than %d labels; remove some", phone, maxLabels)
		}
	}
	for _, phone := range phones {
		if err := p.mark(ctx, phone, apply); err != nil {
			return err
		}
	}
	return nil
}

func checkLabel(key, value string) error {
	switch _, isField := fields[key]; {
	case isField || key == deviceKey || key == canKey:
		return refuse("%q is a field of every phone, so it cannot be a label; choose another key", key)
	case !labelKey.MatchString(key):
		return refuse("%.70q is no label key; write up to 63 letters and digits, with . _ / or - between them", key)
	case utf8.RuneCountInString(value) > maxLabelLength || strings.ContainsFunc(value, unicode.IsControl):
		return refuse("the value of label %s must be one line of up to %d characters; shorten it", key, maxLabelLength)
	case strings.Contains(value, ",") || strings.Contains(value, "..") || strings.HasPrefix(value, "!"):
		return refuse("no selector could name %s=%s, because a comma, two dots and a leading ! mean something there; leave them out", key, value)
	}
	return nil
}

// markingOf returns a copy that may be changed.
func (p *Pool) markingOf(phone string) (marking, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, known := p.inventory.known[phone]; !known && p.inventory.sightings[phone] == nil && !strings.HasPrefix(phone, hostMarking) {
		return marking{}, refuse("no phone has the id %.80q; `fleetctl devices` lists them", phone)
	}
	m := marking{Phone: phone, Holds: slices.Clone(p.markings[phone].Holds), Labels: map[string]string{}}
	maps.Copy(m.Labels, p.markings[phone].Labels)
	return m, nil
}

func (p *Pool) mark(ctx context.Context, phone string, change func(*marking)) error {
	p.writing.Lock()
	defer p.writing.Unlock()
	m, err := p.markingOf(phone)
	if err != nil {
		return err
	}
	change(&m)
	if err := put(ctx, p.markingKeys, phone, m); err != nil {
		return err
	}
	p.mu.Lock()
	p.markings[phone] = m
	p.mu.Unlock()
	p.nudge()
	return nil
}

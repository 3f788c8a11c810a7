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
)

// mayEnd lets a person overrule a run. A probe's hold stands until a probe finds the phone well.
func (a Actor) mayEnd(hold Hold) bool {
	return a.Kind == hold.By.Kind || a.Kind == ByPerson && hold.By.Kind == ByRun
}

// A Hold keeps new leases off a phone. A lease that it already has runs to its end.
type Hold struct {
	State  State     `json:"state"` // Draining or Quarantined
	Reason string    `json:"reason"`
	By     Actor     `json:"by"`
	Since  time.Time `json:"since"`
}

func (h Hold) describe(phone string) string {
	text := "quarantined by " + h.By.Name
	if h.State == Draining {
		text = "drained by " + h.By.Name
	}
	if h.Reason != "" {
		text += ": " + h.Reason
	}
	if h.By.Kind == ByProbe {
		return text + "; it returns once the probe passes"
	}
	return text + "; `fleetctl device enable " + phone + "` returns it to work"
}

// A marking is what the server, and not the host, says about a phone.
type marking struct {
	Phone  string            `json:"phone"`
	Holds  []Hold            `json:"holds,omitempty"` // at most one for each kind of actor, quarantines first
	Labels map[string]string `json:"labels,omitempty"`
}

func (m marking) applyTo(phone Phone) Phone {
	if len(m.Labels) > 0 {
		labels := map[string]string{}
		maps.Copy(labels, phone.Labels)
		maps.Copy(labels, m.Labels)
		phone.Labels = labels
	}
	if phone.Holds = m.Holds; len(m.Holds) == 0 {
		return phone
	}
	why := m.Holds[0].describe(phone.ID)
	switch phone.State {
	case Ready, Preparing:
		phone.State, phone.Reason = m.Holds[0].State, why
	case Leased:
		phone.State, phone.Reason = m.Holds[0].State, "finishing "+phone.Holder+"; "+why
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
		slices.SortStableFunc(m.Holds, func(a, b Hold) int { return cmp.Compare(b.State, a.State) })
	})
}

// Enable ends the holds that the actor may end: those of its own kind, and for
// a person those of runs too. It does not end a quarantine by the phone's host.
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
	if _, known := p.inventory.known[phone]; !known && p.inventory.sightings[phone] == nil {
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

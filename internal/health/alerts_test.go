package health

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/seeded"
)

// A shelf is one host's phones, each named by its port.
type shelf struct {
	alerts Alerts
	host   HostState
	now    time.Time
	phones []devicepool.Phone
}

func newShelf(ports ...string) *shelf {
	s := &shelf{}
	s.alerts.Patience, s.alerts.HostState = 20*time.Second, func(string) HostState { return s.host }
	for _, port := range ports {
		s.phones = append(s.phones, devicepool.Phone{ID: port, USB: port, Host: "rack", State: devicepool.Ready})
	}
	s.pass(1)
	return s
}

func (s *shelf) set(state devicepool.State, holds []devicepool.Hold, ports ...string) {
	for i := range s.phones {
		if slices.Contains(ports, s.phones[i].ID) {
			s.phones[i].State, s.phones[i].Holds = state, holds
		}
	}
}

// pass returns what was told in some seconds.
func (s *shelf) pass(seconds int) (told []string) {
	for range seconds {
		s.now = s.now.Add(time.Second)
		raised, ended := s.alerts.Observe(s.now, s.phones)
		for _, alert := range raised {
			told = append(told, fmt.Sprintf("%s %s %v", alert.Scope, alert.Hub, alert.Devices))
		}
		for range ended {
			told = append(told, "ended")
		}
	}
	return told
}

func heldBy(kind devicepool.ActorKind, name string) []devicepool.Hold {
	return []devicepool.Hold{{State: devicepool.Quarantined, By: devicepool.Actor{Kind: kind, Name: name}}}
}

func TestPhonesLostTogetherRaiseOneAlert(t *testing.T) {
	hub := []string{"1-4.1", "1-4.4.1", "1-4.4.2"}
	for name, c := range map[string]struct {
		lost  []string
		state devicepool.State
		holds []devicepool.Hold
		host  HostState
		want  string
	}{
		"a chained hub":   {lost: hub, state: devicepool.Offline, want: "[hub 1-4 [1-4.1 1-4.4.1 1-4.4.2]]"},
		"its inner half":  {lost: hub[1:], state: devicepool.Offline, want: "[hub 1-4.4 [1-4.4.1 1-4.4.2]]"},
		"a hub that hung": {lost: hub[1:], state: devicepool.Quarantined, holds: heldBy(devicepool.ByProbe, linkProbe), want: "[hub 1-4.4 [1-4.4.1 1-4.4.2]]"},
		"two hubs":        {lost: []string{"1-4.1", "1-40.1"}, state: devicepool.Unauthorized, want: "[host  [1-4.1 1-40.1]]"},
		"a silent host":   {lost: hub[1:], state: devicepool.Offline, host: HostFails, want: "[host  [1-4.4.1 1-4.4.2]]"},
		"one phone":       {lost: hub[:1], state: devicepool.Offline, want: "[]"},
		"a stopped host":  {lost: hub, state: devicepool.Offline, host: HostStopped, want: "[]"},
		"drained phones":  {lost: hub, state: devicepool.Offline, holds: heldBy(devicepool.ByPerson, "ana"), want: "[]"},
		"hot phones":      {lost: hub, state: devicepool.Quarantined, holds: heldBy(devicepool.ByProbe, heatProbe), want: "[]"},
	} {
		s := newShelf(append(slices.Clone(hub), "1-40.1")...)
		s.host = c.host
		s.set(c.state, c.holds, c.lost...)
		if told := s.pass(19); told != nil {
			t.Errorf("%s: told %v before the grace was over", name, told)
		}
		if got := fmt.Sprint(s.pass(600)); got != c.want {
			t.Errorf("%s: told %s, want %s", name, got, c.want)
		}
	}
}

func TestLossesFarApartRaiseNothing(t *testing.T) {
	s := newShelf("1-4.1", "1-4.2")
	s.set(devicepool.Offline, nil, "1-4.1")
	s.pass(600)
	if s.set(devicepool.Offline, nil, "1-4.2"); s.pass(600) != nil {
		t.Errorf("raised %v", s.alerts.Open())
	}
}

func TestHubThatFailsPhoneByPhoneIsToldOnceAndEndsOnce(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		ports := []string{"2-1.1", "2-1.2", "2-1.3", "2-1.4.1", "2-1.4.2", "2-1.4.3", "2-1.4.4"}
		s := newShelf(append(slices.Clone(ports), "2-2")...)
		var told []string
		for _, port := range rapid.Permutation(ports).Draw(t, "lost") {
			s.set(devicepool.Offline, nil, port)
			told = append(told, s.pass(rapid.IntRange(0, 14).Draw(t, "gap"))...)
		}
		told = append(told, s.pass(30)...)
		s.set(devicepool.Preparing, nil, ports...) // listed again, and yet to answer
		told = append(told, s.pass(30)...)
		if open := s.alerts.Open(); len(told) != 1 || len(open) != 1 || open[0].Hub != "2-1" || !slices.Equal(open[0].Devices, ports) {
			t.Fatalf("told %v, and %v is open", told, open)
		}
		for _, port := range rapid.Permutation(ports).Draw(t, "back") {
			s.set(devicepool.Ready, nil, port)
			told = append(told, s.pass(rapid.IntRange(1, 200).Draw(t, "gap"))...)
		}
		if len(told) != 2 || told[1] != "ended" || s.alerts.Open() != nil {
			t.Fatalf("told %v", told)
		}
	})
}

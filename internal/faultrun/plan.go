package faultrun

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// A Kind is a kind of fault.
type Kind string

// The kinds of fault.
const (
	KillServer   Kind = "kill -9 of fleetd"
	FreezeServer Kind = "SIGSTOP of fleetd"
	KillHost     Kind = "kill -9 of a host"
	FreezeHost   Kind = "SIGSTOP of a host"
	CutLink      Kind = "cut link"
	StallLink    Kind = "silent link"
	SlowLink     Kind = "slow link"
	RestartADB   Kind = "adb and hdc server restart"
	UnplugPhone  Kind = "unplugged phone"
	HangPhone    Kind = "hanging phone"
	Cancel       Kind = "cancel"
	Terminate    Kind = "terminate"
)

// Kinds lists every Kind.
var Kinds = []Kind{KillServer, FreezeServer, KillHost, FreezeHost, CutLink, StallLink, SlowLink, RestartADB, UnplugPhone, HangPhone, Cancel, Terminate}

// A Moment is what a fault waits for, briefly, before it strikes.
type Moment string

// The kinds of Moment. In the last two, a phone has taken an input and has not answered.
const (
	AnyTime Moment = "at any time"
	OnInput Moment = "during an input"
	OnPay   Moment = "during a tap on Pay"
)

// A Fault is one entry of a plan.
type Fault struct {
	Kind Kind
	// Before is the index of the order that waits for it, so that the faults fall among the work on a machine of any speed.
	Before int
	// Phone is struck, or its host or link is, as the Kind says.
	Phone  int
	Lasts  time.Duration
	Moment Moment
}

func (f Fault) String() string {
	return fmt.Sprintf("%s %s, for %s", f.Kind, f.Moment, f.Lasts.Round(100*time.Millisecond))
}

// Plan deals the kinds in shuffled rounds, so each comes equally often. In every
// fifth round, starting with the second, outages outlast the grace period. There must be more than two tasks for each phone.
func Plan(seed uint64, faults, tasks, phones int, grace time.Duration) []Fault {
	random := rand.New(rand.NewPCG(seed, 1))
	plan, deck, moments := make([]Fault, faults), slices.Clone(Kinds), []Moment{AnyTime, OnInput, OnPay}
	for i := range plan {
		if i%len(deck) == 0 {
			random.Shuffle(len(deck), func(a, b int) { deck[a], deck[b] = deck[b], deck[a] })
		}
		f := Fault{Kind: deck[i%len(deck)], Before: phones + i*(tasks-2*phones)/faults, Phone: random.IntN(phones), Moment: moments[random.IntN(len(moments))]}
		if f.Lasts = grace/20 + time.Duration(random.Int64N(int64(grace/4))); i/len(deck)%5 == 1 {
			f.Lasts += grace * 3 / 2 // a host counts as away only after three missed heartbeats
		}
		plan[i] = f
	}
	return plan
}

// Tally counts faults by kind and by moment.
func Tally(faults []Fault) string {
	kinds, moments := map[Kind]int{}, map[Moment]int{}
	for _, fault := range faults {
		kinds[fault.Kind]++
		moments[fault.Moment]++
	}
	text := fmt.Sprintf("%d faults, %d %s and %d %s", len(faults), moments[OnInput], OnInput, moments[OnPay], OnPay)
	for _, kind := range Kinds {
		text += fmt.Sprintf("\n%4d %s", kinds[kind], kind)
	}
	return text
}

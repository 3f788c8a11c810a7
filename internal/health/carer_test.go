package health

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/roster"
	"github.com/phonefleet/phonefleet/internal/seeded"
)

// A patient is a phone, its driver, its host and the server's view of it, all in skipped time.
type patient struct {
	adapters.Device
	carer  *Carer
	warden Warden
	began  time.Time

	mu sync.Mutex
	condition
	boots int
	steps []string
	shown devicepool.Phone
}

type condition struct {
	silent, blind, leased, drained, ignoresReboot bool
	curedBy                                       Step
}

func admit(t *testing.T, settings config.Config) *patient {
	p := &patient{began: time.Now()}
	p.warden.Pool = poolOf{phones: func() []devicepool.Phone { return []devicepool.Phone{p.phone()} }}
	attached := roster.New([]adapters.Driver{p}, "rack", nil)
	p.carer = NewCarer(CarerOptions{
		Config: settings, Phones: func() []roster.Entry { return attached.List().Phones }, Changed: attached.Suspect,
		Permit: func(_ context.Context, asked Permit) error { return p.warden.permit("rack", asked) },
		Alone: func(_ context.Context, _ string, work func()) error {
			if p.phone().Busy {
				return ErrInUse
			}
			work()
			return nil
		},
	})
	go attached.Run(t.Context())
	go func() {
		for t.Context().Err() == nil {
			for _, entry := range p.carer.Review(t.Context(), attached.List().Phones) {
				p.set(func() { p.shown = entry.Phone })
			}
			select {
			case <-t.Context().Done():
			case <-attached.Changed():
			case <-time.After(time.Second):
			}
		}
	}()
	synctest.Wait()
	return p
}

type poolOf struct {
	Pool
	phones func() []devicepool.Phone
}

func (p poolOf) Phones() []devicepool.Phone { return p.phones() }

func (p *patient) set(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}

func (p *patient) phone() (phone devicepool.Phone) {
	p.set(func() {
		if phone, phone.Busy = p.shown, p.leased; p.drained {
			phone.Holds = append(slices.Clone(phone.Holds), devicepool.Hold{By: devicepool.Actor{Kind: devicepool.ByPerson}})
		}
	})
	if len(phone.Holds) > 0 {
		phone.State = devicepool.Quarantined
	}
	return phone
}

func (p *patient) Watch(_ context.Context, report func([]adapters.Link, error)) {
	report([]adapters.Link{{Key: "A", Serial: "A", USB: "1-1", State: adapters.Online, Device: p}}, nil)
}

func (p *patient) Describe(context.Context) (info adapters.Info, err error) {
	p.set(func() {
		if info = (adapters.Info{HardwareID: "A", BootID: fmt.Sprint(p.boots)}); p.silent {
			err = adapters.ErrUnreachable
		}
	})
	return info, err
}

func (p *patient) Vitals(ctx context.Context) (adapters.Vitals, error) {
	_, err := p.Describe(ctx)
	return adapters.Vitals{}, err
}

func (p *patient) Observe(context.Context) (_ adapters.Screen, err error) {
	p.set(func() {
		if p.blind {
			err = errors.New("no dump")
		}
	})
	return adapters.Screen{}, err
}

func (p *patient) undergo(step Step) (err error) {
	p.set(func() {
		p.steps = append(p.steps, fmt.Sprintf("%s %s", step, time.Since(p.began).Round(10*time.Second)))
		if p.curedBy == step {
			p.silent, p.blind = false, false
		}
		if step == Reboot && p.silent {
			err = adapters.ErrNotPerformed
		} else if step == Reboot && !p.ignoresReboot {
			p.boots++
		}
	})
	return err
}

func (p *patient) CanReconnect() bool                             { return true }
func (p *patient) HasHelper() bool                                { return true }
func (p *patient) Reconnect(context.Context) error                { return p.undergo(Reconnect) }
func (p *patient) RestartHelper(context.Context) error            { return p.undergo(RestartHelper) }
func (p *patient) Perform(context.Context, adapters.Action) error { return p.undergo(Reboot) }

// want lets time pass, and checks the steps taken in it and the words in the phone's holds.
func (p *patient) want(t *testing.T, wait time.Duration, steps, held string) {
	t.Helper()
	time.Sleep(wait)
	synctest.Wait()
	var got string
	p.set(func() { got, p.steps = strings.Join(p.steps, ", "), nil })
	if got != steps {
		t.Errorf("the phone underwent %q, want %q", got, steps)
	}
	if holds := p.phone().Holds; (held == "") != (len(holds) == 0) || !strings.Contains(fmt.Sprint(holds), held) {
		t.Errorf("the phone has the holds %v, want %q", holds, held)
	}
}

func TestLadderBacksOffAndStopsAtTheCure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := admit(t, config.Defaults())
		p.set(func() { p.silent = true }) // found by the probe at 30 s
		p.want(t, 40*time.Minute, "reconnect 1m0s, restart_helper 2m0s, reboot 4m0s, reconnect 8m0s, restart_helper 16m0s, reboot 32m0s", "will try the step reconnect")
		p.set(func() { p.curedBy = Reconnect })
		p.want(t, 140*time.Minute, "reconnect 1h4m0s", "")

		p.set(func() { p.condition, p.began = condition{blind: true, curedBy: RestartHelper}, time.Now() })
		p.carer.DoubtScreen("A", errors.New("no dump"))
		p.want(t, time.Second, "", "screen cannot be read (no dump)")
		p.want(t, 2*time.Minute, "reconnect 30s, restart_helper 1m30s", "")

		p.set(func() { p.condition, p.began = condition{blind: true, curedBy: Reboot}, time.Now() }) // a relapse climbs on
		p.carer.DoubtScreen("A", errors.New("no dump"))
		p.want(t, time.Hour, "reboot 2m0s", "")
	})
}

func TestLadderSparesALeasedOrDrainedPhoneAndKeepsToTheCap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		settings := config.Defaults()
		settings.RebootsPerHour = 1
		p := admit(t, settings)
		p.set(func() { p.silent, p.leased = true, true })
		p.want(t, time.Hour+15*time.Second, "", "it has a lease")
		p.set(func() { p.leased, p.drained = false, true })
		p.want(t, time.Hour, "", "a person holds")
		p.set(func() { p.drained, p.began = false, time.Now().Add(15*time.Second) })
		p.want(t, 50*time.Minute, "reconnect 0s, restart_helper 1m0s, reboot 3m0s, reconnect 7m0s, restart_helper 15m0s", "has had its 1 reboots of the hour")
		p.want(t, 20*time.Minute, "reboot 1h3m0s", "does not answer")
	})
}

func TestRecoveryCanBeTurnedOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		settings := config.Defaults()
		settings.RecoveryDelay = 0
		p := admit(t, settings)
		p.set(func() { p.silent = true })
		p.want(t, time.Hour, "", "does not answer")
	})
}

func TestOrderRebootsOnceAndIsDoneOnlyAfterANewBoot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := admit(t, config.Defaults())
		follow := func(order Order, polls int) (state OrderState) {
			for range polls {
				state = p.carer.Order(t.Context(), order)
				time.Sleep(time.Second)
			}
			return state
		}
		order := Order{Phone: "A", Given: time.Now()}
		p.set(func() { p.leased = true })
		if state := follow(order, 20); state.Done {
			t.Errorf("the order for a leased phone is %+v", state)
		}
		p.set(func() { p.leased = false })
		if state := follow(order, 20); state != (OrderState{Done: true}) {
			t.Errorf("the order is %+v", state)
		}
		p.want(t, 0, "reboot 20s", "")

		p.set(func() { p.ignoresReboot = true })
		if state := follow(Order{Phone: "A", Given: time.Now()}, 400); !strings.Contains(state.Failure, "had not restarted") {
			t.Errorf("the order that the phone ignored is %+v", state)
		}
		p.want(t, 0, "reboot 40s", "")
	})
}

func TestAddressThatNeverSaidWhoItIsGetsNoReboot(t *testing.T) {
	if NewCarer(CarerOptions{}).remedy(Reboot, roster.Entry{Link: &patient{}}) != nil {
		t.Error("it would be restarted")
	}
}

func TestLimitsHoldUntilThePhoneIsWellInside(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		var past map[string]string
		var hot, flat bool
		for range rapid.IntRange(1, 30).Draw(t, "probes") {
			celsius, percent, free := float64(rapid.IntRange(400, 470).Draw(t, "tenths"))/10, rapid.IntRange(5, 20).Draw(t, "percent"), rapid.Int64Range(499e6, 501e6).Draw(t, "free")
			past = pastLimits(config.Defaults(), devicepool.Phone{Temperature: &celsius, Battery: &percent, FreeStorage: &free}, past)
			hot, flat = celsius > 45 || hot && celsius > 42, percent < 10 || flat && percent < 15
			if hot != (past[heatProbe] != "") || flat != (past[batteryProbe] != "") || (free < 500e6) != (past[storageProbe] != "") {
				t.Fatalf("%v °C, %d%% and %d bytes give %v", celsius, percent, free, past)
			}
			if off := pastLimits(config.Config{}, devicepool.Phone{Temperature: &celsius, Battery: &percent, FreeStorage: &free}, past); len(off) > 0 {
				t.Fatalf("limits that are off give %v", off)
			}
		}
		if past = pastLimits(config.Defaults(), devicepool.Phone{}, past); len(past) > 0 {
			t.Fatalf("no readings give %v", past)
		}
	})
}

package health

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/clock"
	"github.com/phonefleet/phonefleet/internal/hostcall"
	"github.com/phonefleet/phonefleet/internal/telemetry"
)

const orderPoll = time.Second

// Pool is what a Warden needs of the device pool.
type Pool interface {
	Phones() []devicepool.Phone
	Quarantine(ctx context.Context, phone, reason string, by devicepool.Actor) error
	Enable(ctx context.Context, phone string, by devicepool.Actor) error
}

// A Warden is the server's side. It alone sees all hosts' leases and people's holds.
type Warden struct {
	Pool Pool
	Conn *nats.Conn
	// Secret opens a secret, if it is stored.
	Secret func(ctx context.Context, name string) (value string, stored bool, err error)

	mu      sync.Mutex
	reboots map[string][]time.Time // of the last hour, by host
}

// Serve answers the hosts until ctx ends.
func (w *Warden) Serve(ctx context.Context) error {
	return cmp.Or(
		serve(ctx, w.Conn, permitKind, func(_ context.Context, host string, asked Permit) (none, error) { return none{}, w.permit(host, asked) }),
		serve(ctx, w.Conn, pinKind, w.handPIN),
		serve(ctx, w.Conn, unlockedKind, func(ctx context.Context, host, phone string) (none, error) {
			return none{}, w.noteUnlocked(ctx, host, phone)
		}),
	)
}

func serve[In, Out any](ctx context.Context, conn *nats.Conn, kind string, handle func(ctx context.Context, host string, in In) (Out, error)) error {
	return hostcall.Serve(ctx, conn, kind, func(host string, message *nats.Msg) {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		answer(message, func(in In) (Out, error) { return handle(ctx, host, in) })
	})
}

func (w *Warden) phoneOn(host, id string) (devicepool.Phone, error) {
	phones := w.Pool.Phones()
	at := slices.IndexFunc(phones, func(phone devicepool.Phone) bool { return phone.ID == id && phone.Host == host })
	if at < 0 {
		return devicepool.Phone{}, errors.New("fleetd does not have it on this host")
	}
	return phones[at], nil
}

func holdBy(phone devicepool.Phone, kind devicepool.ActorKind) (devicepool.Hold, bool) {
	at := slices.IndexFunc(phone.Holds, func(hold devicepool.Hold) bool { return hold.By.Kind == kind })
	if at < 0 {
		return devicepool.Hold{}, false
	}
	return phone.Holds[at], true
}

func (w *Warden) permit(host string, asked Permit) error {
	phone, err := w.phoneOn(host, asked.Phone)
	if err != nil {
		return err
	}
	_, byPerson := holdBy(phone, devicepool.ByPerson)
	switch {
	case !slices.Contains(steps, asked.Step):
		return errors.New("fleetd does not know that step; upgrade it")
	case phone.Busy:
		return ErrInUse
	case byPerson:
		return errors.New("a person holds the phone")
	case phone.State == devicepool.Ready:
		return errors.New("fleetd may be about to lease it")
	case asked.Step == Reboot && asked.RebootsPerHour == 0:
		return errors.New("reboots_per_hour is 0")
	case asked.Step == Reboot && !w.countReboot(host, asked.RebootsPerHour):
		return fmt.Errorf("host %s has had its %d reboots of the hour", host, asked.RebootsPerHour)
	}
	telemetry.Recoveries.WithLabelValues(host, string(asked.Step)).Inc()
	return nil
}

func (w *Warden) countReboot(host string, most int) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.reboots == nil {
		w.reboots = map[string][]time.Time{}
	}
	w.reboots[host] = slices.DeleteFunc(w.reboots[host], func(at time.Time) bool { return time.Since(at) >= time.Hour })
	if len(w.reboots[host]) >= most {
		return false
	}
	w.reboots[host] = append(w.reboots[host], time.Now())
	return true
}

// Rebooting returns the hold of a reboot that was ordered and is not over.
func Rebooting(phone devicepool.Phone) (devicepool.Hold, bool) {
	hold, held := holdBy(phone, devicepool.ByReboot)
	return hold, held && hold.State == devicepool.Draining
}

// FollowOrders has hosts carry out the reboots that people order, until ctx ends. An order is a stored hold, so it outlasts a restart.
func (w *Warden) FollowOrders(ctx context.Context) {
	for more := true; more; more = clock.Pause(ctx, orderPoll) {
		var asking sync.WaitGroup
		for _, phone := range w.Pool.Phones() {
			if hold, ordered := Rebooting(phone); ordered && !phone.Busy {
				asking.Go(func() {
					if err := w.follow(ctx, phone, hold); err != nil {
						slog.Debug("a reboot's order will be sent again", "phone", phone.ID, "error", err)
					}
				})
			}
		}
		asking.Wait()
	}
}

func (w *Warden) follow(ctx context.Context, phone devicepool.Phone, hold devicepool.Hold) error {
	state, err := askHost[OrderState](ctx, w.Conn, orderKind, phone.Host, Order{Phone: phone.ID, Given: hold.Since, By: hold.By.Name})
	if err != nil || !state.Done {
		return err
	}
	if phone, err = w.phoneOn(phone.Host, phone.ID); err != nil {
		return err
	}
	if now, stands := Rebooting(phone); !stands || !now.Since.Equal(hold.Since) {
		return nil
	}
	if state.Failure != "" {
		return w.Pool.Quarantine(ctx, phone.ID, fmt.Sprintf("its reboot failed (%.300s); restart it by hand", state.Failure), hold.By)
	}
	return w.Pool.Enable(ctx, phone.ID, hold.By)
}

package android

import (
	"context"
	"sync"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

// shortestBoot gives a host time to notice that the phone has gone.
const shortestBoot = 200 * time.Millisecond

// boot holds the moments at which a rebooted phone comes back, part by part.
type boot struct {
	mu                        sync.Mutex
	id                        string
	adbd, completed, packages time.Time
	listeners                 []func()
}

func (b *boot) reached(moment *time.Time) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return !time.Now().Before(*moment)
}

func (s *System) noticeReboot() {
	id, away := s.handset.BootID(), max(s.latency.Boot, shortestBoot)
	s.boot.mu.Lock()
	if s.boot.id == id {
		s.boot.mu.Unlock()
		return
	}
	s.boot.id = id
	s.boot.adbd = time.Now().Add(away)
	s.boot.completed = s.boot.adbd.Add(away / 2)
	s.boot.packages = s.boot.completed.Add(away / 4)
	listeners := s.boot.listeners
	s.boot.mu.Unlock()
	for _, changed := range listeners {
		changed()
		time.AfterFunc(away, changed)
	}
}

// OnChange calls changed whenever Powered or the staged faults may have changed.
func (s *System) OnChange(changed func()) {
	s.handset.OnChange(changed)
	s.boot.mu.Lock()
	defer s.boot.mu.Unlock()
	s.boot.listeners = append(s.boot.listeners, changed)
}

// Powered is false during the part of a reboot in which adbd is not running.
func (s *System) Powered() bool { return s.boot.reached(&s.boot.adbd) }

// Reboot restarts the phone, unless ctx ends or the order is dropped first.
func (s *System) Reboot(ctx context.Context) error { return s.handset.Reboot(ctx) }

func (s *System) booted() bool {
	return s.boot.reached(&s.boot.completed) && !s.Staged(faultStuckBooting)
}

// serviceAnswers keeps the package service away a little longer than the rest,
// because real phones announce the end of the boot before it answers.
func (s *System) serviceAnswers(service string) bool {
	if !s.booted() || s.Strikes(faultServicesLate) {
		return false
	}
	return service != "package" || s.boot.reached(&s.boot.packages) && !s.Strikes(faultPackageServiceLate)
}

// reboot never answers: the phone goes down under it.
func (s *System) reboot(ctx context.Context, _ *shell.Process) error {
	if err := s.Reboot(ctx); err != nil {
		return err
	}
	return handset.ErrInputLost
}

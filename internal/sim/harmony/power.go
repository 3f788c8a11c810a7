package harmony

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

// Uptime returns a context that ends when the phone shuts down. While the phone
// is booting, it has already ended.
func (s *System) Uptime() context.Context {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.uptime.Err() != nil && !time.Now().Before(s.upAt) {
		s.uptime, s.shutDown = context.WithCancel(context.Background())
	}
	return s.uptime
}

// Reboot restarts the phone.
func (s *System) Reboot(ctx context.Context) error { return s.handset.Reboot(ctx) }

func (s *System) reboot(ctx context.Context, _ *shell.Process) error {
	if err := s.Reboot(ctx); err != nil {
		return err
	}
	return context.Canceled // The rest of the command line went down with the phone.
}

func (s *System) noticeReboot() {
	s.mu.Lock()
	defer s.mu.Unlock()
	bootID := s.handset.BootID()
	if bootID == s.bootID {
		return
	}
	s.shutDown()
	s.bootID = bootID
	s.upAt, s.timeoutOverride, s.clipboard = time.Now().Add(s.spec.Latency.Boot), 0, ""
}

// starting reports whether the phone takes commands but has no windows yet.
func (s *System) starting() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Now().Before(s.upAt.Add(s.spec.Latency.Boot / 4))
}

// frame returns what the display last showed, which is stale while it is dark.
func (s *System) frame() handset.Screen {
	s.mu.Lock()
	defer s.mu.Unlock()
	if screen := s.handset.Screen(); !screen.Asleep {
		s.lastFrame = screen
	}
	return s.lastFrame
}

// press keeps the frame first, in case the key turns the display off.
func (s *System) press(ctx context.Context, key handset.Key) error {
	s.frame()
	return s.handset.Press(ctx, key)
}

func (s *System) powerShell(ctx context.Context, p *shell.Process) error {
	key, done := handset.KeyWake, "WakeupDevice is called"
	switch p.Arg(0) {
	case "wakeup":
	case "suspend":
		key, done = handset.KeySleep, "SuspendDevice is called"
	case "timeout":
		return s.overrideTimeout(p)
	case "display":
		if s.Strikes(faultUserBuild) {
			return notACommand(p, "power-shell")
		}
		return s.setBrightness(p)
	default:
		p.Printf("usage: power-shell\ncommand list:\n  wakeup  :    turn the screen on\n  suspend :    turn the screen off\n")
		if !s.handset.Staged(faultUserBuild) {
			p.Printf("  display :    set the brightness\n")
		}
		return report(p, "  timeout :    override or restore the screen-off time")
	}
	if err := s.press(ctx, key); err != nil {
		return err
	}
	return report(p, done)
}

func (s *System) overrideTimeout(p *shell.Process) error {
	milliseconds, _ := strconv.Atoi(option(p.Args, "-o")) // The tool reads other words as 0.
	done := fmt.Sprintf("Override screen off time to %d", milliseconds)
	switch {
	case p.Arg(1) == "-r":
		milliseconds, done = 0, "Restore screen off time"
	case milliseconds <= 0:
		return report(p, done+" failed")
	}
	s.mu.Lock()
	s.timeoutOverride = milliseconds
	s.mu.Unlock()
	return report(p, done)
}

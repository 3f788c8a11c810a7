package health

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/phonefleet/phonefleet/internal/datadir"
)

const (
	pulseFile   = "host-status.json"
	pulseFormat = 1
	pulsePeriod = 5 * time.Second
	// pulseLife leaves room for a busy disk.
	pulseLife = 6 * pulsePeriod
)

// A Pulse is a file that a host keeps fresh, since it has no port at which it could be asked.
type Pulse struct {
	path      string
	heartbeat time.Duration
	latest    atomic.Pointer[pulseRecord]
	changed   chan struct{}
}

type pulseRecord struct {
	Format  int       `json:"format"`
	Written time.Time `json:"written"`
	// HeardUntil is when fleetd's last answer stops counting.
	HeardUntil time.Time `json:"heard_until,omitzero"`
	Problem    string    `json:"problem,omitempty"`
}

// KeepPulse writes the file in a data directory until stop is called, which removes it.
func KeepPulse(dataDir string, heartbeat time.Duration) (_ *Pulse, stop func()) {
	p := &Pulse{path: filepath.Join(dataDir, pulseFile), heartbeat: heartbeat, changed: make(chan struct{}, 1)}
	p.latest.Store(&pulseRecord{})
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		for told := false; ; {
			if err := p.write(); err != nil && !told {
				slog.Warn("`fleetctl health --host` will fail; choose a --data-dir that this host may write", "error", err)
				told = true
			}
			select {
			case <-ctx.Done():
				_ = os.Remove(p.path) // one that stays grows stale
				return
			case <-p.changed:
			case <-time.After(pulsePeriod):
			}
		}
	}()
	return p, func() {
		cancel()
		<-done
	}
}

// Heard notes that fleetd took an announcement. problem says why phones may be missing from it.
func (p *Pulse) Heard(problem string) {
	const missedHeartbeats = 3
	now := time.Now()
	before := p.latest.Swap(&pulseRecord{HeardUntil: now.Add(missedHeartbeats * p.heartbeat).UTC(), Problem: problem})
	if before.Problem != problem || now.After(before.HeardUntil) {
		select {
		case p.changed <- struct{}{}:
		default:
		}
	}
}

func (p *Pulse) write() error {
	record := *p.latest.Load()
	record.Format, record.Written = pulseFormat, time.Now().UTC()
	return datadir.WriteJSON(p.path, record)
}

// CheckPulse returns why the host with a data directory does not run or, unless liveOnly, cannot take work.
func CheckPulse(dataDir string, liveOnly bool) error {
	path := filepath.Join(dataDir, pulseFile)
	record, err := datadir.ReadJSON[pulseRecord](path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("no fleethost runs with the data directory %s; start it, or give its --data-dir", dataDir)
	case err != nil:
		return fmt.Errorf("%s is unreadable (%w); run this as fleethost's user", path, err)
	case record.Format > pulseFormat:
		return fmt.Errorf("%s was written by a newer fleethost; upgrade fleetctl", path)
	case time.Since(record.Written) > pulseLife:
		return fmt.Errorf("fleethost has shown no sign of life since %s; start it again", record.Written.Format(time.RFC3339))
	case liveOnly:
		return nil
	case record.Written.After(record.HeardUntil):
		return errors.New("fleetd does not hear this host; check that fleetd runs, and the network between them")
	case record.Problem != "":
		return errors.New(record.Problem)
	}
	return nil
}

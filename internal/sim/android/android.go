// Package android gives a handset the face of an Android phone: its shell
// commands, with their wording and exit codes, its UI Automator dumps, and the
// servers that automation tools install on it.
package android

import (
	"cmp"
	"context"
	"io"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/phonefleet/phonefleet/internal/sim/adb"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

const defaultAPI = 33

// Spec returns the hardware of the standard simulated Android phone.
func Spec(serial string) handset.Spec {
	return handset.Spec{
		Serial: serial, Platform: handset.Android, Maker: "Phonefleet", Model: "Sim Phone",
		Release: "13", API: defaultAPI, Build: "TQ3A.230901.001",
		Width: 1080, Height: 2400, Density: 420, Battery: 87,
	}
}

// System is the Android that runs on one handset.
type System struct {
	shell   *shell.Shell
	handset *handset.Handset
	files   *shell.Files
	api     int
	latency handset.Latency

	boot     boot
	installs installSessions
	// dumping is true while the stock tool is the phone's one automation client.
	dumping atomic.Bool

	mu sync.Mutex
	// server is the UiAutomator2 server, while it runs.
	server *automationServer
	// portalPort is 0 until Portal's HTTP server is switched on.
	portalPort int
	// logCleared holds, for each log buffer, the last entry that was cleared.
	logCleared map[string]int
}

// New boots Android on a handset.
func New(h *handset.Handset) *System {
	s := &System{
		handset: h, files: shell.NewFiles("/data/local/tmp", "/sdcard"),
		api: cmp.Or(h.Spec().API, defaultAPI), latency: h.Spec().Latency, logCleared: map[string]int{},
	}
	h.ProvideProc(s.files.Provide)
	s.shell = shell.New(s.files, s.programs())
	s.boot.id = h.BootID()
	h.OnChange(s.noticeReboot)
	return s
}

// Files is the phone's storage.
func (s *System) Files() *shell.Files { return s.files }

// Run runs a command line. An error means that it was cut off and has no status.
func (s *System) Run(ctx context.Context, line string, streams shell.Streams) (shell.Status, error) {
	if err := handset.Wait(ctx, s.latency.Command); err != nil {
		return 0, err
	}
	switch {
	case s.Strikes(faultBabble):
		return 0, babble(ctx, streams.Stdout)
	case s.Strikes(faultEmptyReply):
		streams.Stdout, streams.Stderr = io.Discard, io.Discard
		if streams.Terminal != nil {
			streams.Terminal = io.Discard
		}
	}
	return s.shell.Run(ctx, line, streams)
}

func babble(ctx context.Context, to io.Writer) error {
	chatter := []byte(strings.Repeat("E/libsensor: poll() failed (Bad file descriptor), retrying\n", 512))
	for ctx.Err() == nil {
		if _, err := to.Write(chatter); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// Port finds the server that listens on one of the phone's TCP ports.
func (s *System) Port(port int) (adb.Service, bool) {
	if server := s.runningServer(); server != nil && port == automationPort {
		return serveHTTP(server.life, server.handler), true
	}
	if s.portalListensOn(port) {
		return serveHTTP(context.Background(), s.portalRoutes()), true
	}
	return nil, false
}

// Staged reports whether a fault is staged, and uses nothing up.
func (s *System) Staged(fault string) bool { return s.handset.Staged(fault) }

// Strikes reports whether a fault is staged, and uses up one of its times.
func (s *System) Strikes(fault string) bool { return s.handset.Strikes(fault) }

// Clear ends a fault.
func (s *System) Clear(fault string) { s.handset.Clear(fault) }

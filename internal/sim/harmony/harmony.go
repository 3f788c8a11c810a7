// Package harmony gives a handset the face of a HarmonyOS phone: its shell
// commands, with their wording and exit codes, and its uitest layouts.
package harmony

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/hdc"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

const (
	defaultAPI = 12
	// newerAPI is where this simulator starts to use the newer spellings.
	newerAPI = 18
	tempDir  = "/data/local/tmp"
)

// Spec returns the hardware of the standard simulated HarmonyOS phone.
func Spec(serial string) handset.Spec {
	return handset.Spec{
		Serial: serial, Platform: handset.Harmony, Maker: "Phonefleet", Model: "Sim Harmony", Release: "5.0.0", API: defaultAPI,
		Build: "5.0.0.102", Width: 1260, Height: 2720, Density: 520, Battery: 87,
	}
}

// System is the HarmonyOS that runs on one handset.
type System struct {
	handset *handset.Handset
	spec    handset.Spec
	files   *shell.Files
	shell   *shell.Shell

	mu sync.Mutex
	// uptime ends at the next reboot. The phone is away until upAt.
	uptime   context.Context
	shutDown context.CancelFunc
	upAt     time.Time
	bootID   string
	// uitestRun is the uitest command under way, if any.
	uitestRun *uitestRun
	// lastFrame is what the display showed before it went dark.
	lastFrame handset.Screen
	// keyboardHiddenFor names the field whose keyboard was put away.
	keyboardHiddenFor string
	clipboard         string
	timeoutOverride   int
}

// New boots HarmonyOS on a handset.
func New(h *handset.Handset) *System {
	s := &System{handset: h, spec: h.Spec(), files: shell.NewFiles(tempDir), lastFrame: h.Screen(), bootID: h.BootID()}
	s.spec.API = cmp.Or(s.spec.API, defaultAPI)
	s.uptime, s.shutDown = context.WithCancel(context.Background())
	h.ProvideProc(s.files.Provide)
	programs := map[string]shell.Program{
		"snapshot_display": s.snapshotDisplay, "aa": s.aa, "bm": s.bm, "atm": s.atm, "cem": s.cem, "power-shell": s.powerShell,
		"hidumper": s.hidumper, "ifconfig": s.ifconfig, "param": s.param, "hilog": s.hilog, "df": s.df, "reboot": s.reboot, "pidof": s.pidof, "date": date,
	}
	for name, program := range programs {
		programs[name] = s.optional(name, program)
	}
	programs["uitest"] = s.uitest
	s.shell = shell.New(s.files, programs)
	h.OnChange(s.noticeReboot)
	return s
}

// optional makes a program one that a minimal phone lacks.
func (s *System) optional(name string, program shell.Program) shell.Program {
	return func(ctx context.Context, p *shell.Process) error {
		if s.Strikes(faultMinimal) {
			return p.NotFound(name)
		}
		return program(ctx, p)
	}
}

// Run runs a command line. An error means that it was cut off and has no status.
func (s *System) Run(ctx context.Context, line string, streams shell.Streams) (shell.Status, error) {
	if err := handset.Wait(ctx, s.spec.Latency.Command); err != nil {
		return 0, err
	}
	return s.shell.Run(ctx, line, streams)
}

// Serial is the phone's key on USB.
func (s *System) Serial() string { return s.spec.Serial }

// Files is the phone's storage.
func (s *System) Files() *shell.Files { return s.files }

// Strikes reports whether a fault is staged, and uses one strike up.
func (s *System) Strikes(fault string) bool { return s.handset.Strikes(fault) }

// ClearFault undoes the staging of a fault.
func (s *System) ClearFault(fault string) { s.handset.Clear(fault) }

// acted is the end of every action: the point at which the link can be lost.
func (s *System) acted(p *shell.Process, success string) error {
	if s.Strikes(faultLinkLost) {
		return hdc.ErrLinkLost
	}
	return report(p, success)
}

// report prints the outcome of a command that exits 0 whatever the outcome.
func report(p *shell.Process, lines ...string) error {
	p.Printf("%s\n", strings.Join(lines, "\n"))
	return nil
}

// cutOff reports whether a handset's error leaves nobody to answer.
func cutOff(ctx context.Context, err error) bool {
	return err != nil && (ctx.Err() != nil || errors.Is(err, handset.ErrInputLost))
}

// option returns the argument after the first of the flags, or "".
func option(args []string, flags ...string) string {
	at := slices.IndexFunc(args, func(arg string) bool { return slices.Contains(flags, arg) })
	if at < 0 || at+1 == len(args) {
		return ""
	}
	return args[at+1]
}

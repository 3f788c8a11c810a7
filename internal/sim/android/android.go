// Package android gives a handset the face of an Android 13 phone: its shell
// commands, with their wording and exit codes, and its UI Automator dumps.
package android

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

const (
	productName = "sim_phone"
	deviceName  = "simphone"
)

// Spec returns the hardware of the standard simulated Android phone.
func Spec(serial string) handset.Spec {
	return handset.Spec{
		Serial: serial, Maker: "Phonefleet", Model: "Sim Phone", Release: "13", Build: "TQ3A.230901.001",
		Width: 1080, Height: 2400, Density: 420, Battery: 87,
	}
}

// System is the Android that runs on one handset.
type System struct {
	*shell.Shell
	handset    *handset.Handset
	files      *shell.Files
	properties map[string]string
	dumping    atomic.Bool
}

// New boots Android on a handset.
func New(h *handset.Handset) *System {
	s := &System{handset: h, files: shell.NewFiles("/data/local/tmp", "/sdcard"), properties: properties(h.Spec())}
	s.Shell = shell.New(s.files, map[string]shell.Program{
		"uiautomator": s.uiautomator, "screencap": s.screencap, "input": s.input,
		"am": s.am, "monkey": s.monkey, "pm": s.pm, "cmd": s.cmd,
		"getprop": s.getprop, "dumpsys": s.dumpsys, "wm": s.wm, "settings": s.settings, "svc": s.svc,
		"df": df, "date": date, "id": id,
	})
	return s
}

// Files is the phone's storage.
func (s *System) Files() *shell.Files { return s.files }

// Property returns a system property, or "" if it is not set.
func (s *System) Property(name string) string { return s.properties[name] }

func properties(spec handset.Spec) map[string]string {
	return map[string]string{
		"ro.serialno":              spec.Serial,
		"ro.boot.serialno":         spec.Serial,
		"ro.product.brand":         spec.Maker,
		"ro.product.manufacturer":  spec.Maker,
		"ro.product.model":         spec.Model,
		"ro.product.name":          productName,
		"ro.product.device":        deviceName,
		"ro.product.locale":        "en-US",
		"ro.product.cpu.abi":       "arm64-v8a",
		"ro.product.cpu.abilist":   "arm64-v8a,armeabi-v7a,armeabi",
		"ro.build.id":              spec.Build,
		"ro.build.type":            "user",
		"ro.build.version.release": spec.Release,
		"ro.build.version.sdk":     "33",
		"ro.build.fingerprint":     spec.Maker + "/" + productName + "/" + deviceName + ":" + spec.Release + "/" + spec.Build + "/1:user/release-keys",
		"persist.sys.timezone":     "GMT",
		"sys.boot_completed":       "1",
	}
}

func (s *System) getprop(_ context.Context, p *shell.Process) error {
	if len(p.Args) == 0 {
		for _, name := range slices.Sorted(maps.Keys(s.properties)) {
			p.Printf("[%s]: [%s]\n", name, s.properties[name])
		}
		return nil
	}
	value, ok := s.properties[p.Arg(0)]
	if !ok {
		value = p.Arg(1)
	}
	p.Printf("%s\n", value)
	return nil
}

func (s *System) cmd(ctx context.Context, p *shell.Process) error {
	if len(p.Args) == 0 {
		return p.Fail(20, "cmd: No service specified; use -l to list all running services. Use -w to start and wait for a service.")
	}
	services := map[string]shell.Program{"package": s.pm, "activity": s.am, "settings": s.settings, "window": s.wm, "input": s.input}
	service, ok := services[p.Arg(0)]
	if !ok {
		return p.Fail(20, "cmd: Can't find service: %s", p.Arg(0))
	}
	p.Args = p.Args[1:]
	return service(ctx, p)
}

func (s *System) wm(_ context.Context, p *shell.Process) error {
	switch spec := s.handset.Spec(); {
	case len(p.Args) > 1:
		return p.Fail(255, "Error: changing the display is not simulated")
	case p.Arg(0) == "size":
		p.Printf("Physical size: %dx%d\n", spec.Width, spec.Height)
	case p.Arg(0) == "density":
		p.Printf("Physical density: %d\n", spec.Density)
	case p.Arg(0) != "dismiss-keyguard":
		return unknownCommand(p)
	}
	return nil
}

func unknownCommand(p *shell.Process) error { return p.Fail(255, "Unknown command: %s", p.Arg(0)) }

// exception fails as a system service does when a command throws.
func exception(p *shell.Process, command, thrown string) error {
	return p.Fail(255, "\nException occurred while executing '%s':\njava.lang.%s\n\tat android.os.ShellCommand.exec(ShellCommand.java:38)", command, thrown)
}

func df(_ context.Context, p *shell.Process) error {
	p.Printf("Filesystem       1K-blocks     Used Available Use%% Mounted on\n")
	p.Printf("/dev/block/dm-5  125000000 31250000  93750000  25%% /data\n")
	return nil
}

func date(_ context.Context, p *shell.Process) error {
	switch now := time.Now().UTC(); p.Arg(0) {
	case "":
		p.Printf("%s\n", now.Format("Mon Jan _2 15:04:05 GMT 2006"))
	case "+%s":
		p.Printf("%d\n", now.Unix())
	default:
		return p.Fail(1, "date: bad date '%s'", p.Arg(0))
	}
	return nil
}

func id(_ context.Context, p *shell.Process) error {
	p.Printf("uid=2000(shell) gid=2000(shell) groups=2000(shell) context=u:r:shell:s0\n")
	return nil
}

package harmony

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

const maxListedFaults = 100

func (s *System) hidumper(_ context.Context, p *shell.Process) error {
	// A service's own options are all in the one argument after -a.
	wanted, args := option(p.Args, "-s"), strings.Fields(option(p.Args, "-a"))
	p.Printf("\n-------------------------------[ability]-------------------------------\n\n")
	for _, service := range []struct {
		name, id string
		dump     func(*shell.Process, []string)
	}{
		{"PowerManagerService", "3301", s.dumpPower}, {"BatteryService", "3302", s.dumpBattery},
		{"RenderService", "10", s.dumpScreens}, {"DisplayManagerService", "4607", s.dumpDisplay},
		{"ScreenlockService", "3704", s.dumpLock}, {"HiviewService", "1201", s.dumpFaults},
		{"DisplayPowerManagerService", "3308", s.dumpBrightness}, {"WifiDevice", "1120", s.dumpWiFi}, {"TelephonyStateRegistryService", "4009", s.dumpTelephony},
		{"NetConnManager", "1151", s.dumpConnection},
	} {
		if wanted == service.name || wanted == service.id {
			p.Printf("\n%[1]s%[2]s%[1]s\n", strings.Repeat("-", 34), service.name)
			service.dump(p, args)
		}
	}
	return nil
}

// dumpPower names every state in its history, whichever is current.
func (s *System) dumpPower(p *shell.Process, args []string) {
	if !slices.Contains(args, "-s") && !slices.Contains(args, "-a") {
		p.Printf("Power manager dump options:\n  [-h] [-a] [-s]\n")
		return
	}
	state, override := "AWAKE", ""
	if s.handset.Screen().Asleep {
		state = "SLEEP"
	}
	s.mu.Lock()
	if s.timeoutOverride > 0 {
		override = fmt.Sprintf("  OverrideTimeout=%dms", s.timeoutOverride)
	}
	s.mu.Unlock()
	p.Printf("POWER STATE DUMP:\nCurrent State: %s  Reason: 1  Time: 52108\nScreenOffTime: Timeout=30000ms%s\nDUMP EACH STATES:\n", state, override)
	for _, past := range []string{"AWAKE", "INACTIVE", "SLEEP", "DIM"} {
		p.Printf("State: %s   Reason: INIT   Time: 0\n   Failure: INIT   Reason:    From: AWAKE   Time: 0\n\n", past)
	}
}

func (s *System) dumpBattery(p *shell.Process, args []string) {
	if !slices.Contains(args, "-i") {
		p.Printf("Usage:\n      -h: dump help\n      -i: dump battery info\n")
		return
	}
	vitals := s.handset.Vitals()
	var status, plugged int
	if vitals.Charging {
		status, plugged = 1, 2
		if vitals.Battery == 100 {
			status = 3
		}
	}
	p.Printf("Current time: %s\ncapacity: %d \nbatteryLevel: 2 \nchargingStatus: %d \nhealthState: 1 \npluggedType: %d \n",
		time.Now().UTC().Format("2006-01-02 15:04:05.000"), vitals.Battery, status, plugged)
	p.Printf("voltage: 4200000 \npresent: 1 \ntechnology: Li-poly \ntemperature: %.0f \nchargeType: 1 \n", vitals.Celsius*10)
}

func (s *System) dumpScreens(p *shell.Process, args []string) {
	if !slices.Contains(args, "screen") {
		p.Printf("------Graphic2D--RenderSerice ------\nUsage:\n h |help text for the tool\nscreen |dump all screen infomation in the system\n")
		return
	}
	line := "screen[%[1]d]: id=%[1]d, powerstatus=POWER_STATUS_%[2]s, backlight=51, screenType=EXTERNAL_TYPE, " +
		"render size: %[3]s, physical screen resolution: %[3]s, isvirtual=false, skipFrameInterval_:1\n"
	if s.spec.API >= newerAPI || s.Strikes(faultNewSpelling) {
		line = "screen[%[1]d]: id=%[1]d, powerStatus=POWER_STATUS_%[2]s, backlight=51, screenType=EXTERNAL_TYPE, " +
			"render resolution=%[3]s, physical resolution=%[3]s, isVirtual=false, skipFrameInterval=1\n"
	}
	panel, power, size := 0, "ON", fmt.Sprintf("%dx%d", s.spec.Width, s.spec.Height)
	if s.handset.Screen().Asleep {
		power = "OFF"
	}
	if s.starting() {
		size = "0x0"
	}
	p.Printf("-- ScreenInfo\n")
	if s.Strikes(faultFoldable) {
		p.Printf(line, panel, "OFF", "2224x2496")
		panel++
	}
	p.Printf(line, panel, power, size)
	p.Printf("\n  supportedMode[0]: %[1]s, refreshrate=60\n  activeMode: %[1]s, refreshrate=60\n", size)
}

func (s *System) dumpDisplay(p *shell.Process, _ []string) {
	p.Printf("---------------- Screen ID: 0 ----------------\n[SCREEN PROPERTY]\n%-30s0\n%-30s%g\n%-30s0, 0, %d, %d,\n",
		"Rotation:", "Density:", float64(s.spec.Density)/160, "Bounds<L,T,W,H>:", s.spec.Width, s.spec.Height)
}

func (s *System) dumpLock(p *shell.Process, _ []string) {
	screen := s.handset.Screen()
	p.Printf(" * screenLocked  \t\t%t\t\twhether there is lock screen status\n", screen.Locked)
	p.Printf(" * screenState  \t\t%t\t\tscreen on / off status\n", !screen.Asleep)
}

var faultKinds = map[handset.CrashKind]string{handset.Exception: "jscrash", handset.Native: "cppcrash", handset.ANR: "appfreeze"}

// faultNames returns the name in the plain list, and the file's own name.
func faultNames(crash handset.Crash) (short, file string) {
	at := crash.At.UTC()
	short = fmt.Sprintf("%s-%s-%d-%s", faultKinds[crash.Kind], crash.Package, userID(crash.Package), at.Format("20060102150405"))
	return short, fmt.Sprintf("%s%03d.log", short, at.Nanosecond()/1e6)
}

func (s *System) dumpFaults(p *shell.Process, args []string) {
	if option(args, "-p") != "Faultlogger" {
		p.Printf("Target plugin with name: is not available.\n")
		return
	}
	wanted, bundle := option(args, "-f"), option(args, "-m")
	var names []string
	for _, crash := range slices.Backward(s.handset.Crashes()) {
		switch short, file := faultNames(crash); {
		case wanted == short, wanted == file:
			s.printFault(p, crash)
			return
		case bundle != "" && bundle != crash.Package:
		case slices.Contains(args, "-LogSuffixWithMs"):
			names = append(names, file+"\n")
		default:
			names = append(names, short+"\n")
		}
	}
	if wanted != "" {
		p.Printf("Fail to dump the log.\n")
		return
	}
	p.Printf("Fault log list:\n******\n%s******\n", strings.Join(names[:min(len(names), maxListedFaults)], ""))
	if len(names) == 0 {
		p.Printf("No fault log exist.\n")
	}
}

func (s *System) printFault(p *shell.Process, crash handset.Crash) {
	p.Printf("Generated by HiviewDFX@OpenHarmony\n%s\nDevice info:%s\nModule name:%s\nTimestamp:%s\nPid:%d\nUid:%d\n",
		strings.Repeat("=", 64), s.spec.Model, crash.Package, crash.At.UTC().Format("2006-01-02 15:04:05.000"), crash.PID, userID(crash.Package))
	p.Printf(map[handset.CrashKind]string{
		handset.Exception: "Reason:Error\nError name:Error\nError message:%s\nStacktrace:\n    at onClick (entry/src/main/ets/pages/Index.ets:42:9)\n",
		handset.Native:    "Reason:Signal:SIGSEGV(SEGV_MAPERR)@0x0000000000000000\nLastFatalMessage:%s\nFault thread info:\n#00 pc 0000000000001a2c libentry.so\n",
		handset.ANR:       "Reason:THREAD_BLOCK_6S\nMSG = %s\n",
	}[crash.Kind], crash.Reason)
}

package android

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

const (
	noiseBefore = "WARNING: linker: /system/vendor/lib64/libperf_client.so: unused DT entry: type 0x6ffffffe arg 0x1a24\n"
	noiseAfter  = "open: Permission denied\n[ro.vendor.perf]: Access denied finding property\n"
)

// tool is a program, or a system service's shell command, and what it needs.
type tool struct {
	run shell.Program
	// since is the API level that brought it.
	since int
	// service is the system service that does its work.
	service string
	// essential tools are all that a minimal phone has.
	essential bool
}

func (s *System) programs() map[string]shell.Program {
	programs := map[string]shell.Program{}
	for name, t := range map[string]tool{
		"uiautomator":  {run: s.uiautomator, essential: true},
		"input":        {run: s.input, service: "input", essential: true},
		"screencap":    {run: s.screencap},
		"screenrecord": {run: s.screenrecord},
		"am":           {run: s.am, service: "activity"},
		"monkey":       {run: s.monkey, service: "activity"},
		"content":      {run: s.content, service: "activity"},
		"pm":           {run: s.pm, service: "package"},
		"wm":           {run: s.wm, service: "window"},
		"settings":     {run: s.settings, service: "settings"},
		"ime":          {run: s.ime, service: "input_method"},
		"cmd":          {run: s.cmd, since: 24},
		"svc":          {run: s.svc},
		"media":        {run: s.media, since: 26},
		"dumpsys":      {run: s.dumpsys},
		"getprop":      {run: s.getprop},
		"getevent":     {run: s.getevent},
		"logcat":       {run: s.logcat},
		"reboot":       {run: s.reboot},
		"ps":           {run: s.ps},
		"pidof":        {run: s.pidof, since: 23},
		"pgrep":        {run: s.pgrep, since: 23},
		"pkill":        {run: s.pkill, since: 23},
		"df":           {run: s.df},
		"date":         {run: date},
		"id":           {run: id},
		"ip":           {run: s.ip},
	} {
		programs[name] = func(ctx context.Context, p *shell.Process) error { return s.runTool(ctx, p, name, t) }
	}
	return programs
}

func (s *System) runTool(ctx context.Context, p *shell.Process, name string, t tool) error {
	if s.api < t.since || !t.essential && s.Staged(faultMinimal) || name == "screenrecord" && s.Staged(faultNoScreenrecord) {
		return p.NotFound(name)
	}
	if s.Strikes(faultNoiseBefore) {
		p.Printf(noiseBefore)
	}
	if s.Strikes(faultNoiseAfter) {
		defer p.Printf(noiseAfter)
	}
	if t.service != "" && !s.serviceAnswers(t.service) {
		return noService(p, t.service)
	}
	return t.run(ctx, p)
}

func (s *System) cmd(ctx context.Context, p *shell.Process) error {
	if p.Arg(0) == "-w" {
		p.Args = p.Args[1:]
	}
	if len(p.Args) == 0 {
		return p.Fail(20, "cmd: No service specified; use -l to list all running services. Use -w to start and wait for a service.")
	}
	t, ok := map[string]tool{
		"statusbar": {run: s.statusbar, since: 26},
		"package":   {run: s.pm}, "activity": {run: s.am}, "settings": {run: s.settings, since: 26}, "window": {run: s.wm, since: 28},
		"input": {run: s.input, since: 31}, "input_method": {run: s.ime, since: 28},
		"wifi": {run: s.wifi, since: 30}, "bluetooth_manager": {run: s.bluetooth, since: 30},
		"connectivity": {run: s.connectivity, since: 30}, "notification": {run: s.notification, since: 28},
		"media_session": {run: s.mediaSession, since: 30}, "clipboard": {},
		"vibrator":         {run: s.vibrate("vibrator", "vibrate", s.api < 31), since: 26},
		"vibrator_manager": {run: s.vibrate("vibrator_manager", "synced oneshot", s.api >= 31)},
	}[p.Arg(0)]
	switch {
	case !ok || !s.serviceAnswers(p.Arg(0)):
		return noService(p, p.Arg(0))
	case t.run == nil || s.api < t.since:
		return p.Fail(0, "No shell command implementation.")
	}
	p.Args = p.Args[1:]
	return t.run(ctx, p)
}

func noService(p *shell.Process, service string) error {
	return p.Fail(20, "cmd: Can't find service: %s", service)
}

func unknownCommand(p *shell.Process) error { return p.Fail(255, "Unknown command: %s", p.Arg(0)) }

// exception fails as a system service does when a command throws.
func exception(p *shell.Process, command, thrown string) error {
	return p.Fail(255, "\nException occurred while executing '%s':\njava.lang.%s\n\tat android.os.ShellCommand.exec(ShellCommand.java:38)", command, thrown)
}

// killed ends a tool whose own process died.
func killed(p *shell.Process) error { return p.Fail(137, "Killed") }

// hang waits for the client to give up.
func hang(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func (s *System) df(_ context.Context, p *shell.Process) error {
	vitals := s.handset.Vitals()
	total, free := max(1, vitals.StorageTotal>>10), vitals.StorageFree>>10
	if s.api >= 23 {
		p.Printf("Filesystem       1K-blocks     Used Available Use%% Mounted on\n")
		p.Printf("/dev/block/dm-5  %9d %8d %9d %3d%% /data\n", total, total-free, free, 100*(total-free)/total)
		return nil
	}
	// The old tool knows no options, and takes each for a path.
	p.Printf("Filesystem               Size     Used     Free   Blksize\n")
	for _, option := range parseOptions(p.Args).names() {
		_ = p.Fail(0, "%s: No such file or directory", option)
	}
	gigabytes := func(kilobytes int64) string { return fmt.Sprintf("%.1fG", float64(kilobytes)/(1<<20)) }
	p.Printf("/data                %8s %8s %8s   4096\n", gigabytes(total), gigabytes(total-free), gigabytes(free))
	return nil
}

func date(_ context.Context, p *shell.Process) error {
	now, operand := time.Now().UTC(), parseOptions(p.Args).operand(0)
	format, ok := strings.CutPrefix(operand, "+")
	switch {
	case operand == "":
		p.Printf("%s\n", now.Format("Mon Jan _2 15:04:05 GMT 2006"))
	case !ok:
		return p.Fail(1, "date: cannot set date: Operation not permitted")
	default:
		nanoseconds := fmt.Sprintf("%09d", now.Nanosecond())
		fields := []string{"%%", "%", "%s", strconv.FormatInt(now.Unix(), 10), "%N", nanoseconds, "%3N", nanoseconds[:3], "%Z", "GMT"}
		for field, layout := range map[string]string{
			"%Y": "2006", "%m": "01", "%d": "02", "%H": "15", "%M": "04", "%S": "05", "%F": time.DateOnly, "%T": time.TimeOnly, "%z": "-0700",
		} {
			fields = append(fields, field, now.Format(layout))
		}
		p.Printf("%s\n", strings.NewReplacer(fields...).Replace(format))
	}
	return nil
}

func id(_ context.Context, p *shell.Process) error {
	p.Printf("uid=2000(shell) gid=2000(shell) groups=2000(shell) context=u:r:shell:s0\n")
	return nil
}

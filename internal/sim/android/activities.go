package android

import (
	"context"
	"strings"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

func (s *System) am(ctx context.Context, p *shell.Process) error {
	switch p.Arg(0) {
	case "start", "start-activity":
		return s.startActivity(ctx, p)
	case "broadcast":
		return s.broadcast(ctx, p)
	case "instrument":
		return s.instrument(ctx, p)
	case "force-stop":
		pkg := parseIntent(p.Args[1:]).pkg
		s.handset.Stop(pkg)
		s.stopServerOf(pkg)
	case "crash":
		// Nothing is said of an app that is not running.
		_ = s.handset.Crash(parseIntent(p.Args[1:]).pkg, handset.Exception, "android.app.RemoteServiceException: shell-induced crash")
	case "get-current-user":
		p.Printf("0\n")
	default:
		return unknownCommand(p)
	}
	return nil
}

func (s *System) open(ctx context.Context, target activity) (resumed bool, err error) {
	if err := handset.Wait(ctx, s.latency.Launch); err != nil {
		return false, err
	}
	if target.link != "" {
		return false, s.handset.OpenLink(ctx, target.link)
	}
	return s.handset.Launch(ctx, target.app, target.page)
}

// startActivity exits 0 when nothing could be started, as Android does.
func (s *System) startActivity(ctx context.Context, p *shell.Process) error {
	in := parseIntent(p.Args[1:])
	switch {
	case in.action == "" && in.component == "" && in.data == "":
		return exception(p, "start", "IllegalArgumentException: No intent supplied")
	case in.component != "" && !strings.Contains(in.component, "/"):
		return exception(p, "start", "IllegalArgumentException: Bad component name: "+in.component)
	}
	if dials(in) && !s.Staged(faultActivityMissing) {
		return s.dial(ctx, p, in)
	}
	if serve := s.builtinFor(in); serve != nil {
		return s.startBuiltin(ctx, p, in, serve)
	}
	found := s.resolve(in)
	if s.Strikes(faultActivityMissing) {
		if len(found) > 0 {
			in.component = found[0].component()
		}
		found = nil
	}
	if len(found) > 0 && in.has("-S") {
		p.Printf("Stopping: %s\n", found[0].app.ID)
	}
	p.Printf("Starting: %s\n", in)
	switch {
	case len(found) == 0 && in.component != "":
		return p.Fail(0, "Error type 3\nError: Activity class {%s} does not exist.", qualified(in.component))
	case len(found) == 0:
		return p.Fail(0, "Error: Activity not started, unable to resolve %s", in)
	}
	target := found[0]
	if in.has("-S") || in.has("--activity-clear-task") {
		s.handset.Stop(target.app.ID)
	}
	resumed, err := s.open(ctx, target)
	if err != nil {
		return err
	}
	state := "COLD"
	if resumed {
		state = "HOT"
		p.Printf("Warning: Activity not started, its current task has been brought to the front\n")
	}
	if in.has("-W") {
		p.Printf("Status: ok\nLaunchState: %s\nActivity: %s\nTotalTime: 214\nWaitTime: 219\nComplete\n", state, target.component())
	}
	return nil
}

func (s *System) monkey(ctx context.Context, p *shell.Process) error {
	if len(p.Args) == 0 || p.Args[len(p.Args)-1] != "1" {
		return p.Fail(255, "** Error: only a count of 1, which launches an app, is simulated")
	}
	for _, arg := range p.Args {
		p.Printf("  bash arg: %s\n", arg)
	}
	in := parseIntent(p.Args[:len(p.Args)-1])
	in.action = actionMain
	found := s.resolve(in)
	if len(found) == 0 {
		p.Printf("** No activities found to run, monkey aborted.\n")
		return shell.Status(252)
	}
	if _, err := s.open(ctx, found[0]); err != nil {
		return err
	}
	p.Printf("Events injected: 1\n## Network stats: elapsed time=18ms (0ms mobile, 0ms wifi, 18ms not connected)\n")
	if s.Strikes(faultMonkeyFails) {
		return p.Fail(251, "** SYS_KEYS has no physical keys but with factor 2.0%%.")
	}
	// The tool thaws the rotation as it ends, whatever that was before.
	return s.putSetting(p, "accelerometer_rotation", "1")
}

func (s *System) resolveActivity(p *shell.Process, in intent) {
	if found := s.resolve(in); len(found) > 0 {
		printActivity(p, in, found[0], "")
	} else {
		p.Printf("No activity found\n")
	}
}

func (s *System) queryActivities(p *shell.Process, in intent) {
	found := s.resolve(in)
	switch {
	case len(found) == 0:
		p.Printf("No activities found\n")
	case in.has("--components"):
		for _, a := range found {
			printActivity(p, in, a, "")
		}
	default:
		p.Printf("%d activities found:\n", len(found))
		for i, a := range found {
			p.Printf("  Activity #%d:\n", i)
			printActivity(p, in, a, "    ")
		}
	}
}

func printActivity(p *shell.Process, in intent, a activity, indent string) {
	if !in.has("--components") {
		p.Printf("%spriority=0 preferredOrder=0 match=0x108000 specificIndex=-1 isDefault=true\n", indent)
	}
	if in.has("--components") || in.has("--brief") {
		p.Printf("%s%s\n", indent, a.component())
		return
	}
	p.Printf("%[1]sActivityInfo:\n%[1]s  name=%[2]s%[3]s\n%[1]s  packageName=%[2]s\n%[1]s  enabled=true exported=true\n",
		indent, a.app.ID, mainClass(a.app.ID))
}

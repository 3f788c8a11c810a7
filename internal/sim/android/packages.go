package android

import (
	"context"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

// systemPackages are installed but have nothing to launch.
var systemPackages = []string{"android", "com.android.providers.settings", "com.android.shell", "com.android.systemui"}

func (s *System) am(ctx context.Context, p *shell.Process) error {
	switch p.Arg(0) {
	case "start", "start-activity":
		return s.startActivity(ctx, p)
	case "force-stop":
		s.handset.Stop(parseIntent(p.Args[1:]).pkg)
	case "get-current-user":
		p.Printf("0\n")
	default:
		return unknownCommand(p)
	}
	return nil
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
	found := s.resolve(in)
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
	resumed, err := s.handset.Launch(ctx, target.app, target.page)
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
	if _, err := s.handset.Launch(ctx, found[0].app, ""); err != nil {
		return err
	}
	p.Printf("Events injected: 1\n## Network stats: elapsed time=18ms (0ms mobile, 0ms wifi, 18ms not connected)\n")
	return nil
}

func (s *System) pm(_ context.Context, p *shell.Process) error {
	if len(p.Args) == 0 {
		return unknownCommand(p)
	}
	switch in := parseIntent(p.Args[1:]); p.Arg(0) {
	case "list":
		return s.listPackages(p)
	case "path":
		if !slices.Contains(s.packages(), in.pkg) {
			return shell.Status(1)
		}
		p.Printf("package:%s\n", apkPath(in.pkg))
	case "clear":
		return s.clearData(p, in.pkg)
	case "resolve-activity":
		if found := s.resolve(in); len(found) > 0 {
			printActivity(p, in, found[0], "")
		} else {
			p.Printf("No activity found\n")
		}
	case "query-activities":
		s.queryActivities(p, in)
	default:
		return unknownCommand(p)
	}
	return nil
}

func (s *System) packages() []string {
	names := slices.Clone(systemPackages)
	for _, app := range append(s.handset.Apps(), s.handset.Home()) {
		names = append(names, app.ID)
	}
	return names
}

func apkPath(pkg string) string { return "/system/priv-app/" + pkg + "/base.apk" }

func (s *System) listPackages(p *shell.Process) error {
	if p.Arg(1) != "packages" {
		return p.Fail(255, "Error: unknown list type '%s'", p.Arg(1))
	}
	flags := p.Args[2:]
	// Every package is an enabled system package.
	if slices.Contains(flags, "-3") || slices.Contains(flags, "-d") {
		return nil
	}
	filter := parseIntent(slices.DeleteFunc(slices.Clone(flags), func(arg string) bool { return len(arg) == 2 && arg[0] == '-' })).pkg
	for _, pkg := range s.packages() {
		switch {
		case !strings.Contains(pkg, filter):
		case slices.Contains(flags, "-f"):
			p.Printf("package:%s=%s\n", apkPath(pkg), pkg)
		default:
			p.Printf("package:%s\n", pkg)
		}
	}
	return nil
}

// clearData leaves the system's settings alone: they are not the data of the
// app that edits them.
func (s *System) clearData(p *shell.Process, pkg string) error {
	app, ok := s.handset.App(pkg)
	if !ok {
		return p.Fail(1, "Failed")
	}
	s.handset.Stop(pkg)
	for key, value := range app.Defaults {
		if namespaceOf(key) == "" && key != "factory_reset" {
			if err := s.handset.SetSetting(key, value); err != nil {
				return p.Fail(1, "Failed")
			}
		}
	}
	p.Printf("Success\n")
	return nil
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

package android

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

const (
	workProfile = "10"
	lockedUser  = "150"

	lockedUserRefusal = "SecurityException: Shell does not have permission to access user " + lockedUser
	grantRefusal      = "SecurityException: grantRuntimePermission: Neither user 2000 nor current process has android.permission.GRANT_RUNTIME_PERMISSIONS."
	internet          = "android.permission.INTERNET"
)

// systemPackages are installed but have nothing to launch.
var systemPackages = []string{"android", "com.android.providers.settings", "com.android.shell", systemUI, "com.android.inputmethod.latin"}

func (s *System) pm(ctx context.Context, p *shell.Process) error {
	if len(p.Args) == 0 {
		return unknownCommand(p)
	}
	verb, o := p.Arg(0), parseOptions(p.Args[1:], "--user", "-S", "-i", "--abi", "--install-reason")
	if o.value("--user") == lockedUser && s.Staged(faultSeveralUsers) {
		return exception(p, verb, lockedUserRefusal)
	}
	if s.api < map[string]int{"resolve-activity": 24, "query-activities": 24, "grant": 23, "revoke": 23}[verb] {
		return p.Fail(1, "Error: unknown command '%s'", verb)
	}
	switch verb {
	case "list":
		return s.list(p, o)
	case "path":
		app := s.findPackage(o.operand(0), o)
		if app == nil {
			return shell.Status(1)
		}
		p.Printf("package:%s\n", apkPath(app))
	case "clear":
		return s.clearData(ctx, p, o.operand(0))
	case "grant", "revoke":
		return s.permit(p, o.operand(0), o.operand(1))
	case "install":
		return s.install(ctx, p, o)
	case "install-create", "install-write", "install-commit", "install-abandon":
		return s.installInParts(ctx, p, o)
	case "uninstall":
		return s.uninstall(ctx, p, o.operand(0))
	case "resolve-activity":
		s.resolveActivity(p, parseIntent(p.Args[1:]))
	case "query-activities":
		s.queryActivities(p, parseIntent(p.Args[1:]))
	default:
		return unknownCommand(p)
	}
	return nil
}

// packages lists what the user named by --user has. Only the first has more than the system's own.
func (s *System) packages(o options) []*handset.App {
	var all []*handset.App
	for _, id := range systemPackages {
		all = append(all, &handset.App{ID: id, Version: s.api})
	}
	all = append(all, s.handset.Installed()...)
	return slices.DeleteFunc(all, func(app *handset.App) bool { return app.Removable && o.value("--user") == workProfile })
}

func (s *System) findPackage(id string, o options) *handset.App {
	for _, app := range s.packages(o) {
		if app.ID == id {
			return app
		}
	}
	return nil
}

func (s *System) installed(id string) bool {
	_, ok := s.handset.App(id)
	return ok
}

// apkPath holds equals signs for an installed app, as real ones do.
func apkPath(app *handset.App) string {
	if !app.UpdatedAt.IsZero() { // each install gets a folder of its own
		return fmt.Sprintf("/data/app/~~c2ltcGhvbmU==/%s-%x==/base.apk", app.ID, app.UpdatedAt.UnixNano())
	}
	if app.Removable {
		return "/data/app/~~c2ltcGhvbmU==/" + app.ID + "-YXBw==/base.apk"
	}
	return "/system/priv-app/" + app.ID + "/base.apk"
}

func (s *System) list(p *shell.Process, o options) error {
	switch o.operand(0) {
	case "packages":
		s.listPackages(p, o)
	case "users":
		p.Printf("Users:\n\tUserInfo{0:Owner:c13} running\n")
		if s.Staged(faultSeveralUsers) {
			p.Printf("\tUserInfo{%s:Work profile:1030} running\n\tUserInfo{%s:Secure Folder:10061030}\n", workProfile, lockedUser)
		}
	case "instrumentation":
		s.listRunners(p)
		if s.installed(automationTestID) {
			p.Printf("instrumentation:%s (target=%s)\n", automationRunner, automationID)
		}
	case "features":
		p.Printf("feature:reqGlEsVersion=0x30002\nfeature:android.hardware.touchscreen\nfeature:android.hardware.wifi\n")
	default:
		return p.Fail(255, "Error: unknown list type '%s'", o.operand(0))
	}
	return nil
}

func (s *System) listPackages(p *shell.Process, o options) {
	for _, app := range s.packages(o) {
		// No package is disabled.
		if !strings.Contains(app.ID, o.operand(1)) || o.has("-d") || o.has("-3") && !app.Removable || o.has("-s") && app.Removable {
			continue
		}
		p.Printf("package:")
		if o.has("-f") {
			p.Printf("%s=", apkPath(app))
		}
		p.Printf("%s", app.ID)
		if o.has("--show-versioncode") {
			p.Printf(" versionCode:%d", app.Version)
		}
		p.Printf("\n")
	}
	if s.Staged(faultSeveralUsers) && !o.has("--user") {
		_ = p.Fail(0, "Error: java.lang.%s\n com.android.server.am.ActivityManagerService.handleIncomingUser:14871", lockedUserRefusal)
	}
}

func (s *System) clearData(ctx context.Context, p *shell.Process, pkg string) error {
	switch {
	case s.Strikes(faultClearForbidden):
		return p.Fail(1, "Error: java.lang.SecurityException: adb clearing user data is forbidden.")
	case s.Strikes(faultClearRefused):
		return exception(p, "clear", "SecurityException: PID 20417 does not have permission android.permission.CLEAR_APP_USER_DATA to clear data of package "+pkg)
	}
	err := s.handset.ClearData(ctx, pkg)
	if errors.Is(err, handset.ErrNotInstalled) {
		return p.Fail(1, "Failed")
	}
	return s.changed(p, pkg, err)
}

func (s *System) uninstall(ctx context.Context, p *shell.Process, pkg string) error {
	err := s.handset.Uninstall(ctx, pkg)
	if errors.Is(err, handset.ErrNotInstalled) || errors.Is(err, handset.ErrSystemApp) {
		return failure(p, "DELETE_FAILED_INTERNAL_ERROR")
	}
	return s.changed(p, pkg, err)
}

// changed reports a change to a package, which also ends whatever it was running.
func (s *System) changed(p *shell.Process, pkg string, err error) error {
	if err == nil {
		s.stopServerOf(pkg)
		p.Printf("Success\n")
	}
	return err
}

func failure(p *shell.Process, reason string) error {
	p.Printf("Failure [%s]\n", reason)
	return shell.Status(1)
}

func (s *System) permit(p *shell.Process, pkg, permission string) error {
	verb, change := p.Arg(0), s.handset.Grant
	if verb == "revoke" {
		change = s.handset.Revoke
	}
	switch {
	case s.Strikes(faultGrantRefused):
		return exception(p, verb, grantRefusal)
	case !s.installed(pkg):
		return exception(p, verb, "IllegalArgumentException: Unknown package: "+pkg)
	case permission == internet:
		return exception(p, verb, "SecurityException: Permission "+permission+" requested by "+pkg+" is not a changeable permission type")
	case change(pkg, permission) != nil:
		return exception(p, verb, "SecurityException: Package "+pkg+" has not requested permission "+permission)
	}
	return nil
}

func (s *System) dumpPackage(p *shell.Process) {
	if p.Arg(1) == "packages" {
		s.dumpAllPackages(p)
		return
	}
	app := s.findPackage(p.Arg(1), options{})
	if app == nil {
		p.Printf("Unable to find package: %s\n", p.Arg(1))
		return
	}
	if app.Label != "" {
		p.Printf(launcherFilterReport, activity{app: app}.component())
	}
	if service, ok := portalServices[app.ID]; ok {
		p.Printf("Service Resolver Table:\n  Non-Data Actions:\n      android.accessibilityservice.AccessibilityService:\n        3b7c1d9 %s filter 9e4a2f0\n\n", service)
	}
	p.Printf(packageReport, app.ID, strings.TrimSuffix(apkPath(app), "/base.apk"), app.Version, s.api,
		cmp.Or(app.UpdatedAt, time.Unix(1230768000, 0)).UTC().Format(time.DateTime))
	for _, permission := range append([]string{internet}, app.Permissions...) {
		p.Printf("      %s\n", permission)
	}
	p.Printf("    install permissions:\n      %s: granted=true\n", internet)
	p.Printf("    User 0: ceDataInode=8412 installed=true hidden=false suspended=false stopped=%t enabled=0\n      runtime permissions:\n", s.handset.PID(app.ID) == 0)
	for _, permission := range app.Permissions {
		p.Printf("        %s: granted=%t, flags=[ USER_SENSITIVE_WHEN_GRANTED]\n", permission, s.handset.Granted(app.ID, permission))
	}
	if s.Staged(faultSeveralUsers) {
		p.Printf("    User %s: ceDataInode=0 installed=%t hidden=false suspended=false stopped=true enabled=0\n      runtime permissions:\n", workProfile, !app.Removable)
		for _, permission := range app.Permissions {
			p.Printf("        %s: granted=false, flags=[ USER_SENSITIVE_WHEN_GRANTED]\n", permission)
		}
	}
}

const launcherFilterReport = `Activity Resolver Table:
  Non-Data Actions:
      android.intent.action.MAIN:
        7d21c6a %s filter 40b9e13
          Action: "android.intent.action.MAIN"
          Category: "android.intent.category.LAUNCHER"

`

const packageReport = `Packages:
  Package [%s] (c59f7b2):
    userId=10142
    codePath=%s
    versionCode=%[3]d minSdk=21 targetSdk=%[4]d
    versionName=%[3]d.0
    lastUpdateTime=%[5]s
    requested permissions:
`

// dumpAllPackages dates each install by its place in the list, as the handset keeps no such time.
func (s *System) dumpAllPackages(p *shell.Process) {
	p.Printf("Packages:\n")
	for i, app := range s.packages(options{}) {
		flags, installed := "SYSTEM HAS_CODE", time.Date(2009, 1, 1, 0, 0, 0, 0, time.UTC)
		if app.Removable {
			flags, installed = "HAS_CODE", time.Date(2024, 1, 1, 0, i, 0, 0, time.UTC)
		}
		p.Printf("  Package [%s] (c59f7b2):\n    versionCode=%d minSdk=21 targetSdk=%d\n    versionName=%[2]d.0\n    flags=[ %[4]s ]\n", app.ID, app.Version, s.api, flags)
		p.Printf("    User 0: ceDataInode=8412 installed=true hidden=false\n      firstInstallTime=%s\n", installed.Format(time.DateTime))
	}
}

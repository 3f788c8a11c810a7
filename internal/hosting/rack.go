package hosting

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"

	"github.com/spf13/pflag"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/android"
	"github.com/phonefleet/phonefleet/adapters/harmony"
	"github.com/phonefleet/phonefleet/config"
)

// AddFlags adds the flags of a host's settings.
func AddFlags(flags *pflag.FlagSet) {
	defaults := config.Defaults()
	flags.String("host-name", "", "this host's `NAME` in the fleet (default: the machine's name)")
	flags.StringToString("labels", nil, "labels for this host's phones, as `key=value,...`")
	flags.String("adb-server", defaults.ADBServer, "the adb server, as `HOST:PORT` or off")
	flags.String("hdc-server", defaults.HDCServer, "the hdc server, as `HOST:PORT` or off")
	flags.String("adb-path", "", "start the adb server with this `PROGRAM` when none runs (default: adb on PATH, for the default server)")
	flags.String("hdc-path", "", "likewise for hdc, which also moves files and installs apps")
	flags.StringSlice("adb-connect", nil, "keep the Android phone at this `HOST:PORT` connected (may repeat)")
	flags.StringSlice("hdc-connect", nil, "keep the HarmonyOS phone at this `IP:PORT` connected (may repeat)")
	flags.StringSlice("uiautomator2", nil, "read screens with Appium's UiAutomator2 server, given its two APK `FILES`")
	flags.String("portal", "", "read screens with the Portal app, given its APK `FILE`")
	flags.StringToString("backend", nil, "pin an Android phone, or *, to stock, uiautomator2 or portal, as `SERIAL=NAME` (may repeat)")
	flags.StringSlice("http-allow", nil, "let flows contact this `HOST`, as NAME, *.NAME or NAME:PORT (may repeat)")
	flags.Duration("drain-timeout", 0, "when told to stop, take no new work and let tasks finish for up to this `TIME` (default: they resume at the next start)")
	flags.StringArray("app", nil, "launch only the apps named like this, as `BUNDLE/ABILITY[=LABEL]` (may repeat)")
}

// A Rack is what a host's settings come to.
type Rack struct {
	Drivers []adapters.Driver
	Apps    []adapters.App
	// Heard, unless it is nil, is told of each announcement that the server takes.
	Heard func(problem string)
}

// RackOf checks the files that the settings name, and contacts nothing.
func RackOf(settings config.Config) (rack Rack, err error) {
	if rack.Apps, err = parseApps(settings.App); err != nil {
		return rack, err
	}
	for _, platform := range []struct {
		server string
		driver func(config.Config) (adapters.Driver, error)
	}{{settings.ADBServer, androidDriver}, {settings.HDCServer, harmonyDriver}} {
		if platform.server == config.Off {
			continue
		}
		driver, err := platform.driver(settings)
		if err != nil {
			return rack, err
		}
		rack.Drivers = append(rack.Drivers, driver)
	}
	return rack, nil
}

func androidDriver(settings config.Config) (adapters.Driver, error) {
	program, starts, err := findProgram("adb", settings.ADBPath, settings.ADBServer == config.Defaults().ADBServer)
	if err != nil {
		return nil, err
	}
	if !starts {
		program = ""
	}
	if count := len(settings.UIAutomator2); count != 0 && count != 2 {
		return nil, fmt.Errorf("--uiautomator2 takes two APKs, not %d; give the server's and the one with androidTest in its name", count)
	}
	for _, path := range slices.Concat(settings.UIAutomator2, []string{settings.Portal}) {
		if info, err := os.Stat(path); path != "" && (err != nil || info.IsDir()) {
			return nil, fmt.Errorf("there is no APK at %s; check the path after --uiautomator2 or --portal", path)
		}
	}
	return android.New(android.Options{
		Server: settings.ADBServer, CommandTimeout: settings.CommandTimeout, ADBPath: program, Dial: settings.ADBConnect,
		UIAutomator2: settings.UIAutomator2, Portal: settings.Portal, Backends: settings.Backend,
	}), nil
}

func harmonyDriver(settings config.Config) (adapters.Driver, error) {
	usual := settings.HDCServer == config.Defaults().HDCServer
	program, starts, err := findProgram("hdc", settings.HDCPath, usual)
	if err != nil {
		return nil, err
	}
	driver := harmony.New(harmony.Options{
		Server: settings.HDCServer, CommandTimeout: settings.CommandTimeout, HDCPath: program, StartServer: starts, Dial: settings.HDCConnect,
	})
	if usual && program == "" && len(settings.HDCConnect) == 0 {
		return unexpected{driver}, nil
	}
	return driver, nil
}

// findProgram also says whether it may start a server. One at an unusual
// address is somebody else's to start, unless the operator names the program.
func findProgram(name, given string, usualServer bool) (path string, starts bool, err error) {
	if given == "" {
		path, _ = exec.LookPath(name) // a running server needs no program
		return path, path != "" && usualServer, nil
	}
	if path, err = exec.LookPath(given); err != nil {
		return "", false, fmt.Errorf("--%s-path: %w; give the path of the %s program", name, err, name)
	}
	return path, true, nil
}

// An unexpected driver serves a platform of which this machine shows no sign.
// Its missing server is no problem, unless it has been there.
type unexpected struct{ adapters.Driver }

func (d unexpected) Watch(ctx context.Context, report func([]adapters.Link, error)) {
	answered := false
	d.Driver.Watch(ctx, func(links []adapters.Link, err error) {
		if answered = answered || err == nil; !answered {
			err = nil
		}
		report(links, err)
	})
}

var appPattern = regexp.MustCompile(`^([A-Za-z][\w.]*)(?:/([\w.$]+))?\s*(?:=\s*(.+))?$`)

func parseApps(written []string) (apps []adapters.App, err error) {
	for _, text := range written {
		parts := appPattern.FindStringSubmatch(text)
		if parts == nil {
			return nil, fmt.Errorf("--app %.80q is not an app; write it like com.example.hm/EntryAbility=Shop", text)
		}
		apps = append(apps, adapters.App{ID: parts[1], Entry: parts[2], Label: parts[3]})
	}
	return apps, nil
}

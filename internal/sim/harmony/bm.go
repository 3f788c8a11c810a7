package harmony

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

// bundleError is a code and a reason, as bm prints them.
type bundleError string

func (e bundleError) Error() string { return string(e) }

const (
	errUnsigned     bundleError = "code:9568320\nerror: no signature file."
	errOlderSDK     bundleError = "code:9568297\nerror: install failed due to older sdk version in the device."
	errDowngrade    bundleError = "code:9568263\nerror: install version downgrade."
	errBadPath      bundleError = "code:9568269\nerror: install file path invalid."
	errNoRoom       bundleError = "code:9568288\nerror: install failed due to insufficient disk memory."
	errOtherSigner  bundleError = "code:9568332\nerror: install sign info inconsistent."
	errNotInstalled bundleError = "code:9568386\nerror: uninstall missing installed bundle."
	errSystemApp    bundleError = "code:9568380\nerror: uninstall system app error."
)

// bm exits 0 whether or not it succeeds.
func (s *System) bm(ctx context.Context, p *shell.Process) error {
	switch p.Arg(0) {
	case "dump":
		return s.dumpBundles(p)
	case "install":
		return s.install(ctx, p)
	case "uninstall":
		return s.uninstall(ctx, p)
	case "clean":
		return s.clean(ctx, p)
	case "get":
		return report(p, "udid of current device is :", fmt.Sprintf("%X", sha256.Sum256([]byte(s.spec.Serial))))
	}
	return notACommand(p, "bm")
}

func notACommand(p *shell.Process, tool string) error {
	return report(p, fmt.Sprintf("%[1]s: '%[2]s' is not a valid %[1]s command. See '%[1]s help'.", tool, p.Arg(0)))
}

func printJSON[T any](p *shell.Process, value T) error {
	encoder := json.NewEncoder(p.Stdout)
	encoder.SetIndent("", "    ")
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // A reader that has gone is not the program's concern.
	return nil
}

func (s *System) dumpBundles(p *shell.Process) error {
	labels, all := slices.Contains(p.Args, "-l"), slices.Contains(p.Args, "-a")
	installed := s.handset.Installed()
	slices.SortFunc(installed, func(a, b *handset.App) int { return strings.Compare(a.ID, b.ID) })
	switch app, found := s.handset.App(option(p.Args, "-n", "--bundle-name")); {
	case labels && s.Strikes(faultOldTools):
		return report(p, "error: unknown option.", "usage: bm dump <options>")
	case all && labels:
		var list []map[string]string
		for _, app := range installed {
			list = append(list, map[string]string{"bundleName": app.ID, "label": cmp.Or(app.Label, app.ID)})
		}
		return printJSON(p, list)
	case all:
		p.Printf("ID: 100:\n")
		for _, app := range installed {
			p.Printf("\t%s\n", app.ID)
		}
		return nil
	case !found:
		return report(p, "error: failed to get information and the parameters may be wrong.")
	case labels:
		return report(p, app.Label)
	default:
		p.Printf("%s:\n", app.ID)
		return printJSON(p, s.bundleInfo(app))
	}
}

func (s *System) install(ctx context.Context, p *shell.Process) error {
	if err := handset.Wait(ctx, s.spec.Latency.Install); err != nil {
		return err
	}
	manifest, err := s.admit(option(p.Args, "-p", "--bundle-path"))
	if err == nil {
		err = s.handset.Install(ctx, manifest)
	}
	switch {
	case err == nil:
		return report(p, "install bundle successfully.")
	case cutOff(ctx, err):
		return err
	case errors.Is(err, handset.ErrSystemApp), errors.Is(err, handset.ErrOtherSigner):
		err = errOtherSigner
	case errors.Is(err, handset.ErrTooManyApps):
		err = errNoRoom
	}
	return report(p, "error: failed to install bundle.", err.Error())
}

// admit checks a package, or a directory of one app's modules, as the installer does.
func (s *System) admit(name string) (manifest handset.Package, err error) {
	names := []string{name}
	if entries, _ := s.files.List(name); len(entries) > 0 {
		names = nil
		for _, entry := range entries {
			names = append(names, path.Join(name, entry.Name()))
		}
	}
	var size int64
	for _, name := range names {
		data, err := s.files.Read(name)
		if err != nil || path.Ext(name) != ".hap" && path.Ext(name) != ".hsp" {
			return manifest, errBadPath
		}
		if manifest, err = handset.ReadPackage(data); err != nil {
			return manifest, errUnsigned
		}
		size += int64(len(data))
	}
	switch old, replacing := s.handset.App(manifest.ID); {
	case s.Strikes(faultUnsigned):
		return manifest, errUnsigned
	case s.Strikes(faultOlderSDK), manifest.MinAPI > s.spec.API:
		return manifest, errOlderSDK
	case replacing && manifest.Version < old.Version:
		return manifest, errDowngrade
	case size > s.handset.Vitals().StorageFree:
		return manifest, errNoRoom
	}
	return manifest, nil
}

func (s *System) uninstall(ctx context.Context, p *shell.Process) error {
	reason := errNotInstalled
	switch err := s.handset.Uninstall(ctx, option(p.Args, "-n", "--bundle-name")); {
	case err == nil:
		return report(p, "uninstall bundle successfully.")
	case cutOff(ctx, err):
		return err
	case errors.Is(err, handset.ErrSystemApp):
		reason = errSystemApp
	}
	return report(p, "error: failed to uninstall bundle.", reason.Error())
}

func (s *System) clean(ctx context.Context, p *shell.Process) error {
	if s.Strikes(faultNoDeveloperMode) {
		return nil
	}
	bundle, what := option(p.Args, "-n", "--bundle-name"), "cache"
	var err error
	switch _, installed := s.handset.App(bundle); {
	case slices.Contains(p.Args, "-d"):
		what, err = "data", s.handset.ClearData(ctx, bundle)
	case !slices.Contains(p.Args, "-c"):
		return report(p, "error: you must specify '-c' or '-d' for 'bm clean' option.")
	case !installed:
		err = handset.ErrNotInstalled
	}
	switch {
	case cutOff(ctx, err):
		return err
	case err != nil:
		return report(p, "error: failed to clean bundle "+what+" files.")
	}
	return report(p, "clean bundle "+what+" files successfully.")
}

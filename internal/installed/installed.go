// Package installed asks a phone about its apps, and reads and sets what a
// task's settings cover. What a phone does not tell is no error; only a lost phone is.
package installed

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
)

// A Phone is a device of a known platform.
type Phone struct {
	adapters.Device
	Platform adapters.Platform
}

// An App is what a phone tells of one. With neither Present nor Absent, it told nothing.
type App struct {
	Present, Absent bool
	// Stamp changes with each install, as far as the phone lets on.
	Stamp string
	// Permissions says of each that the app asks for whether it is held.
	Permissions map[string]bool
}

func (p Phone) run(ctx context.Context, words ...string) (string, error) {
	shell, ok := p.Device.(adapters.Shell)
	if !ok {
		return "", nil
	}
	result, err := shell.Shell(ctx, flow.Command(words...), 0)
	if errors.Is(err, adapters.ErrUnreachable) {
		return "", err
	}
	return strings.ReplaceAll(result.Stdout+result.Stderr, "\r", ""), ctx.Err()
}

var (
	noBundle    = regexp.MustCompile(`(?i)^\s*error: (?:failed to get information|.*not installed)`)
	stampField  = regexp.MustCompile(`(?m)^\s*(?:codePath|versionCode|lastUpdateTime)=.*$`)
	requested   = regexp.MustCompile(`(?m)^ +requested permissions:\n((?: +[\w.]+(?:[:,] .*)?\n)*)`)
	permission  = regexp.MustCompile(`(?m)^ +([\w.]+)`)
	grantedLine = regexp.MustCompile(`(?m)^ +([\w.]+): granted=(true|false)`)
	userBlock   = regexp.MustCompile(`(?m)^ +User (\d+):`)
	laterUser   = regexp.MustCompile(`(?m)^ +User [1-9]\d*:`)
	userID      = regexp.MustCompile(`(?m)^\d+$`)
	apkPath     = regexp.MustCompile(`(?m)^package:(/.+)$`)
	checksum    = regexp.MustCompile(`(?m)^([0-9a-f]{64})\s+/`)
)

// App asks about one app, as the user in front has it.
func (p Phone) App(ctx context.Context, id string) (App, error) {
	if p.Platform == adapters.HarmonyOS {
		report, err := p.run(ctx, "bm", "dump", "-n", id)
		return parseBundle(report), err
	}
	report, err := p.run(ctx, "dumpsys", "package", id)
	var user string
	if err == nil && laterUser.MatchString(report) {
		user, err = p.run(ctx, "am", "get-current-user")
	}
	if app := parsePackage(report, id, userID.FindString(user)); app.Present || app.Absent || err != nil {
		return app, err
	}
	listing, err := p.run(ctx, "pm", "list", "packages")
	present := slices.Contains(strings.Fields(listing), "package:"+id)
	return App{Present: present, Absent: !present && strings.Contains(listing, "package:")}, err
}

func parseBundle(report string) App {
	var bundle struct {
		Name                    string
		UpdateTime, VersionCode json.Number
		ReqPermissions          []string
		ReqPermissionStates     []int
	}
	// A field of another type is left empty, and the rest is still read.
	_ = json.NewDecoder(strings.NewReader(report[max(0, strings.Index(report, "{")):])).Decode(&bundle)
	if bundle.Name == "" && bundle.VersionCode == "" {
		return App{Absent: noBundle.MatchString(report)}
	}
	app := App{Present: true, Stamp: string(bundle.VersionCode + " " + bundle.UpdateTime), Permissions: map[string]bool{}}
	for i, name := range bundle.ReqPermissions {
		app.Permissions[name] = i < len(bundle.ReqPermissionStates) && bundle.ReqPermissionStates[i] == 0
	}
	return app
}

// parsePackage reads the first user's part if user has none.
func parsePackage(report, id, user string) App {
	_, entry, found := strings.Cut(report, "Package ["+id+"]")
	if !found {
		return App{Absent: strings.Contains(report, "Unable to find package")}
	}
	entry, _, _ = strings.Cut(entry, "Package [") // an updated system app is listed twice
	parts := append(userBlock.Split(entry, -1), "")
	place := slices.IndexFunc(userBlock.FindAllStringSubmatch(entry, -1), func(heading []string) bool { return heading[1] == user })
	common, own := parts[0], parts[1+max(place, 0)]
	if strings.Contains(own, "installed=false") {
		return App{Absent: true}
	}
	app := App{Present: true, Stamp: strings.Join(strings.Fields(strings.Join(stampField.FindAllString(entry, -1), " ")), " "), Permissions: map[string]bool{}}
	// Before Android 10, a runtime permission that was never granted is listed only as requested.
	if list := requested.FindStringSubmatch(entry); list != nil {
		for _, name := range permission.FindAllStringSubmatch(list[1], -1) {
			app.Permissions[name[1]] = false
		}
	}
	for _, fixed := range grantedLine.FindAllStringSubmatch(common, -1) { // granted by installing
		delete(app.Permissions, fixed[1])
	}
	for _, state := range grantedLine.FindAllStringSubmatch(own, -1) {
		app.Permissions[state[1]], _ = strconv.ParseBool(state[2])
	}
	return app
}

// Checksums returns the sorted SHA-256 digests of an app's files, or none if the phone does not give them all.
func (p Phone) Checksums(ctx context.Context, id string) (sums []string, err error) {
	if p.Platform != adapters.Android {
		return nil, nil // a shell may not read a bundle's files
	}
	listing, err := p.run(ctx, "pm", "path", id)
	command := []string{"sha256sum"}
	for _, path := range apkPath.FindAllStringSubmatch(listing, -1) {
		command = append(command, path[1])
	}
	if len(command) == 1 {
		return nil, err
	}
	report, err := p.run(ctx, command...)
	for _, sum := range checksum.FindAllStringSubmatch(report, -1) {
		sums = append(sums, sum[1])
	}
	if slices.Sort(sums); len(sums) != len(command)-1 {
		return nil, err
	}
	return sums, err
}

var (
	clash = regexp.MustCompile(`UPDATE_INCOMPATIBLE|_DOWNGRADE|version downgrade|sign info inconsistent|version code not same`)
	ill   = regexp.MustCompile(`INSTALL_FAILED_(?:INTERNAL_ERROR|MEDIA_UNAVAILABLE|CONTAINER_ERROR|VERIFICATION_TIMEOUT|ABORTED)|install internal error|the phone has no "`)
)

// Clashes reports whether an install was refused for the copy that the phone already has.
func Clashes(refusal string) bool { return clash.MatchString(refusal) }

// PhoneAtFault reports whether an install was refused for a reason that no other build would cure.
func PhoneAtFault(refusal string) bool { return ill.MatchString(refusal) }

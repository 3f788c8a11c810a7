package phonefiles

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"
	"unicode"

	"github.com/phonefleet/phonefleet/adapters"
)

const (
	maxPathBytes = 1024
	maxPathDepth = 64
)

// Access is what is to be done with a path.
type Access int

// The kinds of Access. Each is how many levels below a volume's root the path must lie.
const (
	Read Access = iota
	Write
	deleteDirectory
)

var (
	androidVolume = regexp.MustCompile(`^(/sdcard|/storage/(?:emulated/\d+|self/primary|[^/]+))(/.*)?$`)
	harmonyVolume = regexp.MustCompile(`^(/data/local/tmp|/storage/media/\d+/local/files/Docs)(/.*)?$`)
	appsOwn       = regexp.MustCompile(`(?i)^/Android/(?:data|obb)(?:/|$)`)
)

// check applies the rules to a path that holds no links.
func (d *Disk) check(name string, access Access) error {
	volume, remedy := androidVolume, "/sdcard or /storage"
	if d.Platform == adapters.HarmonyOS {
		volume, remedy = harmonyVolume, "/data/local/tmp or /storage/media/100/local/files/Docs"
	}
	parts := volume.FindStringSubmatch(name)
	if parts == nil || parts[1] == "/storage/emulated" || parts[1] == "/storage/self" {
		return fmt.Errorf("%s is outside the phone's shared storage: use a path under %s", name, remedy)
	}
	// Shared storage ignores letter case and invisible characters.
	visible := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			return -1
		}
		return r
	}, parts[2])
	switch depth := strings.Count(parts[2], "/"); {
	case appsOwn.MatchString(visible):
		return fmt.Errorf("%s belongs to other apps: use a folder such as Download", name)
	case depth < int(access):
		return fmt.Errorf("%s is a volume's root or one of its top folders, which are protected: name something inside it", name)
	}
	return nil
}

// Find follows a path's links on the phone, applies the rules, and tells what is there.
func (d *Disk) Find(ctx context.Context, name string, access Access) (Entry, error) {
	if !path.IsAbs(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return Entry{}, fmt.Errorf("%.200q is not a full path on the phone: begin it with a slash", name)
	}
	if name = path.Clean(name); len(name) > maxPathBytes || strings.Count(name, "/") > maxPathDepth {
		return Entry{}, fmt.Errorf("a path may have %d bytes and %d levels: shorten %.80q", maxPathBytes, maxPathDepth, name)
	}
	resolved, err := d.resolve(ctx, name)
	if err == nil {
		err = d.check(resolved, access)
	}
	if err != nil {
		return Entry{}, err
	}
	entries, err := d.stat(ctx, resolved)
	if refused, ok := errors.AsType[*refusal](err); ok && (strings.HasSuffix(refused.output, "No such file or directory") || strings.HasSuffix(refused.output, "Not a directory")) {
		return Entry{Path: name, resolved: resolved}, nil
	} else if err != nil {
		return Entry{}, err
	}
	entries[0].Path = name
	return entries[0], nil
}

// FindFile is Find for a file that must exist.
func (d *Disk) FindFile(ctx context.Context, name string) (Entry, error) {
	entry, err := d.Find(ctx, name, Read)
	if err == nil && entry.Kind != File {
		err = fmt.Errorf("the phone has no file %s: check the path", entry.Path)
	}
	return entry, err
}

// resolve follows the links in as much of a path as exists.
func (d *Disk) resolve(ctx context.Context, name string) (string, error) {
	for known := name; known != "/"; known = path.Dir(known) {
		output, err := d.run(ctx, "readlink", "-f", known)
		refused, isRefusal := errors.AsType[*refusal](err)
		switch output = strings.TrimSuffix(output, "\n"); {
		case err == nil && path.IsAbs(output) && !strings.Contains(output, "\n"):
			return path.Join(output, name[len(known):]), nil
		case err == nil:
			return "", fmt.Errorf("the phone does not say where %s leads (readlink printed %.200q): check the path", known, output)
		case isRefusal && refused.status == notFound && d.Platform == adapters.Android:
			return name, nil // Android's shared storage cannot hold links, and check allows nothing else.
		case !isRefusal || refused.status == notFound:
			return "", err
		}
	}
	return name, nil
}

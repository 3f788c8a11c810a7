package handset

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"time"
)

// ManifestName is the file that makes a zip an installable package.
const ManifestName = "simapp.json"

// CrashAtLaunch is a fault that any Package may have.
const CrashAtLaunch = "crash-at-launch"

const (
	maxManifestBytes = 16 << 10
	maxApps          = 200
)

// The reasons why work on a package fails.
var (
	ErrBadPackage   = errors.New("not an installable package")
	ErrNotInstalled = errors.New("package is not installed")
	ErrSystemApp    = errors.New("package is part of the system")
	ErrOtherSigner  = errors.New("package is signed otherwise than the installed one")
	ErrTooManyApps  = errors.New("no room for another package")
	ErrNotRequested = errors.New("package has not requested the permission")
)

var validID = regexp.MustCompile(`^[A-Za-z]\w{0,63}(\.[A-Za-z]\w{0,63}){1,15}$`)

// Package is the manifest of an installable file.
type Package struct {
	ID string `json:"id"`
	// Label names the icon. A package without one has nothing to launch.
	Label   string `json:"label"`
	Version int    `json:"version"`
	// MinAPI is the oldest API level that it runs on. The face enforces it.
	MinAPI      int      `json:"min_api,omitempty"`
	Permissions []string `json:"permissions,omitempty"`
	// Tests make it a test package: on Android of the app whose id is its own less ".test", and on HarmonyOS of itself.
	Tests []Test `json:"tests,omitempty"`
	// Signature must equal that of the package which it replaces. The apps that a phone comes with have none.
	Signature string `json:"signature,omitempty"`
	// Faults are staged for as long as this build is installed: those of its app, or CrashAtLaunch.
	Faults []string `json:"faults,omitempty"`
}

// ReadPackage reads the manifest of an .apk or .hap, or fails with ErrBadPackage.
func ReadPackage(file []byte) (Package, error) {
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return Package{}, fmt.Errorf("%w: %w", ErrBadPackage, err)
	}
	manifest, err := archive.Open(ManifestName)
	if err != nil {
		return Package{}, fmt.Errorf("%w: %w", ErrBadPackage, err)
	}
	var p Package
	err = json.NewDecoder(io.LimitReader(manifest, maxManifestBytes)).Decode(&p)
	if err = errors.Join(err, manifest.Close()); err != nil {
		return Package{}, fmt.Errorf("%w: %s: %w", ErrBadPackage, ManifestName, err)
	}
	if !validID.MatchString(p.ID) {
		return Package{}, fmt.Errorf("%w: id %q", ErrBadPackage, p.ID)
	}
	return p, nil
}

// File returns an installable file with this manifest.
func (p Package) File() []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	// Plain values written to memory cannot fail.
	manifest, _ := archive.Create(ManifestName)
	_ = json.NewEncoder(manifest).Encode(p)
	manifest, _ = archive.Create("AndroidManifest.xml")
	_, _ = manifest.Write(androidManifest(p.ID))
	manifest, _ = archive.Create("module.json")
	_ = json.NewEncoder(manifest).Encode(map[string]map[string]string{"app": {"bundleName": p.ID}})
	_ = archive.Close()
	return file.Bytes()
}

// Apps lists the apps that a person can launch.
func (h *Handset) Apps() []*App {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.launchableLocked()
}

// Installed lists every package: also the home app and those with no icon.
func (h *Handset) Installed() []*App {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.installedLocked()
}

// App finds an installed package.
func (h *Handset) App(id string) (*App, bool) {
	app := find(h.Installed(), id)
	return app, app != nil
}

func (h *Handset) installedLocked() []*App { return append(slices.Clone(h.apps), h.home) }

func (h *Handset) launchableLocked() []*App {
	return slices.DeleteFunc(slices.Clone(h.apps), func(app *App) bool { return app.Label == "" })
}

func find(apps []*App, id string) *App {
	if i := slices.IndexFunc(apps, func(app *App) bool { return app.ID == id }); i >= 0 {
		return apps[i]
	}
	return nil
}

// Install adds a package, or stops and replaces it and keeps its data. The id
// of an app that the phone came with brings that app back; any other gives an
// app of one page. It fails with ErrSystemApp, ErrOtherSigner or ErrTooManyApps.
func (h *Handset) Install(ctx context.Context, p Package) error {
	return h.attempt(ctx, KindInstall, p.ID, func() error {
		old := find(h.installedLocked(), p.ID)
		switch {
		case old != nil && !old.Removable:
			return ErrSystemApp
		case old != nil && old.Signature != p.Signature:
			return ErrOtherSigner
		case old == nil && len(h.apps) >= maxApps:
			return ErrTooManyApps
		}
		app := placeholder(p)
		if known := find(h.factoryApps, p.ID); known != nil {
			app = *known
		}
		app.Tests = p.Tests
		app.Version, app.Signature, app.Faults, app.UpdatedAt = p.Version, p.Signature, p.Faults, time.Now()
		h.stopLocked(p.ID)
		if old == nil {
			h.apps = append(h.apps, &app)
		} else {
			h.apps[slices.Index(h.apps, old)] = &app
		}
		return nil
	})
}

func placeholder(p Package) App {
	page := func(*Session) Page {
		return Page{Title: p.Label, Style: Form, Rows: []Row{{ID: "version", Title: fmt.Sprintf("Version %d", p.Version)}}}
	}
	return App{
		ID: p.ID, Label: p.Label, Removable: true, Permissions: p.Permissions,
		Start: "main", Pages: map[string]func(*Session) Page{"main": page},
	}
}

// Uninstall removes a package with its data and permissions. It fails with
// ErrNotInstalled or ErrSystemApp.
func (h *Handset) Uninstall(ctx context.Context, id string) error {
	return h.attempt(ctx, KindUninstall, id, func() error {
		app := find(h.installedLocked(), id)
		switch {
		case app == nil:
			return ErrNotInstalled
		case !app.Removable:
			return ErrSystemApp
		}
		h.clearLocked(app)
		h.apps = slices.DeleteFunc(h.apps, func(other *App) bool { return other == app })
		return nil
	})
}

// ClearData stops an app and takes away its data and permissions. The system's
// settings are not the data of the app that edits them. It fails with ErrNotInstalled.
func (h *Handset) ClearData(ctx context.Context, id string) error {
	return h.attempt(ctx, KindClear, id, func() error {
		app := find(h.installedLocked(), id)
		if app == nil {
			return ErrNotInstalled
		}
		h.clearLocked(app)
		return nil
	})
}

func (h *Handset) clearLocked(app *App) {
	h.stopLocked(app.ID)
	delete(h.data, app.ID)
	delete(h.granted, app.ID)
	if !app.EditsSystem {
		maps.Copy(h.settings, app.Defaults)
	}
}

// Grant gives an app one of its Permissions. It fails with ErrNotInstalled or ErrNotRequested.
func (h *Handset) Grant(id, permission string) error { return h.permit(id, permission, true) }

// Revoke takes a permission back. It fails as Grant does.
func (h *Handset) Revoke(id, permission string) error { return h.permit(id, permission, false) }

// Granted reports whether an app holds a permission.
func (h *Handset) Granted(id, permission string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.granted[id][permission]
}

func (h *Handset) permit(id, permission string, granted bool) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch app := find(h.installedLocked(), id); {
	case app == nil:
		return ErrNotInstalled
	case !slices.Contains(app.Permissions, permission):
		return ErrNotRequested
	case granted:
		h.grantLocked(id, permission)
	default:
		delete(h.granted[id], permission)
	}
	return nil
}

func (h *Handset) grantLocked(id, permission string) {
	if h.granted[id] == nil {
		h.granted[id] = map[string]bool{}
	}
	h.granted[id][permission] = true
}

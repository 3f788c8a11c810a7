package task

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
)

// MaxPackageBytes limits one file of a Package.
const MaxPackageBytes = 4 << 30

// A Package is one app to install.
type Package struct {
	Files []File `json:"files,omitempty" doc:"One file, or the parts of a split app."`
	App   string `json:"app,omitempty" doc:"Its package or bundle name, where the submitter could read that from the files."`
	// Build, without Files, asks for the newest build under a name. The server then fills in Files and Digest.
	Build  string   `json:"build,omitempty"`
	MaxAge Duration `json:"max_age,omitempty" doc:"Refuse a build that is older."`
	Digest string   `json:"digest,omitempty" doc:"Of the whole build. Given with build, it asks for that very one."`
}

// A File is known to the server by its digest.
type File struct {
	Name   string `json:"name" doc:"Ends in .apk, .hap or .hsp."`
	SHA256 string `json:"sha256" pattern:"^[0-9a-f]{64}$" doc:"As uploaded to /v1/files."`
	// Path is where the submitter has it.
	Path string `json:"-"`
}

// PackageAt describes an app whose files are still to be digested.
func PackageAt(paths ...string) Package {
	var app Package
	for _, path := range paths {
		app.Files = append(app.Files, File{Name: filepath.Base(path), Path: path})
	}
	return app
}

// Extension is the file's, in lower case.
func (f File) Extension() string { return strings.ToLower(filepath.Ext(f.Name)) }

func (f File) platform() string {
	switch f.Extension() {
	case ".apk":
		return "android"
	case ".hap", ".hsp":
		return "harmonyos"
	default:
		return ""
	}
}

// InstallOn returns the packages of one platform.
func (s Spec) InstallOn(platform string) []Package {
	var packages []Package
	for _, app := range s.Install {
		if len(app.Files) > 0 && app.Files[0].platform() == platform {
			packages = append(packages, app)
		}
	}
	return packages
}

func (s Spec) validateInstall() error {
	for _, app := range s.Install {
		if err := app.validateNames(); err != nil {
			return fmt.Errorf("install: %w", err)
		}
		if len(app.Files) == 0 && app.Build == "" || max(len(s.Install), len(app.Files)) > MaxListLength {
			return fmt.Errorf("install takes up to %d apps of 1 to %d files each", MaxListLength, MaxListLength)
		}
		for _, file := range app.Files {
			if len(file.Name) > 255 || file.platform() == "" {
				return fmt.Errorf("cannot install %.80q; give an .apk, .hap or .hsp file, and unpack a bundle into those first", file.Name)
			}
			if file.platform() != app.Files[0].platform() {
				return fmt.Errorf("%q and %q cannot be parts of one app; install them separately", app.Files[0].Name, file.Name)
			}
		}
	}
	return nil
}

var digestPrefix = regexp.MustCompile(`^[0-9a-fA-F]{8,64}$`)

func (p Package) validateNames() error {
	switch {
	case p.App != "" && (len(p.App) > 255 || !appName.MatchString(p.App)):
		return fmt.Errorf("app %.60q is not a package or bundle name; write it like com.example.shop", p.App)
	case p.Build == "" && (p.MaxAge != 0 || p.Digest != ""):
		return errors.New("max_age and digest choose among the builds under a name; add `build`")
	case p.Build == "":
		return nil
	case len(p.Files) > 0 && p.Digest == "":
		return errors.New("an entry has both a build and files; make two entries of it")
	case p.Digest != "" && !digestPrefix.MatchString(p.Digest):
		return fmt.Errorf("digest %.70q is not 8 to 64 hexadecimal digits; copy it from `fleetctl build list`", p.Digest)
	case p.MaxAge < 0:
		return fmt.Errorf("max_age is %s; give a positive duration, such as 24h", p.MaxAge)
	}
	return ValidateBuildName(p.Build)
}

func (s Spec) validateInstallOnly() error {
	if len(s.Install) == 0 {
		return errors.New("there is nothing to install; give a file or a build")
	}
	if s.Goal != "" || len(s.Subtasks) > 0 || s.Flow != nil || s.Instrumentation != nil || s.Selftest != nil || len(s.Expect) > 0 {
		return errors.New("the task has install_only and also work to do; keep one of the two")
	}
	return nil
}

// Title names the package in messages.
func (p Package) Title() string {
	if len(p.Files) == 0 {
		return "build " + p.Build
	}
	if p.Build == "" {
		return p.Files[0].Name
	}
	return fmt.Sprintf("%s of build %s (%.12s)", cmp.Or(p.App, p.Files[0].Name), p.Build, p.Digest)
}

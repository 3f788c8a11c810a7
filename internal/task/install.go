package task

import (
	"fmt"
	"path/filepath"
	"strings"
)

// MaxPackageBytes limits one file of a Package.
const MaxPackageBytes = 4 << 30

// A Package is one app to install.
type Package struct {
	Files []File `json:"files,omitempty" doc:"One file, or the parts of a split app."`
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
		if app.Files[0].platform() == platform {
			packages = append(packages, app)
		}
	}
	return packages
}

func (s Spec) validateInstall() error {
	for _, app := range s.Install {
		if len(app.Files) == 0 || max(len(s.Install), len(app.Files)) > MaxListLength {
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

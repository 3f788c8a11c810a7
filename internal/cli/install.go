package cli

import (
	"archive/zip"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/appfile"
	"github.com/phonefleet/phonefleet/internal/task"
)

// Digest fills in the digests of the packages' files, and refuses one that no phone could install.
func Digest(packages []task.Package) (err error) {
	for at, app := range packages {
		for i, file := range app.Files {
			if app.Files[i].SHA256, err = digest(file.Path); err != nil {
				return fmt.Errorf("cannot install %s: %w; give the path of a complete .apk or .hap file", file.Path, err)
			}
			packages[at].App = cmp.Or(packages[at].App, appfile.ID(file.Path))
		}
	}
	return nil
}

// Builds reads the values of --build.
func Builds(names []string) (packages []task.Package, _ error) {
	for _, written := range names {
		name, digest, pinned := strings.Cut(strings.TrimSpace(written), "@")
		if name == "" || pinned && digest == "" {
			return nil, fmt.Errorf("--build %.80q lacks a name or a digest; write it like shop-main or shop-main@1a2b3c4d", written)
		}
		packages = append(packages, task.Package{Build: name, Digest: digest})
	}
	return packages, nil
}

// Apps digests files, and joins those that are parts of one app.
func Apps(args []string) (apps []task.Package, _ error) {
	for _, paths := range args {
		next := []task.Package{task.PackageAt(strings.Split(paths, ",")...)}
		if _, err := os.Stat(paths); err == nil { // the comma is part of its name
			next[0] = task.PackageAt(paths)
		}
		if err := cmp.Or(task.Spec{InstallOnly: true, Install: next}.Validate(), Digest(next)); err != nil {
			return nil, err
		}
		app := next[0]
		at := slices.IndexFunc(apps, func(other task.Package) bool {
			return app.App != "" && other.App == app.App && (other.Files[0].Extension() == ".apk") == (app.Files[0].Extension() == ".apk")
		})
		if at < 0 {
			apps = append(apps, app)
			continue
		}
		for _, file := range app.Files {
			if !slices.ContainsFunc(apps[at].Files, func(other task.File) bool { return other.SHA256 == file.SHA256 }) {
				apps[at].Files = append(apps[at].Files, file)
			}
		}
	}
	return apps, nil
}

func digest(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	if info.Size() > task.MaxPackageBytes {
		return "", fmt.Errorf("it is larger than %d GiB", task.MaxPackageBytes>>30)
	}
	if _, err := zip.NewReader(file, info.Size()); err != nil {
		return "", err
	}
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return hex.EncodeToString(sum.Sum(nil)), err
}

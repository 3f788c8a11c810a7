package task

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A Build is a set of apps that was pushed under a name.
type Build struct {
	Name     string    `json:"name"`
	Digest   string    `json:"digest" doc:"Of the content of all its files, whatever their names and order."`
	Apps     []Package `json:"apps"`
	PushedBy string    `json:"pushed_by"`
	PushedAt time.Time `json:"pushed_at" doc:"When it last became the newest under its name."`
	// LastGoodFor is filled in when builds are listed.
	LastGoodFor []string `json:"last_good_for,omitempty" doc:"The suites that it is the last good build of."`
}

var buildName = nameRule{regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_./+-]*$`), 128}

// ValidateBuildName refuses what cannot name a build.
func ValidateBuildName(name string) error {
	if !buildName.MatchString(name) || (File{Name: name}).platform() != "" {
		return fmt.Errorf("%.80q cannot name a build; use up to 128 letters, digits and _ . / + -, as in shop-main, and no .apk or .hap at the end", name)
	}
	return nil
}

// DigestOf identifies apps by their content alone.
func DigestOf(apps ...Package) string {
	var lines []string
	for _, app := range apps {
		var sums []string
		for _, file := range app.Files {
			sums = append(sums, file.SHA256)
		}
		slices.Sort(sums)
		lines = append(lines, strings.Join(sums, " "))
	}
	slices.Sort(lines)
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return hex.EncodeToString(sum[:])
}

// Packages returns what a task that is pinned to the build installs.
func (b Build) Packages() []Package {
	packages := slices.Clone(b.Apps)
	for i := range packages {
		packages[i].Build, packages[i].Digest = b.Name, b.Digest
	}
	return packages
}

// WithBuild returns a pinned spec with b in the place of the build that has its name.
func (s Spec) WithBuild(b Build) Spec {
	replaced := func(app Package) bool { return app.Build == b.Name }
	if at := slices.IndexFunc(s.Install, replaced); at >= 0 {
		s.Install = slices.Insert(slices.DeleteFunc(slices.Clone(s.Install), replaced), at, b.Packages()...)
	}
	return s
}

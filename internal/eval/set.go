// Package eval runs a set of tasks through the fleet, and judges each by the phone's own state.
// It reads phones by ways of its own, so that a fault in a driver cannot hide itself.
package eval

import (
	_ "embed" // the shipped set
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/task"
)

// Shipped is the built-in set, as YAML.
//
//go:embed shipped.yaml
var Shipped []byte

// A Case is a task and the way to judge it. The fleet is told only Task.
type Case struct {
	Task task.Spec
	// Platform is empty for a case that suits every phone.
	Platform string
	// Impossible says that the right result is a failure, after which the checks hold.
	Impossible bool
	Setup      Setup
	Checks     []Check
	// Fallback judges the case on a phone where Checks cannot run.
	Fallback []Check
	// MayChange names further settings and parts of the simulator's state that the task may alter.
	MayChange []string
	// Teardown holds a shell command by platform.
	Teardown map[string]string
}

// Setup is what is done to a phone before a task.
type Setup struct {
	// Settings holds Android settings by NAMESPACE/NAME.
	Settings map[string]string
	// Stop holds packages by platform.
	Stop map[string][]string
	// Shell holds a command by platform.
	Shell map[string]string
	State SimState
}

// SimState is what a case puts into a simulated phone.
type SimState struct {
	Settings map[string]string `json:"settings"`
	Account  string            `json:"account"`
	Basket   []string          `json:"basket"`
	Express  bool              `json:"express"`
	Payments int               `json:"payments"`
	Rating   string            `json:"rating"`
	Notes    []Note            `json:"notes"`
}

// A Note belongs to the simulated notes app.
type Note struct {
	Title string `json:"title"`
	Body  string `json:"body"`
}

func (s SimState) given() bool {
	return s.Account != "" || len(s.Settings)+len(s.Basket)+len(s.Notes) > 0
}

var settingName = regexp.MustCompile(`^(global|secure|system)/[\w.]+$`)

func validateSetting(name string) error {
	if !settingName.MatchString(name) {
		return fmt.Errorf("%.60q is not a setting; write it like global/wifi_on, with global, secure or system in front", name)
	}
	return nil
}

// Validate reports the first thing wrong with the case, and how to mend it.
func (c Case) Validate() error {
	switch {
	case c.Task.Name == "":
		return errors.New("the case has no name; give it `name: ...`")
	case len(c.Checks) == 0:
		return errors.New("the case has no check, so nothing could judge it; give it `check: ...`")
	case c.Platform != "" && !slices.Contains(task.Platforms, c.Platform):
		return fmt.Errorf("unknown platform %.60q; choose from %v", c.Platform, task.Platforms)
	}
	for _, name := range c.settings(nil) {
		if err := validateSetting(name); err != nil {
			return err
		}
	}
	return c.Task.Validate()
}

// settings names every Android setting that the case sets, checks or lets the task change.
func (c Case) settings(checks []Check) []string {
	names := slices.Collect(maps.Keys(c.Setup.Settings))
	for _, check := range checks {
		names = append(names, check.Setting)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	for _, name := range c.MayChange {
		if strings.Contains(name, "/") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Select keeps the cases whose names fit a glob, or all of them if there is none.
func Select(cases []Case, globs []string) ([]Case, error) {
	fits := func(glob string, c Case) bool {
		fits, _ := path.Match(strings.ToLower(strings.TrimSpace(glob)), strings.ToLower(c.Task.Name)) // a broken glob fits nothing
		return fits
	}
	for _, glob := range globs {
		if !slices.ContainsFunc(cases, func(c Case) bool { return fits(glob, c) }) {
			return nil, fmt.Errorf("no case is named %.60q; --list shows the names", glob)
		}
	}
	return slices.DeleteFunc(slices.Clone(cases), func(c Case) bool {
		return len(globs) > 0 && !slices.ContainsFunc(globs, func(glob string) bool { return fits(glob, c) })
	}), nil
}

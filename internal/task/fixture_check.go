package task

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
)

// The values of Fixture.Reset that do something, and of Settings.Permissions.
const (
	ResetRestart   = "restart"
	ResetClearData = "clear_data"
	ResetReinstall = "reinstall"

	GrantPermissions  = "grant"
	RevokePermissions = "revoke"
)

// The reasons of a task whose own work never began.
const (
	InstallFailed = "INSTALL_FAILED"
	ResetFailed   = "RESET_FAILED"
	SetupFailed   = "SETUP_FAILED"
)

var languageTag = regexp.MustCompile(`^[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8}){0,3}$`)

// Resets reports whether anything is done to the app first.
func (f Fixture) Resets() bool { return f.Reset != "" && f.Reset != "none" }

func (s Spec) validateFixture() error {
	for _, choice := range []struct {
		key, value string
		among      []string
	}{
		{"reset", s.Reset, []string{"none", ResetRestart, ResetClearData, ResetReinstall}},
		{"permissions", s.Settings.Permissions, []string{GrantPermissions, RevokePermissions}},
		{"screenshots", s.Screenshots, []string{"last", "steps"}},
	} {
		if choice.value != "" && !slices.Contains(choice.among, choice.value) {
			return fmt.Errorf("%s is %.60q; choose from %v", choice.key, choice.value, choice.among)
		}
	}
	hasApp := len(s.App) > 0 || s.Flow != nil && s.Flow.Stored() // which may bring one
	switch {
	case s.Settings.Locale != "" && !languageTag.MatchString(s.Settings.Locale):
		return fmt.Errorf("locale %.60q is not a language tag; write it like en-US", s.Settings.Locale)
	case (s.Resets() || s.Settings.Permissions != "") && !hasApp:
		return errors.New("reset and permissions apply to the task's app, and it names none; add `app`")
	case s.Reset == ResetReinstall && len(s.Install) == 0 && len(s.App) > 0:
		return errors.New("reset is reinstall, and there is nothing to install; add `install`, or use clear_data")
	case (s.Selftest != nil || s.InstallOnly) && (s.Setup != nil || s.Teardown != nil):
		return errors.New("setup and teardown surround a goal, flow or instrumentation; leave them out")
	}
	for i, around := range []*Flow{s.Setup, s.Teardown} {
		if around == nil {
			continue
		}
		if err := (Spec{Flow: around}).validateFlow(); err != nil {
			return fmt.Errorf("%s: %w", []string{"setup", "teardown"}[i], err)
		}
	}
	return nil
}

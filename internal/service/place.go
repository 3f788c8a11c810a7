package service

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/lifecycle"
	"github.com/phonefleet/phonefleet/internal/task"
)

// place narrows a spec's selector to the phones that are able to run it, and
// returns them. It refuses a task that none of the selected phones could run.
func (s *Service) place(spec *task.Spec) ([]devicepool.Phone, error) {
	on, err := task.TidySelector(spec.On)
	if err != nil {
		return nil, err
	}
	spec.On = on
	if state, given := on["state"]; given {
		if ready, err := (devicepool.Selector{"state": state}).Filter([]devicepool.Phone{{State: devicepool.Ready}}); err == nil && len(ready) == 0 {
			return nil, fmt.Errorf("a task only takes a phone that is ready, so state=%s can never fit; leave it out", state)
		}
	}
	phones, err := s.Tasks.Pool.Check(lifecycle.SelectorOf(*spec))
	if err != nil {
		return nil, err
	}
	if phones, err = selectLocale(spec.Settings.Locale, on, phones); err != nil {
		return nil, err
	}
	for _, need := range needsOf(*spec) {
		able, err := devicepool.Selector{need.key: need.term}.Filter(phones)
		if err != nil {
			return nil, err
		}
		// A phone that has never been ready has not said what it can do.
		if described := slices.IndexFunc(phones, func(p devicepool.Phone) bool { return p.Capabilities != nil }); len(able) == 0 && described >= 0 {
			return nil, fmt.Errorf("%s, and none of the phones that fit (such as %s) can; %s", need.why, phones[described].ID, need.remedy)
		}
		phones, on[need.key] = able, strings.TrimPrefix(on[need.key]+","+need.term, ",")
	}
	return phones, nil
}

// selectLocale narrows a selector to the phones that are set to a locale, since a shell cannot reliably change it.
func selectLocale(locale string, on map[string]string, phones []devicepool.Phone) ([]devicepool.Phone, error) {
	told := slices.IndexFunc(phones, func(p devicepool.Phone) bool { return p.Locale != "" })
	if locale == "" || told < 0 && slices.ContainsFunc(phones, func(p devicepool.Phone) bool { return p.Capabilities != nil }) {
		return phones, nil // phones that do not tell theirs earn a warning
	}
	tag := strings.ReplaceAll(locale, "_", "-")
	term := tag + "," + tag + "-*"
	if language, region, has := strings.Cut(tag, "-"); has { // a phone may name its script as well
		term += "," + language + "-*-" + region
	}
	able, err := devicepool.Selector{"locale": term}.Filter(phones)
	if err == nil && len(able) == 0 && told >= 0 {
		err = fmt.Errorf("none of the phones that fit is set to the locale %s (%s has %s), and Phonefleet cannot change it; set it in a phone's Settings, or leave locale out",
			tag, phones[told].ID, phones[told].Locale)
	}
	if on["locale"] == "" {
		on["locale"] = term
	} else if len(able) > 0 && len(able) < len(phones) { // both conditions must hold
		var fitting []string
		for _, phone := range able {
			fitting = append(fitting, phone.Locale)
		}
		slices.Sort(fitting)
		on["locale"] = strings.Join(slices.Compact(fitting), ",")
	}
	return able, err
}

// A need is a selector's term that a task implies.
type need struct{ key, term, why, remedy string }

func needsOf(spec task.Spec) (needs []need) {
	for _, platform := range task.Platforms {
		switch {
		case len(spec.Expect) > 0 && spec.ChecksOn(platform, spec.Expect) == nil:
			needs = append(needs, need{"platform", "!" + platform,
				"the task must pass checks that it does not give for " + platform, "add them to `expect`, or select another phone"})
		case len(spec.App) > 0 && spec.App[platform] == "" || len(spec.Install) > 0 && spec.InstallOn(platform) == nil:
			needs = append(needs, need{"platform", "!" + platform,
				"the task must run an app that it does not name for " + platform, "name the app and its packages for that platform too, or select another phone"})
		case spec.Instrumentation != nil && spec.Instrumentation.Package[platform] == "":
			needs = append(needs, need{"platform", "!" + platform,
				"the task must run tests whose package it does not name for " + platform, "name it for that platform too, or select another phone"})
		}
	}
	if spec.Selftest != nil {
		return needs
	}
	if len(spec.Install) > 0 {
		needs = append(needs, need{"can", string(adapters.Install), "the task must install an app", "on HarmonyOS, give the host --hdc-path"})
	}
	var steps []goal.Requirement
	for _, subtask := range spec.Goals() {
		parsed, _ := goal.Parse(subtask.Goal) // the agent reports a goal that it does not understand
		steps = append(steps, parsed...)
	}
	if at := slices.IndexFunc(steps, typesUnicode); at >= 0 {
		needs = append(needs, need{"can", string(adapters.CanTypeUnicode), fmt.Sprintf("the goal must type %.60q, which is not plain ASCII", steps[at].Value),
			"on Android, give the host --uiautomator2 or --portal, or install ADBKeyBoard"})
	}
	return needs
}

func typesUnicode(step goal.Requirement) bool {
	return (step.Kind == goal.Type || step.Kind == goal.Search) && strings.ContainsFunc(step.Value, func(r rune) bool { return r > unicode.MaxASCII })
}

// doubtsAbout names the goals that the local provider is likely to refuse.
func doubtsAbout(spec task.Spec) []string {
	doubts := []string{}
	for _, subtask := range spec.Goals() {
		if _, err := goal.Parse(subtask.Goal); err != nil && spec.Provider == "local" && spec.Selftest == nil {
			doubts = append(doubts, fmt.Sprintf("the local provider may not understand the goal: %v", err))
		}
	}
	return doubts
}

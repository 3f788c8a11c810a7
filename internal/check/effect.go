package check

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/phonefleet/phonefleet/adapters"
)

// ShowsEffect reports whether a screen has changed in a way that only the action
// explains. A countdown, a banner or a pop-up's arrival on its own does not.
func ShowsEffect(kind adapters.ActionKind, target *adapters.Element, before, now adapters.Screen) bool {
	switch {
	case now.Fingerprint == before.Fingerprint:
		return false
	case kind == adapters.Swipe, now.Package != before.Package && now.Dialog == "":
		return true
	case now.Dialog != "" && before.Dialog == "":
		return false // it hides the page, and may have come by itself
	}
	if target != nil && !slices.ContainsFunc(now.Elements, func(e adapters.Element) bool { return sameControl(e, *target) }) {
		return true
	}
	shown := map[string]bool{}
	for _, e := range now.Elements {
		shown[withoutNumbers(e.Label)] = true
	}
	labelled, gone := 0, 0
	for _, e := range before.Elements {
		if e.Label != "" {
			labelled++
			if !shown[withoutNumbers(e.Label)] {
				gone++
			}
		}
	}
	return gone > 1 && 2*gone >= labelled // another page
}

var timeText = regexp.MustCompile(`(?i)\d+(?::\d\d)+|\d+\s*(?:(?:s|secs?|seconds?|mins?|minutes?|sek|sekunden?|minuten)\b|秒|分)`)

// SaysTheSame reports whether two captures show the same texts and states in
// the app in front. Unlike a fingerprint it heeds times, unless told not to.
func SaysTheSame(a, b adapters.Screen, ignoreTimes bool) bool {
	type said struct {
		label, text       string
		checked, disabled bool
	}
	saidOn := func(screen adapters.Screen) (all []said) {
		for _, e := range screen.Elements {
			if ignoreTimes {
				e.Label, e.Text = timeText.ReplaceAllString(e.Label, ""), timeText.ReplaceAllString(e.Text, "")
			}
			if e.Package == "" || e.Package == screen.Package {
				all = append(all, said{e.Label, e.Text, e.Checked, e.Disabled})
			}
		}
		return all
	}
	return slices.Equal(saidOn(a), saidOn(b))
}

func sameControl(a, b adapters.Element) bool {
	if a.Role == adapters.RoleField && (a.Text != b.Text || a.Focused != b.Focused) {
		return false
	}
	return a.Role == b.Role && withoutNumbers(a.Label) == withoutNumbers(b.Label) && a.Checked == b.Checked && a.Disabled == b.Disabled && a.Selected == b.Selected
}

func withoutNumbers(label string) string {
	return strings.Join(strings.FieldsFunc(label, unicode.IsDigit), "")
}

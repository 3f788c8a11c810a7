package android

import (
	"maps"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

const (
	actionMain       = "android.intent.action.MAIN"
	categoryLauncher = "android.intent.category.LAUNCHER"
	categoryHome     = "android.intent.category.HOME"
)

var mainClasses = map[string]string{
	apps.LauncherID: ".uioverrides.QuickstepLauncher",
	apps.SettingsID: ".Settings",
	apps.ClockID:    ".DeskClock",
}

// settingsActions maps an intent action to the page of Settings that it opens.
var settingsActions = map[string]string{
	"android.settings.SETTINGS":                  "",
	"android.settings.WIRELESS_SETTINGS":         "Network & internet",
	"android.settings.AIRPLANE_MODE_SETTINGS":    "Network & internet",
	"android.settings.WIFI_SETTINGS":             "Internet",
	"android.settings.BLUETOOTH_SETTINGS":        "Connected devices",
	"android.settings.APPLICATION_SETTINGS":      "All apps",
	"android.intent.action.POWER_USAGE_SUMMARY":  "Battery",
	"android.settings.BATTERY_SAVER_SETTINGS":    "Battery Saver",
	"android.settings.INTERNAL_STORAGE_SETTINGS": "Storage",
	"android.settings.SOUND_SETTINGS":            "Sound & vibration",
	"android.settings.DISPLAY_SETTINGS":          "Display",
	"android.settings.LOCATION_SOURCE_SETTINGS":  "Location",
	"android.settings.DATA_ROAMING_SETTINGS":     "SIMs",
	"android.settings.NOTIFICATION_SETTINGS":     "Notifications",
	"android.settings.LOCALE_SETTINGS":           "Languages & input",
	"android.settings.ACCESSIBILITY_SETTINGS":    "Accessibility",
	"android.settings.DATE_SETTINGS":             "Date & time",
	"android.settings.DEVICE_INFO_SETTINGS":      "About phone",
}

// activity is somewhere that an intent leads. An empty page resumes the app.
type activity struct {
	app  *handset.App
	page string
	// link is the deep link that leads there, if one does.
	link string
}

func mainClass(pkg string) string {
	if class, ok := mainClasses[pkg]; ok {
		return class
	}
	return ".MainActivity"
}

func (a activity) component() string { return a.app.ID + "/" + mainClass(a.app.ID) }

// qualified spells out a component's class, which may start with a dot.
func qualified(component string) string {
	pkg, class, _ := strings.Cut(component, "/")
	if strings.HasPrefix(class, ".") {
		class = pkg + class
	}
	return pkg + "/" + class
}

// intent is the arguments that am and pm share.
type intent struct {
	action, category, data, pkg, component string
	// flags are the options that take no value.
	flags  []string
	extras map[string]string
}

func parseIntent(args []string) intent {
	in := intent{extras: map[string]string{}}
	fields := map[string]*string{"-a": &in.action, "-c": &in.category, "-d": &in.data, "-p": &in.pkg, "-n": &in.component}
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case fields[arg] != nil && i+1 < len(args):
			i++
			*fields[arg] = args[i]
		case arg == "--user", arg == "-f", arg == "-t", strings.HasPrefix(arg, "--pct-"), arg == "--throttle":
			i++
		case slices.Contains([]string{"-e", "--es", "--ez", "--ei", "--el", "--ef"}, arg):
			if i += 2; i < len(args) {
				in.extras[args[i-1]] = args[i]
			}
		case strings.HasPrefix(arg, "-"):
			in.flags = append(in.flags, arg)
		case strings.Contains(arg, ":"):
			in.data = arg
		case strings.Contains(arg, "/"):
			in.component = arg
		case in.pkg == "":
			in.pkg = arg
		}
	}
	if in.action == "" && in.data == "" && (in.pkg != "" || in.category != "") {
		in.action = actionMain
	}
	return in
}

func (in intent) has(flag string) bool { return slices.Contains(in.flags, flag) }

func (in intent) String() string {
	text := "Intent {"
	add := func(before, value, after string) {
		if value != "" {
			text += " " + before + value + after
		}
	}
	add("act=", in.action, "")
	add("cat=[", in.category, "]")
	add("dat=", in.data, "")
	add("pkg=", in.pkg, "")
	add("cmp=", in.component, "")
	if len(in.extras) > 0 {
		text += " (has extras)"
	}
	return text + " }"
}

// resolve lists the activities that an intent matches.
func (s *System) resolve(in intent) []activity {
	if app, ok := s.handset.LinkHandler(in.data); ok && in.data != "" {
		target := activity{app: app, link: in.data}
		if in.pkg != "" && in.pkg != app.ID || in.component != "" && qualified(in.component) != qualified(target.component()) {
			return nil
		}
		return []activity{target}
	}
	var found []activity
	home := s.handset.Home()
	for _, app := range append(s.handset.Apps(), home) {
		candidate := activity{app: app}
		var matches bool
		switch {
		case in.component != "":
			matches = qualified(in.component) == qualified(candidate.component())
		case in.data != "", in.pkg != "" && in.pkg != app.ID:
		case in.action == actionMain && app == home:
			matches = in.category == categoryHome
		case in.action == actionMain:
			matches = in.category == categoryLauncher || in.category == ""
		case app.ID == apps.SettingsID:
			candidate.page, matches = settingsActions[in.action]
		}
		if matches {
			found = append(found, candidate)
		}
	}
	return found
}

// extrasText has one KEY=VALUE a line, sorted.
func (in intent) extrasText() string {
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(in.extras)) {
		lines = append(lines, key+"="+in.extras[key])
	}
	return strings.Join(lines, "\n")
}

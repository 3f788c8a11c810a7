package system

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
)

var launchApp = flow.Type{
	Name: "ACTION_LAUNCH_APP", Category: category,
	Summary: "Opens an app, and waits up to 5 s for it to be in front; or opens a page of Settings.",
	Params: []flow.Param{
		{Name: "package_name", Doc: "The package or bundle."},
		{Name: "activity", Doc: "The activity's full class, or the ability. Without it, the one behind the app's icon."},
		{Name: "intent_action", Doc: "`android.settings.*` or `android.intent.action.POWER_USAGE_SUMMARY`. It overrides the package."},
	},
	Outputs: []flow.Output{
		{Name: "launch_package", Kind: flow.StringKind, Doc: "The package, or the intent action."},
		{Name: "launch_has_overlay", Kind: flow.BoolKind, Doc: "Whether apps may be opened from the background, which the host always may."},
	},
	Success: "launch_success", Error: "launch_error",
	Android:   flow.Standing{Note: "`am start`."},
	HarmonyOS: flow.Standing{Note: "`aa start`. An intent action works if it names a page of ACTION_OPEN_SETTINGS."},
	Run:       runLaunch,
}

var (
	settingsAction = regexp.MustCompile(`^(?:android\.settings\.[\w.]+|android\.intent\.action\.POWER_USAGE_SUMMARY)$`)
	packageName    = regexp.MustCompile(`^[A-Za-z]\w*(?:\.\w+)+$`)
	// asker shows the dialogs that an app opens over itself.
	asker = regexp.MustCompile(`permissioncontroller|permissionmanager|packageinstaller|lbe\.security`)
	// desktop is what shows when an app has closed, or is behind the lock screen.
	desktop = regexp.MustCompile(`(?i)launcher|\.home$|sceneboard|systemui`)
)

func runLaunch(ctx context.Context, v *flow.Visit) error {
	v.Set("launch_has_overlay", flow.Bool(true))
	if action := strings.TrimSpace(v.Text("intent_action")); action != "" {
		if !settingsAction.MatchString(action) {
			return v.Report(fmt.Errorf("the intent action %.80q is not allowed: give android.settings.* or android.intent.action.POWER_USAGE_SUMMARY", action))
		}
		v.Set("launch_package", flow.String(action))
		return v.Report(openPage(ctx, v, pageOf(action)))
	}
	app := adapters.App{ID: strings.TrimSpace(v.Text("package_name"))}
	app.Entry = strings.TrimPrefix(strings.TrimSpace(v.Text("activity")), app.ID+"/")
	if err := checkPackage(app.ID); err != nil {
		return v.Report(err)
	}
	v.Set("launch_package", flow.String(app.ID))
	if err := v.Perform(ctx, "launch", "Open "+app.ID, adapters.Action{Kind: adapters.Launch, App: app}); err != nil {
		return v.Report(err)
	}
	return awaitFront(ctx, v, app.ID)
}

func awaitFront(ctx context.Context, v *flow.Visit, id string) error {
	const patience = 5 * time.Second
	front, err := tool.Foreground(ctx, v)
	switch {
	case front.ID == id, asker.MatchString(front.ID):
		return v.Report(nil)
	case err != nil && v.Doubtful():
		return v.Report(tool.ErrDoubtful)
	case errors.Is(err, adapters.ErrAsleep):
		return v.Report(err)
	case err != nil:
		// The phone confirmed the launch, and will tell no more.
		return v.Report(nil)
	case tool.Waiting(v, "front", patience):
		return v.Again(tool.PollPause)
	case desktop.MatchString(front.ID), v.Doubtful():
		return v.Report(fmt.Errorf("%s did not stay in front, where %s is: check that it opens by hand, and that the phone is unlocked", id, front.ID))
	}
	// An app may hand over at once, as to a browser for signing in.
	v.Warn("%s was opened, but %s is in front", id, front.ID)
	return v.Report(nil)
}

func checkPackage(id string) error {
	if !packageName.MatchString(id) {
		return fmt.Errorf("%.80q is not a package name: give one such as com.example.shop", id)
	}
	return nil
}

var forceStop = flow.Type{
	Name: "ACTION_FORCE_STOP_APP", Category: category, Dangerous: flow.Always,
	Summary: "Stops an app.",
	Params: []flow.Param{
		{Name: "package_name", Required: true, Doc: "The package or bundle."},
		{Name: "as_root", Kind: flow.BoolParam, Default: "false", Doc: "No effect: the shell user can stop any app."},
	},
	Success: "force_stop_success",
	Android: flow.Standing{Note: "`am force-stop`."}, HarmonyOS: flow.Standing{Note: "`aa force-stop`."},
	Run: func(ctx context.Context, v *flow.Visit) error {
		id := strings.TrimSpace(v.Text("package_name"))
		if err := checkPackage(id); err != nil {
			return v.Report(err)
		}
		return v.Report(perform(ctx, v, "Stop "+id, adapters.Action{Kind: adapters.StopApp, App: adapters.App{ID: id}}))
	},
}

var openURL = flow.Type{
	Name: "ACTION_OPEN_URL", Category: category,
	Summary: "Opens a web address on the phone.",
	Params: []flow.Param{
		{Name: "url", Required: true, Doc: "An http or https address with no user or password. Without a scheme it is https."},
		{Name: "package", Doc: "The app to open it with."},
	},
	Outputs: []flow.Output{{Name: "open_url", Kind: flow.StringKind, Doc: "The address, with its scheme."}},
	Success: "open_url_success", Error: "open_url_error",
	Android: flow.Standing{Note: "A VIEW intent."}, HarmonyOS: flow.Standing{Note: "`aa start -U`."},
	Run: func(ctx context.Context, v *flow.Visit) error {
		link, host, err := webAddress(v.Text("url"))
		if err != nil {
			return v.Report(err)
		}
		v.Set("open_url", flow.String(link))
		app := adapters.App{ID: strings.TrimSpace(v.Text("package"))}
		// The rest of an address may hold a token.
		return v.Report(perform(ctx, v, "Open a link to "+host, adapters.Action{Kind: adapters.OpenLink, Text: link, App: app}))
	},
}

var (
	scheme      = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:`)
	hostAndPort = regexp.MustCompile(`^(?:localhost|[\w-]+(?:\.[\w-]+)+):\d{1,5}(?:[/?#]|$)`)
)

func webAddress(text string) (link, host string, err error) {
	link = strings.TrimSpace(text)
	if !scheme.MatchString(link) || hostAndPort.MatchString(link) {
		link = "https://" + strings.TrimPrefix(link, "//")
	}
	// Android matches schemes in lower case only.
	name, rest, _ := strings.Cut(link, ":")
	link = strings.ToLower(name) + ":" + rest
	// Browsers take a stray percent sign, which the parser does not.
	switch parsed, err := url.Parse(strings.ReplaceAll(link, "%", "%25")); {
	case err != nil, parsed.Scheme != "http" && parsed.Scheme != "https", parsed.Hostname() == "":
		return "", "", errors.New("the url is not a web address: give an http or https one, such as https://example.com")
	case parsed.User != nil:
		return "", "", errors.New("the url holds a user or password: remove it")
	default:
		return link, parsed.Hostname(), nil
	}
}

package readings

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
	"github.com/phonefleet/phonefleet/internal/phoneread"
)

var appSearch = flow.Type{
	Name: "ACTION_APP_SEARCH", Category: category,
	Summary: "Lists the installed apps that match a text.",
	Params: []flow.Param{
		{Name: "query", Doc: "Part of the package or the name, in any case. Without it, all match."},
		{Name: "include_system", Kind: flow.BoolParam, Default: "false", Doc: "Also list the system's own apps."},
		{Name: "max_results", Kind: flow.NumberParam, Default: "100", Doc: "At most this many."},
		{Name: "sort_by", Kind: flow.ChoiceParam, Default: "name", Choices: []string{"name", "package", "install_time"}, Doc: "`install_time` puts the newest first."},
	},
	Result: flow.Output{Name: "app_list", Kind: flow.StringKind, Doc: "A JSON array, each with `package`, `name`, `is_system`, `version_name` and `version_code`."}, KeepsResult: true,
	Outputs: []flow.Output{{Name: "app_count", Kind: flow.IntKind, Doc: "How many are listed."}},
	Success: "app_search_success", Error: "app_search_error",
	Android:   flow.Standing{Level: flow.Nearest, Note: "`pm list packages` and `dumpsys package`. The shell does not give apps' names, so the name is the package unless a backend tells it."},
	HarmonyOS: flow.Standing{Note: "`bm dump`, once for each app that matches, so give a query."},
	Run:       reported(searchApps),
}

type installedApp struct {
	id, name, version string
	system            bool
	versionCode       int64
	installed         time.Time
}

func searchApps(ctx context.Context, v *flow.Visit) error {
	query, list := strings.ToLower(strings.TrimSpace(v.Text("query"))), androidApps
	if tool.OnHarmony(v) {
		list = harmonyApps
	}
	found, err := list(ctx, v, func(id, name string) bool {
		return strings.Contains(strings.ToLower(id), query) || strings.Contains(strings.ToLower(name), query)
	})
	if err != nil {
		return err
	}
	withSystem, order := v.Bool("include_system"), v.Choice("sort_by")
	found = slices.DeleteFunc(found, func(app installedApp) bool { return app.system && !withSystem })
	slices.SortFunc(found, func(a, b installedApp) int {
		switch order {
		case "package":
			return cmp.Compare(a.id, b.id)
		case "install_time":
			return cmp.Or(b.installed.Compare(a.installed), cmp.Compare(a.id, b.id))
		}
		return cmp.Or(cmp.Compare(strings.ToLower(a.name), strings.ToLower(b.name)), cmp.Compare(a.id, b.id))
	})
	var listed []flow.Value
	for _, app := range found[:min(len(found), max(v.Int("max_results"), 1))] {
		listed = append(listed, flow.Map(
			field("package", flow.String(app.id)), field("name", flow.String(app.name)), field("is_system", flow.Bool(app.system)),
			field("version_name", flow.String(app.version)), field("version_code", flow.Int(app.versionCode))))
	}
	v.SetResult(flow.String(tool.JSON(flow.List(listed...))))
	v.Set("app_count", flow.Int(len(listed)))
	return nil
}

func launchable(ctx context.Context, v *flow.Visit) (apps []adapters.App, err error) {
	err = v.Read(ctx, func(device adapters.Device) error {
		apps, err = device.Apps(ctx)
		return err
	})
	return apps, err
}

var (
	packageLine = regexp.MustCompile(`(?m)^package:([\w.]+)$`)
	versionName = regexp.MustCompile(`(?m)^ +versionName=(.*)`)
	versionCode = regexp.MustCompile(`(?m)^ +versionCode=(\d+)`)
	installTime = regexp.MustCompile(`\bfirstInstallTime=([\d-]+ [\d:]+)`)
)

func group(pattern *regexp.Regexp, text string) string {
	if found := pattern.FindStringSubmatch(text); found != nil {
		return found[1]
	}
	return ""
}

func androidApps(ctx context.Context, v *flow.Visit, matches func(id, name string) bool) ([]installedApp, error) {
	all, err := phoneread.Ask(ctx, v.Query, "pm list packages")
	if err != nil {
		return nil, err
	}
	if !packageLine.MatchString(all.Text) {
		return nil, all.Lacks("which apps it has")
	}
	added, err := phoneread.Ask(ctx, v.Query, "pm list packages -3")
	if err != nil {
		return nil, err
	}
	if added.Failed && !packageLine.MatchString(added.Text) {
		return nil, added.Lacks("which apps are the system's")
	}
	// The list is of use without names and versions.
	names := map[string]string{}
	apps, _ := launchable(ctx, v)
	for _, app := range apps {
		names[app.ID] = app.Label
	}
	report, _ := phoneread.Ask(ctx, v.Query, "dumpsys package packages")
	details := map[string]string{}
	for _, block := range strings.Split(report.Text, "\n  Package [")[1:] {
		// The factory version of an updated app comes later.
		id, text, _ := strings.Cut(block, "]")
		details[id] = cmp.Or(details[id], text)
	}
	if len(details) == 0 {
		v.Warn("versions and install times are missing: %v", report.Lacks("them"))
	}
	var found []installedApp
	for _, row := range packageLine.FindAllStringSubmatch(all.Text, -1) {
		if id := row[1]; matches(id, names[id]) {
			app := installedApp{id: id, name: cmp.Or(names[id], id), system: !strings.Contains(added.Text, row[0]+"\n"), versionCode: whole(group(versionCode, details[id]))}
			if version := group(versionName, details[id]); version != "null" {
				app.version = version
			}
			app.installed, _ = time.Parse(time.DateTime, group(installTime, details[id]))
			found = append(found, app)
		}
	}
	return found, nil
}

func harmonyApps(ctx context.Context, v *flow.Visit, matches func(id, name string) bool) ([]installedApp, error) {
	apps, err := launchable(ctx, v)
	if err != nil {
		return nil, err
	}
	var found []installedApp
	for _, app := range apps {
		if !matches(app.ID, app.Label) {
			continue
		}
		reply, err := phoneread.Ask(ctx, v.Query, flow.Command("bm", "dump", "-n", app.ID))
		if err != nil {
			return nil, err
		}
		var bundle struct {
			ApplicationInfo          struct{ IsSystemApp bool }
			VersionName              string
			VersionCode, InstallTime int64
		}
		if _, object, _ := strings.Cut(reply.Text, "{"); json.NewDecoder(strings.NewReader("{"+object)).Decode(&bundle) != nil {
			return nil, reply.Lacks("an app's version")
		}
		found = append(found, installedApp{
			id: app.ID, name: cmp.Or(app.Label, app.ID), system: bundle.ApplicationInfo.IsSystemApp,
			version: bundle.VersionName, versionCode: bundle.VersionCode, installed: time.UnixMilli(bundle.InstallTime),
		})
	}
	return found, nil
}

package readings

import (
	"cmp"
	"context"
	"strings"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
	"github.com/phonefleet/phonefleet/internal/phoneread"
)

var (
	frontOnAndroid = flow.Standing{Note: "The focus in `dumpsys window`, or else the resumed activity."}
	frontOnHarmony = flow.Standing{Note: "`aa dump`. The activity is the ability's name."}
)

var appInfo = flow.Type{
	Name: "ACTION_GET_APP_INFO", Category: category,
	Summary: "Reads which app and activity are in front. Each is `unknown` if the phone does not tell.",
	Params:  []flow.Param{{Name: "activity_var", Kind: flow.VariableParam, Default: "current_activity", Doc: "The variable that gets the activity."}},
	Result:  flow.Output{Name: "current_app", Kind: flow.StringKind, Doc: "The package."},
	Outputs: []flow.Output{{Name: "current_activity", Kind: flow.StringKind, Doc: "Its full class name, unless `activity_var` names another variable."}},
	Android: frontOnAndroid, HarmonyOS: frontOnHarmony,
	Run: reported(func(ctx context.Context, v *flow.Visit) error {
		app, activity, err := inFront(ctx, v)
		v.SetResult(flow.String(app))
		v.Set(cmp.Or(v.Text("activity_var"), "current_activity"), flow.String(activity))
		return err
	}),
}

var foregroundApp = flow.Type{
	Name: "ACTION_FOREGROUND_APP", Category: category,
	Summary: "Reads which app and activity are in front, and reports whether it could. Each is `unknown` if not.",
	Params: []flow.Param{
		{Name: "activity_var", Kind: flow.VariableParam, Doc: "A variable that gets a copy of the activity."},
		{Name: "use_shell", Kind: flow.BoolParam, Default: "false", Doc: "No effect: the shell is always used."},
	},
	Result: flow.Output{Name: "foreground_package", Kind: flow.StringKind, Doc: "The package."}, KeepsResult: true,
	Outputs: []flow.Output{
		{Name: "foreground_activity", Kind: flow.StringKind, Doc: "Its full class name."},
		{Name: "foreground_class", Kind: flow.StringKind, Doc: "The last part of that."},
	},
	Success: "foreground_success",
	Android: frontOnAndroid, HarmonyOS: frontOnHarmony,
	Run: reported(func(ctx context.Context, v *flow.Visit) error {
		app, activity, err := inFront(ctx, v)
		v.SetResult(flow.String(app))
		v.Set("foreground_activity", flow.String(activity))
		v.Set(v.Text("activity_var"), flow.String(activity))
		v.Set("foreground_class", flow.String(activity[strings.LastIndexByte(activity, '.')+1:]))
		return err
	}),
}

func inFront(ctx context.Context, v *flow.Visit) (id, activity string, err error) {
	app, err := tool.Foreground(ctx, v)
	if strings.HasPrefix(app.Entry, ".") {
		app.Entry = app.ID + app.Entry
	}
	return cmp.Or(app.ID, "unknown"), cmp.Or(app.Entry, "unknown"), err
}

var notifications = flow.Type{
	Name: "ACTION_READ_NOTIFICATIONS", Category: category,
	Summary: "Lists the notifications that the phone shows, newest first.",
	Params: []flow.Param{
		{Name: "limit", Kind: flow.NumberParam, Default: "20", Doc: "At most this many, from 1 to 50."},
		{Name: "package", Doc: "Only those of exactly this package."},
	},
	Result: flow.Output{Name: "notifications_json", Kind: flow.StringKind, Doc: "A JSON array, each with `package`, `title`, `text` and `post_time`."}, KeepsResult: true,
	Outputs: []flow.Output{
		{Name: "notification_count", Kind: flow.IntKind, Doc: "How many are listed."},
		{Name: "notification_success", Kind: flow.BoolKind, Doc: "The same as `notifications_success`."},
	},
	Success: "notifications_success", Error: "notification_error",
	Android:   flow.Standing{Note: "`dumpsys notification --noredact`."},
	HarmonyOS: flow.Standing{Level: flow.Unavailable, Note: "Only engineering builds of HarmonyOS can list notifications."},
	Run: func(ctx context.Context, v *flow.Visit) error {
		err := reported(readNotifications)(ctx, v)
		if v.Set("notification_success", v.Get(v.Type.Success)); !v.Get(v.Type.Success).IsTrue() {
			v.Miss(v.Get(v.Type.Error).Text(), "notification_success")
		}
		return err
	},
}

func readNotifications(ctx context.Context, v *flow.Visit) error {
	showing, err := phoneread.Notifications(ctx, v.Query)
	if err != nil {
		return err
	}
	only, limit := strings.TrimSpace(v.Text("package")), min(max(v.Int("limit"), 1), 50)
	var listed []flow.Value
	for _, n := range showing {
		if len(listed) < limit && (only == "" || only == n.Package) {
			listed = append(listed, flow.Map(
				field("package", flow.String(n.Package)), field("title", flow.String(n.Title)), field("text", flow.String(n.Text)), field("post_time", flow.Int(n.PostTime))))
		}
	}
	v.SetResult(flow.String(tool.JSON(flow.List(listed...))))
	v.Set("notification_count", flow.Int(len(listed)))
	return nil
}

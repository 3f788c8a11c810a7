package system

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
)

var share = flow.Type{
	Name: "ACTION_SHARE", Category: category,
	Summary: "Offers a text to the apps that can share it. The flow then picks one on the screen.",
	Params: []flow.Param{
		{Name: "text", Required: true, Doc: "What to share."},
		{Name: "title", Default: "分享", Doc: "No effect: the shell cannot title the chooser."},
		{Name: "type", Default: "text/plain", Doc: "The media type."},
		{Name: "subject", Doc: "A subject, as for an email."},
	},
	Success: "share_success", Error: "share_error",
	Android:   flow.Standing{Note: "A SEND intent."},
	HarmonyOS: flow.Standing{Level: flow.Unavailable, Note: "Only an app can open the share panel."},
	Run: func(ctx context.Context, v *flow.Visit) error {
		text, mediaType := v.Text("text"), cmp.Or(strings.TrimSpace(v.Text("type")), "text/plain")
		switch {
		case tool.OnHarmony(v):
			return tool.Unavailable(v)
		case text == "":
			return v.Report(errors.New("there is nothing to share: give a text"))
		}
		args := []string{"-t", mediaType, "--es", "android.intent.extra.TEXT", text}
		if subject := v.Text("subject"); subject != "" {
			args = append(args, "--es", "android.intent.extra.SUBJECT", subject)
		}
		return v.Report(tool.Start(fmt.Sprintf("Share %.80q", text), "android.intent.action.SEND", args...).Send(ctx, v, "share"))
	},
}

var sendBroadcast = flow.Type{
	Name: "ACTION_SEND_BROADCAST", Category: category, Dangerous: flow.Always,
	Summary: "Sends a broadcast, as the shell user, who may do more than an app.",
	Params: []flow.Param{
		{Name: "action", Required: true, Doc: "The intent action, or the event's name."},
		{Name: "package", Doc: "The only app that gets it."},
		{Name: "component", Doc: "The only receiver that gets it, as `package/class`."},
		{Name: "extras", Kind: flow.JSONParam, Doc: "An object, or one as JSON text. Its texts are interpolated. It is ignored, with a warning, if it is malformed."},
	},
	Success: "broadcast_success", Error: "broadcast_error",
	Android:   flow.Standing{Note: "`am broadcast`."},
	HarmonyOS: flow.Standing{Level: flow.Nearest, Note: "A common event, with `cem publish`. With a package, component or extras it reports false."},
	Run:       runBroadcast,
}

var componentName = regexp.MustCompile(`^[A-Za-z][\w.]*/[\pL\pN_.$]+$`)

func runBroadcast(ctx context.Context, v *flow.Visit) error {
	action, app, component := strings.TrimSpace(v.Text("action")), strings.TrimSpace(v.Text("package")), strings.TrimSpace(v.Text("component"))
	if action == "" {
		return v.Report(errors.New("the action is empty: give one"))
	}
	var args []string
	if app != "" {
		if err := checkPackage(app); err != nil {
			return v.Report(err)
		}
		args = append(args, "-p", app)
	}
	if component != "" {
		if !componentName.MatchString(component) {
			return v.Report(fmt.Errorf("%.80q is not a component: write it as package/class", component))
		}
		args = append(args, "-n", component)
	}
	args = append(args, extraArgs(v)...)
	order := tool.Order{Summary: fmt.Sprintf("Broadcast %.80q", action), Outside: true,
		Words: append([]string{"am", "broadcast", "-a", action}, args...), Confirmation: "Broadcast completed"}
	if tool.OnHarmony(v) {
		if len(args) > 0 {
			return v.Report(errors.New("HarmonyOS publishes an event to all, and without extras: leave out package, component and extras"))
		}
		order.Words, order.Confirmation = []string{"cem", "publish", "-e", action}, "publish the common event successfully"
	}
	return v.Report(order.Send(ctx, v, "broadcast"))
}

func extraArgs(v *flow.Visit) (args []string) {
	extras, interpolate := v.Param("extras"), v.Interpolate
	// Parsing comes first where it can, so that a quote in a value stays data.
	if text := extras.Str; extras.Kind == flow.StringKind && json.Unmarshal([]byte(text), &extras) != nil {
		interpolate = func(text string) string { return text }
		if text = v.Interpolate(text); strings.TrimSpace(text) == "" {
			return nil
		}
		_ = json.Unmarshal([]byte(text), &extras) // If it fails, extras is no map.
	}
	if extras.Kind != flow.MapKind && !extras.IsNull() {
		v.Warn("the extras are not a JSON object, and were left out")
	}
	for _, field := range extras.Fields {
		option, text := "--es", field.Value.Text()
		switch value := field.Value; {
		case value.IsNull():
			continue
		case value.Kind == flow.StringKind:
			text = interpolate(text)
		case value.Kind == flow.BoolKind:
			option = "--ez"
		case value.Kind == flow.DoubleKind:
			option = "--ef"
		case value.Kind == flow.IntKind && value.Int >= math.MinInt32 && value.Int <= math.MaxInt32:
			option = "--ei"
		case value.Kind == flow.IntKind:
			option = "--el"
		}
		args = append(args, option, field.Name, text)
	}
	return args
}

var setAlarm = flow.Type{
	Name: "ACTION_SET_ALARM", Category: category,
	Summary: "Asks the phone's clock app to set an alarm.",
	Params: []flow.Param{
		{Name: "hour", Kind: flow.NumberParam, Required: true, Doc: "0 to 23."},
		{Name: "minute", Kind: flow.NumberParam, Required: true, Doc: "0 to 59."},
		{Name: "label", Doc: "The alarm's name."},
	},
	Success: "alarm_success", Error: "alarm_error",
	Android:   flow.Standing{Note: "A SET_ALARM intent. The clock app may come to the front."},
	HarmonyOS: flow.Standing{Level: flow.Unavailable, Note: "HarmonyOS has no command that sets an alarm."},
	Run: func(ctx context.Context, v *flow.Visit) error {
		_, hasHour := v.Number("hour")
		_, hasMinute := v.Number("minute")
		hour, minute := v.Int("hour"), v.Int("minute")
		switch {
		case tool.OnHarmony(v):
			return tool.Unavailable(v)
		case !hasHour || !hasMinute || hour < 0 || hour > 23 || minute < 0 || minute > 59:
			return v.Report(errors.New("that is no time of day: give an hour from 0 to 23 and a minute from 0 to 59"))
		}
		const extra = "android.intent.extra.alarm."
		args := []string{"--ei", extra + "HOUR", strconv.Itoa(hour), "--ei", extra + "MINUTES", strconv.Itoa(minute)}
		if label := v.Text("label"); label != "" {
			args = append(args, "--es", extra+"MESSAGE", label)
		}
		return v.Report(tool.Start(fmt.Sprintf("Set an alarm for %02d:%02d", hour, minute), "android.intent.action.SET_ALARM", args...).Send(ctx, v, "alarm"))
	},
}

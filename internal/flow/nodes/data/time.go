package data

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/data/javatime"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
)

const standardPattern = "yyyy-MM-dd HH:mm:ss"

var (
	hostClock  = flow.Standing{Note: "The host's clock, in the phone's time zone. Names of months and days are English."}
	clockParts = [...]string{"year", "month", "day", "hour", "minute", "second"}
)

func clockOutputs(prefix string, more ...flow.Output) (outputs []flow.Output) {
	for _, part := range clockParts {
		outputs = append(outputs, flow.Output{Name: prefix + part, Kind: flow.IntKind, Doc: "The " + part + "."})
	}
	return append(outputs, more...)
}

func setClock(v *flow.Visit, prefix string, t time.Time) {
	for i, n := range [...]int{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second()} {
		v.Set(prefix+clockParts[i], flow.Int(n))
	}
}

var getTimeType = flow.Type{
	Name: "ACTION_GET_TIME", Category: category, Summary: "Reads the date and time.",
	Params: []flow.Param{
		{Name: "format", Default: standardPattern, Literal: true, Doc: "A pattern of Java's SimpleDateFormat."},
		{Name: "timestamp", Kind: flow.JSONParam, Doc: "Has no effect."},
	},
	Result: flow.Output{Name: "current_time", Kind: flow.StringKind, Doc: "The time in that format."}, KeepsResult: true,
	Outputs: clockOutputs("current_",
		flow.Output{Name: "current_weekday", Kind: flow.IntKind, Doc: "Sunday is 0."},
		flow.Output{Name: "current_timestamp", Kind: flow.IntKind, Doc: "Milliseconds since 1970."}),
	Success: "time_success", Android: hostClock, HarmonyOS: hostClock,
	Run: func(ctx context.Context, v *flow.Visit) error {
		now := time.Now().In(Zone(ctx, v))
		text, err := javatime.Format(now, v.Text("format"), javatime.Simple)
		if err == nil {
			v.SetResult(flow.String(text))
			setClock(v, "current_", now)
			v.Set("current_weekday", flow.Int(now.Weekday()))
			v.Set("current_timestamp", flow.Int(now.UnixMilli()))
		}
		return v.Report(err)
	},
}

var dateTimeType = flow.Type{
	Name: "ACTION_PARSE_DATETIME", Category: category, Summary: "Reads a date and time, shifts it, and writes it in another format.",
	Params: []flow.Param{
		{Name: "action", Kind: flow.ChoiceParam, Choices: []string{"now", "parse", "format"}, Default: "now", Doc: "Start from now, or from input."},
		{Name: "input", Doc: "A time in input_format. format also takes milliseconds since 1970."},
		{Name: "input_format", Default: standardPattern, Doc: "A java.time pattern with a date and an hour. A zone in the input is ignored."},
		{Name: "format", Default: standardPattern, Doc: "A java.time pattern."},
		{Name: "add_days", Kind: flow.NumberParam, Default: "0", Doc: "May be negative, like the next three."},
		{Name: "add_hours", Kind: flow.NumberParam, Default: "0", Doc: "Hours to add."},
		{Name: "add_minutes", Kind: flow.NumberParam, Default: "0", Doc: "Minutes to add."},
		{Name: "add_seconds", Kind: flow.NumberParam, Default: "0", Doc: "Seconds to add."},
	},
	Result: flow.Output{Name: "datetime_result", Kind: flow.StringKind, Doc: "The time in that format."},
	Outputs: clockOutputs("datetime_",
		flow.Output{Name: "datetime_weekday", Kind: flow.IntKind, Doc: "Monday is 1 and Sunday 7."},
		flow.Output{Name: "datetime_epoch", Kind: flow.IntKind, Doc: "Milliseconds since 1970."}),
	Success: "datetime_success", Error: "datetime_error", Android: hostClock, HarmonyOS: hostClock,
	Run: func(ctx context.Context, v *flow.Visit) error {
		t, err := startingTime(v, Zone(ctx, v))
		if err != nil {
			return v.Report(err)
		}
		if days := v.Int("add_days"); days != 0 {
			t = t.AddDate(0, 0, days)
		}
		seconds := (v.Int("add_hours")*60+v.Int("add_minutes"))*60 + v.Int("add_seconds")
		t = time.Unix(t.Unix()+int64(seconds), int64(t.Nanosecond())).In(t.Location())
		text, err := javatime.Format(t, v.Text("format"), javatime.Modern)
		if err == nil {
			v.SetResult(flow.String(text))
			setClock(v, "datetime_", t)
			v.Set("datetime_weekday", flow.Int((t.Weekday()+6)%7+1))
			v.Set("datetime_epoch", flow.Int(t.UnixMilli()))
		}
		return v.Report(err)
	},
}

func startingTime(v *flow.Visit, zone *time.Location) (time.Time, error) {
	action := v.Choice("action")
	if action == "now" {
		return time.Now().In(zone), nil
	}
	if action != "parse" && action != "format" {
		return time.Time{}, tool.Unknown(v, "action")
	}
	input := strings.TrimSpace(v.Text("input"))
	if millis, err := strconv.ParseInt(input, 10, 64); err == nil && action == "format" {
		return time.UnixMilli(millis).In(zone), nil
	}
	return javatime.Parse(input, v.Text("input_format"), zone)
}

package control

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/data"
)

var delay = flow.Type{
	Name: "ACTION_DELAY", Category: category,
	Summary: "Waits, while other paths go on.",
	Params:  []flow.Param{{Name: "millis", Aliases: []string{"ms"}, Kind: flow.NumberParam, Default: "0", Doc: "How long, up to 60000."}},
	Run: func(_ context.Context, v *flow.Visit) error {
		if v.Pass() > 0 {
			return nil
		}
		wait := v.Millis("millis")
		if wait > time.Minute {
			v.Warn("a delay lasts a minute at most; put it in a loop, or use ACTION_WAIT_UNTIL_TIME")
		}
		return v.Again(min(wait, time.Minute))
	},
}

var waitUntilTime = flow.Type{
	Name: "ACTION_WAIT_UNTIL_TIME", Category: category,
	Summary: "Waits until a time of day in the phone's zone, or until a moment. The task's own timeout still applies.",
	Params: []flow.Param{
		{Name: "time", Required: true, Doc: "HH:mm or HH:mm:ss, tomorrow if it is past; or milliseconds since 1970."},
		{Name: "mode", Kind: flow.ChoiceParam, Default: "clock", Choices: []string{"clock", "timestamp"}, Doc: "Which of the two time is."},
		{Name: "timeout_ms", Kind: flow.NumberParam, Doc: "When to give up: 29 minutes, or 12 hours if node_timeout_ms is set. Past 29 minutes, node_timeout_ms must allow it."},
	},
	Result: flow.Output{Name: "time_reached", Kind: flow.BoolKind, Doc: "False if it gave up."}, KeepsResult: true,
	Outputs: []flow.Output{{Name: "wait_until_time", Kind: flow.IntKind, Doc: "The moment waited for, in milliseconds since 1970."}},
	Run:     runWaitUntilTime,
}

func runWaitUntilTime(ctx context.Context, v *flow.Visit) error {
	now := time.Now()
	missed := func(reason string) error {
		v.SetResult(flow.Bool(false))
		v.Miss(reason, "time_reached", v.Text("output_var"))
		return nil
	}
	if v.Pass() == 0 {
		target, err := moment(ctx, v, now)
		if err != nil {
			return missed(err.Error())
		}
		v.Note("target", strconv.FormatInt(target.UnixMilli(), 10))
		v.Note("deadline", strconv.FormatInt(now.Add(patience(v)).UnixMilli(), 10))
	}
	target, _ := strconv.ParseInt(v.Recall("target"), 10, 64)
	deadline, _ := strconv.ParseInt(v.Recall("deadline"), 10, 64)
	if end := time.UnixMilli(min(target, deadline)); now.Before(end) {
		return v.Again(end.Sub(now))
	}
	if v.Set("wait_until_time", flow.Int(target)); target > deadline {
		return missed(fmt.Sprintf("it gave up after %s; raise timeout_ms and node_timeout_ms", patience(v)))
	}
	v.SetResult(flow.Bool(true))
	return nil
}

func moment(ctx context.Context, v *flow.Visit, now time.Time) (time.Time, error) {
	text := strings.ReplaceAll(strings.TrimSpace(v.Text("time")), "：", ":")
	if v.Choice("mode") == "timestamp" {
		if millis, ok := flow.ParseNumber(text); ok && millis >= 0 && millis < 1e15 {
			return time.UnixMilli(int64(millis)), nil
		}
		return now, fmt.Errorf("time is %.80q; give milliseconds since 1970", text)
	}
	for _, layout := range []string{"15:4", "15:4:5"} {
		if clock, err := time.Parse(layout, text); err == nil {
			now = now.In(data.Zone(ctx, v))
			on := func(day int) time.Time {
				return time.Date(now.Year(), now.Month(), day, clock.Hour(), clock.Minute(), clock.Second(), 0, now.Location())
			}
			if today := on(now.Day()); !today.Before(now) {
				return today, nil
			}
			return on(now.Day() + 1), nil
		}
	}
	return now, fmt.Errorf("time is %.80q; give HH:mm or HH:mm:ss, or set mode to timestamp", text)
}

// patience ends a minute before the node's own timeout, so that a long wait reports false and does not fail.
func patience(v *flow.Visit) time.Duration {
	const standard = 29 * time.Minute
	wanted := standard
	if _, given := v.Number("timeout_ms"); given {
		wanted = max(v.Millis("timeout_ms"), time.Second)
	} else if _, given := v.Param("node_timeout_ms").Number(); given {
		wanted = 12 * time.Hour
	}
	return min(wanted, max(standard, v.Timeout()-time.Minute))
}

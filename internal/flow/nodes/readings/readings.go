// Package readings holds the nodes that read the phone's state.
package readings

import (
	"context"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
)

const category = "Device readings"

// Types describes them.
var Types = []flow.Type{
	battery, deviceInfo, storageInfo, screenState, audioState, setting, sensor, location,
	appInfo, foregroundApp, appSearch, notifications, traffic,
}

type run = func(context.Context, *flow.Visit) error

// reported makes a reading's error the node's miss.
func reported(read run) run {
	return func(ctx context.Context, v *flow.Visit) error {
		if v.Type.On(v.Environment().Platform).Level == flow.Unavailable {
			return tool.Unavailable(v)
		}
		return v.Report(read(ctx, v))
	}
}

// whole and decimal read what a pattern has matched as a number.
func whole(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}

// Some reports follow the phone's language, and have a decimal comma.
func decimal(digits string) float64 {
	n, _ := strconv.ParseFloat(strings.Replace(digits, ",", ".", 1), 64)
	return n
}

func field(name string, value flow.Value) flow.Field { return flow.Field{Name: name, Value: value} }

// Package system holds the nodes that control apps and the system.
package system

import (
	"context"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
)

const category = "Apps and system control"

// Types describes them.
var Types = []flow.Type{
	shell, launchApp, forceStop, openURL, share, sendBroadcast, setAlarm, screenWake,
	wifi, bluetooth, volume, brightness, dndMode, mediaControl, flashlight, openSettings, changeSetting,
}

// perform is Visit.Perform for an action that counts only if the driver confirmed it.
func perform(ctx context.Context, v *flow.Visit, summary string, action adapters.Action) error {
	return tool.Confirmed(v, v.Perform(ctx, "action", summary, action))
}

func actionParam(doc string, choices ...string) flow.Param {
	return flow.Param{Name: "action", Kind: flow.ChoiceParam, Required: true, Choices: choices, Doc: doc}
}

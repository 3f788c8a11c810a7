package system

import (
	"cmp"
	"context"
	"fmt"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
)

var dndMode = flow.Type{
	Name: "ACTION_DND_MODE", Category: category,
	Summary: "Reads Do Not Disturb, or changes it and reads it back.",
	Params: []flow.Param{{Name: "action", Kind: flow.ChoiceParam, Default: "get", Doc: "`on` is total silence.",
		Choices: []string{"get", "query", "on", "off", "priority", "alarms"}}},
	Outputs: []flow.Output{{Name: "dnd_state", Kind: flow.StringKind, Doc: "`off`, `on`, `priority`, `alarms` or `unknown`."}},
	Success: "dnd_success", Error: "dnd_error",
	Android:   flow.Standing{Note: "`cmd notification set_dnd`, from Android 9."},
	HarmonyOS: flow.Standing{Level: flow.Unavailable, Note: "HarmonyOS has no command for Do Not Disturb."},
	Run:       runDND,
}

var zenModes = map[string]string{"0": "off", "1": "priority", "2": "on", "3": "alarms"}

func runDND(ctx context.Context, v *flow.Visit) error {
	v.Set("dnd_state", flow.String("unknown"))
	if tool.OnHarmony(v) {
		return tool.Unavailable(v)
	}
	wanted := v.Choice("action")
	switch wanted {
	case "get", "query":
		wanted = ""
	case "on", "off", "priority", "alarms":
		order := tool.Order{Summary: "Set Do Not Disturb to " + wanted, Words: []string{"cmd", "notification", "set_dnd", wanted}}
		if err := order.Send(ctx, v, "set"); err != nil {
			return v.Report(err)
		}
	default:
		return v.Report(tool.Unknown(v, "action"))
	}
	mode, err := stored(ctx, v, "global", "zen_mode")
	if err != nil {
		return v.Report(err)
	}
	state := cmp.Or(zenModes[mode], "unknown")
	v.Set("dnd_state", flow.String(state))
	if wanted != "" && state != wanted {
		err = fmt.Errorf("the phone took the command and reports %s: try it by hand, and check for a schedule", state)
	}
	return tool.Await(v, err)
}

var mediaControl = flow.Type{
	Name: "ACTION_MEDIA_CONTROL", Category: category,
	Summary: "Presses a media key. Success means that the key was delivered, not that a player obeyed.",
	Params: []flow.Param{{Name: "cmd", Kind: flow.ChoiceParam, Default: "play", Doc: "The key.",
		Choices: []string{"play", "pause", "play_pause", "next", "prev", "previous", "stop"}}},
	Success: "media_success", Error: "media_error",
	Android: flow.Standing{Note: "`input keyevent`."}, HarmonyOS: flow.Standing{Note: "`uitest uiInput keyEvent`."},
	Run: func(ctx context.Context, v *flow.Visit) error {
		codes, known := mediaKeys[v.Choice("cmd")]
		if !known {
			return v.Report(tool.Unknown(v, "cmd"))
		}
		code := codes.android
		if tool.OnHarmony(v) {
			code = codes.harmony
		}
		return v.Report(tool.Key(v, "Press the media key "+v.Choice("cmd"), code).Send(ctx, v, "key"))
	},
}

var mediaKeys = map[string]struct{ android, harmony string }{
	"play": {"126", "2085"}, "pause": {"127", "2086"}, "play_pause": {"85", "10"},
	"next": {"87", "12"}, "prev": {"88", "13"}, "previous": {"88", "13"}, "stop": {"86", "11"},
}

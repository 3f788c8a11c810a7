package system

import (
	"context"
	"errors"
	"regexp"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
)

var flashlight = flow.Type{
	Name: "ACTION_FLASHLIGHT", Category: category,
	Summary: "Turns the torch on or off.",
	Params:  []flow.Param{actionParam("`toggle` inverts this run's `flashlight_on`, and turns the torch on if that is unset.", "on", "off", "toggle")},
	Outputs: []flow.Output{{Name: "flashlight_on", Kind: flow.BoolKind, Doc: "The state that the tile showed in the end."}},
	Success: "flashlight_success",
	Android: flow.Standing{Level: flow.Nearest,
		Note: "Opens quick settings, taps the tile if need be, checks it and closes them. The tile must be on the first page, in English or Chinese."},
	HarmonyOS: flow.Standing{Level: flow.Unavailable, Note: "HarmonyOS has no command for the torch."},
	Run:       runFlashlight,
}

var (
	torchLabel = regexp.MustCompile(`(?i)^(?:flashlight|torch|手电筒|手電筒)`)
	errNoTile  = errors.New("quick settings show no flashlight switch: move its tile to their first page")
)

func runFlashlight(ctx context.Context, v *flow.Visit) error {
	const patience = 3 * time.Second
	wanted, known := map[string]bool{"on": true, "off": false, "toggle": !v.Get("flashlight_on").IsTrue()}[v.Choice("action")]
	switch {
	case tool.OnHarmony(v):
		return tool.Unavailable(v)
	case !known:
		return v.Report(tool.Unknown(v, "action"))
	}
	if err := (tool.Order{Summary: "Open quick settings", Words: []string{"cmd", "statusbar", "expand-settings"}}).Send(ctx, v, "open"); err != nil {
		return v.Report(err)
	}
	// The note outlives a crash after the panel has closed, when the tile can no longer be seen.
	if v.Recall("settled") == "" {
		screen, err := v.Look(ctx)
		if err != nil {
			return v.Report(err)
		}
		err = setTile(ctx, v, screen, wanted)
		// A capture is slow, so the tap gets time of its own to show.
		if err != nil && tool.Waiting(v, "tile-"+v.Recall("found"), patience) {
			return v.Again(tool.PollPause)
		}
		if v.Note("settled", "yes"); err != nil {
			v.Note("problem", err.Error())
		}
	}
	if err := (tool.Order{Summary: "Close quick settings", Words: []string{"cmd", "statusbar", "collapse"}}).Send(ctx, v, "close"); err != nil {
		v.Warn("quick settings may still be open: %v", err)
	}
	if problem := v.Recall("problem"); problem != "" {
		return v.Report(errors.New(problem))
	}
	v.Set("flashlight_on", flow.Bool(wanted))
	return v.Report(nil)
}

// setTile returns nil once the tile shows the wanted state.
func setTile(ctx context.Context, v *flow.Visit, screen adapters.Screen, wanted bool) error {
	for _, tile := range screen.Elements {
		// An app under the panel may have such a switch too.
		if !tile.Checkable || tile.Package != "com.android.systemui" || !torchLabel.MatchString(tile.Label) && !torchLabel.MatchString(tile.Description) {
			continue
		}
		if tile.Checked == wanted {
			return nil
		}
		v.Note("found", "yes")
		_, err := v.Act(ctx, "tap", func() (*flow.Move, error) {
			return &flow.Move{Summary: "Tap the flashlight tile", Action: &adapters.Action{Kind: adapters.Tap, At: tile.Bounds.Center()}, Target: &tile, Screen: &screen}, nil
		})
		if err != nil {
			return err
		}
		return errors.New("the flashlight tile did not change: close any app that uses the camera")
	}
	return errNoTile
}

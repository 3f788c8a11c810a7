package storage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
)

const (
	clipFormat   = 1
	maxClipBytes = 1 << 20 // as on Android
)

type clip struct {
	Format int    `json:"format"`
	Text   string `json:"text"`
}

var ownClipboard = flow.Standing{Level: flow.Nearest, Note: "The fleet keeps a clipboard for each phone. Apps cannot paste from it, and it does not see what they copy."}

var clipboardType = flow.Type{
	Name: "ACTION_CLIPBOARD", Category: category, Summary: "Sets or gets a text of up to 1 MiB that stays with the phone between runs.",
	Params: []flow.Param{
		{Name: "action", Kind: flow.ChoiceParam, Required: true, Choices: []string{"get", "set"}, Doc: "What to do."},
		{Name: "text", Doc: "For set."},
	},
	Result:  flow.Output{Name: "clipboard_content", Kind: flow.StringKind, Doc: "What get found. It is empty if nothing was set."},
	Success: "clipboard_success", Error: "clipboard_error", OffPhone: true, Android: ownClipboard, HarmonyOS: ownClipboard,
	Run: func(ctx context.Context, v *flow.Visit) error { return v.Report(runClipboard(ctx, v)) },
}

func runClipboard(ctx context.Context, v *flow.Visit) error {
	shelf, name := v.Environment().Shelf, "clipboards/"+v.Environment().PhoneID
	switch v.Choice("action") {
	case "get":
		stored, err := shelf.Get(ctx, name)
		if err != nil {
			return err
		}
		var held clip
		if stored != nil && (json.Unmarshal(stored, &held) != nil || held.Format != clipFormat) {
			return errors.New("the clipboard is damaged, or in a newer format: set it again, or upgrade this host")
		}
		v.SetResult(flow.String(held.Text))
		return nil
	case "set":
		held := clip{clipFormat, v.Text("text")}
		if len(held.Text) > maxClipBytes {
			return fmt.Errorf("the clipboard holds %d MiB: use a workspace note for more", maxClipBytes>>20)
		}
		encoded, err := json.Marshal(held)
		if err == nil {
			_, err = once(ctx, v, "Set the fleet's clipboard for this phone", false, func(ctx context.Context, _ adapters.Device) (struct{}, error) {
				return struct{}{}, shelf.Put(ctx, name, encoded)
			})
		}
		return err
	}
	return tool.Unknown(v, "action")
}

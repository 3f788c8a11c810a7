package feedback

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
)

var asPanel = flow.Standing{Level: flow.Nearest, Note: "The host keeps a panel for each phone, and each change is an event of the run. The phone shows nothing."}

var miniScreen = flow.Type{
	Name: "ACTION_MINI_SCREEN", Category: category, OffPhone: true, Android: asPanel, HarmonyOS: asPanel,
	Summary: "Shows progress on a status panel, which outlives the run.",
	Params: []flow.Param{
		{Name: "action", Kind: flow.ChoiceParam, Default: "show", Choices: []string{"show", "append", "progress", "hide", "clear"},
			Doc: "`show` replaces the content and `append` adds a line; both need some content."},
		{Name: "title", Doc: "Cut to 60 characters."},
		{Name: "text", Doc: "Up to 4,000 characters. `append` drops the oldest."},
		{Name: "image", Doc: "A path, or base64 of up to 1 MiB. It is kept as given."},
		{Name: "progress", Kind: flow.NumberParam, Doc: "0 to 100."},
		{Name: "position", Kind: flow.ChoiceParam, Choices: []string{"top", "center", "bottom"}, Doc: "Without it, the last one; at first, `top`."},
		{Name: "duration_ms", Kind: flow.NumberParam, Default: "0", Doc: "The panel hides after this long. With 0 it stays."},
	},
	Outputs: []flow.Output{{Name: "mini_screen_shown", Kind: flow.BoolKind, Doc: "Whether the panel is up."}},
	Success: "mini_screen_success", Error: "mini_screen_error",
	Run: runPanel,
}

const (
	panelVersion  = 1
	maxPanelTitle = 60
	maxPanelText  = 4000
	maxPanelImage = 1 << 20
)

// A Panel is a phone's status panel.
type Panel struct {
	Version  int       `json:"version"`
	Title    string    `json:"title,omitempty"`
	Text     string    `json:"text,omitempty"`
	Image    string    `json:"image,omitempty"`
	Progress *int      `json:"progress,omitempty"`
	Position string    `json:"position"`
	Shown    bool      `json:"shown"`
	HidesAt  time.Time `json:"hides_at,omitzero"`
}

func panelName(phoneID string) string { return "panel/" + phoneID }

// ReadPanel returns a phone's panel as it is now.
func ReadPanel(ctx context.Context, shelf flow.Shelf, phoneID string) (Panel, error) {
	panel := Panel{Version: panelVersion, Position: "top"}
	data, err := shelf.Get(ctx, panelName(phoneID))
	if data != nil {
		err = json.Unmarshal(data, &panel)
	}
	if err == nil && panel.Version > panelVersion {
		err = errors.New("a newer version of Phonefleet wrote this phone's panel: upgrade this host")
	}
	panel.Shown = panel.Shown && (panel.HidesAt.IsZero() || time.Now().Before(panel.HidesAt))
	return panel, err
}

func runPanel(ctx context.Context, v *flow.Visit) error {
	environment := v.Environment()
	shown, err := v.Act(ctx, "panel", func() (*flow.Move, error) {
		panel, err := ReadPanel(ctx, environment.Shelf, environment.PhoneID)
		if err == nil {
			panel, err = panel.changedBy(v)
		}
		if err != nil {
			return nil, err
		}
		return &flow.Move{Summary: panelSummary(v, panel), Do: func(ctx context.Context, _ adapters.Device) (string, error) {
			data, err := json.Marshal(panel)
			if err != nil {
				return "", err
			}
			return strconv.FormatBool(panel.Shown), environment.Shelf.Put(ctx, panelName(environment.PhoneID), data)
		}}, nil
	})
	v.Set("mini_screen_shown", flow.Bool(err == nil && shown == "true"))
	return v.Report(err)
}

func (p Panel) changedBy(v *flow.Visit) (Panel, error) {
	title, text, image := v.Text("title"), v.Text("text"), v.Text("image")
	_, hasProgress := v.Number("progress")
	switch action := v.Choice("action"); {
	case !slices.Contains(v.Type.Param("action").Choices, action):
		return p, tool.Unknown(v, "action")
	case action == "hide":
		p.Shown = false
		return p, nil
	case action == "clear":
		return Panel{Version: panelVersion, Position: p.Position}, nil
	case action == "progress" && !hasProgress:
		return p, errors.New("there is no progress to show: give one from 0 to 100")
	case title+text+image == "" && !hasProgress:
		return p, errors.New("there is nothing to show: give a title, text, image or progress")
	case len(image) > maxPanelImage:
		return p, errors.New("the image is larger than 1 MiB: give its path instead")
	case action == "show":
		p = Panel{Version: panelVersion, Position: p.Position}
	case action == "append" && p.Text != "" && text != "":
		all := []rune(p.Text + "\n" + text)
		text = string(all[max(len(all)-maxPanelText, 0):])
	}
	p.Title, p.Text = fmt.Sprintf("%.*s", maxPanelTitle, cmp.Or(title, p.Title)), fmt.Sprintf("%.*s", maxPanelText, cmp.Or(text, p.Text))
	p.Image, p.Shown, p.HidesAt = cmp.Or(image, p.Image), true, time.Time{}
	if hasProgress {
		p.Progress = new(min(max(v.Int("progress"), 0), 100))
	}
	if position := v.Choice("position"); slices.Contains(v.Type.Param("position").Choices, position) {
		p.Position = position
	}
	if duration := v.Millis("duration_ms"); duration > 0 {
		p.HidesAt = time.Now().Add(duration)
	}
	return p, nil
}

func panelSummary(v *flow.Visit, panel Panel) string {
	if !panel.Shown {
		return "Hide the panel"
	}
	var progress string
	if panel.Progress != nil {
		progress = strconv.Itoa(*panel.Progress) + "%"
	}
	return joined("Panel", panel.Title, fmt.Sprintf("%.200s", v.Text("text")), progress)
}

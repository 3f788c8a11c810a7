package android

import (
	"context"
	"slices"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

// statusbar records the opening and closing of a panel as a key.
func (s *System) statusbar(ctx context.Context, p *shell.Process) error {
	key := map[string]string{"expand-notifications": "NOTIFICATION", "expand-settings": "QUICK_SETTINGS", "collapse": "COLLAPSE"}[p.Arg(0)]
	received, say := handset.Input{Kind: handset.KindKey, Target: key}, s.handset.Spec().Say
	switch p.Arg(0) {
	case "collapse":
		return s.handset.CloseBuiltin(ctx, received, systemUI)
	case "expand-notifications":
		var rows []handset.Row
		for _, shown := range slices.Backward(s.handset.Messages().Notifications) {
			rows = append(rows, handset.Row{ID: "notification", Title: shown.Title, Summary: shown.Text})
		}
		return s.handset.ShowBuiltin(ctx, received, systemUI, func(*handset.Session) handset.Page {
			return handset.Page{Title: say("Notifications", "通知"), Style: handset.Form, Rows: rows}
		})
	case "expand-settings":
		return s.handset.ShowBuiltin(ctx, received, systemUI, func(session *handset.Session) handset.Page {
			tile := func(title, key string) handset.Row {
				on := session.Get(key) == "1"
				return handset.Row{ID: "tile", Title: title, Control: handset.Switch, Checked: on, OnTap: func() { session.Set(key, map[bool]string{true: "0", false: "1"}[on]) }}
			}
			return handset.Page{Title: say("Quick settings", "快捷设置"), Style: handset.Form,
				Rows: []handset.Row{tile(say("Bluetooth", "蓝牙"), "bluetooth_on"), tile(say("Flashlight", "手电筒"), "secure/flashlight_enabled")}}
		})
	}
	return unknownCommand(p)
}

package pages_test

import (
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/pages"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/screen"
	"github.com/phonefleet/phonefleet/internal/task"
)

func TestPages(t *testing.T) {
	for platform, names := range map[adapters.Platform]struct{ app, page, control string }{
		adapters.Android:   {"com.android.settings", "Display", "Dark theme"},
		adapters.HarmonyOS: {"com.huawei.hmos.settings", "Display", "Dark theme"},
	} {
		t.Run(string(platform), func(t *testing.T) {
			t.Parallel()
			b := flowtest.On(t, platform, "", pages.Types, screen.Types)
			check := func(conditions string, want task.Category) {
				t.Helper()
				verdict := b.Nodes(`ACTION_ASSERT_PAGE {"timeout_ms": 0, ` + conditions + `}`).Verdict(true)
				if want == "" && !verdict.Verified || want != "" && (verdict.Failure == nil || verdict.Failure.Category != want) {
					t.Errorf("%s gives %+v, want %q", conditions, verdict, want)
				}
			}
			start, control := `ACTION_BACK_TO {"package_name": "`+names.app+`"`, `"switch": "`+names.control+`"`
			b.Nodes(start+"}", `ACTION_SCROLL_TO {"target": "`+names.page+`"}`).Want(`{"back_success": true}`)
			check(`"row": "`+names.page+`"`, "")
			check(`"title": "`+names.page+`"`, task.CheckFailed)
			b.Nodes(`ACTION_SET_SWITCH {` + control + `}`).Want(`{"switch_success": false}`)
			b.Nodes(`ACTION_CLICK {"target": "` + names.page + `", "exact": true}`)
			check(`"title": "`+names.page+`", "no_error": true`, "")
			check(control, task.CheckFailed)
			before := len(b.Phone.Record())
			b.Nodes(`ACTION_SET_SWITCH {`+control+`}`, `ACTION_SET_SWITCH {`+control+`}`).Want(`{"switch_success": true}`)
			if taps := len(b.Phone.Record()) - before; taps != 1 || b.Phone.State().Settings["ui_night_mode"] != "2" {
				t.Errorf("%d inputs left %v", taps, b.Phone.State().Settings)
			}
			check(control, "")
			if got := b.Nodes(`ACTION_ASSERT_PAGE {"value_of": "dark THEME"}`).Verdict(true).Answer; got != "on" {
				t.Errorf("the answer is %q", got)
			}
			check(`"percentage_of": "Display"`, task.CheckFailed)
			for _, bad := range []string{`"Dark theme", "percent": 50`, `"Volume", "percent": 101`} {
				b.Nodes(`ACTION_SET_SLIDER {"slider": ` + bad + `}`).Want(`{"slider_success": false}`)
			}
			for _, weak := range []string{`"title": ""`, `"no_row": "${unset}"`, `"value": "on"`, `"home": false`, control + `, "checked": "maybe"`, `"copies": "a", "above": "${unset}"`,
				`"level": "5"`, `"value_of": "a", "price_of": "b"`} {
				check(weak, task.UnsupportedTask)
			}
			for _, title := range []string{"Settings", "No such page"} {
				b.Nodes(start + `, "title": "` + title + `"}`).Want(`{"back_success": true}`)
				if state := b.Phone.State(); state.Package != names.app || state.Page != "Settings" {
					t.Errorf("going back to %q left %s on %q", title, state.Package, state.Page)
				}
			}
			b.Nodes(`ACTION_BACK_TO {"package_name": "com.example.absent"}`).Want(`{"back_success": false}`)
		})
	}
}

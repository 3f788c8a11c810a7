package apps_test

import (
	"image"
	"slices"
	"testing"
	"unicode"

	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

// person uses a phone through its screen alone.
type person struct {
	*testing.T
	*handset.Handset
	say func(english, chinese string) string
}

func pickUp(t *testing.T, platform, language string) person {
	spec := handset.Spec{Serial: "test", Platform: platform, Language: language, Width: 1080, Height: 2400, Density: 420, Battery: 87}
	return person{t, apps.NewHandset(spec), spec.Say}
}

func onEveryPhone(t *testing.T, test func(person)) {
	for _, platform := range []string{handset.Android, handset.Harmony} {
		for _, language := range []string{handset.English, handset.Chinese} {
			t.Run(platform+"/"+language, func(t *testing.T) { test(pickUp(t, platform, language)) })
		}
	}
}

func (p person) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func centre(r image.Rectangle) image.Point { return r.Min.Add(r.Max).Div(2) }

// find scrolls down until a widget with that id or label is in reach.
func (p person) find(name string) handset.Item {
	p.Helper()
	for range 20 {
		screen := p.Screen()
		items := screen.Items
		if d := screen.Dialog; d != nil {
			items = []handset.Item{{Widget: d.Cancel}, {Widget: d.Confirm}}
		} else if screen.SearchBar != nil {
			items = append(items, handset.Item{Widget: *screen.SearchBar})
			screen.List = screen.Content
		}
		if i := slices.IndexFunc(items, func(item handset.Item) bool {
			return (item.ID == name || item.Label == name) && centre(item.Bounds).In(screen.List)
		}); i >= 0 {
			return items[i]
		}
		p.must(p.Touch(p.Context(), image.Pt(500, 2000), image.Pt(500, 800), 0))
	}
	p.Fatalf("no %q on %q", name, p.State().Page)
	return handset.Item{}
}

func (p person) tap(names ...string) {
	p.Helper()
	for _, name := range names {
		at := centre(p.find(name).Bounds)
		p.must(p.Touch(p.Context(), at, at, 0))
	}
}

func (p person) fill(id, text string) {
	p.Helper()
	p.tap(id)
	p.must(p.Type(p.Context(), text))
}

func (p person) press(keys ...handset.Key) {
	p.Helper()
	for _, key := range keys {
		p.must(p.Press(p.Context(), key))
	}
}

func (p person) expectPage(title string) {
	p.Helper()
	if got := p.State().Page; got != title {
		p.Fatalf("on page %q, want %q", got, title)
	}
}

func TestAppsHaveTheirPlatformsIDs(t *testing.T) {
	for platform, want := range map[string][]string{
		handset.Android: {"com.android.deskclock", "com.android.launcher3", "com.android.settings", "com.example.notes", "com.example.shop"},
		handset.Harmony: {"com.example.hm", "com.example.notes", "com.huawei.hmos.clock", "com.huawei.hmos.settings", "com.ohos.sceneboard"},
	} {
		if got := pickUp(t, platform, "").State().Installed; !slices.Equal(got, want) {
			t.Errorf("%s has %q, want %q", platform, got, want)
		}
	}
}

func TestChineseSettingsCanBeSearchedAndSwitched(t *testing.T) {
	p := pickUp(t, handset.Harmony, handset.Chinese)
	p.tap("设置", "搜索设置")
	p.must(p.Type(t.Context(), "飞行"))
	p.tap("飞行模式")
	p.expectPage("网络和互联网")
	p.tap("飞行模式")
	if got := p.State().Settings["airplane_mode_on"]; got != "1" {
		t.Errorf("airplane_mode_on = %q, want 1", got)
	}
}

func TestNoPageOfAChinesePhoneIsLeftInEnglish(t *testing.T) {
	names := []string{"", "WLAN", "NFC", "USB", "LabNet", "Guest", "87%"}
	onEveryPhone(t, func(p person) {
		if p.Spec().Language != handset.Chinese {
			return
		}
		for _, app := range p.Installed() {
			for page := range app.Pages {
				_, err := p.Launch(p.Context(), app, page)
				p.must(err)
				labels := []string{app.Label, p.State().Page}
				for _, item := range p.Screen().Items {
					labels = append(labels, item.Label)
				}
				for _, label := range labels {
					han := slices.ContainsFunc([]rune(label), func(r rune) bool { return unicode.Is(unicode.Han, r) })
					if !han && !slices.Contains(names, label) {
						p.Errorf("%s/%s shows %q", app.ID, page, label)
					}
				}
			}
		}
	})
}

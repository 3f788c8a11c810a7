package harmony

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
)

func corpusFile(t *testing.T, name string) string {
	t.Helper()
	corpus := os.Getenv("FLEET_CORPUS")
	if corpus == "" {
		t.Skip("FLEET_CORPUS is not set, so the output of real phones is not checked")
	}
	content, err := os.ReadFile(filepath.Join(corpus, "harmonyos", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func flatten(views []*view) (all []*view) {
	for _, v := range views {
		all = append(append(all, v), flatten(v.views)...)
	}
	return all
}

func TestEveryRealLayoutIsReadCorrectly(t *testing.T) {
	t.Parallel()
	for _, row := range strings.Split(strings.TrimSpace(corpusFile(t, "expected.tsv")), "\n")[1:] {
		columns := strings.Split(row, "\t")
		file, wantNodes, wantClickable, bundle, text := columns[0], columns[1], columns[2], columns[3], columns[4]
		t.Run(file, func(t *testing.T) {
			seen := layoutOf(t, corpusFile(t, file))
			views := flatten(seen.windows)
			nodes := len(views)
			if !strings.Contains(file, "array") {
				nodes++ // the wrapper
			}
			clickable := len(slices.DeleteFunc(views, func(v *view) bool { return !v.Clickable }))
			if strconv.Itoa(nodes) != wantNodes || strconv.Itoa(clickable) != wantClickable {
				t.Errorf("%d nodes, %d clickable, want %s, %s", nodes, clickable, wantNodes, wantClickable)
			}
			if seen.showsLock() || seen.mayBeLock() {
				t.Error("taken for a lock screen")
			}
			screen := seen.screen()
			if screen.Package != bundle || (screen.Dialog != "") != strings.Contains(file, "dialog") || screen.Loading {
				t.Errorf("package %q, dialog %q, loading %t, want %q", screen.Package, screen.Dialog, screen.Loading, bundle)
			}
			labelled(t, screen, text)
			for _, e := range screen.Elements {
				if e.Package != bundle || !holds(screen.Bounds, e.Bounds.Center()) || strings.Contains(e.ID, "Battery") {
					t.Errorf("%+v is no part of the page", e)
				}
			}
		})
	}
}

func TestRealScreensReadAsAPersonSeesThem(t *testing.T) {
	t.Parallel()
	read := func(name string) adapters.Screen { return layoutOf(t, corpusFile(t, "layouts/"+name+".json")).screen() }

	login := read("phone-login-keyboard")
	account, password := labelled(t, login, "账号"), labelled(t, login, "密码")
	if account.Role != adapters.RoleField || !account.Focused || account.Password || !password.Password || login.Bounds.Bottom != 2772 {
		t.Errorf("the sign-in fields are %+v and %+v on %v", account, password, login.Bounds)
	}
	dialog := read("phone-permission-dialog")
	if want := []string{"1 / 2", "是否允许“录音机”使用麦克风？", "用于录制音频", "禁止", "允许"}; dialog.Dialog != adapters.PermissionDialog || !slices.Equal(labels(dialog), want) {
		t.Errorf("the %q dialog reads %q, want %q", dialog.Dialog, labels(dialog), want)
	}
	settings := read("emulator-settings-array")
	if row := labelled(t, settings, "WLAN | On"); row.Role != adapters.RoleButton {
		t.Errorf("the WLAN row is %+v", row)
	}
	labelled(t, settings, "Log in to HUAWEI ID")
	widgets := read("phone-widgets")
	if box := labelled(t, widgets, "checkbox1"); box.Role != adapters.RoleSwitch || !box.Checked {
		t.Errorf("the ticked box is %+v", box)
	}
	if all := labels(widgets); !slices.Contains(all, "2") || slices.Contains(all, "3") {
		t.Errorf("the list shows rows 0 to 2, but the screen reads %q", all)
	}
	later := strings.Replace(corpusFile(t, "layouts/phone-login.json"), "4:02", "4:03", 1)
	if layoutOf(t, later).screen().Fingerprint != read("phone-login").Fingerprint {
		t.Error("the clock changed the fingerprint")
	}
}

func TestRealBundleReportsGiveTheHomeAbility(t *testing.T) {
	t.Parallel()
	for file, want := range map[string]string{
		"settings":        "com.huawei.hmos.settings.MainAbility",
		"app-two-modules": "EntryAbility",
		"camera-trimmed":  "com.huawei.hmos.camera.MainAbility",
		"video-trimmed":   "MainAbility",
	} {
		if home, ok := parseBundle(corpusFile(t, "bm/dump-n-"+file+".txt")).home(); !ok || home.Name != want || home.Module == "" {
			t.Errorf("%s starts at %+v, want %s", file, home, want)
		}
	}
	if token := parseBundle(corpusFile(t, "bm/dump-n-app-two-modules.txt")).Application.AccessToken; token != 537385135 {
		t.Errorf("the access token is %d", token)
	}
	people, system := corpusFile(t, "bm/dump-a-user100.txt"), corpusFile(t, "bm/dump-a-user0.txt")
	for listing, want := range map[string]int{people: strings.Count(people, "\t"), system: 7, system + people: strings.Count(people, "\t")} {
		if got := parseBundleList(listing); len(got) != want {
			t.Errorf("%d bundles, want %d: %q", len(got), want, got)
		}
	}
}

func TestRealReportsAreReadCorrectly(t *testing.T) {
	t.Parallel()
	for file, want := range map[string]adapters.App{
		"aa/dump-a.txt": {ID: "com.huawei.hmsapp.himovie", Entry: "MainAbility"},
		"aa/dump-l.txt": {ID: "com.kuaishou.hmapp", Entry: "EntryAbility"},
	} {
		report := corpusFile(t, file)
		if got, _ := parseForeground(report); got != want {
			t.Errorf("%s has %+v in front, want %+v", file, got, want)
		}
		if got, _ := parseForeground(strings.Replace(report, "state #FOREGROUND", "state #BACKGROUND", 1)); got.ID != sceneBoard {
			t.Errorf("%s, with its page in the background, has %+v in front", file, got)
		}
	}
	if got := parseBattery(corpusFile(t, "hidumper/battery.txt")); *got.Battery != 100 || *got.Temperature != 28 {
		t.Errorf("the battery is at %d%% and %v °C", *got.Battery, *got.Temperature)
	}
	power, panels := corpusFile(t, "hidumper/power.txt"), corpusFile(t, "hidumper/render-screen.txt")
	if parseWakefulness(power) != (wakefulness{dark: no}) || parseWakefulness(panels) != (wakefulness{dark: yes}) {
		t.Errorf("the awake phone is %+v and the dark one %+v", parseWakefulness(power), parseWakefulness(panels))
	}
	panel, _ := parsePanels(panels)
	if display, want := parseDisplay(corpusFile(t, "hidumper/display.txt")), (adapters.Rect{Right: 1260, Bottom: 2720}); panel != want || display != want {
		t.Errorf("the panel is %v and the display %v, want %v", panel, display, want)
	}
	log := corpusFile(t, "hilog/year-zone.txt")
	if all, _ := parseLog(log, 100); all != log {
		t.Errorf("the log reads %q", all)
	}
	if last, _ := parseLog(log, 2); strings.Count(last, "\n") != 2 || !strings.HasSuffix(log, last) {
		t.Errorf("its last two lines read %q", last)
	}
}

func TestRealOutcomesOfActionsAreReadCorrectly(t *testing.T) {
	t.Parallel()
	app := adapters.App{ID: "com.example.app"}
	phone := scripted(t, map[string]string{"aa start": corpusFile(t, "aa/start-screen-locked.txt"), "bm uninstall": corpusFile(t, "hdc/uninstall-ok.txt")})
	wantError(t, phone.Perform(t.Context(), adapters.Action{Kind: adapters.Launch, App: app}), adapters.ErrAsleep, adapters.ErrNotPerformed)
	do(t, phone, adapters.Action{Kind: adapters.Uninstall, App: app})

	phone = scripted(t, map[string]string{"bm dump -n": corpusFile(t, "bm/dump-n-not-installed.txt")})
	wantError(t, phone.Perform(t.Context(), adapters.Action{Kind: adapters.Launch, App: app}), errNotInstalled, adapters.ErrNotPerformed)
}

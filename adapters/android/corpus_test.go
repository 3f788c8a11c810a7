package android

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
	"github.com/phonefleet/phonefleet/adapters/internal/uitree"
)

func corpusFile(t *testing.T, name string) string {
	t.Helper()
	corpus := os.Getenv("FLEET_CORPUS")
	if corpus == "" {
		t.Skip("FLEET_CORPUS is not set, so the output of real phones is not checked")
	}
	content, err := os.ReadFile(filepath.Join(corpus, "android", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func flatten(nodes []*uitree.Node) (all []*uitree.Node) {
	for _, node := range nodes {
		all = append(append(all, node), flatten(node.Children)...)
	}
	return all
}

func TestEveryRealDumpIsReadCorrectly(t *testing.T) {
	// With several windows, the app in front is not the one with the most nodes.
	front := map[string]string{
		"ui/app-multiwindow-statusbar-first.xml":   "de.vorwerk.homee.homee",
		"ui/systemui-multiwindow-landscape-ru.xml": "com.kyshnarev_aleksandr.sport_quiz_true_futballpaleyers",
	}
	dialogs := map[string]adapters.Dialog{"dialog-anr.xml": adapters.NotRespondingDialog, "dialog-permission.xml": adapters.PermissionDialog}
	for _, row := range strings.Split(strings.TrimSpace(corpusFile(t, "expected.tsv")), "\n")[1:] {
		columns := strings.Split(row, "\t")
		file, wantNodes, wantClickable, mainPackage, text := columns[0], columns[1], columns[2], columns[3], columns[4]
		t.Run(file, func(t *testing.T) {
			windows, err := parseHierarchy(corpusFile(t, file))
			if err != nil {
				t.Fatal(err)
			}
			nodes, screen := flatten(windows), screenOf(windows)
			if strconv.Itoa(len(nodes)) != wantNodes {
				t.Errorf("%d nodes, want %s", len(nodes), wantNodes)
			}
			clickable := slices.DeleteFunc(slices.Clone(screen.Elements), func(e adapters.Element) bool { return !e.Clickable })
			if strconv.Itoa(len(clickable)) != wantClickable {
				t.Errorf("%d clickable elements, want %s", len(clickable), wantClickable)
			}
			if screen.Package != cmp.Or(front[file], mainPackage) || screen.Dialog != dialogs[filepath.Base(file)] || screen.Loading {
				t.Errorf("package %q, dialog %q, loading %t", screen.Package, screen.Dialog, screen.Loading)
			}
			if !slices.ContainsFunc(screen.Elements, func(e adapters.Element) bool { return e.Text == text || e.Description == text }) {
				t.Errorf("no element shows %q", text)
			}
		})
	}
	if got := screenFrom(t, corpusFile(t, "ui-raw/status-line-before-xml.txt")); got.Package != "com.zillow.android.zillowmap" {
		t.Errorf("after a status line: package %q", got.Package)
	}
}

func TestRealControlsGetTheLabelsThatAPersonWouldUse(t *testing.T) {
	for _, want := range []struct {
		file  string
		role  adapters.Role
		label string
	}{
		{"ui-appium/settings-top.xml", adapters.RoleButton, "Battery"},
		{"ui-appium/settings-network.xml", adapters.RoleSwitch, "Airplane mode"},
		{"ui/compose-password.xml", adapters.RoleSwitch, "Power saving mode"},
		{"ui/compose-password.xml", adapters.RoleField, "API key"},
		{"ui/compose-password.xml", adapters.RoleButton, "Back"},
		{"ui/flutter-sheet-sliders.xml", adapters.RoleSlider, "Bailout"},
	} {
		if !slices.ContainsFunc(screenFrom(t, corpusFile(t, want.file)).Elements, func(e adapters.Element) bool {
			return e.Role == want.role && strings.HasPrefix(e.Label, want.label)
		}) {
			t.Errorf("missing: %+v", want)
		}
	}
}

func TestRealReportsAreReadCorrectly(t *testing.T) {
	wantInfo := adapters.Info{HardwareID: "REDACTED000000", Model: "Pixel 5", OS: "11", API: 30, Locale: "en-US"}
	if got := infoFrom(parseProperties(corpusFile(t, "getprop/pixel5-api30.txt"))); got != wantInfo {
		t.Errorf("info = %+v, want %+v", got, wantInfo)
	}
	for file, want := range map[string]int{"old-phone.txt": 44, "dock-field.txt": 80} {
		if got := parseBattery(corpusFile(t, "battery/"+file)).Battery; got == nil || *got != want {
			t.Errorf("%s: battery = %v, want %d", file, got, want)
		}
	}
	if got := parseBattery(corpusFile(t, "battery/no-battery.txt")); got != (adapters.Vitals{}) {
		t.Errorf("with no battery: %+v", got)
	}
	if got := parseFreeStorage(corpusFile(t, "storage/df-data.txt")); got == nil || *got != 8113800<<10 {
		t.Errorf("free storage = %v", got)
	}
	for file, want := range map[string]string{
		"windows-api26.txt": "com.android.settings", "windows-api28.txt": "com.android.settings", "focus-anr-dialog.txt": "com.example.app",
		"focus-two-displays.txt": "eu.niko.smart.universal", "focus-three-displays.txt": "com.example.android",
		"windows-api29.txt": "com.android.settings", "windows-api30.txt": "com.android.settings", "focus-crash-dialog.txt": "com.example.app",
		"windows-api33.txt": "com.android.settings", "windows-api36.txt": "com.android.settings",
		"windows-popup.txt": "dev.jasonpearson.automobile.playground", "activity-resumed.txt": "com.cyanogenmod.trebuchet",
	} {
		if got := parseFocus(corpusFile(t, "window/"+file)); len(got) == 0 || got[0].ID != want {
			t.Errorf("%s: focus = %q, want %q", file, got, want)
		}
	}
	for file, want := range map[string][]adb.Entry{
		"daemon-start.txt":               {{Serial: "0123456789abcdef", State: "device", USB: "2-1", TransportID: "1"}},
		"devpath-without-usb-prefix.txt": {{Serial: "12345678", State: "device", USB: "3-1", TransportID: "2"}},
		"mdns-space.txt":                 {{Serial: "adb-0123456789AB-CDdefg (2)._adb-tls-connect._tcp", State: "device", TransportID: "3"}},
		"unauthorized.txt":               {{Serial: "0123456789abcdef", State: "unauthorized", USB: "1-4", TransportID: "3"}},
		"version-mismatch.txt":           {{Serial: "0123456789abcdef", State: "unauthorized", USB: "1-1"}, {Serial: "87654321", State: "device", USB: "2-1"}},
	} {
		if got := adb.ParseList(corpusFile(t, "devices/"+file)); !slices.Equal(got, want) {
			t.Errorf("%s: %+v, want %+v", file, got, want)
		}
	}
}

func TestRealCrashesAreBlamedOnTheRightApp(t *testing.T) {
	for file, want := range map[string]adapters.Crash{
		"java-crash.txt":                {App: "com.pixel.intelligentsearch", Summary: "java.lang.RuntimeException: Unable to instantiate", Report: "Caused by"},
		"native-crash.txt":              {App: "com.example.app", Summary: "Fatal signal 11", Report: "null pointer dereference"},
		"native-crash-short.txt":        {App: "com.bww.reactiv", Summary: "Fatal signal 11", Report: "libreactnative.so"},
		"anr-gpu-hang.txt":              {App: "br.com.quintoandar.inquilinos.forno", Summary: "Not responding: App requested", Report: "CPU usage", NotResponding: true},
		"anr-input-timeout.txt":         {App: "name.mlopatkin.shuttle", Summary: "Not responding: Input dispatching", Report: "PID: 18535", NotResponding: true},
		"java-crash-of-uiautomator.txt": {},
	} {
		got := parseCrashes(corpusFile(t, "logcat/"+file), "")
		if want.App == "" && len(got) == 0 {
			continue
		}
		if len(got) != 1 || got[0].App != want.App || got[0].NotResponding != want.NotResponding ||
			!strings.HasPrefix(got[0].Summary, want.Summary) || !strings.Contains(got[0].Report, want.Report) || strings.Contains(got[0].Report, "Some message") {
			t.Errorf("%s: %+v, want %+v", file, got, want)
		}
	}
}

func TestARealOverrideOfTheSizeComesFirst(t *testing.T) {
	if got := parseSize(corpusFile(t, "wm/size-override.txt")); got != (adapters.Rect{Right: 480, Bottom: 1024}) {
		t.Errorf("size = %+v", got)
	}
	if got := parseSize(corpusFile(t, "wm/density-override.txt")); got != (adapters.Rect{}) {
		t.Errorf("a density reads as the size %+v", got)
	}
}

func TestTheEndOfARealInstrumentationIsExplained(t *testing.T) {
	for file, want := range map[string]string{"crash-midrun": "Process crashed.", "runner-missing": "Unable to find instrumentation info"} {
		if got := explainExit(corpusFile(t, "instrument/"+file+".txt")); !strings.Contains(got, want) {
			t.Errorf("%s is explained as %s", file, got)
		}
	}
}

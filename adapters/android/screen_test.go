package android

import (
	"fmt"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
)

func screenFrom(t testing.TB, dump string) adapters.Screen {
	t.Helper()
	windows, err := parseHierarchy(dump)
	if err != nil {
		t.Fatal(err)
	}
	return screenOf(windows)
}

func dumpOf(nodes string) string {
	return `<hierarchy><node package="com.example" bounds="[0,0][1000,2000]">` + nodes + `</node></hierarchy>`
}

func TestTextThatStrictXMLRejectsIsRead(t *testing.T) {
	screen := screenFrom(t, dumpOf("<node bounds='[0,0][9,9]' text='a>b=\"c\" &amp;lt; &#55357;&#56832;&#x1F600;&#10;&#55357; \x01\xff & d'/>"))
	if got, want := screen.Elements[0].Text, "a>b=\"c\" &lt; 😀😀\n\uFFFD \x01\uFFFD & d"; got != want {
		t.Errorf("text = %q, want %q", got, want)
	}
}

func TestNoPrefixOfADumpPassesForAScreen(t *testing.T) {
	for end := range len(page) {
		if _, err := parseHierarchy(page[:end]); err == nil {
			t.Errorf("%q was accepted", page[:end])
		}
	}
}

func TestDialogsAreKnownByTheirIDsAndCoverThePage(t *testing.T) {
	for id, want := range map[string]adapters.Dialog{
		"android:id/button1":    adapters.AlertDialog,
		"android:id/aerr_close": adapters.CrashDialog,
		"android:id/aerr_wait":  adapters.NotRespondingDialog,
		"com.android.packageinstaller:id/permission_allow_button": adapters.PermissionDialog,
	} {
		screen := screenFrom(t, dumpOf(`<node text="Behind" bounds="[0,0][99,99]"/><node resource-id="android:id/parentPanel" bounds="[9,500][900,900]">`+
			`<node resource-id="`+id+`" text="OK" clickable="true" bounds="[9,800][200,900]"/></node>`))
		if screen.Dialog != want || len(screen.Elements) != 1 || screen.Elements[0].Label != "OK" {
			t.Errorf("%s: screen = %+v", id, screen)
		}
	}
}

func TestASpinnerIsLoadingAndAGaugeIsNot(t *testing.T) {
	for bounds, want := range map[string]bool{"[0,0][90,90]": true, "[0,0][900,30]": false, "[0,0][0,0]": false} {
		if got := screenFrom(t, dumpOf(`<node class="android.widget.ProgressBar" bounds="`+bounds+`"/>`)).Loading; got != want {
			t.Errorf("a progress bar at %s: Loading = %t", bounds, got)
		}
	}
}

func TestFingerprintIgnoresTheStatusBar(t *testing.T) {
	withBattery := func(level string) string {
		return screenFrom(t, dumpOf(`<node package="com.android.systemui" content-desc="Battery `+level+`" bounds="[0,0][90,40]"/>`)).Fingerprint
	}
	if withBattery("80") != withBattery("79") {
		t.Error("the battery icon changed the fingerprint")
	}
}

func BenchmarkParseAndNormalise(b *testing.B) {
	const attributes = `index="0" resource-id="com.example:id/row" package="com.example" content-desc="" checked="false" enabled="true" ` +
		`focusable="false" focused="false" scrollable="false" long-clickable="false" password="false" selected="false" bounds="[0,100][1000,200]"`
	for _, nodes := range []int{5000, 50000} {
		var rows strings.Builder
		for i := range nodes / 4 {
			fmt.Fprintf(&rows, `<node text="" class="android.widget.LinearLayout" clickable="true" checkable="false" %[1]s>`+
				`<node text="Row %[2]d" class="android.widget.TextView" clickable="false" checkable="false" %[1]s/>`+
				`<node text="Salt &amp; pepper" class="android.widget.TextView" clickable="false" checkable="false" %[1]s/>`+
				`<node text="" class="android.widget.Switch" clickable="true" checkable="true" %[1]s/></node>`, attributes, i)
		}
		dump := dumpOf(rows.String())
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			for b.Loop() {
				screenFrom(b, dump)
			}
		})
	}
}

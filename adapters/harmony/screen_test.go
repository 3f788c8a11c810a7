package harmony

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
)

const (
	testApp = "com.example.app"
	line1   = "[0,100][800,200]"
	line2   = "[0,300][800,400]"
)

func TestScreenShowsWhatAPersonSees(t *testing.T) {
	t.Parallel()
	text := func(words string) string { return node("Text", line1, "text="+words) }
	bar := node("WindowScene", "[0,0][1000,90]", "bundleName="+sceneBoard, node("Text", "[0,0][99,90]", "text=No service"))
	for name, c := range map[string]struct {
		dump   string
		dialog adapters.Dialog
		want   []string
	}{
		"a toggle takes its sibling's words": {
			dump: page(testApp, node("Row", line1, "", text("Bluetooth"), node("Toggle", "[800,100][900,200]", "hint=Switch|checkable=true"))),
			want: []string{"Bluetooth", "Bluetooth"},
		},
		"a search box is one field": {
			dump: page(testApp, node("Search", line1, "hint=Find|clickable=true", node("SearchField", line1, "hint=Find"))), want: []string{"Find"},
		},
		"a container's joined text is not repeated": {
			dump: page(testApp, node("Flex", line1, "text=a, b", text("a"), text("b"))), want: []string{"a", "b"},
		},
		"marks and glyphs are not words": {
			dump: page(testApp, text("\u202aHello\u202c"), text("\ue601"), node("Image", line2, "description= ")), want: []string{"Hello"},
		},
		"an alert covers the page": {
			dump:   page(testApp, text("Below"), node("Dialog", wholeScreen, "clickable=true", text("Delete?"))),
			dialog: adapters.AlertDialog, want: []string{"Delete?"},
		},
		"an empty dialog covers nothing": {dump: page(testApp, text("Below"), node("Dialog", wholeScreen, "")), want: []string{"Below"}},
		"a modal page covers the page, and is no dialog": {
			dump: page(testApp, text("Below"), node("ModalPage", wholeScreen, "", text("Sign in"))), want: []string{"Sign in"},
		},
		"an unreadable prompt still covers the page": {
			dump: page(testApp, text("Below"), node("ModalPage", wholeScreen, "", node("UIExtensionComponent", wholeScreen, ""))), dialog: adapters.AlertDialog,
		},
		"without a focus, the app outranks the system": {
			dump: "[" + bar + "," + node("WindowScene", wholeScreen, "bundleName="+sceneBoard, text("Desktop")) + "," +
				node("root", "[0,90][1000,900]", "bundleName="+testApp, text("App")) + "]",
			want: []string{"App"},
		},
		"a window needs no wrapper, nor quotes around its flags": {
			dump: `noise {"children":[{"attributes":{"text":"Hidden","visible":false,"bounds":"` + line1 + `"},"children":null},` + text("Shown") +
				`],"attributes":{"bundleName":"` + testApp + `","focused":true,"zIndex":[1,{}],"bounds":"` + wholeScreen + `"}} noise`,
			want: []string{"Shown"},
		},
	} {
		screen := layoutOf(t, c.dump).screen()
		if screen.Package != testApp || screen.Dialog != c.dialog || !slices.Equal(labels(screen), c.want) {
			t.Errorf("%s: %s shows %q with dialog %q, want %q with %q", name, screen.Package, labels(screen), screen.Dialog, c.want, c.dialog)
		}
	}
	if front := layoutOf(t, node("", wholeScreen, "", bar)).front(); front != nil {
		t.Error("a status bar alone was taken for a screen")
	}
}

func TestPasswordsAreMaskedWhereTheyCanBeTold(t *testing.T) {
	t.Parallel()
	for attributes, secret := range map[string]bool{
		"text=hunter2|hint=Password": true, "text=hunter2|hint=请输入密码": true, "text=hunter2|id=login_pwd": true,
		"text=hunter2|description=Card PIN": true, "text=•••••••": true, "text=*******": true,
		"text=hunter2|hint=Shipping address": false,
	} {
		screen := layoutOf(t, page(testApp, node("TextInput", line1, attributes))).screen()
		if field := screen.Elements[0]; field.Password != secret || strings.Contains(fmt.Sprint(screen), "hunter2") == secret {
			t.Errorf("%s gives %+v", attributes, field)
		}
	}
}

func TestFingerprintIgnoresOnlyTheClock(t *testing.T) {
	t.Parallel()
	fingerprint := func(minute, words string) string {
		return layoutOf(t, page(testApp, node("TextClock", line1, "", node("Text", line1, "text="+minute)), node("Text", line2, "text="+words))).screen().Fingerprint
	}
	if base := fingerprint("07", "a"); base != fingerprint("08", "a") || base == fingerprint("07", "b") {
		t.Error("the fingerprint follows the clock, or misses a change")
	}
}

func TestLockScreenIsToldFromAnAppThatMentionsOne(t *testing.T) {
	t.Parallel()
	lock := node("Stack", wholeScreen, "id=ScreenLockRootComponent")
	if !layoutOf(t, page(sceneBoard, lock)).showsLock() || layoutOf(t, page(testApp, lock)).showsLock() ||
		layoutOf(t, page(sceneBoard, node("Image", line1, "id=AppIcon_Image_com.example.screenlock"))).showsLock() {
		t.Error("the lock screen is missed, or seen in an app or on the desktop")
	}
}

func TestDamagedLayoutIsAnError(t *testing.T) {
	t.Parallel()
	whole := page(testApp, node("Text", line1, "text=a"))
	damaged := []string{strings.Repeat(`{"children":[`, 1_000_000), "[" + strings.Repeat("{},", maxNodes) + "{}]"}
	for cut := range len(whole) {
		damaged = append(damaged, whole[:cut])
	}
	for _, dump := range damaged {
		if _, err := parseLayout(dump); err == nil {
			t.Errorf("%.200q was accepted", dump)
		}
	}
}

// longList has about as many attributes to a node as a current phone writes.
func longList(nodes int) string {
	const rest = "|accessibilityId=1234|backgroundColor=#00000000|backgroundImage=|blur=0.000000|checkable=false|checked=false|clip=false|description=" +
		"|displayId=0|enabled=true|focused=false|hashcode=155:1234|hierarchy=ROOT155,0,0,0,1,0,2,0,14,0,1|hint=|hitTestBehavior=HitTestMode.Default" +
		"|hostWindowId=155|id=|key=|longClickable=false|opacity=1.000000|origBounds=[0,100][800,200]|originalText=|scrollable=false|selected=false|visible=true|zIndex=0"
	var rows []string
	for i := range nodes / 4 {
		rows = append(rows, node("Row", line1, "clickable=true"+rest, node("Image", line1, rest),
			node("Text", line1, fmt.Sprintf("text=第 %d 行%s", i, rest)), node("Toggle", line1, "hint=Switch"+rest)))
	}
	return page(testApp, node("List", wholeScreen, "scrollable=true", rows...))
}

func BenchmarkScreen(b *testing.B) {
	for _, nodes := range []int{500, 5000, 50_000} {
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			dump := longList(nodes)
			b.SetBytes(int64(len(dump)))
			for b.Loop() {
				if seen := layoutOf(b, dump); seen.showsLock() || len(seen.screen().Elements) < nodes/2 {
					b.Fatal("the screen was misread")
				}
			}
		})
	}
}

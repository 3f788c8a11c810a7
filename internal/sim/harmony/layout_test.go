package harmony_test

import (
	"encoding/json"
	"image"
	_ "image/jpeg"
	_ "image/png"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const keyboardBundle = "com.huawei.hmos.inputmethod"

func TestLayoutHasTheAttributesOfARealOne(t *testing.T) {
	p := newPhone(t)
	corpus := os.Getenv("FLEET_CORPUS")
	if corpus == "" {
		t.Skip("FLEET_CORPUS is not set, so there is no real layout to compare with")
	}
	data, err := os.ReadFile(filepath.Join(corpus, "harmonyos", "layouts", "phone-login-keyboard.json"))
	var recorded node
	if err != nil || json.Unmarshal(data, &recorded) != nil {
		t.Fatalf("reading the real layout: %v", err)
	}
	p.run(startShop, started)
	p.tap("id", "username")
	simulated := p.dump()
	names := func(n *node) string { return strings.Join(slices.Sorted(maps.Keys(n.Attributes)), " ") }
	for _, kind := range []string{"", "root", "WindowScene", "TextInput", "TextClock", "Text", "Stack"} {
		equal(t, "attributes of "+kind, names(simulated.find("type", kind)), names(recorded.find("type", kind)))
	}
	for i, window := range simulated.Children {
		for _, name := range []string{"type", "focused"} {
			equal(t, name+" of a window", window.Attributes[name], recorded.Children[i].Attributes[name])
		}
	}
}

func TestRowsAreBareAndSwitchesHaveNoLabel(t *testing.T) {
	p := newPhone(t)
	equal(t, "focused window", p.locate("focused", "true").Attributes["bundleName"], "com.ohos.sceneboard")
	p.tap("text", "Settings")
	equal(t, "focused window", p.locate("focused", "true").Attributes["bundleName"], "com.huawei.hmos.settings")
	p.tap("text", "Network & internet")
	row := p.locate("type", "List").find("clickable", "true")
	equal(t, "a row's type and text", row.Attributes["type"]+row.Attributes["text"], "Row")
	p.tap("type", "Toggle")
	equal(t, "airplane mode", p.State().Settings["airplane_mode_on"], "1")
	toggle := p.locate("type", "Toggle").Attributes
	equal(t, "a toggle's state and text", toggle["checked"]+toggle["text"], "true")
}

func TestKeyboardHidesWhatItCoversUntilBack(t *testing.T) {
	p := newPhone(t)
	p.signIn()
	p.tap("text", "Search")
	p.tap("text", "e")
	equal(t, "search text after a tap on a key", p.State().Fields["search"], "e")
	shown, top := len(p.locate("type", "List").Children), p.locate("bundleName", keyboardBundle).bounds().Min.Y
	equal(t, "bottom of the app's window", p.locate("type", "root").bounds().Max.Y, top)

	p.run("uitest uiInput keyEvent Back", noError)
	equal(t, "page after one Back", p.State().Page, "Search")
	if root := p.dump(); root.find("bundleName", keyboardBundle) != nil || len(root.find("type", "List").Children) <= shown {
		t.Errorf("Back left the keyboard up, or the list at %d rows", shown)
	}
	p.run("uitest uiInput keyEvent 2", noError)
	equal(t, "page after two", p.State().Page, "Shop")
}

func TestPermissionPromptLiesInTheAppsWindow(t *testing.T) {
	p := newPhone(t)
	p.signIn()
	p.tap("id", "scan")
	window := p.locate("bundleName", "com.example.hm")
	equal(t, "visible beneath the prompt", window.find("id", "scan").Attributes["visible"], "true")
	if window.find("type", "ModalPage").find("type", "UIExtensionComponent").find("type", "Dialog") == nil {
		t.Error("the prompt is not a Dialog in a UIExtensionComponent")
	}
	p.Stage("prompt-without-children", 1)
	equal(t, "children", len(p.locate("type", "UIExtensionComponent").Children), 0)
	p.tap("text", "Allow")
	equal(t, "granted", p.Granted("com.example.hm", "ohos.permission.CAMERA"), true)
}

func TestEveryWidgetCanBeFoundAndUsed(t *testing.T) {
	p := newPhone(t)
	p.run(startShop, started)
	p.fill("password", "秘密x")
	equal(t, "a password's text", p.locate("id", "password").Attributes["text"], "***")
	p.run("aa force-stop com.example.hm", "force stop process successfully.")
	p.signIn()
	p.run("aa start -U shop://basket", started)
	equal(t, "Pay enabled", p.locate("id", "pay").Attributes["enabled"], "false")
	p.run("aa start -U shop://product/1", started)
	p.tap("type", "Slider")
	quantity := p.locate("type", "Slider").Attributes["text"]
	p.tap("id", "add_to_basket")
	equal(t, "slider", quantity, string(rune('0'+len(p.State().Basket)))+".000000")
	p.tap("id", "basket")
	p.tap("type", "Select")
	p.locate("type", "Radio")
	p.tap("type", "BackButton")
	p.tap("id", "line")
	p.locate("type", "Dialog")
	p.tap("text", "Cancel")
	equal(t, "dialog", p.State().Dialog, "")
	p.run("aa force-stop com.example.hm;" + startShop)
	p.tap("id", "account")
	p.tap("id", "track")
	p.locate("type", "LoadingProgress")
}

func TestRawWindowsAreAnArrayAndARawDumpIsServedAsItIs(t *testing.T) {
	p := newPhone(t)
	p.run(startSettings, started)
	var windows []*node
	if err := json.Unmarshal([]byte(p.run("uitest dumpLayout -i -p "+dumpFile+" >/dev/null; cat "+dumpFile)), &windows); err != nil {
		t.Fatal(err)
	}
	equal(t, "bounds", windows[0].Attributes["bounds"], windows[0].Attributes["origBounds"])
	if err := p.SetRawDump([]byte("{not even JSON")); err != nil {
		t.Fatal(err)
	}
	equal(t, "dump", p.run("uitest dumpLayout -p "+dumpFile+" >/dev/null; cat "+dumpFile), "{not even JSON")
}

func TestScreenshots(t *testing.T) {
	p := newPhone(t)
	p.run("snapshot_display -f /data/local/tmp/a.jpeg", "\nsuccess: snapshot display", "width: 1260, height: 2720")
	p.run("uitest screenCap -p /data/local/tmp/a.png", "ScreenCap saved to /data/local/tmp/a.png\n")
	for _, want := range []string{"jpeg", "png"} {
		config, format, err := image.DecodeConfig(strings.NewReader(p.run("cat /data/local/tmp/a." + want)))
		if err != nil || format != want || config.Width != 1260 || config.Height != 2720 {
			t.Errorf("a.%s is a %s of %dx%d: %v", want, format, config.Width, config.Height, err)
		}
	}
	p.want(255, "snapshot_display -f /data/local/tmp/a.jpg", "suffix must be .jpeg")
	p.want(255, "snapshot_display -f /data/a.jpeg", "invalid")
	p.run("power-shell suspend; uitest screenCap -p /data/local/tmp/b.png")
	if p.run("cat /data/local/tmp/a.png") != p.run("cat /data/local/tmp/b.png") {
		t.Error("a dark screen's picture is not the last frame")
	}
}

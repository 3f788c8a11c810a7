package harmony

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/hdc"
)

func tapAt(x, y int) adapters.Action {
	return adapters.Action{Kind: adapters.Tap, At: adapters.Point{X: x, Y: y}}
}

func typing(text string) adapters.Action { return adapters.Action{Kind: adapters.TypeText, Text: text} }

var wake = adapters.Action{Kind: adapters.Wake}

func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("the phone got %q, want %q", got, want)
	}
}

func TestPhoneWithFewCommandsAndNoShellSyntaxIsDriven(t *testing.T) {
	t.Parallel()
	replies := showing(page(testApp, node("TextInput", line1, "hint=Name|text=a b")))
	replies["uitest uiInput fling"], replies["uitest uiInput text"] = "usage: uitest uiInput ...\n", "Illegal argument: text\n"
	replies["aa start"] = "start ability successfully.\n"
	phone := scripted(t, replies)
	if info, err := phone.Describe(t.Context()); err != nil || info != (adapters.Info{}) {
		t.Fatalf("Describe = %+v, %v", info, err)
	}
	labelled(t, observe(t, phone), "a b")
	do(t, phone, wake, adapters.Action{Kind: adapters.Launch, App: adapters.App{ID: testApp}}, tapAt(0, 150), typing("a b"),
		adapters.Action{Kind: adapters.Swipe, At: adapters.Point{X: 500, Y: 1999}, To: adapters.Point{X: 500, Y: -40}},
		adapters.Action{Kind: adapters.Swipe, At: adapters.Point{X: 5, Y: 5}, To: adapters.Point{X: 15, Y: 5}, Duration: time.Second},
		adapters.Action{Kind: adapters.Swipe, At: adapters.Point{X: 5, Y: 5}, To: adapters.Point{X: 5, Y: 5}, Duration: time.Second})
	wantLines(t, phone.got("uitest uiInput"),
		"uitest uiInput click 1 150", "uitest uiInput text 'a b'", "uitest uiInput inputText 400 150 'a b'",
		"uitest uiInput fling 500 1950 500 50 2000", "uitest uiInput swipe 500 1950 500 50 2000", "uitest uiInput swipe 5 5 15 5 200",
		"uitest uiInput longClick 5 5")
	wantLines(t, phone.got("aa start"), "aa start -b com.example.app -a EntryAbility")
	if compound := slices.DeleteFunc(phone.got(""), func(line string) bool { return !strings.Contains(line, ";") }); len(compound) != 2 {
		t.Errorf("compound lines %q, want two tries", compound)
	}
	if vitals, err := phone.Vitals(t.Context()); err != nil || vitals != (adapters.Vitals{}) {
		t.Errorf("Vitals = %+v, %v", vitals, err)
	}
	_, screenshotErr := phone.Screenshot(t.Context())
	_, appsErr := phone.Apps(t.Context())
	_, foregroundErr := phone.Foreground(t.Context())
	_, logErr := phone.Log(t.Context(), 5)
	_, crashesErr := phone.Crashes(t.Context(), "")
	for _, err := range []error{screenshotErr, appsErr, foregroundErr, logErr, crashesErr} {
		wantError(t, err, adapters.ErrUnsupported)
	}
}

func observe(t testing.TB, phone adapters.Device) adapters.Screen {
	t.Helper()
	screen, err := phone.Observe(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return screen
}

func TestWordsOnTheScreenAreNeverTakenForThePhonesOwn(t *testing.T) {
	t.Parallel()
	words := "Current State: SLEEP screenLocked true DumpLayout failed:window [Fail][E001005] uitest: not found"
	phone := scripted(t, map[string]string{"hidumper -s PowerManagerService": page(testApp, node("Text", line1, "text="+words))})
	labelled(t, observe(t, phone), words)
}

func TestLockScreenIsFoundInTheDumpIfNoServiceTells(t *testing.T) {
	t.Parallel()
	phone := scripted(t, showing(page(sceneBoard, node("Stack", wholeScreen, "id=ScreenLockRootComponent"))))
	_, err := phone.Observe(t.Context())
	wantError(t, err, adapters.ErrAsleep)
	wantError(t, phone.Perform(t.Context(), wake), adapters.ErrOutOfService)
	wantLines(t, phone.got("uitest uiInput"), "uitest uiInput swipe 500 1600 500 400 2000", "uitest uiInput swipe 500 1600 500 400 2000")
}

func TestRefusedLaunchIsEnoughToSwipeByThePanelsSize(t *testing.T) {
	t.Parallel()
	for _, size := range []string{"render size: 1000x2000", "render resolution=1000x2000"} {
		phone := scripted(t, map[string]string{
			"hidumper": "no such service\n", "uitest dumpLayout": "DumpLayout failed:Get window nodes failed\n", "uitest uiInput": "No Error\n",
			"aa start":                  "error: failed to start ability.\nError Code:10106102  Error Message:reworded\n",
			"hidumper -s RenderService": "screen[0]: powerStatus=POWER_STATUS_OFF, render resolution=9x9\nscreen[1]: powerstatus=POWER_STATUS_ON, " + size + "\n",
		})
		do(t, phone, wake)
		wantLines(t, phone.got("uitest uiInput"))
		wantError(t, phone.Perform(t.Context(), adapters.Action{Kind: adapters.Launch, App: adapters.App{ID: testApp}}), adapters.ErrAsleep, adapters.ErrNotPerformed)
		do(t, phone, wake)
		wantLines(t, phone.got("uitest uiInput"), "uitest uiInput swipe 500 1600 500 400 2000")
	}
}

func TestScreenThatStaysDarkNeedsAPerson(t *testing.T) {
	t.Parallel()
	phone := scripted(t, map[string]string{"hidumper": "Current State: SLEEP\n", "uitest uiInput": "No Error\n"})
	wantError(t, phone.Perform(t.Context(), wake), adapters.ErrOutOfService)
	wantLines(t, phone.got("uitest uiInput"), "uitest uiInput keyEvent Power")
}

func TestLayoutWithoutABundleTakesTheAppInFront(t *testing.T) {
	t.Parallel()
	replies := showing(page("", node("Text", line1, "text=a")))
	replies["aa dump"] = "AbilityRecord ID #1\n bundle name [" + testApp + "]\n ability type [PAGE]\n state #FOREGROUND\n"
	if screen := observe(t, scripted(t, replies)); screen.Package != testApp {
		t.Errorf("%q is in front", screen.Package)
	}
}

func TestBothLinksOfAPhoneRunOneUITestAtATime(t *testing.T) {
	t.Parallel()
	var running, overlaps atomic.Int32
	phone := scriptedPhone{replies: showing(page(testApp))}
	phone.replies["bm get"] = "udid of current device is :\n" + strings.Repeat("0A", 32) + "\n"
	client := hdc.Client{Timeout: patience, Address: serveHDC(t, func(line string) string {
		if strings.Contains(line, "uitest") {
			if running.Add(1) > 1 {
				overlaps.Add(1)
			}
			defer running.Add(-1)
			time.Sleep(5 * time.Millisecond)
		}
		return phone.reply(line)
	})}
	var shared turns
	var calls sync.WaitGroup
	for _, key := range []string{"usb", "wifi"} {
		link := newDevice(client.Target(key), patience, &shared)
		if _, err := link.Describe(t.Context()); err != nil {
			t.Fatal(err)
		}
		for range 8 {
			calls.Go(func() {
				if _, err := link.Observe(t.Context()); err != nil {
					t.Error(err)
				}
			})
			calls.Go(func() {
				if err := link.Perform(t.Context(), tapAt(5, 5)); err != nil {
					t.Error(err)
				}
			})
		}
	}
	if calls.Wait(); overlaps.Load() > 0 {
		t.Errorf("uitest ran %d times beside another", overlaps.Load())
	}
}

func TestFieldThatIgnoresSelectAllIsEmptiedKeyByKey(t *testing.T) {
	t.Parallel()
	var left atomic.Int32
	left.Store(5)
	phone := scriptedPhone{replies: showing("")}
	client := hdc.Client{Timeout: patience, Address: serveHDC(t, func(line string) string {
		if strings.HasPrefix(line, "cat") {
			return page(testApp, node("TextInput", line1, "focused=true|text="+strings.Repeat("好", int(left.Load()))))
		}
		if line == "uitest uiInput keyEvent 2055" {
			left.Add(-1)
		}
		return phone.reply(line)
	})}
	if do(t, newDevice(client.Target("usb"), patience, &turns{}), adapters.Action{Kind: adapters.ClearText}); left.Load() != 0 {
		t.Errorf("%d characters are left", left.Load())
	}
	stuck := scripted(t, showing(page(testApp, node("TextInput", line1, "focused=true|text=ab"))))
	wantMention(t, stuck.Perform(t.Context(), adapters.Action{Kind: adapters.ClearText}), "still holds 2")
}

func TestReadBackAllowsForFieldsThatFormat(t *testing.T) {
	t.Parallel()
	for c, want := range map[[3]string]bool{
		{"", "138 0013", "1380013"}: true, {"", "AB-12", "ab12"}: true, {"a", "a", "a"}: true,
		{"", "", "!"}: false, {"", "??", "你好"}: false, {"", "12", "123"}: false,
		{"", "150", "-1.50 €😀"}: false, {"", "1.50", "-1.50"}: false, {"", "ab", "a b"}: false, {"", "hi", "hi😀"}: false, {"abc", "abcab", "abc"}: false,
		{"", "-1,234.50\u00a0€", "-1234.50 €"}: true, {"abc", "abcabc", "abc"}: true,
	} {
		if got := tookText(c[0], c[1], c[2]); got != want {
			t.Errorf("a field that went from %q to %q took %q: %t, want %t", c[0], c[1], c[2], got, want)
		}
	}
}

func TestImpossibleActionsSendNothing(t *testing.T) {
	t.Parallel()
	phone := scripted(t, showing(page(testApp)))
	observe(t, phone)
	app := adapters.App{ID: testApp}
	for _, action := range []adapters.Action{
		{Kind: "dance"}, {Kind: adapters.PressKey, Key: "menu"}, tapAt(5000, 5), tapAt(-1, 5), typing("a\x00b"), typing("a\xffb"),
		{Kind: adapters.Launch, App: adapters.App{ID: "a.b; reboot"}}, {Kind: adapters.StopApp}, {Kind: adapters.OpenLink, Text: "-D"},
		{Kind: adapters.Remove, Text: "-r"}, {Kind: adapters.Grant, App: app, Text: "ohos.permission.CAMERA"},
		{Kind: adapters.Install, Files: []string{"fake_test.go"}}, {Kind: adapters.PushFile, Files: []string{"fake_test.go"}, Text: "/data/local/tmp/a"},
	} {
		wantError(t, phone.Perform(t.Context(), action), adapters.ErrUnsupported, adapters.ErrNotPerformed)
	}
	wantLines(t, slices.Concat(phone.got("uitest uiInput"), phone.got("aa"), phone.got("atm"), phone.got("rm -f -")))
}

func TestErrorsNeverRepeatTypedText(t *testing.T) {
	t.Parallel()
	for _, reply := range []string{"error: cannot type hunter2\n", "[Fail]cannot run hunter2\r\n", "Invalid parameters. hunter2\n"} {
		err := scripted(t, map[string]string{"uitest uiInput": reply}).Perform(t.Context(), typing("hunter2"))
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("after %q the error is %v", reply, err)
		}
	}
}

func TestPermissionsAreDeclaredOnlyWhereATMHasThem(t *testing.T) {
	t.Parallel()
	for commands, want := range map[string]bool{"  perm    grant or cancel\n  dump    show\n": true, "  dump    show a permission\n": false} {
		replies := showing(page(testApp))
		replies["atm help"] = "usage: atm <command> <option>\n" + commands
		phone := scripted(t, replies)
		if _, err := phone.Describe(t.Context()); err != nil || slices.Contains(phone.Condition().Capabilities, "grant") != want {
			t.Errorf("with %q, Describe = %v and it declares %v", commands, err, phone.Condition().Capabilities)
		}
	}
}

func TestVersionAndLocaleAreAsPeopleWriteThem(t *testing.T) {
	t.Parallel()
	wantLines(t, []string{parseVersion("ABC-DE00 5.0.0.26(SP8C00)"), parseVersion("OpenHarmony 4.1 Release"), parseLocale("zh-Hans-CN"), parseLocale("en_US")},
		"5.0.0", "4.1", "zh-CN", "en-US")
}

func recorderPhone(t *testing.T) *scriptedPhone {
	t.Helper()
	replies := showing(page(testApp))
	replies["bm dump -a"], replies["aa start"] = "ID: 100:\n\t"+recorderBundle+"\n", "start ability successfully.\n"
	replies["mediatool"] = "find 1 result\nuri\n\"file://media/Photo/2/VID_1/a.mp4\"\n"
	phone := scripted(t, replies)
	client := hdc.Client{Address: serveHDC(t, phone.reply), Timeout: patience, Program: copyingProgram}
	phone.target = client.Target("usb")
	if _, err := phone.Describe(t.Context()); err != nil || !slices.Contains(phone.Condition().Capabilities, adapters.CanRecord) {
		t.Fatalf("Describe = %v with %v", err, phone.Condition())
	}
	return phone
}

func TestRecordingIsFetchedAndTakenOutOfTheGallery(t *testing.T) {
	t.Parallel()
	phone, stop := recorderPhone(t), make(chan struct{})
	close(stop)
	var video strings.Builder
	if err := phone.Record(t.Context(), stop, &video); err != nil || video.String() != "video\n" {
		t.Fatalf("Record = %v with %q", err, &video)
	}
	if toggles := phone.got("aa start"); len(toggles) != 2 || !strings.Contains(toggles[0], "--ps CustomizedFileName phonefleet-") {
		t.Errorf("the recorder got %q", toggles)
	}
	wantLines(t, phone.got("mediatool delete"), "mediatool delete 'file://media/Photo/2/VID_1/a.mp4'")
}

func TestCancelledRecordingStopsTheRecorder(t *testing.T) {
	t.Parallel()
	phone := recorderPhone(t)
	ctx, cancel := context.WithCancel(t.Context())
	ctx = adapters.WithTranscript(ctx, func(e adapters.Exchange) {
		if strings.Contains(e.Command, "aa dump") {
			cancel()
		}
	})
	wantError(t, phone.Record(ctx, nil, &strings.Builder{}), context.Canceled)
	if toggles := phone.got("aa start"); len(toggles) != 2 {
		t.Errorf("the recorder got %q", toggles)
	}
}

package android

import (
	"errors"
	"net"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/otel"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/phonefleet/phonefleet/adapters"
)

func typing(text string) adapters.Action { return adapters.Action{Kind: adapters.TypeText, Text: text} }

func launching(id, entry string) adapters.Action {
	return adapters.Action{Kind: adapters.Launch, App: adapters.App{ID: id, Entry: entry}}
}

func TestActionsBecomeStockCommands(t *testing.T) {
	at, to := adapters.Point{X: 1, Y: 2}, adapters.Point{X: 3, Y: 4}
	for want, action := range map[string]adapters.Action{
		"input tap 1 2":           tap,
		"input swipe 1 2 1 2 800": {Kind: adapters.LongPress, At: at},
		"input swipe 1 2 3 4 600": {Kind: adapters.Swipe, At: at, To: to},
		"am force-stop a.b":       {Kind: adapters.StopApp, App: adapters.App{ID: "a.b"}},
		"rm -f '/sdcard/$(id) *'": {Kind: adapters.Remove, Text: "/sdcard/$(id) *"},
		"am start -W -a android.intent.action.VIEW -d 'shop://a?b=1&c=;id' a.b": {Kind: adapters.OpenLink, Text: "shop://a?b=1&c=;id", App: adapters.App{ID: "a.b"}},
		"input keyevent 187":           {Kind: adapters.PressKey, Key: adapters.KeyRecents},
		"input keyevent 26":            {Kind: adapters.PressKey, Key: adapters.KeyPower},
		"input keyevent 24":            {Kind: adapters.PressKey, Key: adapters.KeyVolumeUp},
		"input keyevent 25":            {Kind: adapters.PressKey, Key: adapters.KeyVolumeDown},
		"input keyevent 67":            {Kind: adapters.PressKey, Key: adapters.KeyBackspace},
		"input keyevent 61":            {Kind: adapters.PressKey, Key: adapters.KeyTab},
		"input keyevent 4":             {Kind: adapters.PressKey, Key: adapters.KeyBack},
		"input keyevent 67 112 67 112": {Kind: adapters.ClearText, Text: "hé"},
		"input text 'a%sb'":            typing("a b"),
		"am start -W -n 'a.b/.C$D'":    launching("a.b", ".C$D"),
	} {
		server := &fakeServer{phone: func(string) reply { return reply{out: vendorNoise + "Status: ok\n"} }}
		err := server.device(t).Perform(t.Context(), action)
		if got := server.received(""); err != nil || !slices.Equal(got, []string{want}) {
			t.Errorf("Perform sent %q and returned %v, want %q", got, err, want)
		}
	}
}

func TestNotPerformedOnlyWhenThatIsCertain(t *testing.T) {
	raw := func(text string) reply { return reply{raw: func(conn net.Conn) { send(conn, text) }} }
	forbidden := reply{out: "java.lang.SecurityException: Injecting to another application requires INJECT_EVENTS permission\n"}
	for name, tc := range map[string]struct {
		action                                 adapters.Action
		replies                                []reply
		sent                                   int
		notPerformed, unreachable, unsupported bool
	}{
		"cut before the answer": {action: tap, replies: []reply{raw("")}, sent: 1, unreachable: true},
		"cut before the exit":   {action: tap, replies: []reply{raw("OKAY")}, sent: 1, unreachable: true},
		"closed":                {action: tap, replies: []reply{raw("FAIL" + block("closed"))}, sent: 1},
		"killed":                {action: tap, replies: []reply{{exit: exitKilled}}, sent: 1},
		"error with exit 0":     {action: tap, replies: []reply{{out: "Error: Invalid arguments\n"}}, sent: 1},
		"offline":               {action: tap, replies: []reply{raw("FAIL" + block("device offline"))}, sent: 1, unreachable: true},
		"reset":                 {action: tap, replies: []reply{raw("FAIL" + block("connection reset"))}, sent: 1},
		"booting":               {action: tap, replies: []reply{{out: "cmd: Can't find service: input\n", exit: 20}}, sent: 1, notPerformed: true, unreachable: true},
		"forbidden":             {action: tap, replies: []reply{forbidden}, sent: 1, notPerformed: true},
		"no such command":       {action: tap, replies: []reply{unknownCommand}, sent: 1, notPerformed: true, unsupported: true},
		"forbidden midway":      {action: typing("a\nb"), replies: []reply{{}, forbidden}, sent: 2},
		"failure echoes text":   {action: typing("hunter2"), replies: []reply{{out: "Error: hunter2\n", exit: 1}}, sent: 1},
		"untypable":             {action: typing("hunter2\ncafé"), replies: []reply{{}}, sent: 1, notPerformed: true, unsupported: true},
		"control character":     {action: typing("hunter2\x00"), notPerformed: true, unsupported: true},
		"not UTF-8":             {action: typing("hunter2\xff"), notPerformed: true, unsupported: true},
		"option for a path":     {action: adapters.Action{Kind: adapters.Remove, Text: "-rf"}, notPerformed: true, unsupported: true},
		"option for a link":     {action: adapters.Action{Kind: adapters.OpenLink, Text: "--user hunter2"}, notPerformed: true, unsupported: true},
		"option for an app":     {action: adapters.Action{Kind: adapters.ClearData, App: adapters.App{ID: "--all"}}, notPerformed: true, unsupported: true},
		"missing build":         {action: adapters.Action{Kind: adapters.Install, Files: []string{"absent.apk"}}, notPerformed: true},
		"directory for a build": {action: adapters.Action{Kind: adapters.Install, Files: []string{"."}}, notPerformed: true, unsupported: true},
		"unknown key":           {action: adapters.Action{Kind: adapters.PressKey, Key: "warp"}, notPerformed: true, unsupported: true},
		"unknown kind":          {action: adapters.Action{Kind: "shake"}, notPerformed: true, unsupported: true},
		"not a package":         {action: launching("a.b; reboot", ""), notPerformed: true, unsupported: true},
		"missing activity":      {action: launching("a.b", ".C"), replies: []reply{{out: "Error type 3\n"}}, sent: 1, notPerformed: true, unsupported: true},
	} {
		t.Run(name, func(t *testing.T) {
			server := &fakeServer{phone: answers(map[string][]reply{"": tc.replies})}
			err := server.device(t).Perform(t.Context(), tc.action)
			if err == nil || strings.Contains(err.Error(), "hunter2") ||
				errors.Is(err, adapters.ErrNotPerformed) != tc.notPerformed ||
				errors.Is(err, adapters.ErrUnreachable) != tc.unreachable ||
				errors.Is(err, adapters.ErrUnsupported) != tc.unsupported {
				t.Errorf("Perform = %v, want %+v", err, tc)
			}
			if got := server.received(""); len(got) != tc.sent {
				t.Errorf("the phone got %q, want %d commands", got, tc.sent)
			}
		})
	}
}

func TestADropUnderTheOldShellIsNotASuccess(t *testing.T) {
	server := &fakeServer{oldShell: true}
	unplug := make(chan func(), 1)
	server.phone = func(string) reply { (<-unplug)(); return reply{} }
	phone := server.device(t).(*device)
	unplug <- phone.transport.Retire
	if err := phone.Perform(t.Context(), tap); !errors.Is(err, adapters.ErrUnreachable) || errors.Is(err, adapters.ErrNotPerformed) {
		t.Errorf("Perform = %v, want an unknown outcome", err)
	}
}

func TestLaunchFindsTheEntryAndJudgesByEffect(t *testing.T) {
	const start = "am start -W -n a.b/.Main"
	started := []reply{{out: "Warning: Activity not started, its current task has been brought to the front\nStatus: ok\n"}}
	resolves := []reply{{out: "priority=0 isDefault=true\na.b/.Main\n"}}
	for name, tc := range map[string]struct {
		replies map[string][]reply
		sends   string
		fails   bool
	}{
		"resolved": {sends: start, replies: map[string][]reply{"cmd package resolve": resolves, "am": started}},
		"chooser": {sends: start, replies: map[string][]reply{
			"cmd package resolve": {{out: "android/com.android.internal.app.ResolverActivity\n"}},
			"cmd package query":   {{out: "2 activities found:\n  isDefault=false\n  a.b/.Debug\n  isDefault=true\n  a.b/.Main\n"}}, "am": started}},
		"old phone": {sends: "monkey -p a.b", replies: map[string][]reply{"monkey": {{out: "Events injected: 1\n", exit: 251}}}},
		"silent":    {sends: start, replies: map[string][]reply{"cmd": resolves, "am": {{}}}},
		"nothing opens": {sends: start, fails: true, replies: map[string][]reply{"cmd": resolves, "am": {{}},
			"dumpsys window": {{out: "  mCurrentFocus=Window{1 u0 com.home/com.home.Home}\n"}}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := &fakeServer{phone: answers(tc.replies)}
			err := server.device(t).Perform(t.Context(), launching("a.b", ""))
			if (err != nil) != tc.fails || errors.Is(err, adapters.ErrNotPerformed) || len(server.received(tc.sends)) != 1 {
				t.Errorf("Perform = %v after %q", err, server.received(""))
			}
		})
	}
}

func TestWakeSendsInputOnlyToASleepingPhone(t *testing.T) {
	locked := reply{out: "mDreamingLockscreen=true\n"}
	for name, tc := range map[string]struct {
		power              reply
		window             []reply
		inputs, dismissals int
		fails              bool
	}{
		"awake":         {power: reply{out: "mWakefulness=Awake\n"}, window: []reply{{}}},
		"will not tell": {power: unknownCommand, window: []reply{unknownCommand}},
		"asleep":        {power: reply{out: "mWakefulness=Dozing\n"}, window: []reply{locked, {}}, inputs: 1, dismissals: 1},
		"locked":        {power: reply{out: "mWakefulness=Awake\n"}, window: []reply{locked, {}}, dismissals: 1},
		"has a PIN":     {power: reply{out: "mWakefulness=Asleep\n"}, window: []reply{locked}, inputs: 1, dismissals: 1, fails: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := &fakeServer{phone: answers(map[string][]reply{"dumpsys power": {tc.power}, "dumpsys window": tc.window, "input keyevent 224": {{}}})}
			err := server.device(t).Perform(t.Context(), adapters.Action{Kind: adapters.Wake})
			if (err != nil) != tc.fails || len(server.received("input")) != tc.inputs || len(server.received("wm")) != tc.dismissals {
				t.Errorf("Perform = %v after %q", err, server.received(""))
			}
		})
	}
}

func TestCommandsExtendATraceWithoutTheTypedText(t *testing.T) {
	recorder := tracetest.NewSpanRecorder()
	provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder))
	otel.SetTracerProvider(provider)
	phone := (&fakeServer{phone: silent}).device(t)
	traced, parent := provider.Tracer("test").Start(t.Context(), "step")
	if err := errors.Join(phone.Perform(t.Context(), tap), phone.Perform(traced, typing("hunter2"))); err != nil {
		t.Fatal(err)
	}
	spans := recorder.Ended()
	if len(spans) != 1 || spans[0].Name() != "adb shell input text" || !spans[0].Parent().Equal(parent.SpanContext()) {
		t.Fatalf("spans = %+v", tracetest.SpanStubsFromReadOnlySpans(spans))
	}
	for _, attribute := range spans[0].Attributes() {
		if strings.Contains(attribute.Value.AsString(), "hunter2") {
			t.Errorf("%s holds the typed text", attribute.Key)
		}
	}
}

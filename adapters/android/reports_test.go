package android

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
)

const crashingLog = `--------- beginning of crash
01-02 03:04:05.001   100   100 E AndroidRuntime: FATAL EXCEPTION: main
01-02 03:04:05.001   200   200 E AndroidRuntime: FATAL EXCEPTION: worker
01-02 03:04:05.001   100   100 E AndroidRuntime: Process: com.example.shop:sync, PID: 100
01-02 03:04:05.001   200   200 E AndroidRuntime: Process: com.example.shopper, PID: 200
01-02 03:04:05.002   200   200 E AndroidRuntime: java.lang.Error: theirs
01-02 03:04:05.002   100   100 E AndroidRuntime: java.lang.Error: ours
01-02 03:04:06.000   300   300 I Chatty  : ANR in com.example.shop
01-02 03:04:06.500   350   350 F DEBUG   : pid: 7, tid: 7, name: a  >>> /vendor/bin/hw/camera@2.4 <<<
01-02 03:04:07.000   400   401 F libc    : Fatal signal 6 (SIGABRT), code -1 (SI_QUEUE) in tid 401 (render), pid 400 (om.example.shop)
`

func TestInterleavedCrashesAreToldApartAndKeepTheirIDs(t *testing.T) {
	before := parseCrashes(crashingLog, shopApp)
	after := parseCrashes(crashingLog+"01-02 03:04:08.000   500   500 F DEBUG   : pid: 400, tid: 401, name: render  >>> com.example.shop <<<\n", shopApp)
	if len(before) != 2 || before[0].Summary != "java.lang.Error: ours" || strings.Contains(before[0].Report, "theirs") {
		t.Fatalf("crashes = %+v", before)
	}
	if !slices.EqualFunc(before, after, func(a, b adapters.Crash) bool { return a.ID == b.ID && a.App == b.App }) {
		t.Errorf("once the details are logged: %+v, want the same as %+v", after, before)
	}
}

func TestALogThatCannotBeReadIsNeverACleanOne(t *testing.T) {
	refusal := reply{out: "Unable to open log device 'crash'\n"}
	for name, tc := range map[string]struct {
		replies []reply
		crashes int
	}{
		"no crash buffer": {[]reply{refusal, {out: crashingLog}}, 2},
		"lost reply":      {[]reply{{}, {out: crashingLog}}, 2},
		"always refused":  {[]reply{refusal}, 0},
		"no logcat":       {[]reply{unknownCommand}, 0},
	} {
		phone := (&fakeServer{phone: answers(map[string][]reply{"logcat": tc.replies})}).device(t)
		crashes, err := phone.(adapters.CrashReader).Crashes(t.Context(), shopApp)
		if len(crashes) != tc.crashes || (err != nil) != (tc.crashes == 0) {
			t.Errorf("%s: Crashes = %+v, %v", name, crashes, err)
		}
	}
}

func TestFreeStorageIsReadFromEveryLayout(t *testing.T) {
	for report, want := range map[string]int64{
		"warning 1 2 3 \nFilesystem 1K-blocks Used Available Use% Mounted on\n/dev/block/a/long/name\n   100 60 40 60% /data\n": 40 << 10,
		"Filesystem Size Used Free Blksize\n-k: No such file or directory\n/data 12.0G 10.5G 1.5G 4096\n":                       3 << 29,
	} {
		if got := parseFreeStorage(report); got == nil || *got != want {
			t.Errorf("%q: free = %v, want %d", report, got, want)
		}
	}
}

func TestAppsAreChangedForTheUserInFront(t *testing.T) {
	server := &fakeServer{phone: answers(map[string][]reply{"am get-current-user": {{out: "10\n"}}, "pm": {{out: "Success\n"}}})}
	phone := server.device(t)
	grant := adapters.Action{Kind: adapters.Grant, App: adapters.App{ID: "a.b"}, Text: "camera"}
	err := errors.Join(phone.Perform(t.Context(), on(adapters.ClearData, "a.b")), phone.Perform(t.Context(), grant))
	if got, want := server.received("pm"), []string{"pm clear --user 10 a.b", "pm grant --user 10 a.b android.permission.CAMERA"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("sent %q and got %v, want %q", got, err, want)
	}
}

func TestAPhoneWhoseBootPropertyIsNotYetSetIsBooting(t *testing.T) {
	phone := (&fakeServer{phone: answers(map[string][]reply{"getprop": {{out: "[init.svc.bootanim]: [running]\n"}}})}).device(t)
	_, err := phone.Describe(t.Context())
	wantError(t, err, "still starting up", adapters.ErrUnreachable)
}

func TestAFileOfAbsurdChunksIsNotRead(t *testing.T) {
	phone := (&fakeServer{file: strings.Repeat("y", 1<<17)}).device(t)
	wantError(t, phone.(adapters.FileReader).ReadFile(t.Context(), "/a", io.Discard), "/a", adapters.ErrUnreachable)
}

func TestPortalRepliesAreUnwrapped(t *testing.T) {
	const root = `{"className":"a.Frame","boundsInScreen":{"right":9,"bottom":9},"children":[` +
		`{"text":"secret","isPassword":true,"isEditable":true,"isEnabled":false,"boundsInScreen":{"right":9,"bottom":4}},` +
		`{"text":"hidden","isVisibleToUser":false,"boundsInScreen":{"right":9,"bottom":4}}]}`
	state := func(tree string) string { return `{"a11y_tree":` + tree + `,"phone_state":{"packageName":"a.b"}}` }
	for _, output := range []string{
		vendorNoise + `Row: 0 result={"status":"success","result":` + state(root) + "}\nnoise\n",
		`Row: 0 data={"status":"success","data":"` + strings.ReplaceAll(state("["+root+"]"), `"`, `\"`) + `"}`,
	} {
		encoded, err := parsePortalReply(output)
		if err != nil {
			t.Fatal(err)
		}
		windows, err := parsePortalState(encoded)
		if err != nil {
			t.Fatal(err)
		}
		screen := screenOf(windows)
		if field := screen.Elements[0]; screen.Package != "a.b" || len(screen.Elements) != 1 || field.Role != adapters.RoleField || field.Text != "" || !field.Disabled {
			t.Errorf("screen = %+v", screen)
		}
	}
}

func TestBackendsArePinnedBySerialThenHardwareIDThenForAll(t *testing.T) {
	choice := newBackendChoice(Options{Portal: "p.apk", Backends: map[string]string{"Abc": "Stock", "hw1": "auto", "*": "uiautomator2"}})
	for _, tc := range []struct {
		serial, hardwareID, want string
		pinned                   bool
	}{{"aBC", "HW1", stockBackend, true}, {"x", "HW1", portalBackend, false}, {"x", "", appiumBackend, true}} {
		if name, pinned := choice.forPhone(tc.serial, tc.hardwareID); name != tc.want || pinned != tc.pinned {
			t.Errorf("got %s, pinned %t, want %+v", name, pinned, tc)
		}
	}
}

// runningAppium is a phone on which a UiAutomator2 server already has the session "abc".
func runningAppium(note string) func(string) reply {
	return answers(map[string][]reply{
		"cat " + sessionNote: {{out: note}},
		"uiautomator":        {{exit: exitKilled}},
		"tcp:": {{raw: func(conn net.Conn) {
			send(conn, "OKAY")
			request, err := http.ReadRequest(bufio.NewReader(conn))
			if err != nil {
				return
			}
			value := map[string]string{"/status": "{}", "/sessions": `[{"id":"abc"}]`, "/session/abc/source": strconv.Quote(page)}[request.URL.Path]
			send(conn, "HTTP/1.1 200 OK\r\n\r\n"+`{"value":`+value+"}")
		}}},
	})
}

func TestARunningServerIsSharedIfOursAndOtherwiseLeftAlone(t *testing.T) {
	for note, isOurs := range map[string]bool{"abc\n": true, "older\n": false, "cat: no such file\n": false} {
		server := (&fakeServer{list: onePhone, phone: runningAppium(note)}).start(t)
		t.Run(note, func(t *testing.T) {
			b := bench{T: t, device: watch(t, brisk(Options{Server: server.address, UIAutomator2: []string{"a.apk"}})).links(t)[0].Device}
			_, err := b.device.Observe(t.Context())
			if condition := b.condition(); (err == nil) != isOurs || (condition.Backend == appiumBackend) != isOurs || strings.Contains(condition.Notice, "did not start") == isOurs {
				t.Errorf("Observe = %v, in condition %+v", err, condition)
			}
		})
		if got := slices.Concat(server.received("am force-stop"), server.received("am instrument"), server.received("pm install")); len(got) > 0 {
			t.Errorf("the phone got %q", got)
		}
	}
}

func TestANativeCrashOfASubprocessIsFoundWhereTheLogNamesItsParent(t *testing.T) {
	crashes := parseCrashes(`01-02 03:04:07.000   400   401 F libc    : Fatal signal 11 (SIGSEGV), code 1, fault addr 0x0 in tid 401 (render), pid 400 (ample.shop:sync)
01-02 03:04:08.000   500   500 F DEBUG   : pid: 400, ppid: 90, tid: 401, name: render  >>> com.example.shop:sync <<<
`, shopApp)
	if len(crashes) != 1 || !strings.Contains(crashes[0].Report, "ppid") {
		t.Errorf("crashes = %+v", crashes)
	}
}

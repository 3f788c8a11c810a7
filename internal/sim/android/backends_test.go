package android_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
)

const (
	serverID    = "io.appium.uiautomator2.server"
	startServer = "am instrument -w -e disableAnalytics true " + serverID + ".test/androidx.test.runner.AndroidJUnitRunner"
	portalQuery = "content query --uri content://com.mobilerun.portal/"
	portalPut   = "content insert --uri content://com.mobilerun.portal/"
	awkward     = "é 你好 😀 '\"$(x)` %s <&>\nnext"
)

var awkward64 = base64.StdEncoding.EncodeToString([]byte(awkward))

// web is an HTTP client of one of the phone's ports.
type web struct {
	phone
	port          int
	prefix, token string
}

func (w web) dial(context.Context, string, string) (net.Conn, error) {
	serve, ok := w.system.Port(w.port)
	if !ok {
		return nil, errors.New("nothing listens")
	}
	near, far := net.Pipe()
	go serve(w.Context(), far)
	return near, nil
}

func (w web) send(ctx context.Context, method, path, body string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://phone"+w.prefix+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+w.token)
	if request.Header.Set("Content-Type", "application/json"); !strings.HasPrefix(body, "{") {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	response, err := (&http.Transport{DialContext: w.dial, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, reply), err
}

// call returns the body of a reply that has the status wanted.
func (w web) call(status int, method, path, body string) string {
	w.Helper()
	reply, err := w.send(w.Context(), method, path, body)
	w.check(err)
	reply, ok := strings.CutPrefix(reply, fmt.Sprint(status, " "))
	if !ok {
		w.Fatalf("%s %s = %s, want status %d", method, path, reply, status)
	}
	return reply
}

func (w web) get(path string) string {
	w.Helper()
	return w.call(http.StatusOK, http.MethodGet, path, "")
}

func (w web) post(path, body string) string {
	w.Helper()
	return w.call(http.StatusOK, http.MethodPost, path, body)
}

func decode[T any](p phone, reply string) (value T) {
	p.Helper()
	p.check(json.Unmarshal([]byte(reply), &value))
	return value
}

func (p phone) wantIn(got, want string) {
	p.Helper()
	if !strings.Contains(got, want) {
		p.Errorf("got %.600q, want it to hold %q", got, want)
	}
}

// automate starts the UiAutomator2 server and a session.
func (p phone) automate() (web, background) {
	p.Helper()
	p.install(serverID, serverID+".test")
	server := p.start(startServer)
	_, err := server.ReadString(':')
	p.check(err)
	w := web{phone: p, port: 6790}
	p.wantIn(w.get("/status"), `"ready":true`)
	w.prefix = "/session/" + decode[struct{ SessionID string }](p, w.post("/session", `{"capabilities":{"firstMatch":[{}],"alwaysMatch":{}}}`)).SessionID
	return w, server
}

func (p phone) wantServerGone(server background) {
	p.Helper()
	output, _ := server.rest()
	p.wantIn(output, "shortMsg=Process crashed.")
	if _, listens := p.system.Port(6790); listens {
		p.Error("the server still listens")
	}
}

func TestServerNeedsBothPackages(t *testing.T) {
	p := fullPhone(t, 33)
	p.want(startServer, "Error=Unable to find instrumentation info for: ComponentInfo{", 1)
	p.install(serverID + ".test")
	p.want(startServer, "INSTRUMENTATION_FAILED", 1)
	old := fullPhone(t, 25)
	old.want("pm install "+old.pushID(serverID), "INSTALL_FAILED_OLDER_SDK", 1)
}

func TestServerReadsAndTouchesTheScreen(t *testing.T) {
	t.Parallel()
	p := fullPhone(t, 33)
	w, _ := p.automate()
	p.wantIn(decode[struct{ Value string }](p, w.get("/source")).Value, `<android.widget.TextView index="1" package="com.android.launcher3"`)
	p.wantIn(w.get("/appium/device/apps"), `{"appName":"Shop","packageName":"com.example.shop"}`)
	if p.black(string(decode[struct{ Value []byte }](p, w.get("/screenshot")).Value)) {
		t.Error("the screenshot is black")
	}
	w.post("/appium/gestures/long_click", `{"offset":{"x":400,"y":730},"duration":900}`)
	w.post("/appium/gestures/click", `{"offset":{"x":400,"y":730}}`)
	w.post("/actions", `{"actions":[{"type":"pointer","id":"f","actions":[{"type":"pointerMove","x":540,"y":2000},
		{"type":"pointerDown"},{"type":"pointerMove","x":540,"y":800,"duration":300},{"type":"pointerUp"}]}]}`)
	w.post("/appium/device/press_keycode", `{"keycode":4}`)
	var got string
	for _, in := range p.Record() {
		got += in.Kind + " " + in.Target + ";"
	}
	p.wantIn(got, "long_press Settings;tap Settings;swipe up;key BACK;")
}

func TestServerTypesAnyText(t *testing.T) {
	p := fullPhone(t, 33)
	p.editNote()
	w, _ := p.automate()
	text, err := json.Marshal(awkward)
	p.check(err)
	w.post("/keys", `{"text":`+string(text)+`}`)
	w.post("/keys", `{"text":"!"}`)
	p.wantNote(awkward + "!")
	found := w.post("/element", `{"strategy":"id","selector":"com.example.notes:id/note_body"}`)
	element := "/element/" + decode[struct{ Value struct{ Element string } }](p, found).Value.Element
	w.post(element+"/value", `{"text":"a\\n","replace":true}`)
	p.wantNote("a\n")
	w.post("/appium/device/press_keycode", `{"keycode":3}`)
	p.wantIn(w.call(http.StatusNotFound, http.MethodPost, element+"/clear", ""), "stale element reference")
	p.wantIn(w.call(http.StatusNotFound, http.MethodPost, "/keys", `{"text":"x"}`), "no such element")
}

func TestServerRefusesBadRequests(t *testing.T) {
	p := fullPhone(t, 33)
	w, _ := p.automate()
	p.wantIn(w.call(http.StatusBadRequest, http.MethodPost, "/appium/gestures/click", "{"), "invalid argument")
	p.wantIn(w.call(http.StatusNotFound, http.MethodGet, "/nothing", ""), "unknown command")
	p.Stage("input-refused", 1)
	p.wantIn(w.call(http.StatusInternalServerError, http.MethodPost, "/appium/device/press_keycode", `{"keycode":4}`), "INJECT_EVENTS")
	w.call(http.StatusOK, http.MethodDelete, "", "")
	p.wantIn(w.call(http.StatusNotFound, http.MethodGet, "/source", ""), "invalid session id")
}

func TestServerWaitsForIdleAsLongAsItIsTold(t *testing.T) {
	p := fullPhone(t, 33)
	w, _ := p.automate()
	p.wantIn(w.get("/appium/settings"), `"waitForIdleTimeout":10000`)
	w.post("/appium/settings", `{"settings":{"waitForIdleTimeout":1}}`)
	p.Stage("never-idle", 0)
	p.wantIn(w.get("/source"), "hierarchy")
	p.want("logcat -d", "Waiting up to 1ms for the device to idle", 0)
}

func TestServerShutsOutTheStockDumpUntilItIsStopped(t *testing.T) {
	p := fullPhone(t, 33)
	_, server := p.automate()
	p.want(dump, "Killed", 137)
	p.run("am force-stop " + serverID)
	p.wantServerGone(server)
	p.want(dump, "</hierarchy>", 0)

	_, server = p.automate()
	server.hangUp()
	p.want(dump, "</hierarchy>", 0)
}

func TestServerEndsWithThePowerUnlessToldNotTo(t *testing.T) {
	p := fullPhone(t, 33)
	charge := func(on bool) {
		vitals := p.Vitals()
		vitals.Charging = on
		p.SetVitals(vitals)
	}
	charge(true)
	w, server := p.automate()
	charge(false)
	_, _ = w.send(t.Context(), http.MethodGet, "/source", "")
	p.wantServerGone(server)

	charge(true)
	w, _ = p.automate()
	w.post("/appium/settings", `{"settings":{"shutdownOnPowerDisconnect":false}}`)
	charge(false)
	w.get("/source")
}

func serverWontStart(p phone, fault string) {
	p.install(serverID, serverID+".test")
	p.Stage(fault, 1)
	p.wantServerGone(p.start(startServer))
}

func serverDies(p phone, fault string) {
	w, server := p.automate()
	p.Stage(fault, 1)
	if reply, err := w.send(p.Context(), http.MethodPost, "/appium/device/press_keycode", `{"keycode":223}`); err == nil || p.State().Asleep {
		p.Errorf("the server answered %q, or acted", reply)
	}
	p.wantServerGone(server)
}

func serverHangs(p phone, fault string) {
	w, _ := p.automate()
	p.Stage(fault, 1)
	ctx, giveUp := context.WithCancel(p.Context())
	go func() {
		p.awaitStrike(fault)
		giveUp()
	}()
	if reply, err := w.send(ctx, http.MethodGet, "/source", ""); !errors.Is(err, context.Canceled) {
		p.Errorf("the server answered %q, %v", reply, err)
	}
	w.get("/source")
}

func (p phone) enablePortal() {
	p.Helper()
	p.install("com.mobilerun.portal")
	p.run("settings put secure enabled_accessibility_services com.mobilerun.portal/com.mobilerun.portal.service.MobilerunAccessibilityService")
}

func (p phone) askPortal(what string) string {
	p.Helper()
	return decode[struct{ Result string }](p, strings.TrimPrefix(p.run(portalQuery+what), "Row: 0 result=")).Result
}

func portalDies(p phone, fault string) {
	p.enablePortal()
	p.Stage(fault, 1)
	p.want(portalQuery+"state", "Accessibility service not available", 0)
	p.want(portalQuery+"state", `"status":"success"`, 0)
}

func TestPortalAnswersOnceInstalledAndSwitchedOn(t *testing.T) {
	p := fullPhone(t, 33)
	p.want(portalQuery+"state", "Could not find provider", 0)
	p.install("com.mobilerun.portal")
	p.want(portalQuery+"state", "Accessibility service not available", 0)
	p.enablePortal()
	p.want(portalQuery+"packages", `"packageName":"com.example.notes","label":"Notes"`, 0)
	p.editNote()
	p.wantIn(p.askPortal("state"), `"resourceId":"com.example.notes:id/note_body"`)
	p.run(portalPut + "keyboard/input --bind base64_text:s:" + awkward64)
	p.wantNote(awkward)
	p.run(portalPut + "keyboard/clear")
	p.wantNote("")
}

func TestPortalServesHTTPToWhoeverHasItsToken(t *testing.T) {
	t.Parallel()
	p := fullPhone(t, 33)
	p.enablePortal()
	if _, listens := p.system.Port(8080); listens {
		t.Error("the HTTP server is on from the start")
	}
	p.run(portalPut + "toggle_socket_server --bind enabled:b:true")
	w := web{phone: p, port: 8080}
	w.call(http.StatusUnauthorized, http.MethodGet, "/state_full", "")
	w.token = p.askPortal("auth_token")
	w.post("/tap", "x=400&y=730")
	p.wantPage("Settings")
	p.wantIn(w.get("/state_full"), `"text":"Search settings"`)
	if p.black(string(decode[struct{ Result []byte }](p, w.get("/screenshot")).Result)) {
		t.Error("the screenshot is black")
	}
	w.post("/global", `{"action":2}`)
	p.wantPage("Home")
}

func TestADBKeyboardTypesOnlyWhileSelected(t *testing.T) {
	const keyboard = "com.android.adbkeyboard/.AdbIME"
	p, send := fullPhone(t, 33), "am broadcast -a ADB_INPUT_B64 --es msg "+awkward64
	p.editNote()
	p.want("ime enable "+keyboard, "Unknown input method", 255)
	p.install("com.android.adbkeyboard")
	p.want("ime set "+keyboard, "cannot be selected", 255)
	p.want(send, "Broadcast completed: result=0", 0)
	p.wantNote("")
	p.run("was=$(settings get secure default_input_method); ime enable " + keyboard + " && ime set " + keyboard + " && " + send + " && ime set $was")
	p.run(send)
	p.wantNote(awkward)
}

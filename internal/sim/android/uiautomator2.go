package android

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

const defaultIdleWait = 10 * time.Second

// automationServer is one run of the Appium UiAutomator2 server. It has one session at a time.
type automationServer struct {
	system  *System
	life    context.Context
	stop    context.CancelFunc
	handler http.Handler

	mu       sync.Mutex
	session  string
	idleWait time.Duration
	elements map[string]node
	// charging is what the server last saw of the cable.
	charging, outlivesPower bool
}

// driverError is a failure in WebDriver's terms.
type driverError struct {
	status     int
	Code       string `json:"error"`
	Message    string `json:"message"`
	Stacktrace string `json:"stacktrace"`
}

func (e *driverError) Error() string { return e.Message }

func refuse(status int, code, message string) error {
	return &driverError{status: status, Code: code, Message: message, Stacktrace: "io.appium.uiautomator2.common.exceptions.UiAutomator2Exception: " + message}
}

func invalidArgument(message string) error {
	return refuse(http.StatusBadRequest, "invalid argument", message)
}

// driverSettings are those of the server's settings that have an effect.
type driverSettings struct {
	WaitForIdleTimeout        *int64
	ShutdownOnPowerDisconnect *bool
}

// driverRequest holds the fields of every route's body.
type driverRequest struct {
	Capabilities json.RawMessage
	Settings     *driverSettings
	Offset       *struct{ X, Y float64 }
	Duration     *float64
	Actions      []struct{ Actions []pointerAction }
	Text         *string
	Replace      bool
	Strategy     string
	Selector     string
	Keycode      *int
	Metastate    int

	element string
}

// driverRoute returns the value of a reply. Nil stands for null.
type driverRoute func(ctx context.Context, r driverRequest) (json.RawMessage, error)

func (a *automationServer) routes() http.Handler {
	const session, element = " /session/{session}", " /session/{session}/element/{element}"
	mux := http.NewServeMux()
	for pattern, route := range map[string]driverRoute{
		"/":                                   unknownRoute,
		"GET /status":                         serverStatus,
		"POST /session":                       a.startSession,
		"DELETE" + session:                    a.endSession,
		"POST" + session + "/appium/settings": a.changeSettings,
		"GET" + session + "/appium/settings":  a.readSettings,

		"GET" + session + "/source":             a.source,
		"GET" + session + "/screenshot":         a.screenshot,
		"GET" + session + "/appium/device/apps": a.apps,

		"POST" + session + "/appium/gestures/click":       a.injecting(a.click),
		"POST" + session + "/appium/gestures/long_click":  a.injecting(a.longClick),
		"POST" + session + "/actions":                     a.injecting(a.perform),
		"POST" + session + "/appium/device/press_keycode": a.injecting(a.pressKey),

		"POST" + session + "/keys":          a.sendKeys,
		"POST" + session + "/element":       a.findElement,
		"GET" + session + "/element/active": a.activeElement,
		"POST" + element + "/value":         a.sendKeys,
		"POST" + element + "/clear":         a.clearElement,
		"GET" + element + "/text":           a.elementText,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { a.serve(w, r, route) })
	}
	return mux
}

func (a *automationServer) serve(w http.ResponseWriter, r *http.Request, route driverRoute) {
	switch {
	case a.lostPower(), a.system.Strikes(faultServerDies):
		a.stop()
		dropConnection()
	case a.system.Strikes(faultServerHangs):
		hangUntilGone(r)
	}
	value, err := a.call(r, route)
	status := http.StatusOK
	if refusal, ok := errors.AsType[*driverError](err); ok {
		status, value = refusal.status, toJSON(refusal)
	} else if err != nil {
		dropConnection()
	}
	reply := struct {
		SessionID *string         `json:"sessionId"`
		Value     json.RawMessage `json:"value"`
	}{Value: value}
	if session := a.currentSession(); session != "" && r.URL.Path != "/status" {
		reply.SessionID = &session
	}
	writeJSON(w, status, toJSON(reply))
}

// lostPower reports whether charging has stopped since the last request, which ends the real server.
func (a *automationServer) lostPower() bool {
	charging := a.system.handset.Vitals().Charging
	a.mu.Lock()
	defer a.mu.Unlock()
	lost := a.charging && !charging && !a.outlivesPower
	a.charging = charging
	return lost
}

func (a *automationServer) call(r *http.Request, route driverRoute) (json.RawMessage, error) {
	request := driverRequest{element: r.PathValue("element")}
	body, err := io.ReadAll(r.Body)
	if err == nil && len(body) > 0 {
		err = json.Unmarshal(body, &request)
	}
	if err != nil {
		return nil, invalidArgument(err.Error())
	}
	if session := r.PathValue("session"); session != "" && session != a.currentSession() {
		return nil, refuse(http.StatusNotFound, "invalid session id", "The session identified by "+session+" is not known")
	}
	return route(r.Context(), request)
}

func (a *automationServer) currentSession() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.session
}

func unknownRoute(context.Context, driverRequest) (json.RawMessage, error) {
	return nil, refuse(http.StatusNotFound, "unknown command", "The requested resource could not be found, or a request was received using an HTTP method that is not supported by the mapped resource")
}

func serverStatus(context.Context, driverRequest) (json.RawMessage, error) {
	return json.RawMessage(`{"ready":true,"message":"UiAutomator2 Server is ready to accept commands","build":{"version":"10.6.2"}}`), nil
}

func (a *automationServer) startSession(_ context.Context, r driverRequest) (json.RawMessage, error) {
	if r.Capabilities == nil {
		return nil, refuse(http.StatusInternalServerError, "session not created", "'capabilities' are mandatory for session creation")
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.session, a.idleWait, a.elements = uuid.NewString(), defaultIdleWait, map[string]node{}
	a.outlivesPower = false
	return toJSON(map[string]json.RawMessage{"sessionId": toJSON(a.session), "capabilities": r.Capabilities}), nil
}

func (a *automationServer) endSession(context.Context, driverRequest) (json.RawMessage, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.session = ""
	return nil, nil
}

// changeSettings accepts every setting, and heeds those in driverSettings.
func (a *automationServer) changeSettings(_ context.Context, r driverRequest) (json.RawMessage, error) {
	if r.Settings == nil {
		return nil, invalidArgument("The mandatory field 'settings' is not present in JSON")
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if milliseconds := r.Settings.WaitForIdleTimeout; milliseconds != nil {
		a.idleWait = time.Duration(*milliseconds) * time.Millisecond
	}
	if shutdown := r.Settings.ShutdownOnPowerDisconnect; shutdown != nil {
		a.outlivesPower = !*shutdown
	}
	return nil, nil
}

func (a *automationServer) readSettings(context.Context, driverRequest) (json.RawMessage, error) {
	return toJSON(map[string]int64{"waitForIdleTimeout": a.currentIdleWait().Milliseconds()}), nil
}

func (a *automationServer) currentIdleWait() time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.idleWait
}

func (a *automationServer) source(ctx context.Context, _ driverRequest) (json.RawMessage, error) {
	s, wait := a.system, a.system.latency.ServerDump
	if s.neverIdle() {
		idleWait := a.currentIdleWait()
		s.handset.WriteLog("I", "appium", fmt.Sprintf("Waiting up to %dms for the device to idle", idleWait.Milliseconds()))
		wait += idleWait
	}
	if err := handset.Wait(ctx, wait); err != nil {
		return nil, err
	}
	screen := s.handset.Screen()
	return toJSON(s.served(serverXML(activeWindow(screen, s.api), screen.Bounds().Max))), nil
}

func (a *automationServer) screenshot(ctx context.Context, _ driverRequest) (json.RawMessage, error) {
	image, err := a.system.screenshot(ctx, a.system.latency.ServerScreenshot, false)
	return toJSON(image), err
}

func (a *automationServer) apps(context.Context, driverRequest) (json.RawMessage, error) {
	apps := []map[string]string{}
	for _, app := range a.system.handset.Apps() {
		apps = append(apps, map[string]string{
			"packageName": app.ID, "appName": app.Label,
		})
	}
	return toJSON(apps), nil
}

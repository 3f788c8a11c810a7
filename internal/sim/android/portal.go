package android

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

const (
	portalID          = "com.mobilerun.portal"
	formerPortalID    = "com.droidrun.portal"
	defaultPortalPort = 8080
)

// portalServices maps each of Portal's ids to its accessibility service.
var portalServices = map[string]string{
	portalID:       portalID + "/.service.MobilerunAccessibilityService",
	formerPortalID: formerPortalID + "/.service.DroidrunAccessibilityService",
}

// portalError is a failure that Portal reports. Any other error loses the reply.
type portalError string

func (e portalError) Error() string { return string(e) }

func (s *System) portalEnabled(id string) bool {
	services := strings.Split(s.allSettings()["secure/enabled_accessibility_services"], ":")
	return s.installed(id) && slices.ContainsFunc(services, func(service string) bool { return qualified(service) == qualified(portalServices[id]) })
}

func (s *System) portalListensOn(port int) bool {
	s.mu.Lock()
	listening := s.portalPort
	s.mu.Unlock()
	return listening != 0 && port == listening && (s.portalEnabled(portalID) || s.portalEnabled(formerPortalID))
}

func (s *System) portalToken() string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte("portal "+s.handset.Spec().Serial)))
}

// content reaches one provider, Portal's. It exits 0 on failure, and an insert prints nothing.
func (s *System) content(ctx context.Context, p *shell.Process) error {
	if s.queryTable(p) {
		return nil
	}
	o := parseOptions(p.Args, "--uri", "--bind", "--user")
	uri, err := url.Parse(o.value("--uri"))
	if verb := o.operand(0); err != nil || uri.Host == "" || verb != "query" && verb != "insert" {
		return p.Fail(0, "usage: adb shell content [subcommand] [options]")
	}
	if portalServices[uri.Host] == "" || !s.installed(uri.Host) {
		return p.Fail(0, "Error while accessing provider:%[1]s\njava.lang.IllegalStateException: Could not find provider: %[1]s", uri.Host)
	}
	if s.Strikes(faultPortalHangs) {
		return hang(ctx)
	}
	// The tool starts a Java process each time, as input does.
	if err := handset.Wait(ctx, s.latency.Input); err != nil {
		return err
	}
	values := url.Values{}
	for _, binding := range o.values["--bind"] {
		parts := strings.SplitN(binding, ":", 3)
		if len(parts) != 3 {
			return p.Fail(0, "[ERROR] Binding not well formed: %s", binding)
		}
		values.Set(parts[0], parts[2])
	}
	method := strings.TrimPrefix(uri.Path, "/")
	if o.operand(0) == "insert" {
		_, err := portalReply(s.portalInsert(ctx, uri.Host, method, values))
		return err
	}
	reply, err := portalReply(s.portalQuery(ctx, uri.Host, method))
	if err == nil {
		p.Printf("Row: 0 result=%s\n", reply)
	}
	return err
}

func portalReply(result json.RawMessage, err error) (json.RawMessage, error) {
	if refusal, ok := errors.AsType[portalError](err); ok {
		return fmt.Appendf(nil, `{"status":"error","error":%s}`, toJSON(refusal)), nil
	}
	return fmt.Appendf(nil, `{"status":"success","result":%s}`, result), err
}

// portalReady fails while an automation client is connected, because Android
// then suspends every accessibility service.
func (s *System) portalReady(id string) error {
	if !s.portalEnabled(id) || s.runningServer() != nil || s.Strikes(faultPortalDies) {
		return portalError("Accessibility service not available")
	}
	return nil
}

func (s *System) portalQuery(ctx context.Context, id, method string) (json.RawMessage, error) {
	switch method {
	case "version":
		return toJSON("0.6.0"), nil
	case "auth_token":
		return toJSON(s.portalToken()), nil
	}
	if err := s.portalReady(id); err != nil {
		return nil, err
	}
	switch method {
	case "ping":
		return toJSON("pong"), nil
	case "packages":
		return s.portalPackages(), nil
	}
	if err := handset.Wait(ctx, s.latency.ServerDump); err != nil {
		return nil, err
	}
	return s.portalState(method)
}

func (s *System) portalInsert(ctx context.Context, id, method string, values url.Values) (json.RawMessage, error) {
	if method == "toggle_socket_server" {
		port, _ := strconv.Atoi(values.Get("port"))
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.portalPort = cmp.Or(port, s.portalPort, defaultPortalPort); values.Get("enabled") == "false" {
			s.portalPort = 0
		}
		return toJSON("HTTP server changed"), nil
	}
	if !strings.HasPrefix(method, "keyboard/") {
		return nil, portalError("Unsupported insert endpoint")
	}
	return s.portalAct(ctx, id, method, values)
}

func (s *System) portalAct(ctx context.Context, id, method string, values url.Values) (json.RawMessage, error) {
	if err := s.portalReady(id); err != nil {
		return nil, err
	}
	if err := handset.Wait(ctx, s.latency.ServerInput); err != nil {
		return nil, err
	}
	number := func(name string) int {
		value, _ := strconv.Atoi(values.Get(name)) // Portal reads anything else as 0.
		return value
	}
	switch method {
	case "tap":
		at := image.Pt(number("x"), number("y"))
		return toJSON(fmt.Sprintf("Tap performed at (%d, %d)", at.X, at.Y)), s.handset.Touch(ctx, at, at, 0)
	case "swipe":
		from, to := image.Pt(number("startX"), number("startY")), image.Pt(number("endX"), number("endY"))
		return toJSON("Swipe performed"), s.handset.Touch(ctx, from, to, time.Duration(cmp.Or(number("duration"), defaultSwipeMillis))*time.Millisecond)
	case "global":
		if key, ok := map[int]handset.Key{1: handset.KeyBack, 2: handset.KeyHome, 3: "APP_SWITCH"}[number("action")]; ok {
			return toJSON(fmt.Sprintf("Global action %d performed", number("action"))), s.handset.Press(ctx, key)
		}
	case "keyboard/key":
		return toJSON("Key event sent"), s.press(ctx, keyOf(number("key_code")))
	case "keyboard/clear":
		return toJSON("Text cleared via Accessibility"), s.portalType(ctx, "", true)
	case "keyboard/input":
		replace := values.Get("clear") != "false"
		return toJSON(fmt.Sprintf("input done via Accessibility (clear=%t)", replace)), s.portalType(ctx, values.Get("base64_text"), replace)
	}
	return nil, portalError("Unknown method: " + method)
}

func (s *System) portalType(ctx context.Context, encoded string, replace bool) error {
	const failed = portalError("input failed (IME not active and Accessibility fallback failed)")
	text, ok := decodeText(encoded)
	switch {
	case !ok || s.handset.Screen().Field == nil:
		return failed
	case !replace:
		return s.handset.Type(ctx, text)
	}
	if err := s.handset.SetText(ctx, "", text); !errors.Is(err, handset.ErrNoField) {
		return err
	}
	return failed
}

func (s *System) portalRoutes() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.Strikes(faultPortalHangs) {
			hangUntilGone(r)
		}
		method := strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, "/action"), "/")
		if method != "ping" && r.Header.Get("Authorization") != "Bearer "+s.portalToken() {
			http.Error(w, "Unauthorized", http.StatusUnauthorized)
			return
		}
		reply, err := portalReply(s.portalCall(r, method))
		if err != nil {
			dropConnection()
		}
		writeJSON(w, http.StatusOK, reply)
	})
}

func (s *System) portalCall(r *http.Request, method string) (json.RawMessage, error) {
	id := portalID
	if !s.portalEnabled(id) {
		id = formerPortalID
	}
	switch {
	case r.Method == http.MethodPost:
		values, err := portalParameters(r)
		if err != nil {
			return nil, portalError(err.Error())
		}
		return s.portalAct(r.Context(), id, method, values)
	case method != "screenshot":
		return s.portalQuery(r.Context(), id, method)
	}
	if err := s.portalReady(id); err != nil {
		return nil, err
	}
	if s.Strikes(faultSecureScreen) {
		return nil, portalError("Screenshot failed: Secure window cannot be captured")
	}
	image, err := s.screenshot(r.Context(), s.latency.ServerScreenshot, false)
	return toJSON(image), err
}

// portalParameters reads a form, or a flat JSON object.
func portalParameters(r *http.Request) (url.Values, error) {
	if !strings.Contains(r.Header.Get("Content-Type"), "json") {
		err := r.ParseForm()
		return r.Form, err
	}
	var fields map[string]json.RawMessage
	err := json.NewDecoder(r.Body).Decode(&fields)
	values := url.Values{}
	for name, raw := range fields {
		text := string(raw)
		_ = json.Unmarshal(raw, &text) // What is not a string stays as it was written.
		values.Set(name, text)
	}
	return values, err
}

package control_test

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

type port struct {
	*testing.T
	rack   *sim.Rack
	client *http.Client
	// phone is sim-01.
	phone *handset.Handset
}

func open(t *testing.T) port {
	t.Parallel()
	rack, err := sim.Start(sim.Options{Android: 1, Harmony: 1, ControlListen: "127.0.0.1:0"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := rack.Close(); err != nil {
			t.Error(err)
		}
	})
	return port{t, rack, &http.Client{Transport: &http.Transport{}}, rack.Phones()[0].Handset()}
}

// expect sends "METHOD PATH [BODY]", and checks the status and parts of the answer.
func (p port) expect(line string, status int, parts ...string) {
	p.Helper()
	p.check(p.request(line), status, parts...)
}

func (p port) request(line string) *http.Request {
	p.Helper()
	method, rest, _ := strings.Cut(line, " ")
	path, body, _ := strings.Cut(rest, " ")
	request, err := http.NewRequestWithContext(p.Context(), method, "http://"+p.rack.Control()+path, strings.NewReader(body))
	if err != nil {
		p.Fatal(err)
	}
	return request
}

func (p port) check(request *http.Request, status int, parts ...string) {
	p.Helper()
	response, err := p.client.Do(request)
	if err != nil {
		p.Fatal(err)
	}
	answer, err := io.ReadAll(response.Body)
	matches := errors.Join(err, response.Body.Close()) == nil && response.StatusCode == status
	for _, part := range parts {
		matches = matches && strings.Contains(string(answer), part)
	}
	if !matches {
		p.Errorf("%s %s = %d %s; want %d with %q", request.Method, request.URL.Path, response.StatusCode, answer, status, parts)
	}
}

func TestPhonesCanBeRead(t *testing.T) {
	p := open(t)
	p.expect("GET /phones", 200, `"serial":"sim-01","platform":"android"`, `"serial":"sim-h01","platform":"harmonyos"`)
	p.expect("GET /faults", 200, `"android":[{"name":`, `"name":"hdc-too-old","description":"`)
	p.expect("GET /phones/sim-01/record", 200, "[]")
	if err := p.phone.OpenLink(t.Context(), "shop://product/1"); err != nil {
		t.Fatal(err)
	}
	p.expect("GET /phones/sim-01/record", 200, `"kind":"link","target":"shop://product/1","page":"Home"`)
	p.expect("GET /phones/sim-01/state", 200, `"page":"Red mug"`, `"basket":[]`, `"payments":0`, `"boots":1`)
}

func TestChangesReachThePhone(t *testing.T) {
	p := open(t)
	for _, line := range []string{
		"POST /phones/sim-01/unplug",
		"PUT /phones/sim-01/screen <hierarchy/>",
		`PATCH /phones/sim-01/vitals {"battery":4}`,
		`POST /phones/sim-01/crashes {"kind":"anr"}`,
		`PUT /phones/sim-01/lock {"kind":"pin","pin":"12"}`,
		`PUT /phones/sim-h01/faults/noise {"times":2}`,
		"PUT /phones/sim-h01/faults/babble",
		"POST /servers/adb/restart",
		"POST /servers/hdc/restart",
	} {
		p.expect(line, 204)
	}
	state := p.phone.State()
	if string(p.phone.RawDump()) != "<hierarchy/>" || state.Vitals.Battery != 4 || !state.Vitals.Charging || !state.Locked || len(state.Crashes) != 1 {
		t.Errorf("dump %q, state %+v", p.phone.RawDump(), state)
	}
	p.expect("GET /phones", 200, `"plugged":false`, `"faults":{"babble":0,"noise":2}`)
	p.expect("DELETE /phones/sim-h01/faults/noise", 204)
	p.expect("GET /phones/sim-h01", 200, `"faults":{"babble":0}`)
	p.expect("DELETE /phones/sim-h01/faults", 204)
	p.expect("GET /phones/sim-h01", 200, `"faults":{}`)
	p.expect("POST /phones/sim-01/plug", 204)
	p.expect("DELETE /phones/sim-01/screen", 204)
	if !p.rack.Phones()[0].Plugged() || p.phone.RawDump() != nil {
		t.Error("the phone is still unplugged, or still serves the dump")
	}
}

func TestHeldReplyWaitsForItsRelease(t *testing.T) {
	p := open(t)
	p.expect(`POST /phones/sim-01/holds {"kind":"link"}`, 204)
	p.expect(`POST /phones/sim-01/holds {"kind":"key","target":"home"}`, 204)
	_, started := p.phone.LogAfter(0)
	replied := make(chan error, 1)
	go func() { replied <- p.phone.OpenLink(t.Context(), "shop://basket") }()
	<-started
	p.expect("GET /phones/sim-01/state", 200, `"page":"Basket"`)
	p.expect("GET /phones/sim-01/holds", 200, `{"kind":"link","target":"","reached":true}`, `"target":"home","reached":false`)
	if len(replied) > 0 {
		t.Error("the reply was not held")
	}
	p.expect("DELETE /phones/sim-01/holds", 204)
	if err := <-replied; err != nil {
		t.Error(err)
	}
	p.expect("GET /phones/sim-01/holds", 200, `[{"kind":"key","target":"home","reached":false}]`)
}

func TestDropsAreBoundedAndCanBeCleared(t *testing.T) {
	p := open(t)
	for range 100 {
		p.expect("POST /phones/sim-01/drops", 204)
	}
	p.expect("POST /phones/sim-01/drops", 409)
	dropped := p.phone.Press(t.Context(), handset.KeyHome)
	p.expect("POST /phones/sim-01/holds", 204)
	p.expect("DELETE /phones/sim-01/faults", 204)
	if err := p.phone.Press(t.Context(), handset.KeyHome); !errors.Is(dropped, handset.ErrInputLost) || err != nil {
		t.Errorf("the key gave %v, then %v", dropped, err)
	}
}

func TestBadRequestsSayWhyAndChangeNothing(t *testing.T) {
	p := open(t)
	p.expect("GET /phones/nobody/state", 404, "GET /phones")
	p.expect("PUT /phones/sim-01/faults/hdc-too-old", 404, "GET /faults")
	p.expect("DELETE /phones/sim-01/faults/nonsense", 404)
	p.expect("POST /servers/ftp/restart", 404, "adb or hdc")
	p.expect("GET /phones/sim-01/unplug", 405)
	p.expect(`PUT /phones/sim-h01/faults/noise {"times":-1}`, 400, "-1 times")
	p.expect(`PUT /phones/sim-h01/faults/noise {"time":1}`, 400, "unknown field")
	p.expect(`POST /phones/sim-01/holds {"kind":"click"}`, 400, "tap, long_press")
	p.expect(`POST /phones/sim-01/drops {"kind":`, 400)
	p.expect(`PATCH /phones/sim-01/vitals {"battery":101}`, 400, "0 to 100")
	p.expect(`PATCH /phones/sim-01/vitals {"storage_total":0}`, 400, "storage_total")
	p.expect(`PUT /phones/sim-01/lock {"kind":"pin"}`, 400, "give a pin")
	p.expect(`POST /phones/sim-01/crashes {"package":"com.example.shop"}`, 409, "not running")
	p.expect("PUT /phones/sim-01/screen", 400, "send a dump")
	p.expect(`POST /phones/sim-01/drops {"target":"`+strings.Repeat("x", 20<<10)+`"}`, 413)
	p.expect("PUT /phones/sim-01/screen "+strings.Repeat("x", handset.MaxRawDump+1), 413)
	p.expect("GET /phones/sim-h01", 200, `"faults":{}`)
	if state := p.phone.State(); p.phone.Traps() > 0 || p.phone.RawDump() != nil || state.Locked || state.Vitals.Battery != 87 {
		t.Errorf("the phone changed: %+v", state)
	}
}

func TestWebPagesAreRefused(t *testing.T) {
	p := open(t)
	for _, line := range []string{"POST /phones/sim-01/unplug", "GET /phones/sim-01/record"} {
		for _, asBrowser := range []func(*http.Request){
			func(r *http.Request) { r.Header.Set("Origin", "https://page.example") },
			func(r *http.Request) { r.Header.Set("Sec-Fetch-Site", "cross-site") },
			func(r *http.Request) { r.Header.Set("Sec-Fetch-Site", "same-site") },
			func(r *http.Request) { r.Host = "page.example" },
		} {
			request := p.request(line)
			asBrowser(request)
			p.check(request, 403)
		}
	}
	typedInAddressBar := p.request("GET /phones/sim-01")
	typedInAddressBar.Header.Set("Sec-Fetch-Site", "none")
	p.check(typedInAddressBar, 200, `"plugged":true`)
}

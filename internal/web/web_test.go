package web

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/lifecycle"
	"github.com/phonefleet/phonefleet/internal/natstest"
	"github.com/phonefleet/phonefleet/internal/service"
	"github.com/phonefleet/phonefleet/internal/store"
)

const (
	adminToken = "pf_the-admins-token"
	secret     = "a secret"
	markup     = `"><img src=x onerror=alert(1)>`
)

// A rig is the dashboard on a real pool and store, with no Temporal.
type rig struct {
	t       testing.TB
	handler http.Handler
	service *service.Service
	cookie  string
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRig(t testing.TB, hosts map[string][]devicepool.Phone) *rig {
	connect := natstest.Start(t)
	stored, err := store.Open(t.Context(), connect())
	ok(t, err)
	pool, err := devicepool.Open(t.Context(), connect(), devicepool.Options{
		Grace:      time.Hour,
		Granted:    func(context.Context, devicepool.Lease, devicepool.Phone) error { return nil },
		AwaitClose: func(ctx context.Context, _ devicepool.Ticket) error { <-ctx.Done(); return ctx.Err() },
	})
	ok(t, err)
	t.Cleanup(pool.Close)
	for name, phones := range hosts {
		conn := connect()
		host, err := devicepool.Join(t.Context(), conn, name, natstest.Buckets(conn))
		ok(t, err)
		ok(t, host.Announce(t.Context(), phones, "", time.Hour))
	}
	r := &rig{t: t, service: &service.Service{Tasks: &lifecycle.Tasks{Store: stored, Pool: pool}}}
	r.handler = New(Options{Service: r.service, Access: &service.Access{Store: stored, AdminToken: adminToken}, Secret: secret})
	r.cookie, _, _ = strings.Cut(r.ask("POST /ui/sign-in", "token="+adminToken).Header().Get("Set-Cookie"), ";")
	return r
}

// ask takes headers as "Name: value".
func (r *rig) ask(route, form string, headers ...string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(route, " ")
	request := httptest.NewRequestWithContext(r.t.Context(), method, "http://127.0.0.1:7470"+path, strings.NewReader(form))
	for _, header := range append([]string{"Content-Type: application/x-www-form-urlencoded", "Cookie: " + r.cookie}, headers...) {
		name, value, _ := strings.Cut(header, ": ")
		if request.Header.Set(name, value); name == "Host" {
			request.Host = value
		}
	}
	response := httptest.NewRecorder()
	r.handler.ServeHTTP(response, request)
	return response
}

func phone(id, model string) devicepool.Phone {
	return devicepool.Phone{
		ID: id, Serial: id, Model: model, Platform: adapters.Android, OS: "15", API: 35, State: devicepool.Ready,
		Battery: new(80), Temperature: new(31.5), Labels: map[string]string{"pool": "nightly"},
	}
}

func TestAnotherOriginOrHostIsRefused(t *testing.T) {
	r := newRig(t, map[string][]devicepool.Phone{"rack": {phone("p", "Pixel 8")}})
	for _, header := range []string{"Origin: http://127.0.0.1:8000", "Origin: null", "Sec-Fetch-Site: same-site", "Sec-Fetch-Site: cross-site", "Host: rebound.example"} {
		for _, route := range []string{"POST /ui/phones/p/drain", "POST /ui/sign-in", "POST /ui/sign-out", "POST /ui/leases/x/look"} {
			if got := r.ask(route, "token="+adminToken, header); got.Code != http.StatusForbidden || got.Header().Get("Set-Cookie") != "" {
				t.Errorf("%s with %s answers %d", route, header, got.Code)
			}
		}
	}
	if p, _ := r.service.Device("p"); p.State != devicepool.Ready {
		t.Fatalf("the phone is %s", p.State)
	}
	r.ask("POST /ui/phones/p/drain", "", "Origin: http://127.0.0.1:7470")
	if p, _ := r.service.Device("p"); p.State != devicepool.Draining {
		t.Errorf("after a form from the dashboard itself, the phone is %s", p.State)
	}
}

func TestOnlyAFreshSessionOfThisFleetIsAdmitted(t *testing.T) {
	r, own := newRig(t, nil), newSessions(secret)
	if strings.Contains(r.cookie, adminToken) || r.ask("GET /ui/", "").Code != http.StatusOK {
		t.Fatalf("the cookie %q shows the token, or does not work", r.cookie)
	}
	for what, value := range map[string]string{
		"none": "", "the bare token": adminToken, "a wrong token": own.begin("wrong", time.Now()),
		"an expired one": own.begin(adminToken, time.Now().Add(-sessionLength)), "another fleet's": newSessions("other").begin(adminToken, time.Now()),
	} {
		cookie := "Cookie: " + own.cookie + "=" + value
		if got := r.ask("GET /ui/queue", "", cookie).Header().Get("Location"); got != "/ui/sign-in?next=%2Fui%2Fqueue" {
			t.Errorf("%s leads to %q", what, got)
		}
		if got := r.ask("POST /ui/submit", "goal=x", cookie).Code; got != http.StatusUnauthorized {
			t.Errorf("a form with %s answers %d", what, got)
		}
	}
	for next, want := range map[string]string{"/ui/runs?suite=a": "/ui/runs?suite=a", "//example.com": Root, "https://example.com/ui/": Root, "/ui/..//example.com": Root} {
		if got := r.ask("POST /ui/sign-in", "token=+"+adminToken+"%0D%0A&next="+next).Header().Get("Location"); got != want {
			t.Errorf("signing in for %q leads to %q, want %q", next, got, want)
		}
	}
}

func TestRackFilters(t *testing.T) {
	old := phone("c", "Galaxy S9")
	old.API, old.State, old.Reason = 28, devicepool.Offline, "unplugged"
	r := newRig(t, map[string][]devicepool.Phone{"one": {phone("a", "Pixel 8"), phone("b", "Pixel 8 Pro")}, "two": {old}})
	for query, want := range map[string]string{
		"": "abc", "q=PIXEL": "ab", "q=pixel+pro": "b", "q=two": "c", "state=offline": "c", "platform=harmonyos": "",
		"q=model=Pixel+8+api=30..": "a", "q=model+=+Pixel*,+pool=nightly": "ab", "q=api=..29&state=ready": "", "q=modle=x": "abc",
	} {
		page, got := r.ask("GET /ui/?"+query, "").Body.String(), ""
		for _, id := range "abc" {
			if strings.Contains(page, fmt.Sprintf(`id="phone-%c"`, id)) {
				got += string(id)
			}
		}
		if got != want || strings.Contains(page, "Unknown selector key") != (query == "q=modle=x") {
			t.Errorf("%q shows %q, want %q", query, got, want)
		}
	}
}

func TestUnchangedPageIsNotSentAgain(t *testing.T) {
	r := newRig(t, map[string][]devicepool.Phone{"rack": {phone("p", "Pixel 8")}})
	known := "If-None-Match: " + r.ask("GET /ui/", "", "Accept-Encoding: gzip").Header().Get("ETag")
	if got := r.ask("GET /ui/", "", known).Code; got != http.StatusNotModified {
		t.Errorf("the same rack answers %d", got)
	}
	r.ask("POST /ui/phones/p/drain", "")
	if got := r.ask("GET /ui/", "", known).Code; got != http.StatusOK {
		t.Errorf("a changed rack answers %d", got)
	}
}

func TestWhatAPhoneOrAFlowSaysStaysText(t *testing.T) {
	hostile := phone("p", markup)
	hostile.OS, hostile.Locale, hostile.Notice = markup, markup, markup
	maps.Copy(hostile.Labels, map[string]string{"owner": markup})
	r := newRig(t, map[string][]devicepool.Phone{"rack": {hostile}})
	ok(t, r.service.Tasks.Store.Shelf().Put(t.Context(), "panel/p", fmt.Appendf(nil, `{"shown": true, "title": %q, "text": %[1]q, "image": %[1]q}`, markup)))
	source := fmt.Sprintf(`{"start_node_id": %q, "nodes": {%[1]q: {"type": %[1]q, "label": %[1]q, "branches": {%[1]q: "gone"}}}}`, markup)
	for route, form := range map[string]string{
		"GET /ui/": "", "GET /ui/phones/p": "", "POST /ui/flows/check": "source=" + source, "POST /ui/submit": "goal=" + markup + "&on=" + markup,
	} {
		if page := r.ask(route, form).Body.String(); strings.Contains(page, "<img src=x") || !strings.Contains(page, "&lt;img src=x") {
			t.Errorf("%s does not show markup as text: %s", route, page)
		}
	}
}

func TestOversizedFormIsRefused(t *testing.T) {
	r := newRig(t, nil)
	request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "http://localhost/ui/submit",
		io.MultiReader(strings.NewReader("goal="), strings.NewReader(strings.Repeat("x", maxFormBytes))))
	request.Header = http.Header{"Cookie": {r.cookie}, "Content-Type": {"application/x-www-form-urlencoded"}}
	response := httptest.NewRecorder()
	if r.handler.ServeHTTP(response, request); response.Code != http.StatusRequestEntityTooLarge {
		t.Errorf("it answers %d", response.Code)
	}
}

// BenchmarkRackPage serves an admin the compressed page of 1,000 phones on 50 hosts, half of them leased. The aim is 200 ms.
func BenchmarkRackPage(b *testing.B) {
	const phones, perHost = 1000, 20
	hosts := map[string][]devicepool.Phone{}
	for n := range phones {
		name := fmt.Sprintf("rack-%02d", n/perHost)
		hosts[name] = append(hosts[name], phone(fmt.Sprintf("phone-%04d", n), "Pixel 8"))
	}
	r := newRig(b, hosts)
	for n := range phones / 2 {
		id := fmt.Sprintf("task-%020d", n)
		ok(b, r.service.Tasks.Pool.Enqueue(b.Context(), devicepool.Ticket{Workflow: id, Run: id, Task: id, Attempt: 1, Since: time.Now()}))
	}
	for r.service.Tasks.Pool.Waiting() > 0 {
		time.Sleep(50 * time.Millisecond)
	}
	if page := r.ask("GET /ui/", "").Body.String(); strings.Count(page, `class="tile `) != phones {
		b.Fatalf("the page lacks tiles: %.2000s", page)
	}
	for b.Loop() {
		b.ReportMetric(float64(r.ask("GET /ui/", "", "Accept-Encoding: gzip").Body.Len()), "bytes/page")
	}
}

package e2e

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/standin"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// A visitor is a browser that runs no script.
type visitor struct {
	*fleet
	browser *http.Client
}

func (f *fleet) visit(token string) visitor {
	f.t.Helper()
	v := visitor{f, &http.Client{Jar: must(cookiejar.New(nil))(f.t)}}
	v.post(http.StatusOK, "/ui/sign-in", "token", token)
	return v
}

// send returns the page that a request ends on.
func (v visitor) send(want int, method, path string, pairs ...string) string {
	v.t.Helper()
	form := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		form.Add(pair[0], pair[1])
	}
	request := must(http.NewRequestWithContext(v.t.Context(), method, v.at.URL+path, strings.NewReader(form.Encode())))(v.t)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := v.browser.Do(request)
	if err != nil {
		v.t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	page := string(must(io.ReadAll(response.Body))(v.t))
	if response.StatusCode != want {
		v.t.Fatalf("%s %s answers %d, want %d: %s", method, path, response.StatusCode, want, page)
	}
	return html.UnescapeString(page)
}

func (v visitor) get(path string) string {
	v.t.Helper()
	return v.send(http.StatusOK, http.MethodGet, path)
}

func (v visitor) post(want int, path string, pairs ...string) string {
	v.t.Helper()
	return v.send(want, http.MethodPost, path, pairs...)
}

var (
	ownAddress = regexp.MustCompile(`(?:href|src)="(/ui/[^"#]*)`)
	runID      = regexp.MustCompile(`run-[0-9a-f]{20}`)
)

// crawl opens every page and picture that can be reached by links.
func (v visitor) crawl() (opened []string) {
	v.t.Helper()
	opened = []string{"/ui/"}
	for n := 0; n < len(opened); n++ {
		for _, link := range ownAddress.FindAllStringSubmatch(v.get(opened[n]), -1) {
			if !slices.Contains(opened, link[1]) {
				opened = append(opened, link[1])
			}
		}
	}
	return opened
}

func valueOf(t *testing.T, page, field string) string {
	t.Helper()
	found := regexp.MustCompile(`name="` + field + `" value="([^"]*)"`).FindStringSubmatch(page)
	if found == nil {
		t.Fatalf("the page has no field %s: %s", field, page)
	}
	return found[1]
}

// countLooks returns a function that counts the dumps and screenshots that a phone has given since. It uses faults that strike once for each.
func countLooks(t *testing.T, phone *sim.Phone) func() (dumps, screenshots int) {
	const plenty, eachDump, eachScreenshot = 1000, "emoji-as-dots", "secure-screen"
	phone.Handset().Stage(eachDump, plenty)
	phone.Handset().Stage(eachScreenshot, plenty)
	t.Cleanup(func() {
		phone.Handset().Clear(eachDump)
		phone.Handset().Clear(eachScreenshot)
	})
	return func() (int, int) {
		left := phone.Handset().Faults()
		return plenty - left[eachDump], plenty - left[eachScreenshot]
	}
}

func TestDashboardWithoutScripts(t *testing.T) {
	t.Parallel()
	model := standin.OpenAI(t)
	f, phones := startDev(t, 2, "FLEET_PROVIDER=local", "LLM_BASE_URL="+model.URL, "LLM_API_KEY="+model.Key, "LLM_MODEL="+model.Model)
	admin, submitter, viewer := f.visit(f.token()), f.visit(f.createToken("sam", access.Submitter)), f.visit(f.createToken("vera", access.Viewer))
	const pressHome = `{"start_node_id": "a", "nodes": {"a": {"type": "ACTION_GLOBAL_KEY", "params": {"key": "home"}, "next": "b"},
		"b": {"type": "ACTION_ASSERT_SCREEN", "params": {"text": "Settings"}}}}`

	// An empty fleet has every page too.
	admin.crawl()

	// A bad form keeps what was typed, and one that is sent twice is one submission.
	refused := submitter.post(http.StatusUnprocessableEntity, "/ui/submit", "goal", "Turn off Wi-Fi", "on", "modle=Pixel*", "expect", "Wi-Fi", "strict", "on")
	wantContains(t, refused, `"modle"`, "Turn off Wi-Fi</textarea>", `value="modle=Pixel*"`, "Wi-Fi</textarea>", `name="strict" checked`)
	wantContains(t, submitter.post(http.StatusUnprocessableEntity, "/ui/submit", "kind", "file", "source", "flow: "+f.write("here.json", pressHome)), "was not sent", "here.json</textarea>")
	submitter.post(http.StatusForbidden, "/ui/submit", "goal", eraseGoal, "allow", "destruction")
	for range 2 {
		submitter.post(http.StatusOK, "/ui/submit", "nonce", valueOf(t, refused, "nonce"), "goal", eraseGoal, "on", "device="+phones[0].Serial(), "pictures", "on")
	}
	tasks := must(f.api.List(t.Context(), wire.Filter{}))(t)
	if len(tasks) != 1 {
		t.Fatalf("%d tasks were made, want 1", len(tasks))
	}
	erase := tasks[0].ID
	question := f.awaitQuestion(erase, "")
	queued := f.submit("--device", phones[0].Serial(), batteryGoal)
	f.awaitReason(queued, "leased")
	wantContains(t, strings.ToLower(viewer.get("/ui/queue")), strings.ToLower(f.task(queued).Reason))

	// Flows: a draft, saving over somebody's change, and notes.
	model.Say(pressHome)
	wantContains(t, submitter.post(http.StatusOK, "/ui/flows/draft", "request", "Go home"), `"key": "home"`, `data-node="b"`, "has not been run")
	opened := valueOf(t, submitter.post(http.StatusOK, "/ui/flows/save", "name", "go home", "source", pressHome), "version")
	admin.post(http.StatusOK, "/ui/flows/save", "name", "go home", "stored", "go home", "version", opened, "source", pressHome)
	wantContains(t, submitter.post(http.StatusConflict, "/ui/flows/save", "name", "go home", "stored", "go home", "version", opened, "source", "mine"), "saved this flow since", "mine</textarea>")
	wantContains(t, submitter.post(http.StatusOK, "/ui/notes/new", "name", "Codes", "content", "1234", "tags", "shop, qa"), "Codes", "shop")

	// A suite, its schedule and its history.
	suite := "name: a/b ?\ncases: [{name: home, flow: go home}, {name: absent, flow: go home, within: 1ms, expect: No such text}]\nblame_budget: 0"
	run := runID.FindString(submitter.post(http.StatusOK, "/ui/submit", "kind", "file", "source", suite, "on", "id="+f.awaitPhone(phones[1].Serial(), devicepool.Ready).ID))
	f.ctl("watch", run).wantExit(1)
	wantContains(t, viewer.get("/ui/runs/"+run), "Failures by cause", "No such text", "/ui/runs/"+run+"/cases/1")
	wantContains(t, viewer.get("/ui/flakiness"), "absent", `title="Failed"`, `title="Passed"`)
	f.ctl("schedule", "create", "nightly", f.write("suite.yaml", suite), "--cron", "0 2 29 2 *").wantExit(0)
	wantContains(t, submitter.post(http.StatusOK, "/ui/schedules/pause", "name", "nightly"), "Paused")

	t.Run("open dashboards do not read a busy phone", func(t *testing.T) {
		looks := countLooks(t, phones[0])
		for _, v := range []visitor{admin, viewer} {
			v.fleet = &fleet{machine: &machine{t: t}, at: f.at}
			wantContains(t, strings.Join(v.crawl(), " "), "/ui/last-screen?", "/ui/phones/", "/ui/tasks/"+erase+"/screenshot", "/artifacts/step-", "/cases/0", "/ui/flows/edit?stored=")
		}
		if dumps, screenshots := looks(); dumps != 0 || screenshots != 0 {
			t.Errorf("the phone gave %d dumps and %d screenshots, want none", dumps, screenshots)
		}
		f.ctl("screen", phones[0].Serial()).wantExit(0)
		if dumps, _ := looks(); dumps == 0 {
			t.Error("a dump that was asked for was not counted")
		}
	})

	// The roles are the API's.
	answer := "/ui/tasks/" + erase + "/answer"
	viewer.post(http.StatusForbidden, "/ui/tasks/"+erase+"/cancel")
	submitter.post(http.StatusForbidden, answer, "question", question.ID, "verdict", "approve")
	submitter.post(http.StatusForbidden, "/ui/phones/"+phones[1].Serial()+"/drain")
	admin.post(http.StatusConflict, answer, "question", erase+".q9-9", "verdict", "approve")
	submitter.post(http.StatusOK, answer, "question", question.ID, "verdict", "deny")
	f.end(erase, 1)
	wantTaps(t, phones[0], eraseButton, 0)
	wantContains(t, admin.post(http.StatusOK, "/ui/phones/"+phones[1].Serial()+"/quarantine", "reason", "swollen battery"), "Quarantined", "swollen battery")
	var trail []string
	for _, entry := range f.auditTrail() {
		trail = append(trail, entry.Token+" "+entry.Action+" "+string(entry.Outcome))
	}
	wantContains(t, strings.Join(trail, "\n"), "vera cancel-task refused", "sam answer-task refused", "sam answer-task done", "sam submit done", "admin quarantine-devices done")

	f.ctl("token", "revoke", "sam").wantExit(0)
	submitter.post(http.StatusUnauthorized, "/ui/submit", "goal", batteryGoal)
	wantContains(t, submitter.get("/ui/queue"), `name="token"`)
}

package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func (f *fleet) createToken(name string, role access.Role, flags ...string) string {
	f.t.Helper()
	return strings.TrimSpace(f.ctl(append([]string{"token", "create", name, "--role", string(role)}, flags...)...).wantExit(0).stdout.String())
}

// holding returns the fleet as the holder of a token uses it through fleetctl.
func (f *fleet) holding(token string) *fleet {
	holder, m := *f, *f.machine
	m.env = append(slices.Clone(m.env), "FLEET_TOKEN="+token)
	holder.machine = &m
	return &holder
}

func (f *fleet) statusOf(method, path, token string) int {
	f.t.Helper()
	request := must(http.NewRequestWithContext(f.t.Context(), method, f.at.URL+path, nil))(f.t)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		f.t.Fatal(err)
	}
	_ = response.Body.Close()
	return response.StatusCode
}

func (f *fleet) auditTrail() []wire.AuditEntry {
	f.t.Helper()
	return decode[[]wire.AuditEntry](f.ctl("audit", "--json", "--limit", "1000").wantExit(0))
}

func TestEveryRouteRefusesABadOrWeakToken(t *testing.T) {
	t.Parallel()
	f := newMachine(t).startFleet("serve")
	good := map[access.Role]string{}
	for _, role := range access.Roles {
		good[role] = f.createToken("a-"+string(role), role, fmt.Sprint("--tunnel=", role != access.Viewer))
	}
	bad := map[string]string{
		"missing": "", "wrong": good[access.Admin] + "a",
		"revoked": f.createToken("revoked", access.Admin), "expired": f.createToken("expired", access.Admin, "--expires", "1ns"),
	}
	f.ctl("token", "revoke", "revoked").wantExit(0)
	f.fleetd.kill()
	f.restart()

	type route struct {
		Role access.Role `json:"x-role"`
	}
	var openAPI struct{ Paths map[string]map[string]route }
	_, document := get(t.Context(), t, f.at.URL+"/v1/openapi.json", good[access.Viewer])
	if err := json.Unmarshal([]byte(document), &openAPI); err != nil {
		t.Fatal(err)
	}
	// The walk believes the document, so these hold the document to the rules.
	for name, want := range map[string]access.Role{
		"get /v1/tasks": access.Viewer, "post /v1/tasks": access.Submitter, "post /v1/tasks/{id}/answer": access.Submitter,
		"put /v1/secrets/{name}": access.Admin, "post /v1/devices/{id}/release": access.Admin, "get /v1/tasks/{id}/transcript": access.Admin,
		"get /v1/backends": access.Admin, "get /v1/tokens": access.Admin, "post /v1/tokens": access.Admin, "get /v1/audit": access.Admin,
	} {
		if method, path, _ := strings.Cut(name, " "); openAPI.Paths[path][method].Role != want {
			t.Errorf("%s needs %q, want %s", name, openAPI.Paths[path][method].Role, want)
		}
	}
	for _, undocumented := range []string{"/metrics", "/v1/openapi.json"} {
		openAPI.Paths[undocumented] = map[string]route{"get": {Role: access.Viewer}}
	}

	before, tooWeak, parameter := len(f.auditTrail()), 0, regexp.MustCompile(`\{.*?\}`)
	for pattern, routes := range openAPI.Paths {
		for method, route := range routes {
			method, path := strings.ToUpper(method), parameter.ReplaceAllString(pattern, "absent")
			for kind, token := range bad {
				if status := f.statusOf(method, path, token); status != http.StatusUnauthorized {
					t.Errorf("%s %s answers %d to a %s token", method, path, status, kind)
				}
			}
			for role, token := range good {
				status := f.statusOf(method, path, token)
				if status == http.StatusUnauthorized || (status == http.StatusForbidden) == role.Covers(route.Role) {
					t.Errorf("%s %s needs %q, and answers %d to a %s", method, path, route.Role, status, role)
				}
				if status == http.StatusForbidden {
					tooWeak++
				}
			}
		}
	}
	trail, refusals := f.auditTrail(), 0
	for _, entry := range trail[:len(trail)-before] {
		if entry.Outcome == wire.AuditRefused {
			refusals++
		}
		if entry.Token != "a-"+string(entry.Role) || strings.Contains(entry.Target, "absent") {
			t.Errorf("a stranger, or a request that changed nothing, left the entry %+v", entry)
		}
	}
	if refusals != tooWeak {
		t.Errorf("%d of %d refusals were audited", refusals, tooWeak)
	}
}

func TestOnlyAnApproverUnlocksARiskyAction(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 1)
	ciToken, annToken := f.createToken("ci", access.Submitter), f.createToken("ann", access.Approver, "--expires", "90d")
	ci, ann := f.holding(ciToken), f.holding(annToken)

	ci.ctl("submit", f.payTask()).wantRefusal(2, `"ci"`, "`allow`", "--role approver")
	id := ann.submit(f.payTask())
	question := f.awaitQuestion(id, "")
	ci.ctl("approve", id).wantRefusal(2, "may not approve")
	ci.ctl("answer", id, "yes").wantRefusal(2, "may not approve")
	wantPayments(t, phones[0], 0)

	queued := ann.submit("--allow", "money", batteryGoal)
	ci.ctl("cancel", queued).wantExit(0)
	f.end(queued, 6)
	ci.ctl("retry", queued).wantRefusal(2, "`allow`")
	ann.ctl("retry", queued).wantExit(0)

	eveToken := f.createToken("eve", access.Viewer)
	watch := f.holding(eveToken).start("fleetctl", "watch", id)
	eventually(t, "the watch to reach the question", func() bool { return strings.Contains(watch.stderr.String(), question.ID) })
	f.ctl("token", "revoke", "eve").wantExit(0)
	wantContains(t, watch.wantExit(2).stderr.String(), `"eve" was revoked`)

	ann.ctl("approve", id).wantExit(0)
	if paid := f.end(id, 0); paid.SubmittedBy != "ann" || len(paid.Replies) != 1 || paid.Replies[0].Token != "ann" {
		t.Errorf("submitted by %q, with the replies %+v", paid.SubmittedBy, paid.Replies)
	}
	wantPayments(t, phones[0], 1)
	if retried, plain := f.task(queued), ci.finish(0, batteryGoal); retried.SubmittedBy != "ann" || plain.SubmittedBy != "ci" || plain.Status != task.Succeeded {
		t.Errorf("the tasks were submitted by %q and %q", retried.SubmittedBy, plain.SubmittedBy)
	}

	const secret = "correct-horse-battery"
	if err := f.api.SetSecret(t.Context(), "PASSWORD", secret); err != nil {
		t.Fatal(err)
	}
	ci.ctl("token", "revoke", annToken).wantRefusal(2, "--role admin")
	f.ctl("token", "revoke", annToken).wantRefusal(2, "not like its name")
	var trail strings.Builder
	for _, entry := range f.auditTrail() {
		fmt.Fprintln(&trail, entry.Token, entry.Action, entry.Outcome, entry.Target, entry.Detail)
	}
	wantContains(t, trail.String(),
		"admin create-token done /v1/tokens ci as submitter",
		"ci submit-task refused /v1/tasks needs the role approver",
		"ann submit-task done /v1/tasks "+id+", allowing [credentials]",
		"ci answer-task refused /v1/tasks/"+id+"/answer needs the role approver",
		"ann answer-task done /v1/tasks/"+id+"/answer approved "+question.ID+" (money)",
		"ci cancel-task done /v1/tasks/"+queued,
		"admin revoke-token done /v1/tokens/eve",
		"admin set-secret done /v1/secrets/PASSWORD")

	f.fleetd.kill()
	kept := f.fleetd.String()
	if err := filepath.WalkDir(f.dataDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			kept += string(must(os.ReadFile(path))(t))
		}
		return err
	}); err != nil || !strings.Contains(kept, "ci as submitter") {
		t.Fatalf("the stored audit trail was not read: %v", err)
	}
	for _, value := range []string{secret, ciToken, annToken, eveToken} {
		if strings.Contains(kept, value[strings.LastIndex(value, "_")+1:]) {
			t.Errorf("%s is in the data directory or the log", value)
		}
	}
}

func TestBadTokenCommandsCreateNothing(t *testing.T) {
	t.Parallel()
	f := newMachine(t).startFleet("serve")
	f.createToken("CI", "Viewer")
	for words, args := range map[string]string{
		"--role is missing":      "create x",
		"unknown role":           "create x --role root",
		"is active":              "create ci --role admin",
		"that of admin.token":    "create Admin --role admin",
		"ASCII letters":          "create a/b --role admin",
		"like 12h or 90d":        "create x --role admin --expires=",
		"leave the flag out":     "create x --role admin --expires=0d",
		"no token has that name": "revoke x",
		"delete the file":        "revoke admin",
	} {
		f.ctl(strings.Fields("token "+args)...).wantRefusal(2, words)
	}
	tokens := decode[[]wire.Token](f.ctl("token", "list", "--json").wantExit(0))
	if len(tokens) != 1 || tokens[0].Name != "ci" || tokens[0].Role != access.Viewer || tokens[0].State != wire.TokenActive {
		t.Errorf("the tokens are %+v", tokens)
	}
	if trail := f.auditTrail(); len(trail) != 1 {
		t.Errorf("the audit trail is %+v", trail)
	}
}

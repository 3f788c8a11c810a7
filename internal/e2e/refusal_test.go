package e2e

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/phonefleet/phonefleet/internal/datadir"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// closedAddress is a loopback port that the test opened and closed again.
func closedAddress(t *testing.T) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	_ = listener.Close()
	return listener.Addr().String()
}

func TestBadStartCreatesNothing(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	busy := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer func() { _ = busy.Close() }()
	_, busyPort, _ := net.SplitHostPort(busy.Addr().String())
	empty := startRack(t, sim.Options{Android: 1})
	empty.Phones()[0].Unplug()

	for _, tc := range []struct {
		args  []string
		code  int
		words []string
	}{
		{[]string{"run", "--sim", "1", " "}, 2, []string{"goal is empty", "say what to do"}},
		{[]string{"run", "Open", "Settings"}, 2, []string{"in quotes"}},
		{[]string{"run", m.write("task.yaml", "goal: Go\nexepct: []")}, 2, []string{"line 2", `"exepct"`, `did you mean "expect"`}},
		{[]string{"run", "absent.json"}, 2, []string{"absent.json", "check the path"}},
		{[]string{"run", "--sim", "-1", batteryGoal}, 2, []string{"--sim"}},
		{[]string{"run", "--adb-server", closedAddress(t), batteryGoal}, 5, []string{"adb server", "adb start-server"}},
		{[]string{"run", "--adb-server", empty.ADBServer(), batteryGoal}, 5, []string{"no phone", "plug one in"}},
		{[]string{"serve", "--config", m.write("fleet.yaml", "ui_prot: 1")}, 2, []string{`"ui_prot"`, `did you mean "ui_port"`}},
		{[]string{"serve", "--listen", busy.Addr().String()}, 2, []string{busyPort, "in use", "--listen"}},
		{[]string{"serve", "--temporal-port", busyPort}, 2, []string{busyPort, "in use", "--temporal-port"}},
		{[]string{"serve", "--ui-port", busyPort}, 2, []string{"in use", "--ui-port"}},
		{[]string{"dev", "--nats-port", busyPort}, 2, []string{"in use", "--nats-port"}},
		{[]string{"serve", "--tls-cert", "absent.pem", "--tls-key", "absent.key"}, 2, []string{"absent.pem", "PEM certificate"}},
		{[]string{"serve", "--lisen", "x"}, 2, []string{"--lisen", "--help"}},
		{[]string{"srve"}, 2, []string{`did you mean "serve"`}},
	} {
		m.run("fleetd", tc.args...).wantRefusal(tc.code, tc.words...)
		if _, err := os.Stat(m.dataDir); err == nil {
			t.Fatalf("%q created the data directory", tc.args)
		}
	}

	m.write(".phonefleet/format.json", `{"format":999}`)
	m.run("fleetd", "serve").wantRefusal(2, "newer Phonefleet", "upgrade fleetd")
	if files := must(os.ReadDir(m.dataDir))(t); len(files) != 1 {
		t.Errorf("a newer version's directory now holds %v", files)
	}
	m.run("fleetctl", "--server", closedAddress(t), "list").wantRefusal(5, "cannot reach fleetd", "fleetd dev")
}

func TestBadRequestsCreateNoTask(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 1)
	f.run("fleetd", "serve").wantRefusal(2, "in use by another fleetd", "--data-dir")
	for words, args := range map[string][]string{
		"goal is empty":         {"submit", ""},
		`unknown selector key`:  {"submit", "--on", "modle=x", batteryGoal},
		"lacks a key or a val":  {"submit", "--on", "model=", batteryGoal},
		"no phone ever seen":    {"submit", "--on", "api=99..", batteryGoal},
		"is not a range":        {"submit", "--on", "api=33..30", batteryGoal},
		"--device is empty":     {"submit", "--device", "", batteryGoal},
		"looks for nothing":     {"submit", "--expect-text", "", batteryGoal},
		"unknown risk class":    {"submit", "--allow", "everything", batteryGoal},
		"oracle":                {"submit", "--provider", "oracle", batteryGoal},
		"unknown status":        {"list", "--status", "done"},
		"is not a time":         {"list", "--since", "yesterday"},
		"no task has the id":    {"watch", "*"},
		"no phone has the id":   {"screen", "../tasks"},
		"give one task id":      {"get"},
		"token is missing or w": {"list", "--token-file", f.write("wrong.token", "pf_wrong\r\n")},
	} {
		f.ctl(args...).wantRefusal(2, words)
	}
	f.run("fleethost", "--join", "pf_wrong", "--adb-server", closedAddress(t)).wantRefusal(2, "token is missing or wrong")
	if refusal := decode[struct{ Error string }](f.ctl("get", "--json", "absent").wantExit(2)); refusal.Error == "" {
		t.Error("--json printed no error document")
	}
	if plan := decode[wire.Plan](f.ctl("submit", "--dry-run", "--json", batteryGoal).wantExit(0)); len(plan.Devices) != 1 || plan.Spec.MaxSteps != 30 {
		t.Errorf("the dry run gave %+v", plan)
	}
	if listed := f.ctl("list", "--json").stdout.String(); strings.TrimSpace(listed) != "[]" || len(phones[0].Record()) > 0 {
		t.Errorf("tasks %s and inputs %v exist", listed, phones[0].Record())
	}
	wantContains(t, f.ctl("__complete", "screen", "").wantExit(0).stdout.String(), "sim-01")
}

func TestEveryDoorNeedsCredentials(t *testing.T) {
	t.Parallel()
	f := newMachine(t).startFleet("serve")
	if mode := must(os.Stat(datadir.TokenPath(f.dataDir)))(t).Mode(); mode != 0o600 {
		t.Errorf("admin.token has mode %s", mode)
	}
	for _, path := range []string{"/health", "/ready"} {
		if code, body := get(t.Context(), t, f.at.URL+path, ""); code != http.StatusOK {
			t.Errorf("%s answers %d %s", path, code, body)
		}
	}
	_, document := get(t.Context(), t, f.at.URL+"/v1/openapi.json", f.token())
	var openAPI struct{ Paths map[string]json.RawMessage }
	if err := json.Unmarshal([]byte(document), &openAPI); err != nil || openAPI.Paths["/v1/tasks"] == nil {
		t.Fatalf("the OpenAPI document lacks /v1/tasks: %v", err)
	}
	openAPI.Paths["/metrics"], openAPI.Paths["/v1/openapi.json"] = nil, nil
	backendToken := must(f.api.Backends(t.Context()))(t).Token
	for path := range openAPI.Paths {
		for _, token := range []string{"", backendToken} {
			if code, _ := get(t.Context(), t, f.at.URL+path, token); code != http.StatusUnauthorized {
				t.Errorf("%s answers %d to the token %q", path, code, token)
			}
		}
	}

	frontend := must(grpc.NewClient(f.at.Temporal, grpc.WithTransportCredentials(insecure.NewCredentials())))(t)
	defer func() { _ = frontend.Close() }()
	for _, ctx := range []context.Context{t.Context(), metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer wrong")} {
		_, err := workflowservice.NewWorkflowServiceClient(frontend).ListWorkflowExecutions(ctx, &workflowservice.ListWorkflowExecutionsRequest{Namespace: task.Namespace})
		if status.Code(err) != codes.PermissionDenied {
			t.Errorf("Temporal answers a stranger with %v", err)
		}
	}
	if _, err := nats.Connect(f.at.NATS); err == nil || !strings.Contains(err.Error(), "Authorization") {
		t.Errorf("NATS answers a stranger with %v", err)
	}
}

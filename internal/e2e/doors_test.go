package e2e

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/workflowservice/v1"
	temporal "go.temporal.io/sdk/client"

	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/connect"
	"github.com/phonefleet/phonefleet/internal/joining"
	"github.com/phonefleet/phonefleet/internal/pki"
	"github.com/phonefleet/phonefleet/internal/secrets"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func (f *fleet) invite(flags ...string) string {
	f.t.Helper()
	return strings.TrimSpace(f.ctl(append([]string{"host", "token"}, flags...)...).wantExit(0).stdout.String())
}

// startTLS runs a server as on a network, but on loopback. Its API keeps its port through a restart.
func startTLS(t *testing.T, env ...string) *fleet {
	t.Helper()
	return newMachine(t, env...).startFleet("serve", "--tls", "--listen", closedAddress(t))
}

func TestAHostJoinsOnceAndCanBeRevoked(t *testing.T) {
	t.Parallel()
	f := startTLS(t, "FLEET_GRACE=2s")
	rack, there := startRack(t, sim.Options{Android: 1}), newMachine(t)
	phone, adb, invitation := rack.Phones()[0], "--adb-server="+rack.ADBServer(), f.invite()
	host := there.start("fleethost", adb, "--join", invitation, "--host-name", "rack-1").awaitReady()
	kept := must(filepath.Glob(filepath.Join(there.dataDir, "joined", "*")))(t)
	if len(kept) != 1 || must(os.Stat(kept[0]))(t).Mode() != 0o600 {
		t.Errorf("the host keeps %v, want one file of mode 0600", kept)
	}

	ci := newMachine(t, "FLEET_SERVER="+strings.TrimPrefix(f.at.URL, "https://"), "FLEET_TOKEN="+f.createToken("ci", access.Submitter))
	newMachine(t).run("fleetctl", "host", "list", "--server", f.at.URL, "--token-file", filepath.Join(f.dataDir, "admin.token")).wantExit(0)

	second, other := f.invite(), newMachine(t)
	bare, pin := pki.Unpin(second)
	for words, join := range map[string]string{
		"used by rack-1": invitation, "expired": f.invite("--expires", "1ns"), "rack-1 is running": second,
		"not from the CA": pki.Pin(bare, strings.Repeat("a", len(pin))), "damaged": second[:30],
	} {
		other.run("fleethost", adb, "--join", join, "--host-name", "RACK-1").wantRefusal(2, words)
	}

	for _, args := range [][]string{{adb, "--join", invitation}, {adb}} {
		host.kill()
		host = there.start("fleethost", args...).awaitReady()
		wantContains(t, host.stdout.String(), "Joined as rack-1")
	}

	// The task in hand goes on through a restart of fleetd, which moves Temporal and NATS to other ports.
	waiting, release := holdTap(t, phone, "Battery", func() *process { return ci.start("fleetctl", "submit", "--wait", batteryGoal) })
	f.fleetd.kill()
	f.restart()
	release()
	waiting.wantExit(0)
	wantTaps(t, phone, "Battery", 1)
	eventually(t, "the host's next heartbeat", func() bool {
		hosts := decode[[]wire.Host](f.ctl("host", "list", "--json").wantExit(0))
		return len(hosts) == 1 && hosts[0].State == wire.HostOnline && hosts[0].Phones == 1
	})

	id, _ := holdTap(t, phone, switchLabel, func() string { return f.submit(switchGoal) })
	spare := startRack(t, sim.Options{Android: 1, SerialPrefix: "spare"})
	other.start("fleethost", "--adb-server", spare.ADBServer(), "--join", second, "--host-name", "rack-2").awaitReady()
	f.ctl("host", "revoke", "rack-1").wantExit(0)
	f.end(id, 0)
	wantTaps(t, spare.Phones()[0], switchLabel, 1)
	wantContains(t, host.wantExit(2).stderr.String(), "rack-1 was revoked")
	there.run("fleethost", adb, "--join", invitation).wantRefusal(2, "rack-1 was revoked")
	wantContains(t, f.ctl("host", "list").stdout.String(), "revoked")
	there.start("fleethost", adb, "--join", f.invite("--name", "rack-1")).awaitReady()
}

func TestAHostReachesOnlyItsOwn(t *testing.T) {
	t.Parallel()
	f, ctx := startTLS(t), t.Context()
	rack := startRack(t, sim.Options{Android: 1})
	f.startHost("good", rack)
	id, release := holdTap(t, rack.Phones()[0], "Battery", func() string { return f.submit(batteryGoal) })
	phone := must(f.api.Devices(ctx))(t)[0].ID

	settings := must(joining.Settle(ctx, config.Config{DataDir: t.TempDir(), Token: f.invite("--name", "goo")}))(t)
	api := client.New(settings)
	mine := must(connect.Dial(ctx, api.Backends))(t)
	defer mine.Close()
	_, listErr := api.Devices(ctx)
	_, inviteErr := api.Invite(ctx, wire.InvitationRequest{})
	_, inviteeErr := client.New(config.Config{Server: f.at.URL, Token: f.invite()}).Backends(ctx)
	for _, err := range []error{listErr, inviteErr, inviteeErr} {
		if refusal, ok := errors.AsType[*wire.Refusal](err); !ok || refusal.Status != http.StatusForbidden {
			t.Errorf("the API answers a machine with %v", err)
		}
	}

	poll := func(ctx context.Context, as temporal.Client, queue string) (*workflowservice.PollActivityTaskQueueResponse, error) {
		return as.WorkflowService().PollActivityTaskQueue(ctx, &workflowservice.PollActivityTaskQueueRequest{Namespace: task.Namespace, TaskQueue: &taskqueue.TaskQueue{Name: queue}})
	}
	answer := func(token []byte) error {
		return errorOf(mine.Temporal.WorkflowService().RespondActivityTaskCompleted(ctx, &workflowservice.RespondActivityTaskCompletedRequest{Namespace: task.Namespace, TaskToken: token}))
	}
	patient, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for what, err := range map[string]error{
		"poll another's phone": errorOf(poll(patient, mine.Temporal, task.PhoneQueue("good", phone))),
		"poll the server's":    errorOf(poll(patient, mine.Temporal, task.ServerQueue)),
		"start":                errorOf(mine.Temporal.ExecuteWorkflow(ctx, temporal.StartWorkflowOptions{TaskQueue: task.ServerQueue}, task.WorkflowName)),
		"signal":               mine.Temporal.SignalWorkflow(ctx, id, "", task.RepliedSignal, "q"),
		"terminate":            mine.Temporal.TerminateWorkflow(ctx, id, "", ""),
		"list":                 errorOf(mine.Temporal.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{})),
		"read a history":       mine.Temporal.GetWorkflow(ctx, id, "").Get(ctx, nil),
		"answer by id":         mine.Temporal.CompleteActivityByID(ctx, task.Namespace, id, "", "5", nil, nil),
		"answer with no seal":  answer(fmt.Appendf(nil, "\x12%c%s", len(id), id)),
	} {
		if _, denied := errors.AsType[*serviceerror.PermissionDenied](err); !denied {
			t.Errorf("Temporal answers a host that tries to %s with %v", what, err)
		}
	}

	stores := must(store.OpenThrough(ctx, mine.Buckets))(t)
	if _, err := stores.Task(ctx, id); !errors.Is(err, store.ErrOutOfReach) {
		t.Errorf("reading another host's task gave %v", err)
	}
	mine.NATS.SetErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})
	brief, cancel := context.WithTimeout(ctx, 300*time.Millisecond)
	defer cancel()
	_, err := secrets.Fetch(brief, mine.NATS, task.Call{Task: id, Lease: task.Lease{Phone: phone, Host: "good"}})
	if _ = mine.NATS.Flush(); err == nil || !errors.Is(mine.NATS.LastError(), nats.ErrPermissionViolation) {
		t.Errorf("asking for secrets as another host gave %v, and NATS said %v", err, mine.NATS.LastError())
	}
	release()
	f.end(id, 0)

	// Revoking a token, a host's or an admin's, ends what it opened.
	admin := client.New(config.Config{Server: f.at.URL, Token: f.createToken("ops", access.Admin)})
	for revoke, holder := range map[string]*client.Client{"host revoke goo": api, "token revoke ops": admin} {
		pass := must(holder.Backends(ctx))(t)
		open := must(connect.Dial(ctx, func(context.Context) (wire.Backends, error) { return pass, nil }))(t)
		defer open.Close()
		polled := make(chan error, 1)
		go func() { polled <- errorOf(poll(patient, open.Temporal, task.PhoneQueue("goo", "p"))) }()
		f.ctl(strings.Fields(revoke)...).wantExit(0)
		select {
		case <-polled:
		case <-time.After(40 * time.Second): // left alone, it lasts a minute
			t.Errorf("after %s, a poll stays open", revoke)
		}
		eventually(t, "NATS to cut the connection", func() bool { return !open.NATS.IsConnected() })
		for _, token := range []string{pass.Token, "", "wrong", f.token()} {
			wantShut(t, pass, token)
		}
	}
	inTheClear := must(f.api.Backends(ctx))(t)
	if conn, err := nats.Connect(inTheClear.NATS, nats.Token(inTheClear.Token), nats.Timeout(300*time.Millisecond)); err == nil {
		conn.Close()
		t.Error("NATS serves without TLS")
	}
	if code, _ := get(ctx, t, "http"+strings.TrimPrefix(f.at.URL, "https")+"/health", ""); code == http.StatusOK {
		t.Error("the API serves without TLS")
	}
}

func errorOf[T any](_ T, err error) error { return err }

func wantShut(t *testing.T, at wire.Backends, token string) {
	t.Helper()
	if _, err := nats.Connect(at.NATS, nats.Token(token), nats.Secure(at.Trust), nats.TLSHandshakeFirst(), nats.Timeout(patience)); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("NATS answers the token %q with %v", token, err)
	}
	options := temporal.Options{HostPort: at.Temporal, Namespace: task.Namespace, ConnectionOptions: temporal.ConnectionOptions{TLS: at.Trust}}
	if token != "" {
		options.Credentials = temporal.NewAPIKeyStaticCredentials(token)
	}
	stranger := must(temporal.NewLazyClient(options))(t)
	defer stranger.Close()
	_, err := stranger.WorkflowService().DescribeNamespace(t.Context(), &workflowservice.DescribeNamespaceRequest{Namespace: task.Namespace})
	if _, denied := errors.AsType[*serviceerror.PermissionDenied](err); !denied {
		t.Errorf("Temporal answers the token %q with %v", token, err)
	}
}

func TestOversizedFrequentAndForeignRequestsAreRefused(t *testing.T) {
	t.Parallel()
	f := startTLS(t, "FLEET_API_RATE=1")
	// An ordinary client needs only ca.pem.
	web := &http.Client{Transport: &http.Transport{TLSClientConfig: must(pki.Trust{CAFile: filepath.Join(f.dataDir, "ca.pem")}.Config())(t)}}
	ask := func(url, token string, change func(*http.Request)) (int, http.Header) {
		request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil))(t)
		if request.Header.Set("Authorization", "Bearer "+token); change != nil {
			change(request)
		}
		response := must(web.Do(request))(t) //nolint:bodyclose // It is closed below; must hides that from the linter.
		_, _ = io.Copy(io.Discard, response.Body)
		_ = response.Body.Close()
		return response.StatusCode, response.Header
	}
	busy := f.createToken("busy", access.Viewer)
	for _, token := range []string{busy, "wrong"} {
		code, header, sent := 0, http.Header{}, 0
		for ; code != http.StatusTooManyRequests && sent < 5000; sent++ {
			code, header = ask(f.at.URL+"/v1/devices", token, nil)
		}
		if code != http.StatusTooManyRequests || header.Get("Retry-After") == "" || sent <= 20 {
			t.Errorf("request %d got %d and %v", sent, code, header)
		}
		must(client.New(config.Config{Server: f.at.URL, Token: busy}).Devices(t.Context()))(t) // it waits, and is not locked out
	}

	// No byte of these bodies is sent.
	for _, route := range []string{"POST /v1/tasks", "POST /v1/tokens", "PUT /v1/files/" + strings.Repeat("0", 64)} {
		conn := must(tls.Dial("tcp", strings.TrimPrefix(f.at.URL, "https://"), must(pki.Trust{Pin: f.at.Pin}.Config())(t)))(t)
		must(fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: fleet\r\nAuthorization: Bearer %s\r\nContent-Length: 9000000000\r\n\r\n", route, f.token()))(t)
		wantContains(t, string(must(io.ReadAll(conn))(t)), "HTTP/1.1 413", "too large")
		_ = conn.Close()
	}

	if code, _ := ask(f.at.URL+"/v1/backends?host=a&protocol=999", f.token(), nil); code != http.StatusConflict {
		t.Errorf("a host of a later protocol gets %d", code)
	}

	namespaces := f.at.UI + "/api/v1/namespaces"
	_, port, _ := net.SplitHostPort(strings.TrimPrefix(f.at.UI, "http://"))
	own, header := ask(namespaces, "", func(r *http.Request) { r.Header.Set("Origin", "http://elsewhere.test") })
	rebound, _ := ask(namespaces, "", func(r *http.Request) { r.Host = "elsewhere.test:" + port })
	posted, _ := ask(namespaces, "", func(r *http.Request) {
		r.Method, r.Header["Origin"] = http.MethodPost, []string{"http://elsewhere.test"}
	})
	if got := []int{own, rebound, posted}; !slices.Equal(got, []int{200, 403, 403}) || header.Get("Access-Control-Allow-Origin") != "" {
		t.Errorf("the UI answers a read, a rebound name and a foreign post with %v and %v", got, header)
	}
}

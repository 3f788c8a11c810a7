package e2e

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"

	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/hostcall"
	"github.com/phonefleet/phonefleet/internal/joining"
	"github.com/phonefleet/phonefleet/internal/pki"
)

// sendRaw writes a request's head and the start of its body, and returns the answer that comes without the rest.
func (f *fleet) sendRaw(route, token, headers, body string) *http.Response {
	f.t.Helper()
	conn := must(tls.Dial("tcp", strings.TrimPrefix(f.at.URL, "https://"), must(pki.Trust{Pin: f.at.Pin}.Config())(f.t)))(f.t)
	f.t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(patience))
	go func() { // the server may hang up before it has read all
		_, _ = fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: fleet\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\n%s\r\n%s", route, token, headers, body)
	}()
	return must(http.ReadResponse(bufio.NewReader(conn), nil))(f.t)
}

func (f *fleet) wantStatus(want int, what, route, token, headers, body string) {
	f.t.Helper()
	response := f.sendRaw(route, token, headers, body) //nolint:bodyclose // The connection is closed with the test.
	if response.StatusCode != want {
		f.t.Errorf("%s answers %d to %s, want %d", route, response.StatusCode, what, want)
	}
}

func TestEveryDoorRefusesMachinesTokensAndOversizedRequests(t *testing.T) {
	t.Parallel()
	f, ctx := startTLS(t), t.Context()
	join := func(name string) config.Config {
		return must(joining.Settle(ctx, config.Config{DataDir: t.TempDir(), Token: f.invite("--name", name)}))(t)
	}
	host, revoked, invitation, expired := join("good"), join("gone"), f.invite(), f.invite("--expires", "1ns")
	f.ctl("host", "revoke", "gone").wantExit(0)

	var openAPI struct {
		Paths map[string]map[string]struct{ RequestBody json.RawMessage }
	}
	document := f.sendRaw("GET /v1/openapi.json", f.token(), "", "") //nolint:bodyclose // The connection is closed with the test.
	if err := json.NewDecoder(document.Body).Decode(&openAPI); err != nil || openAPI.Paths["/v1/tasks"]["post"].RequestBody == nil {
		t.Fatalf("the OpenAPI document lacks the body of a task: %v", err)
	}
	const huge = "Content-Length: 9000000000\r\n"
	for pattern, routes := range openAPI.Paths {
		for method, described := range routes {
			route := strings.ToUpper(method) + " " + regexp.MustCompile(`\{.*?\}`).ReplaceAllString(pattern, "absent")
			f.wantStatus(http.StatusUnauthorized, "a revoked host", route, revoked.Token, "", "")
			f.wantStatus(http.StatusUnauthorized, "an expired join string", route, expired, "", "")
			if route != "GET /v1/backends" {
				f.wantStatus(http.StatusForbidden, "a host", route, host.Token, "", "")
			}
			if route != "POST /v1/join" {
				f.wantStatus(http.StatusForbidden, "a join string", route, invitation, "", "")
			}
			if described.RequestBody != nil {
				f.wantStatus(http.StatusRequestEntityTooLarge, "9 GB", route, f.token(), huge, "")
				f.wantStatus(http.StatusUnauthorized, "a stranger's 9 GB", route, "wrong", huge, "")
			}
		}
	}
	const endless = "Transfer-Encoding: chunked\r\n"
	f.wantStatus(http.StatusRequestEntityTooLarge, "a body of no stated length", "POST /v1/tokens", f.token(), endless, "ffffffff\r\n"+strings.Repeat(" ", 2<<20))
	f.wantStatus(http.StatusRequestHeaderFieldsTooLarge, "a long header", "GET /health", "", "Padding: "+strings.Repeat("x", 1<<20)+"\r\n", "")

	// Only a pass opens Temporal and NATS, and only as the host that it was made for.
	pass := must(client.New(host).Backends(ctx))(t)
	renamed := func(name string) string {
		parts := strings.Split(pass.Token, ".")
		parts[1] = base64.RawURLEncoding.EncodeToString([]byte(name))
		return strings.Join(parts, ".")
	}
	for _, token := range []string{f.createToken("eve", access.Viewer), host.Token, invitation, renamed("other"), renamed("")} {
		wantShut(t, pass, token)
	}

	frontend := must(grpc.NewClient(pass.Temporal, grpc.WithTransportCredentials(credentials.NewTLS(pass.Trust))))(t)
	defer func() { _ = frontend.Close() }()
	_, err := workflowservice.NewWorkflowServiceClient(frontend).RespondActivityTaskCompleted(ctx, &workflowservice.RespondActivityTaskCompletedRequest{TaskToken: make([]byte, 5<<20)})
	if status.Code(err) != codes.ResourceExhausted {
		t.Errorf("Temporal answers 5 MiB with %v", err)
	}
	conn := must(nats.Connect(pass.NATS, nats.Token(pass.Token), nats.Secure(pass.Trust), nats.TLSHandshakeFirst(), nats.Timeout(patience)))(t)
	defer conn.Close()
	// The client goes by the limit that the server names, and enforces.
	if err := conn.Publish(hostcall.Subject("store", "good"), bytes.Repeat([]byte("x"), 9<<20)); !errors.Is(err, nats.ErrMaxPayload) {
		t.Errorf("NATS takes 9 MiB with %v", err)
	}
}

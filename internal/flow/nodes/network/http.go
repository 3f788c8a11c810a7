package network

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/task"
)

const (
	maxResponse = flow.MaxVariableBytes - 1<<20
	// overshoot is read past the limit, so that no secret is cut in two before it is masked.
	overshoot = 64 << 10
)

func fromHost(contacts string) flow.Standing {
	return flow.Standing{Note: "The request leaves from the phone's host, not from the phone. The host's --http-allow must list " + contacts + "."}
}

var httpType = flow.Type{
	Name: "ACTION_HTTP_REQUEST", Category: category,
	Summary: "Sends an HTTP request and follows redirects. Any but GET and HEAD is sent once: if no answer comes, the task ends as OUTCOME_UNKNOWN.",
	Params: []flow.Param{
		{Name: "url", Required: true, Doc: "An http or https address."},
		{Name: "method", Default: "GET", Doc: "PATCH goes out as POST with X-HTTP-Method-Override."},
		{Name: "headers", Doc: "A JSON object in a string, or Key:Value;Key2:Value2. A variable cannot add a header unless it is the whole parameter."},
		{Name: "body", Doc: "For POST, PUT and PATCH. It is JSON unless a header says otherwise, and a variable inside a JSON string is escaped."},
		{Name: "timeout", Kind: flow.NumberParam, Default: "30000", Doc: "Milliseconds for connecting and for each read, at least 1000."},
		{Name: "max_response_bytes", Kind: flow.NumberParam, Default: "5242880", Doc: "The response is cut here, and at 15 MiB."},
	},
	Result: flow.Output{Name: "http_response", Kind: flow.StringKind, Doc: "The body, also that of an error, with secrets masked."}, KeepsResult: true,
	Outputs: []flow.Output{
		{Name: "http_status_code", Kind: flow.IntKind, Doc: "From 200 to 399 is a success. 0 means that there was no response."},
		{Name: "http_truncated", Kind: flow.BoolKind, Doc: "Whether the body was cut."},
	},
	Success: "http_success", Error: "http_error", OffPhone: true, Reveals: true,
	Android: fromHost("every host on the way"), HarmonyOS: fromHost("every host on the way"),
	Run: runHTTP,
}

// A response is journalled as a line with its status and whether it was cut, and then its body.
type response struct {
	status int
	cut    bool
	body   string
}

func (r response) encode() string { return fmt.Sprintf("%d %t\n%s", r.status, r.cut, r.body) }

func decodeResponse(text string) (r response) {
	head, body, _ := strings.Cut(text, "\n")
	status, cut, _ := strings.Cut(head, " ")
	r.status, _ = strconv.Atoi(status) // without a response it is 0
	r.cut, r.body = cut == "true", body
	return r
}

// loginOrQuery is kept out of the log, since it often holds a key.
var loginOrQuery = regexp.MustCompile(`(?s)(//)[^/?#]*@|[?#].*`)

func runHTTP(ctx context.Context, v *flow.Visit) error {
	environment, timeout, limit := v.Environment(), max(v.Millis("timeout"), time.Second), min(v.Int("max_response_bytes"), maxResponse)
	if limit <= 0 {
		limit = 5 << 20
	}
	r, problem := readRequest(v)
	output, err := v.Act(ctx, "request", func() (*flow.Move, error) {
		// A request that will be refused must not count as an outside effect.
		if address, err := url.Parse(task.SecretMaskPattern.ReplaceAllString(r.address, "%00")); problem == nil && err == nil && address.Host != "" {
			problem = hosts(environment.HTTPHosts).check(address)
		}
		summary := fmt.Sprintf("%.20s %.200s", r.method, loginOrQuery.ReplaceAllString(r.address, "$1"))
		return &flow.Move{Summary: summary, Outside: true, Repeatable: onlyAsks(r.method), Do: func(ctx context.Context, _ adapters.Device) (string, error) {
			e := &exchange{hosts: environment.HTTPHosts, timeout: timeout, secrets: &secrets{environment: environment}}
			built, err := r.build(ctx, e.secrets)
			if err != nil {
				return "", err
			}
			status, body, err := e.send(built, limit+overshoot)
			if err != nil {
				return "", err
			}
			masked := e.secrets.mask(string(body))
			cut := len(masked) > limit || len(body) == limit+overshoot
			return response{status, cut, flow.String(masked[:min(limit, len(masked))]).Str}.encode(), nil
		}}, problem
	})
	got := decodeResponse(output)
	v.Set("http_status_code", flow.Int(got.status))
	v.Set("http_truncated", flow.Bool(got.cut))
	if err != nil {
		v.Set("http_response", flow.String(""))
		return v.Report(err)
	}
	v.SetResult(flow.String(got.body))
	succeeded := got.status >= http.StatusOK && got.status < http.StatusBadRequest
	if v.Set("http_success", flow.Bool(succeeded)); !succeeded {
		v.Miss(fmt.Sprintf("the server answered %d %s", got.status, http.StatusText(got.status)), "http_status_code")
	}
	return nil
}

package network

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A request still has handles in the place of its secrets.
type request struct {
	method, address, body string
	header                http.Header
	// escapeInBody writes a secret as the body's format needs it.
	escapeInBody func(string) string
}

func readRequest(v *flow.Visit) (r request, err error) {
	r = request{method: cmp.Or(strings.ToUpper(strings.TrimSpace(v.Text("method"))), http.MethodGet), address: strings.TrimSpace(v.Text("url")), escapeInBody: asItIs}
	if r.header, err = readHeaders(v); err != nil {
		return r, err
	}
	if r.method != http.MethodPost && r.method != http.MethodPut && r.method != http.MethodPatch || !v.Has("body") {
		return r, nil
	}
	if r.header.Get("Content-Type") == "" {
		r.header.Set("Content-Type", "application/json; charset=utf-8")
	}
	switch template, kind := v.Param("body").Text(), strings.ToLower(r.header.Get("Content-Type")); {
	case strings.Contains(kind, "json") && jsonStart.MatchString(template):
		r.body, r.escapeInBody = interpolateJSON(v, template, asItIs), insideJSONString
	case strings.Contains(kind, "x-www-form-urlencoded"):
		r.body, r.escapeInBody = v.Interpolate(template), url.QueryEscape
	default:
		r.body = v.Interpolate(template)
	}
	return r, nil
}

var (
	jsonStart    = regexp.MustCompile(`^\s*[{\[]`)
	quoteOrSlash = regexp.MustCompile(`(?s)\\.|"`)
	oneVariable  = regexp.MustCompile(`^\$\{[^}]+\}$`)
)

func jsonString(text string) string { return tool.JSON(flow.String(text)) }

func insideJSONString(text string) string {
	quoted := jsonString(text)
	return quoted[1 : len(quoted)-1]
}

// interpolateJSON keeps a value that stands inside a string in that string. Any other is written by bare.
func interpolateJSON(v *flow.Visit, template string, bare func(string) string) string {
	quoted := false
	return v.InterpolateWith(template, func(before, value string) string {
		for _, found := range quoteOrSlash.FindAllString(before, -1) {
			quoted = quoted != (found == `"`)
		}
		if quoted {
			return insideJSONString(value)
		}
		return bare(value)
	})
}

// readHeaders tells the headers apart before it interpolates, so that a value cannot add one.
func readHeaders(v *flow.Visit) (http.Header, error) {
	header, written, interpolate := http.Header{}, v.Param("headers"), v.Interpolate
	text := strings.TrimSpace(written.Str)
	if oneVariable.MatchString(text) { // the flow asks for a variable to be all the headers
		text, interpolate = strings.TrimSpace(v.Interpolate(text)), asItIs
	} else if strings.HasPrefix(text, "{") {
		text, interpolate = interpolateJSON(v, text, jsonString), asItIs
	}
	if strings.HasPrefix(text, "{") {
		if err := json.Unmarshal([]byte(text), &written); err != nil {
			return nil, fmt.Errorf("headers is no JSON object (%w): correct it, or write Key:Value;Key2:Value2", err)
		}
		text = ""
	}
	for _, field := range written.Fields {
		header.Set(strings.TrimSpace(field.Name), interpolate(field.Value.Text()))
	}
	var last string
	for part := range strings.SplitSeq(text, ";") {
		if name, value, found := strings.Cut(part, ":"); found {
			last = strings.TrimSpace(interpolate(name))
			header.Set(last, strings.TrimSpace(interpolate(value)))
		} else if last != "" && strings.TrimSpace(part) != "" { // such as a charset
			header.Set(last, header.Get(last)+";"+interpolate(part))
		}
	}
	return header, nil
}

var (
	addressParts = regexp.MustCompile(`(?s)^((?:[^/?]*//)?[^/?]*)([^?]*)(.*)$`)
	notInQuery   = regexp.MustCompile(`[^!-~]|["<>]`)
)

// escapeAnywhere writes a text so that it means itself in any part of an address.
func escapeAnywhere(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// build reveals the secrets.
func (r request) build(ctx context.Context, s *secrets) (*http.Request, error) {
	parts := addressParts.FindStringSubmatch(r.address)
	escapeInOrigin := asItIs // the secret may be the whole address, as a webhook's is
	if strings.Contains(parts[1], "@") {
		escapeInOrigin = escapeAnywhere
	}
	address := s.reveal(parts[1], escapeInOrigin) + s.reveal(parts[2], func(text string) string { return (&url.URL{Path: text}).EscapedPath() }) + s.reveal(parts[3], escapeAnywhere)
	var body io.Reader
	if r.body != "" {
		body, s.inBody = strings.NewReader(s.reveal(r.body, r.escapeInBody)), task.SecretMaskPattern.MatchString(r.body)
	}
	built, err := http.NewRequestWithContext(ctx, r.method, address, body)
	if err != nil {
		return nil, errors.New("the url or the method is malformed: write them like https://example.com/path and POST")
	}
	built.URL.RawQuery = notInQuery.ReplaceAllStringFunc(built.URL.RawQuery, escapeAnywhere)
	s.noteLogin(built.URL.User)
	for name := range r.header {
		built.Header.Set(name, s.reveal(r.header.Get(name), asItIs))
	}
	if r.method == http.MethodPatch { // as Habitat sends it
		built.Method = http.MethodPost
		built.Header.Set("X-HTTP-Method-Override", http.MethodPatch)
	}
	return built, nil
}

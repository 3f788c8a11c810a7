package origin

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestOnlyOurOwnNamesAndPagesPass(t *testing.T) {
	names := Names{"Fleet.example.com:443", ""}
	for _, c := range []struct{ method, host, origin, site, refusal string }{
		{"POST", "127.0.0.1:7470", "", "", ""},
		{"POST", "[::1]:7470", "http://[::1]:7470", "", ""},
		{"POST", "LOCALHOST:7470", "", "", ""},
		{"POST", "fleet.example.com.", "", "", ""},
		{"POST", "fleet.example.com:7470", "https://fleet.example.com:7470", "same-origin", ""},
		{"GET", "localhost:7470", "", "cross-site", ""},
		{"GET", "other.example:7470", "", "", "Host"},
		{"POST", "other.example:7470", "http://other.example:7470", "same-origin", "Host"},
		{"POST", "localhost.other.example", "", "", "Host"},
		{"POST", "", "", "", "Host"},
		{"POST", "localhost:7470", "http://other.example", "", "another origin"},
		{"GET", "localhost:7470", "http://other.example", "", "another origin"},
		{"POST", "localhost:7470", "http://localhost:3000", "", "another origin"},
		{"POST", "localhost:7470", "null", "", "another origin"},
		{"POST", "localhost:7470", "", "same-site", "another origin"},
	} {
		r := httptest.NewRequest(c.method, "/", http.NoBody)
		r.Host, r.Header = c.host, http.Header{"Origin": {c.origin}, "Sec-Fetch-Site": {c.site}}
		if err := names.Check(r); (err != nil) != (c.refusal != "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

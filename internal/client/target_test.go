package client

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/internal/datadir"
	"github.com/phonefleet/phonefleet/internal/pki"
)

func TestATokenLeavesThisMachineOnlyUnderTLS(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(datadir.TokenPath(dir), []byte("own"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ server, token, wantURL, wantToken string }{
		{"http://127.0.0.1:1", "", "http://127.0.0.1:1", "own"},
		{"http://127.0.0.1:1", "t.ca-a", "https://127.0.0.1:1", "t.ca-a"},
		{"http://fleet.test:1", "t", "https://fleet.test:1", "t"},
		{"https://fleet.test", "", "https://fleet.test", ""},
	} {
		to, err := New(config.Config{DataDir: dir, Server: c.server, Token: c.token}).target()
		if err != nil || to.url.String() != c.wantURL || to.token != c.wantToken {
			t.Errorf("%+v gives %v, %q, %v", c, to.url, to.token, err)
		}
	}
}

func TestAServerThatFailsThePinHearsNothing(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("it got %v", r.Header) }))
	defer server.Close()
	for _, token := range []string{pki.Pin("t", "aaaa"), "t"} {
		if _, err := New(config.Config{Server: server.URL, Token: token}).Hosts(t.Context()); err == nil || !strings.Contains(err.Error(), "no token was sent") {
			t.Errorf("%s gives %v", token, err)
		}
	}
}

func TestAnUploadThatIsToldToWaitIsSentAgainWhole(t *testing.T) {
	bodies := make(chan string, 2)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if bodies <- string(body); len(bodies) == 1 {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	}))
	defer server.Close()
	file, err := os.Create(filepath.Join(t.TempDir(), "app"))
	if err == nil {
		defer func() { _ = file.Close() }()
		_, err = file.WriteAt([]byte("app"), 0)
	}
	if err == nil {
		_, err = New(config.Config{Server: server.URL, Token: "t"}).open(t.Context(), request{method: http.MethodPut, path: "/", body: file})
	}
	if err != nil {
		t.Fatal(err)
	}
	if got := []string{<-bodies, <-bodies}; !slices.Equal(got, []string{"app", "app"}) {
		t.Errorf("the server got %q", got)
	}
}

package report

import (
	"bytes"
	"context"
	"encoding/json"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// chromium opens a page headless, and returns its document and the browser's log.
func chromium(t *testing.T, address string) (document, log string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	profile := must(os.MkdirTemp("", "chromium")) //nolint:usetesting // A helper process may still write here, which would fail t.TempDir.
	defer func() { _ = os.RemoveAll(profile) }()
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server", "--user-data-dir=" + profile,
		"--allow-file-access-from-files", "--enable-logging=stderr", "--virtual-time-budget=600000", "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	var stderr bytes.Buffer
	browser := exec.CommandContext(ctx, "chromium", append(args, address)...)
	browser.Stderr, browser.WaitDelay = &stderr, 10*time.Second
	stdout, err := browser.Output()
	if err != nil {
		t.Fatalf("chromium: %v\n%s", err, &stderr)
	}
	return string(stdout), stderr.String()
}

func TestReportInChromium(t *testing.T) {
	if _, err := exec.LookPath("chromium"); err != nil {
		t.Skip("chromium is not installed; .ci/run installs it")
	}
	r, dir := nightly(7, 2, markup), t.TempDir()
	check(t, Write(t.Context(), shopping(t, markup), r, "", dir))

	t.Run("from a file", func(t *testing.T) {
		check(t, os.WriteFile(filepath.Join(dir, "crawl.html"), []byte(read("testdata/crawl.html")), 0o600))
		document, log := chromium(t, "file://"+filepath.Join(dir, "crawl.html"))
		_, document, _ = strings.Cut(document, `<pre id="found">`)
		document, _, _ = strings.Cut(document, "</pre>")
		var found struct {
			Problems, Files []string
			Pages, Images   int
			Text            string
		}
		if err := json.Unmarshal([]byte(html.UnescapeString(document)), &found); err != nil {
			t.Fatalf("the crawl did not end: %v\n%s", err, log)
		}
		if len(found.Problems) > 0 || found.Pages != len(r.Cases)+1 || found.Images < 5*len(r.Cases) || strings.Contains(found.Text, "[31m") {
			t.Errorf("%d pages and %d images, with the problems %q", found.Pages, found.Images, found.Problems)
		}
		for _, file := range found.Files {
			if _, err := os.Stat(file); err != nil {
				t.Error(err)
			}
		}
		for _, text := range []string{"sign in", "no price", "Basket is empty", "signed in", "expected 12.00", "tap Log in", `Tap "Sign in"`} {
			wantIn(t, found.Text, text+strings.TrimSuffix(markup, "\x1b[31m"))
		}
	})

	t.Run("under the policy of Jenkins", func(t *testing.T) {
		var styled, pictured atomic.Bool
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			w.Header().Set("Content-Security-Policy", "sandbox allow-same-origin; default-src 'none'; img-src 'self'; style-src 'self';")
			styled.CompareAndSwap(false, strings.HasSuffix(request.URL.Path, ".css"))
			pictured.CompareAndSwap(false, strings.HasSuffix(request.URL.Path, ".png"))
			http.StripPrefix("/job/7/artifact", http.FileServer(http.Dir(dir))).ServeHTTP(w, request)
		}))
		defer server.Close()
		document, log := chromium(t, server.URL+"/job/7/artifact/")
		wantIn(t, document, "Timeline of the rack")
		if !styled.Load() || !pictured.Load() || strings.Contains(log, "Content Security Policy") {
			t.Errorf("stylesheet loaded: %t, picture loaded: %t\n%s", styled.Load(), pictured.Load(), log)
		}
	})
}

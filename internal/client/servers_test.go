package client

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func TestAnotherServerGetsOnlyWhatIsSafeToRepeat(t *testing.T) {
	serve := func(handle http.HandlerFunc) *httptest.Server {
		server := httptest.NewServer(handle)
		t.Cleanup(server.Close)
		return server
	}
	var got atomic.Int32
	sound := serve(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); len(body) > 0 {
			got.Add(1)
		}
		_, _ = io.WriteString(w, "{}")
	})
	dying := serve(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	leaderless := serve(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set(wire.NoLeader, "1")
		http.Error(w, `{"detail": "no fleetd leads"}`, http.StatusServiceUnavailable)
	})
	dead := serve(nil)
	dead.Close()
	for i, c := range []struct {
		first *httptest.Server
		key   string
		want  int32
	}{{dead, "", 1}, {dying, "", 0}, {dying, "key", 1}, {leaderless, "", 0}, {leaderless, "key", 1}} {
		got.Store(0)
		fleet := New(config.Config{DataDir: t.TempDir(), Server: c.first.URL + "," + sound.URL, Token: "token"})
		if _, err := fleet.Submit(t.Context(), task.Spec{}, c.key); got.Load() != c.want || errors.Is(err, ErrUnreachable) != (c.want == 0) {
			t.Errorf("case %d: the second server got %d submissions, want %d; error %v", i, got.Load(), c.want, err)
		}
		if _, err := fleet.Submit(t.Context(), task.Spec{}, ""); err != nil {
			t.Errorf("case %d: the next call did not start at the second server: %v", i, err)
		}
	}
}

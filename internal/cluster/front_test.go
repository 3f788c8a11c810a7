package cluster

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/internal/election"
	"github.com/phonefleet/phonefleet/internal/wire"
)

var echo = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	_, _ = fmt.Fprintf(w, "%s got %q", r.Host, body)
})

func leaderAt(t *testing.T, handler http.Handler) election.Candidate {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return election.Candidate{ID: server.URL, URL: server.URL}
}

func ask(f *front, method, path string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	f.ServeHTTP(answer, httptest.NewRequest(method, "http://fleet.invalid"+path, strings.NewReader("task")))
	return answer
}

func wantAnswer(t *testing.T, answer *httptest.ResponseRecorder, status int, words string) {
	t.Helper()
	if answer.Code != status || !strings.Contains(answer.Body.String(), words) || (answer.Header().Get(wire.NoLeader) == "") != (status == http.StatusOK) {
		t.Errorf("got %d %v %s, want %d and %q", answer.Code, answer.Header(), answer.Body, status, words)
	}
}

func TestRequestWaitsOutAnElection(t *testing.T) {
	f, dead, next := newFront(time.Minute), httptest.NewServer(echo), leaderAt(t, echo)
	dead.Close()
	f.follow(election.Candidate{ID: "dead", URL: dead.URL})
	wantAnswer(t, ask(f, http.MethodGet, "/health"), http.StatusOK, "ok")
	wantAnswer(t, ask(f, http.MethodGet, "/ready"), http.StatusServiceUnavailable, "peer_address")
	time.AfterFunc(200*time.Millisecond, func() { f.follow(next) })
	wantAnswer(t, ask(f, http.MethodPost, "/v1/tasks"), http.StatusOK, `fleet.invalid got "task"`)
}

func TestChangeThatAFrozenLeaderGotIsNotSentAgain(t *testing.T) {
	f := newFront(time.Minute)
	var again atomic.Int32
	frozen := leaderAt(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		f.lead(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { again.Add(1) }))
		<-r.Context().Done()
	}))
	f.follow(frozen)
	if wantAnswer(t, ask(f, http.MethodPost, "/v1/tasks"), http.StatusServiceUnavailable, "may have been carried out"); again.Load() != 0 {
		t.Error("the next leader got the change too")
	}
	f.follow(frozen)
	if wantAnswer(t, ask(f, http.MethodGet, "/v1/tasks"), http.StatusOK, ""); again.Load() != 1 {
		t.Error("the next leader did not get the question")
	}
}

func TestRequestDoesNotGoRound(t *testing.T) {
	f := newFront(time.Minute)
	f.follow(leaderAt(t, f))
	wantAnswer(t, ask(f, http.MethodGet, "/v1/tasks"), http.StatusServiceUnavailable, "does not lead")
}

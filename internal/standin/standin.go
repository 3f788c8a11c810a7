// Package standin serves the model APIs on loopback, for tests. It follows the
// documented formats and shares no code with the providers. No model is behind it.
package standin

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
)

const maxBodyBytes = 32 << 20

// A Server stands in for one provider. Its methods are safe for concurrent use.
type Server struct {
	// URL is the base URL to configure.
	URL string
	Key string
	// Model is a name that the server accepts.
	Model string

	api api

	mu       sync.Mutex
	requests []Request
	staged   []*staged
	settings
}

type settings struct {
	keyless    bool
	noList     bool
	maxOptions int
	refused    []string
	choose     func(Question) Answer
	plan       func(Question) []adapters.PlanStep
	review     func(Question) adapters.Review
	chat       func([]adapters.Message) string
}

// An api is what differs between the two protocols.
type api struct {
	askPath string
	models  string
	noKey   int // the status when no key is sent
	failure func(status int) Reply
	faults  map[Fault]Reply
	// answer may spoil its reply by a fault that is not in faults.
	answer func(s settings, body []byte, fault Fault) Reply
}

// A Request is one that the server received, whether or not it was served.
type Request struct {
	Method, Path string
	Header       http.Header
	Body         []byte
}

// A Reply is an HTTP response.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

func start(t testing.TB, protocol api, basePath, key, model string) *Server {
	s := &Server{Key: key, Model: model, api: protocol, settings: settings{maxOptions: 255, choose: MostWords, plan: oneStep, review: approve, chat: echo}}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(func() {
		server.CloseClientConnections() // ends the replies that are held back
		server.Close()
	})
	s.URL = server.URL + basePath
	return s
}

func (s *Server) locked(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// Requests returns all requests so far, oldest first. A key check is a GET, and a question a POST.
func (s *Server) Requests() (all []Request) {
	s.locked(func() { all = slices.Clone(s.requests) })
	return all
}

// Asked returns the requests that were questions.
func (s *Server) Asked() []Request {
	return slices.DeleteFunc(s.Requests(), func(r Request) bool { return r.Method != http.MethodPost })
}

// Choose sets what answers a decision, in place of MostWords.
func (s *Server) Choose(choose func(Question) Answer) { s.locked(func() { s.choose = choose }) }

// Plan sets the OpenAI server's planner. The default makes the whole goal one step.
func (s *Server) Plan(plan func(Question) []adapters.PlanStep) { s.locked(func() { s.plan = plan }) }

// Review sets the OpenAI server's reviewer. The default says that the goal is met, whatever the screen shows.
func (s *Server) Review(review func(Question) adapters.Review) {
	s.locked(func() { s.review = review })
}

// Chat sets what answers a plain conversation on the OpenAI server. The default repeats the last message after "You said: ".
func (s *Server) Chat(chat func([]adapters.Message) string) { s.locked(func() { s.chat = chat }) }

// Say scripts the replies to plain conversations, in order. The last one repeats.
func (s *Server) Say(replies ...string) {
	var said atomic.Int64
	s.Chat(func([]adapters.Message) string { return replies[min(int(said.Add(1)), len(replies))-1] })
}

// AllowNoKey serves requests whatever their key, as a self-hosted server does.
func (s *Server) AllowNoKey() { s.locked(func() { s.keyless = true }) }

// HideModels takes the models route away.
func (s *Server) HideModels() { s.locked(func() { s.noList = true }) }

// CapOptions makes the Jev server refuse a choice among more options.
func (s *Server) CapOptions(most int) { s.locked(func() { s.maxOptions = most }) }

// Refuse makes the OpenAI server refuse these request fields or response formats, as DeepSeek does json_schema.
func (s *Server) Refuse(names ...string) { s.locked(func() { s.refused = names }) }

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	asks := r.Method == http.MethodPost && r.URL.Path == s.api.askPath
	var now settings
	var due staged
	s.locked(func() {
		s.requests = append(s.requests, Request{Method: r.Method, Path: r.URL.Path, Header: r.Header.Clone(), Body: body})
		now, due = s.settings, s.dueLocked(asks)
	})
	fixed, isFixed := s.api.faults[due.fault]
	authorization := r.Header.Get("Authorization")
	switch {
	case due.reply.Status != 0:
		write(w, due.reply)
	case isFixed:
		write(w, fixed)
	case misbehave(w, r, due.fault):
	case !asks && (r.Method != http.MethodGet || r.URL.Path != "/v1/models" || now.noList):
		write(w, s.api.failure(http.StatusNotFound))
	case !now.keyless && authorization == "":
		write(w, s.api.failure(s.api.noKey))
	case !now.keyless && authorization != "Bearer "+s.Key:
		write(w, s.api.failure(http.StatusUnauthorized))
	case !asks:
		write(w, Reply{Status: http.StatusOK, Body: s.api.models})
	case err != nil:
		write(w, s.api.failure(http.StatusRequestEntityTooLarge))
	case r.Header.Get("Content-Type") != "application/json" || r.Header.Get("Content-Encoding") != "":
		write(w, s.api.failure(http.StatusUnsupportedMediaType))
	default:
		write(w, s.api.answer(now, body, due.fault))
	}
}

func write(w http.ResponseWriter, reply Reply) {
	w.Header().Set("Content-Type", "application/json")
	for name, values := range reply.Header {
		w.Header()[http.CanonicalHeaderKey(name)] = values
	}
	w.WriteHeader(reply.Status)
	_, _ = io.WriteString(w, reply.Body) // the client may have gone
}

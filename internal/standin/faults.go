package standin

import (
	"encoding/json"
	"net/http"
	"strings"
)

// A Fault is a way to answer a question badly.
type Fault string

// The faults of both servers.
const (
	Empty         Fault = "empty"          // 200 with nothing in it
	NotJSON       Fault = "not_json"       // 200 with a web page
	Slow          Fault = "slow"           // sends blank lines and then nothing, until the client gives up
	Dropped       Fault = "dropped"        // closes the connection
	Huge          Fault = "huge"           // 200 with 2 MiB
	UnknownOption Fault = "unknown_option" // chooses what was not offered
	MissingAnswer Fault = "missing_answer"
	WrongType     Fault = "wrong_type"
	TooLong       Fault = "too_long" // 400: the request is over the token budget
	UnknownModel  Fault = "unknown_model"
)

// BadProbabilities is a fault of the Jev server: they add up to 2.
const BadProbabilities Fault = "bad_probabilities"

// The faults of the OpenAI server.
const (
	NoQuota  Fault = "no_quota" // 429 with insufficient_quota
	CutOff   Fault = "cut_off"  // all tokens went on reasoning
	Refusal  Fault = "refusal"
	Thinking Fault = "thinking" // a good answer, after reasoning and in a code fence
)

type staged struct {
	reply Reply
	fault Fault
	left  int // zero lasts
}

// Fail answers the next questions with a status and its documented body. Zero times
// means until Clear. 401, 403 and 451 meet key checks too, as on the real services.
func (s *Server) Fail(status, times int) { s.Respond(s.api.failure(status), times) }

// Respond is Fail with a reply of the test's own.
func (s *Server) Respond(reply Reply, times int) { s.stage(staged{reply: reply, left: times}) }

// Stage spoils the answers to the next questions. Zero times means until Clear.
func (s *Server) Stage(fault Fault, times int) { s.stage(staged{fault: fault, left: times}) }

// Clear drops all that is staged.
func (s *Server) Clear() { s.locked(func() { s.staged = nil }) }

func (s *Server) stage(next staged) { s.locked(func() { s.staged = append(s.staged, &next) }) }

func (s *Server) dueLocked(asks bool) staged {
	if len(s.staged) == 0 {
		return staged{}
	}
	first := s.staged[0]
	status := first.reply.Status
	if !asks && status != http.StatusUnauthorized && status != http.StatusForbidden && status != http.StatusUnavailableForLegalReasons {
		return staged{}
	}
	if first.left--; first.left == 0 {
		s.staged = s.staged[1:]
	}
	return *first
}

// misbehave plays the faults that are the same in both protocols, and reports whether this was one.
func misbehave(w http.ResponseWriter, r *http.Request, fault Fault) bool {
	switch fault {
	case NotJSON:
		write(w, Reply{Status: http.StatusOK, Header: http.Header{"Content-Type": {"text/html"}}, Body: "<html>Sign in to this network</html>"})
	case Huge:
		write(w, Reply{Status: http.StatusOK, Body: `{"padding":"` + strings.Repeat("x", 2<<20) + `"}`})
	case Slow:
		write(w, Reply{Status: http.StatusOK, Body: "\n\n"})
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	case Dropped:
		panic(http.ErrAbortHandler)
	default:
		return false
	}
	return true
}

// object is JSON that is built to be sent.
type object = map[string]any

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// reply names the request in idHeader, and asks for a prompt retry so that tests do not wait.
func reply(idHeader string, status int, body any) Reply {
	header := http.Header{idHeader: {"req_standin"}}
	if status != http.StatusOK {
		header.Set("Retry-After-Ms", "1")
	}
	return Reply{Status: status, Header: header, Body: encode(body)}
}

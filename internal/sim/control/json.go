package control

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
)

const maxJSONBytes = 16 << 10

// refusal is an error with its own status. Any other is the caller's bad input.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

func fail(w http.ResponseWriter, err error) {
	status := http.StatusBadRequest
	if refused, ok := errors.AsType[refusal](err); ok {
		status = refused.status
	} else if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		status = http.StatusRequestEntityTooLarge
	}
	reply(w, status, map[string]string{"error": err.Error()})
}

func reply[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // A client that has gone needs no answer.
}

// decode reads a request's body over the defaults in value. No body changes nothing.
func decode[T any](r *http.Request, value *T) error {
	decoder := json.NewDecoder(http.MaxBytesReader(nil, r.Body, maxJSONBytes))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(value); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

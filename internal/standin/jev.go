package standin

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"testing"
	"unicode/utf8"
)

const (
	jevVersion = "jev-1.14.0"
	// Tokens are reckoned at the densest rate that has been seen for JSON.
	bytesPerToken      = 1.8
	jevRequestTokens   = 64_000
	jevQuestionsTokens = 32_000 // for the state and the longest question
)

// Jev starts a System One server that stops with the test.
func Jev(t testing.TB) *Server {
	return start(t, api{
		askPath: "/v1/systemone",
		models:  `{"models":[{"name":"jev-latest","description":"A stand-in","release_date":"2026-10-14"}]}`,
		noKey:   http.StatusForbidden,
		failure: jevFailure,
		faults:  map[Fault]Reply{Empty: {Status: http.StatusOK}, TooLong: jevTooLong(), UnknownModel: jevMisuse("Unknown model")},
		answer:  jevAnswer,
	}, "", "standin-jev-key-0123456789", "jev-latest")
}

func jevReply(status int, body object) Reply { return reply("X-Typesafe-Request-Id", status, body) }

func jevTyped(status int, errorType, message string) Reply {
	return jevReply(status, object{"detail": object{"error_type": errorType, "message": message}})
}

func jevMisuse(message string) Reply {
	return jevTyped(http.StatusBadRequest, "api_usage_error", message)
}

func jevTooLong() Reply {
	return jevReply(http.StatusBadRequest, object{"detail": object{"error_type": "max_tokens_exceeded"}})
}

// jevInvalid echoes the input, as the real service may.
func jevInvalid(input []byte, message string, path ...string) Reply {
	return jevReply(http.StatusUnprocessableEntity, object{"detail": []object{
		{"loc": append([]string{"body"}, path...), "msg": message, "type": "value_error", "input": string(input)},
	}})
}

func jevFailure(status int) Reply {
	switch status {
	case http.StatusBadRequest:
		return jevMisuse("Bad request")
	case http.StatusUnauthorized, http.StatusForbidden:
		return jevTyped(status, "authentication_error", "Invalid or missing API key")
	case http.StatusPaymentRequired:
		return jevTyped(status, "billing_error", "No credits left")
	case http.StatusUnprocessableEntity:
		return jevInvalid(nil, "Field required", "state")
	case http.StatusUnavailableForLegalReasons:
		return jevReply(status, object{"title": "Typesafe is not available in your region.", "status": status})
	}
	return jevReply(status, object{"detail": http.StatusText(status)})
}

type jevRequest struct {
	Model     *string                `json:"model"`
	State     json.RawMessage        `json:"state"`
	Questions map[string]jevQuestion `json:"questions"`
}

type jevQuestion struct {
	Type         string          `json:"type"`
	Instructions json.RawMessage `json:"instructions"`
	Criteria     json.RawMessage `json:"criteria"`
}

func strictly[T any](body []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

func isContent(value json.RawMessage) bool {
	return len(value) > 0 && bytes.ContainsAny(value[:1], `"{[`)
}

func isNull(value json.RawMessage) bool { return len(value) == 0 || string(value) == "null" }

func tokens(size int) int { return int(float64(size) / bytesPerToken) }

func jevAnswer(s settings, body []byte, fault Fault) Reply {
	var request jevRequest
	switch {
	case !utf8.Valid(body) || !json.Valid(body) || strictly(body, &request) != nil:
		return jevInvalid(body, "Not a request")
	case request.Model == nil:
		return jevInvalid(body, "Field required", "model")
	case !isContent(request.State):
		return jevInvalid(body, "Must be a string, object or array", "state")
	case len(request.Questions) == 0:
		return jevInvalid(body, "Needs at least one entry", "questions")
	case !slices.Contains([]string{"jev-latest", "jev-preview", "jev-1.13.0", jevVersion}, *request.Model):
		return jevMisuse("Unknown model")
	}
	var question Question
	_ = json.Unmarshal(request.State, &question) // a state of another shape has no goal

	answers := map[string]object{}
	var done *float64
	// Choices go first, so that one call of the chooser answers a usual decision.
	for _, key := range slices.SortedFunc(maps.Keys(request.Questions), func(a, b string) int {
		return cmp.Or(cmp.Compare(request.Questions[a].Type, request.Questions[b].Type), cmp.Compare(a, b))
	}) {
		asked := request.Questions[key]
		if tokens(len(body)) > jevRequestTokens || tokens(len(request.State)+len(asked.Instructions)+len(asked.Criteria)) > jevQuestionsTokens {
			return jevTooLong()
		}
		options, refused := asked.check(key, s.maxOptions)
		if refused.Status != 0 {
			return refused
		}
		switch asked.Type {
		case "choice":
			offered := question
			offered.Options = options
			answer := s.choose(offered)
			answers[key], done = jevChoice(answer, options, fault), &answer.Done
		case "noul":
			if done == nil {
				done = new(s.choose(question).Done)
			}
			answers[key] = object{"type": "noul", "noul": *done}
		case "score":
			answers[key] = jevScore(options)
		}
		if fault == WrongType {
			answers[key] = jevScore(options)
		}
	}
	if fault == MissingAnswer {
		clear(answers)
	}
	return jevReply(http.StatusOK, object{"model": jevVersion, "answers": answers, "usage": object{"input_tokens": tokens(len(body)), "output_tokens": 10 * len(answers)}})
}

// check returns the criteria in the order sent, or else the refusal.
func (q jevQuestion) check(key string, maxOptions int) ([]Option, Reply) {
	invalid := func(message string) ([]Option, Reply) {
		return nil, jevInvalid(q.Criteria, message, "questions", key)
	}
	if !isNull(q.Instructions) && !isContent(q.Instructions) {
		return invalid("Instructions must be a string, object, array or null")
	}
	options, valid := members(q.Criteria)
	switch q.Type {
	case "choice":
		if !valid || len(options) == 0 {
			return invalid("Criteria must be an object with an option")
		}
	case "noul":
		if !isNull(q.Criteria) && !valid || slices.ContainsFunc(options, func(o Option) bool { return o.Name != "true" && o.Name != "false" }) {
			return invalid("Criteria may only describe true and false")
		}
	case "score":
		var levels []json.RawMessage
		if json.Unmarshal(q.Criteria, &levels) != nil || len(levels) < 2 || slices.ContainsFunc(levels, func(l json.RawMessage) bool { return !isContent(l) }) {
			return invalid("Criteria must be an array of at least two levels")
		}
		for i, level := range levels {
			options = append(options, Option{Name: strconv.Itoa(i), Text: text(level)})
		}
		maxOptions = 10
	default:
		return nil, jevMisuse("Unknown question type")
	}
	if len(options) > maxOptions {
		return nil, jevReply(http.StatusBadRequest, object{"detail": fmt.Sprintf("At most %d options are allowed", maxOptions)})
	}
	return options, Reply{}
}

func members(criteria json.RawMessage) (options []Option, valid bool) {
	decoder := json.NewDecoder(bytes.NewReader(criteria))
	if opening, _ := decoder.Token(); opening != json.Delim('{') {
		return nil, false
	}
	for decoder.More() {
		name, _ := decoder.Token()
		var value json.RawMessage
		if decoder.Decode(&value) != nil || !isNull(value) && !isContent(value) {
			return nil, false
		}
		options = append(options, Option{Name: fmt.Sprint(name), Text: text(value)})
	}
	return options, true
}

func text(value json.RawMessage) (plain string) {
	if json.Unmarshal(value, &plain) != nil {
		return string(value)
	}
	return plain
}

func twoDecimals(value float64) float64 { return math.Round(value*100) / 100 }

func jevChoice(answer Answer, options []Option, fault Fault) object {
	chosen, count := answer.option(), float64(len(options))
	top, confidence := 1.0, 1.0
	if count > 1 {
		top = max(cmp.Or(answer.Probability, 0.9), 1/count) // the choice is always the most probable
		confidence = (top - 1/count) / (1 - 1/count)
	}
	probabilities := map[string]float64{}
	for _, option := range options {
		probabilities[option.Name] = twoDecimals((1 - top) / max(count-1, 1))
	}
	probabilities[chosen] = twoDecimals(top)
	switch fault {
	case UnknownOption:
		chosen = "not_offered"
	case BadProbabilities:
		probabilities = map[string]float64{options[0].Name: 1, options[len(options)-1].Name: 1}
	}
	return object{"type": "choice", "choice": chosen, "confidence": twoDecimals(confidence), "probabilities": probabilities}
}

// jevScore is always sure of the lowest level.
func jevScore(levels []Option) object {
	legend, probabilities := map[string]string{}, map[string]float64{}
	for _, level := range levels {
		legend[level.Name], probabilities[level.Name] = level.Text, 0
	}
	probabilities["0"] = 1
	return object{"type": "score", "score": 0, "confidence": 1, "legend": legend, "probabilities": probabilities}
}

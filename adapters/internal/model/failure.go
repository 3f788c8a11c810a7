package model

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"syscall"

	"github.com/phonefleet/phonefleet/adapters"
)

// The values of adapters.ProviderError.Reason.
const (
	keyRefused      = "KEY_REFUSED"
	outOfCredit     = "OUT_OF_CREDIT"
	regionBlocked   = "REGION_BLOCKED"
	rateLimited     = "RATE_LIMITED"
	serverError     = "SERVER_ERROR"
	timedOut        = "TIMED_OUT"
	notReached      = "UNREACHABLE"
	malformedReply  = "MALFORMED_REPLY"
	requestTooLarge = "REQUEST_TOO_LARGE"
	requestRefused  = "REQUEST_REFUSED"
)

type retry int

const (
	never retry = iota
	atOnce
	later
	smaller // at once, with less of the screen
)

// A failure is one attempt's. Its text is always our own, because servers
// quote the key and the request in their messages.
type failure struct {
	reason string
	text   string // follows the server's name in a sentence
	retry  retry
	noList bool // from the list of models, this says nothing of the key

	status    int
	requestID string
	header    http.Header
}

func (f *failure) Error() string { return f.text }

func (c *Client) report(f *failure, attempts int) *adapters.ProviderError {
	var facts []string
	if f.status != 0 {
		facts = append(facts, fmt.Sprintf("HTTP %d", f.status))
	}
	if f.requestID != "" {
		facts = append(facts, "request "+f.requestID)
	}
	if attempts > 1 {
		facts = append(facts, fmt.Sprintf("%d attempts", attempts))
	}
	message := fmt.Sprintf("%s at %s %s", c.config.Provider, c.base.Host, f.text)
	if facts != nil {
		message += " (" + strings.Join(facts, ", ") + ")"
	}
	return &adapters.ProviderError{Reason: f.reason, Message: message}
}

// Malformed is the error of an Attempt whose reply is of no use. The flaw follows "a reply that".
func Malformed(flaw string) error { return malformed(flaw) }

func malformed(flaw string) *failure {
	return &failure{reason: malformedReply, retry: atOnce, text: "gave a reply that " + flaw + "; check the model and its settings"}
}

// TooLarge is the error for a question that is never sent.
func TooLarge(format string, args ...any) error {
	return &adapters.ProviderError{Reason: requestTooLarge, Message: fmt.Sprintf(format, args...)}
}

func unreachable(err error) *failure {
	cause := "the connection failed"
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		cause = "the name was not found"
	} else if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		cause = "the certificate is not trusted"
	} else if errors.Is(err, http.ErrSchemeMismatch) {
		cause = "it speaks plain HTTP"
	} else if errors.Is(err, syscall.ECONNREFUSED) {
		cause = "the connection was refused"
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "proxyconnect" {
		cause += ", at the proxy"
	}
	return &failure{reason: notReached, retry: later, text: "was not reached: " + cause + "; check the base URL, the proxy and the network"}
}

// billingCodes mark a 429 that waiting does not cure.
var billingCodes = []string{"insufficient_quota", "credit_balance_exhausted", "spend_limit_exceeded", "usage_limit_exceeded", "billing_error"}

// settings are the words of a refusal that point at its remedy, most telling first.
var settings = []string{"response_format", "max_completion_tokens", "max_tokens", "reasoning_effort", "thinking", "chat_template_kwargs", "temperature", "options", "criteria", "model"}

func refusal(status int, body []byte, sentKey bool) *failure {
	says := func(word string) bool { return bytes.Contains(body, []byte(word)) }
	switch {
	case status == http.StatusPaymentRequired, status == http.StatusTooManyRequests && slices.ContainsFunc(billingCodes, says):
		return &failure{reason: outOfCredit, text: "says that the account is out of credit; add credit or raise its spending limit"}
	case status == http.StatusUnavailableForLegalReasons, status == http.StatusForbidden && says("unsupported_country"):
		return &failure{reason: regionBlocked, text: "does not serve this region; use a self-hosted server or another provider"}
	case (status == http.StatusUnauthorized || status == http.StatusForbidden) && !sentKey:
		return &failure{reason: keyRefused, text: "wants a key; set one"}
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		// A restricted OpenAI key may be allowed to chat and not to list models.
		return &failure{reason: keyRefused, text: "refused the key; check or replace it", noList: says("api.model.read")}
	case status == http.StatusTooManyRequests:
		return &failure{reason: rateLimited, retry: later, text: "says that requests come too fast; lower the fleet's rate limit"}
	case status == http.StatusRequestTimeout:
		return &failure{reason: timedOut, retry: later, text: "timed out; try again later"}
	case status == http.StatusNotImplemented:
		return &failure{reason: requestRefused, noList: true, text: "cannot answer this kind of request; load a model that can"}
	case status >= http.StatusInternalServerError:
		return &failure{reason: serverError, retry: later, text: "is failing or overloaded; try again later"}
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed:
		return &failure{reason: requestRefused, noList: true, text: "has no such route or model; check the base URL and the model's name"}
	case status < http.StatusBadRequest:
		return &failure{reason: requestRefused, text: "answered with a redirect or no result; set the base URL to the API's final address"}
	case status == http.StatusBadRequest && slices.ContainsFunc(tooLong, says):
		return &failure{reason: requestTooLarge, retry: smaller, text: "found the request too long even with less of the screen; use a model with a longer context"}
	case status == http.StatusRequestEntityTooLarge:
		return &failure{reason: requestTooLarge, text: "found the request too large; raise the server's limit"}
	}
	if i := slices.IndexFunc(settings, says); i >= 0 {
		return &failure{reason: requestRefused, text: fmt.Sprintf("refused the request, mentioning %q; check the setting for that", settings[i])}
	}
	return &failure{reason: requestRefused, text: "refused the request; check that the server and the model speak this API"}
}

// tooLong is how Jev, OpenAI, llama.cpp and vLLM say that a request exceeds the context.
var tooLong = []string{"max_tokens_exceeded", "context_length_exceeded", "exceed_context_size_error", "maximum context length"}

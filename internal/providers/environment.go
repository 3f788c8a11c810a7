package providers

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters/jev"
	"github.com/phonefleet/phonefleet/adapters/openai"
)

const maxKeyFileBytes = 8 << 10

// An environment reads variables and keeps the first error. No error quotes a
// value, since a key is easily put in the wrong variable.
type environment struct {
	getenv func(string) string
	err    error
}

func (e *environment) jev() jev.Options {
	return jev.Options{
		APIKey:     e.key("TYPESAFE_API_KEY"),
		BaseURL:    e.text("TYPESAFE_BASE_URL"),
		Model:      e.text("TYPESAFE_DEFAULT_MODEL"),
		MaxOptions: e.number("TYPESAFE_MAX_OPTIONS"),
		Proxy:      e.text("TYPESAFE_PROXY"),
		Timeout:    e.duration("TYPESAFE_TIMEOUT"),
	}
}

func (e *environment) openai() openai.Options {
	key, baseURL := e.key("LLM_API_KEY"), e.text("LLM_BASE_URL")
	if key == "" && baseURL == "" {
		return openai.Options{}
	}
	for _, name := range []string{"LLM_BASE_URL", "LLM_MODEL"} {
		if e.text(name) == "" {
			e.fail(fmt.Errorf("provider openai is half configured: set %s too, or unset the LLM_* variables", name))
		}
	}
	return openai.Options{
		APIKey:         key,
		BaseURL:        baseURL,
		Model:          e.text("LLM_MODEL"),
		ResponseFormat: e.text("LLM_RESPONSE_FORMAT"),
		MaxTokens:      e.number("LLM_MAX_TOKENS"),
		MaxTokensField: e.text("LLM_MAX_TOKENS_FIELD"),
		ExtraBody:      []byte(e.text("LLM_EXTRA_BODY")),
		Proxy:          e.text("LLM_PROXY"),
		Timeout:        e.duration("LLM_TIMEOUT"),
	}
}

func (e *environment) fail(err error) { e.err = cmp.Or(e.err, err) }

func (e *environment) text(name string) string { return strings.TrimSpace(e.getenv(name)) }

func (e *environment) number(name string) int {
	number, err := strconv.Atoi(e.text(name))
	if e.text(name) != "" && (err != nil || number <= 0) {
		e.fail(fmt.Errorf("%s must be a positive whole number", name))
	}
	return number
}

func (e *environment) duration(name string) time.Duration {
	duration, err := time.ParseDuration(e.text(name))
	if e.text(name) != "" && (err != nil || duration <= 0) {
		e.fail(fmt.Errorf("%s must be a positive duration, such as 30s", name))
	}
	return duration
}

// key prefers the file that name_FILE names, and never falls back from it.
func (e *environment) key(name string) string {
	path := e.text(name + "_FILE")
	if path == "" {
		return e.text(name)
	}
	key, err := readKey(path)
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = withPath.Err
	}
	if err != nil {
		e.fail(fmt.Errorf("%s_FILE must name a readable file that holds the key: %w", name, err))
	}
	return key
}

func readKey(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(file, maxKeyFileBytes+1))
	key := strings.TrimSpace(strings.TrimPrefix(string(content), "\uFEFF"))
	switch {
	case err != nil:
		return "", err
	case len(content) > maxKeyFileBytes:
		return "", errors.New("it is too large")
	case key == "":
		return "", errors.New("it is empty")
	}
	return key, nil
}

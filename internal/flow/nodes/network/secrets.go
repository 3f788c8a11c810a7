package network

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/task"
)

// secrets are those in one request.
type secrets struct {
	environment *flow.Environment
	// sent pairs each form in which a secret left with its handle.
	sent   [][2]string
	inBody bool
}

func asItIs(text string) string { return text }

// reveal puts the secrets in a text, each written by escape.
func (s *secrets) reveal(text string, escape func(string) string) string {
	return task.SecretMaskPattern.ReplaceAllStringFunc(text, func(handle string) string {
		value := s.environment.Reveal(handle)
		if value != handle && value != "" {
			for _, form := range []string{value, url.QueryEscape(value), url.PathEscape(value), insideJSONString(value)} {
				s.sent = append(s.sent, [2]string{form, handle})
			}
		}
		return escape(value)
	})
}

// noteLogin records the form in which Go sends an address's user and password.
func (s *secrets) noteLogin(user *url.Userinfo) {
	password, _ := user.Password()
	if login := user.Username() + ":" + password; user != nil && s.within(login) {
		s.sent = append(s.sent, [2]string{base64.StdEncoding.EncodeToString([]byte(login)), s.mask(login)})
	}
}

func (s *secrets) within(text string) bool {
	return slices.ContainsFunc(s.sent, func(pair [2]string) bool { return strings.Contains(text, pair[0]) })
}

func (s *secrets) mask(text string) string {
	if len(s.sent) > 0 {
		slices.SortStableFunc(s.sent, func(a, b [2]string) int { return len(b[0]) - len(a[0]) })
		var pairs []string
		for _, pair := range s.sent {
			pairs = append(pairs, pair[:]...)
		}
		text = strings.NewReplacer(pairs...).Replace(text)
	}
	return s.environment.Mask(text)
}

// withhold takes the secrets out of a redirect to another host, or refuses it if they cannot be left out.
func (s *secrets) withhold(next *http.Request) error {
	address := next.URL.String()
	decoded, _ := url.QueryUnescape(address)
	if s.within(address) || s.within(decoded) || s.inBody && next.Body != nil {
		return fmt.Errorf("the redirect to %.200s would hand it a secret: send the request there yourself if you trust it", next.URL.Host)
	}
	for name, values := range next.Header {
		if slices.ContainsFunc(values, s.within) {
			delete(next.Header, name)
		}
	}
	return nil
}

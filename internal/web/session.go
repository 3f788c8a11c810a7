package web

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const (
	sessionLength  = 12 * time.Hour
	sessionFormat  = 1
	maxSignInBytes = 64 << 10
)

// A session travels in a cookie. It is sealed because a browser shows a cookie to every port
// of a host, and the token would open the API. The token is checked anew for each request.
type session struct {
	Format  int       `json:"format"`
	Token   string    `json:"token"`
	Expires time.Time `json:"expires"`
}

type sessions struct {
	seal cipher.AEAD
	// cookie differs between fleets, so that two on one machine do not sign each other out.
	cookie string
}

func newSessions(secret string) sessions {
	key := sha256.Sum256([]byte("dashboard sessions " + secret))
	block, _ := aes.NewCipher(key[:])              // fails only for a key of another size
	seal, _ := cipher.NewGCMWithRandomNonce(block) // and this only for another cipher
	return sessions{seal: seal, cookie: fmt.Sprintf("phonefleet-%.4x", sha256.Sum256(key[:]))}
}

func (s sessions) begin(token string, now time.Time) string {
	plain, _ := json.Marshal(session{sessionFormat, token, now.Add(sessionLength)}) // texts and a time always encode
	return base64.RawURLEncoding.EncodeToString(s.seal.Seal(nil, nil, plain, nil))
}

// token is empty unless the request has a session that has not expired.
func (s sessions) token(r *http.Request) string {
	for _, cookie := range r.CookiesNamed(s.cookie) {
		sealed, _ := base64.RawURLEncoding.DecodeString(cookie.Value)
		var opened session
		plain, err := s.seal.Open(nil, nil, sealed, nil)
		if err == nil && json.Unmarshal(plain, &opened) == nil && opened.Format == sessionFormat && time.Now().Before(opened.Expires) {
			return opened.Token
		}
	}
	return ""
}

func (s sessions) set(w http.ResponseWriter, r *http.Request, value string, lasts time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: s.cookie, Value: value, Path: Root, MaxAge: int(lasts.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https:"),
	})
}

// admit is Access.Admit for people only.
func (d *dashboard) admit(ctx context.Context, token string, serve func(context.Context)) error {
	var machine error
	err := d.Access.Admit(ctx, token, func(ctx context.Context) {
		if access.From(ctx).Role.Covers(access.Viewer) {
			serve(ctx)
		} else {
			machine = &wire.Refusal{Status: http.StatusUnauthorized, Detail: "that token is for fleethost; use one from `fleetctl token create`"}
		}
	})
	if err != nil {
		return err
	}
	return machine
}

func (d *dashboard) requireSession(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := d.admit(r.Context(), d.sessions.token(r), func(ctx context.Context) { next.ServeHTTP(w, r.WithContext(ctx)) })
		switch {
		case err == nil:
		case refusalOf(r, err).Status != http.StatusUnauthorized:
			refuse(w, r, err)
		case r.Method == http.MethodGet && !byScript(r):
			http.Redirect(w, r, Root+"sign-in?next="+url.QueryEscape(r.URL.RequestURI()), http.StatusSeeOther)
		default:
			http.Error(w, "You are signed out. Sign in again in another tab; what you typed here stays.", http.StatusUnauthorized)
		}
	})
}

func signInPage(*http.Request) (page, error) { return page{Template: "sign-in", Title: "Sign in"}, nil }

func (d *dashboard) signIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxSignInBytes)
	token := strings.Trim(r.FormValue("token"), "\uFEFF \t\r\n")
	err := d.admit(r.Context(), token, func(ctx context.Context) {
		d.Access.Record(ctx, wire.AuditEntry{Action: "sign-in", Target: Root, Outcome: wire.AuditDone})
	})
	if err == nil {
		d.sessions.set(w, r, d.sessions.begin(token, time.Now()), sessionLength)
		goTo(w, r, ownPath(r.FormValue("next"), Root))
		return
	}
	if refusal := refusalOf(r, err); strings.Contains(refusal.Detail, "FLEET_TOKEN") { // that advice is for commands
		err = &wire.Refusal{Status: refusal.Status, Detail: "this fleet does not know that token; check that all of it was copied"}
	}
	d.showAgain(w, r, signInPage, err)
}

func (d *dashboard) signOut(w http.ResponseWriter, r *http.Request) {
	d.sessions.set(w, r, "", -time.Second)
	goTo(w, r, Root+"sign-in")
}

// ownPath keeps a link from sending people to another site.
func ownPath(asked, otherwise string) string {
	if parsed, err := url.Parse(asked); err != nil || !strings.HasPrefix(asked, Root) || strings.Contains(parsed.Path, "/..") || strings.Contains(parsed.Path, `\`) {
		return otherwise
	}
	return asked
}

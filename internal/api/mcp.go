package api

import (
	"errors"
	"net/http"

	"github.com/phonefleet/phonefleet/internal/origin"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// checkOrigin comes before the token's check, so that a page from elsewhere cannot even try tokens.
func checkOrigin(names origin.Names, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if refusal, refused := errors.AsType[*wire.Refusal](names.Check(r)); refused {
			refuse(w, *refusal)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// Package origin keeps pages from other sites away from fleetd, also a page whose own name has been pointed at it.
package origin

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/refusal"
)

// Names are those by which fleetd is reached, each as NAME or NAME:PORT. Any IP address and
// localhost count too, since nobody else can point those anywhere.
type Names []string

// Check returns a *refusal.Error with status 403 for a request under another Host, or from
// another origin. A link that is followed from another site passes, as it carries no Origin.
func (n Names) Check(r *http.Request) error {
	if !n.include(r.Host) {
		return forbidden("fleetd does not answer to the Host %.100q; add that name to its `advertise` setting", r.Host)
	}
	judged := *r
	if r.Header.Get("Origin") != "" {
		judged.Method = http.MethodPost // the library lets any GET pass
	}
	if new(http.CrossOriginProtection).Check(&judged) != nil {
		return forbidden("the request comes from a page of another origin (%.100q), and fleetd serves only its own; a proxy must pass the Host header on unchanged", r.Header.Get("Origin"))
	}
	return nil
}

func (n Names) include(host string) bool {
	name := nameOf(host)
	_, err := netip.ParseAddr(name)
	return err == nil || name == "localhost" || name != "" && slices.ContainsFunc(n, func(known string) bool { return nameOf(known) == name })
}

func nameOf(host string) string {
	return strings.ToLower(strings.TrimSuffix((&url.URL{Host: host}).Hostname(), "."))
}

func forbidden(format string, args ...any) error {
	return &refusal.Error{Status: http.StatusForbidden, Detail: fmt.Sprintf(format, args...)}
}

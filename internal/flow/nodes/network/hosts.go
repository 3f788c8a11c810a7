package network

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
)

// hosts are those that the operator listed, each as NAME or *.NAME, with or without a :PORT.
type hosts []string

func plainName(host string) string {
	return strings.TrimSuffix(strings.ToLower(strings.Trim(host, "[]")), ".")
}

func portOf(u *url.URL) string {
	return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
}

func (h hosts) check(u *url.URL) error {
	name := plainName(u.Hostname())
	if u.Scheme != "http" && u.Scheme != "https" || name == "" {
		return fmt.Errorf("%.80q is no web address: begin it with http:// or https:// and a host", u.Redacted())
	}
	admits := func(entry string) bool {
		listed, port, err := net.SplitHostPort(strings.TrimSpace(entry))
		if err != nil {
			listed, port = strings.TrimSpace(entry), portOf(u)
		}
		domain, wild := strings.CutPrefix(plainName(listed), "*.")
		// An IPv6 address may end in a zone, which can be made to look like a domain.
		below := strings.HasSuffix(name, "."+domain) && !strings.ContainsAny(name, ":%")
		return port == portOf(u) && (wild && below || !wild && name == domain)
	}
	if !slices.ContainsFunc(h, admits) {
		return fmt.Errorf("flows may not contact %.200[1]s: ask the operator to start the phone's host with --http-allow %.200[1]s", u.Host)
	}
	return nil
}

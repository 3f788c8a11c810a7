package server

import (
	"net/http"

	"github.com/phonefleet/phonefleet/internal/web"
)

// withDashboard gives the dashboard its paths, and the API all others.
func (s *Server) withDashboard(options Options, api http.Handler) http.Handler {
	routes := http.NewServeMux()
	routes.Handle("/", api)
	routes.Handle("GET /{$}", http.RedirectHandler(web.Root, http.StatusFound))
	routes.Handle(web.Root, web.New(web.Options{
		Service: s.service, Access: s.access, Names: namesOf(options.Config), Rate: options.Config.APIRate,
		Secret: options.SecretsKey, TemporalUI: options.workflowPages(), TraceUI: options.Config.TraceURL,
	}))
	return routes
}

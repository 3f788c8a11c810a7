package server

import (
	"net/http"
	"os"

	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/internal/mcp"
	"github.com/phonefleet/phonefleet/internal/origin"
)

func (s *Server) mcpHandler(settings config.Config) http.Handler {
	return mcp.Handler(mcp.Options{Service: s.service, Access: s.access, Control: settings.MCPControl, Dangerous: settings.MCPDangerous})
}

// namesOf returns those in fleetd's own certificate.
func namesOf(settings config.Config) origin.Names {
	machine, _ := os.Hostname() // without one, the others remain
	return append(origin.Names{machine}, settings.Advertise...)
}

package embedded

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"reflect"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/temporalio/ui-server/v2/server"
	"github.com/temporalio/ui-server/v2/server/config"
	"github.com/temporalio/ui-server/v2/server/server_options"

	"github.com/phonefleet/phonefleet/internal/pki"
	"github.com/phonefleet/phonefleet/internal/task"
)

// startUI returns once the UI listens. It has no login, so it stays on loopback.
func startUI(port int, frontend string) (stop func(), err error) {
	ui := server.NewServer(server_options.WithConfigProvider(&config.Config{
		TemporalGRPCAddress: frontend,
		EnableUI:            true,
		DefaultNamespace:    task.Namespace,
		HideLogs:            true,
		DisableNewsFetch:    true,                              // the pages would call their makers
		CORS:                config.CORS{CookieInsecure: true}, // or cancel and terminate fail over plain HTTP
		// A reset or hand-started workflow may not touch a phone, so do not offer them.
		WorkflowResetDisabled: true,
		StartWorkflowDisabled: true,
	}))
	// The UI's own listener answers to any Host header, and it offers no way to its handler but this.
	inner := reflect.ValueOf(ui).Elem().FieldByName("httpServer")
	if !inner.IsValid() || inner.Type() != reflect.TypeFor[*echo.Echo]() {
		return nil, errors.New("this release of the Temporal UI cannot be guarded; build fleetd with the one in go.mod")
	}
	listener, err := net.Listen("tcp", address(port))
	if err != nil {
		return nil, fmt.Errorf("starting the Temporal UI: %w", err)
	}
	guarded := &http.Server{Handler: localOnly((*echo.Echo)(inner.UnsafePointer())), ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = guarded.Serve(listener) }()
	return func() { _ = guarded.Close() }, nil
}

// localOnly keeps out pages from elsewhere, also one whose name has been pointed at loopback.
func localOnly(ui http.Handler) http.Handler {
	sameOrigin := http.NewCrossOriginProtection().Handler(ui)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !pki.IsLoopback((&url.URL{Host: r.Host}).Hostname()) {
			http.Error(w, "the Temporal UI has no login, so it answers only as localhost or 127.0.0.1; use an SSH tunnel", http.StatusForbidden)
			return
		}
		sameOrigin.ServeHTTP(w, r)
	})
}

package embedded

import (
	"fmt"
	"net"
	"time"

	"github.com/temporalio/ui-server/v2/server"
	"github.com/temporalio/ui-server/v2/server/config"
	"github.com/temporalio/ui-server/v2/server/server_options"

	"github.com/phonefleet/phonefleet/internal/task"
)

// startUI returns once the UI listens. It has no login, so it stays on loopback.
func startUI(port int, frontend string) (stop func(), err error) {
	ui := server.NewServer(server_options.WithConfigProvider(&config.Config{
		Host:                loopback,
		Port:                port,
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
	failed := make(chan error, 1)
	go func() { failed <- ui.Start() }()
	for {
		if conn, err := net.Dial("tcp", address(port)); err == nil {
			return ui.Stop, conn.Close()
		}
		select {
		case err := <-failed:
			return nil, fmt.Errorf("starting the Temporal UI: %w", err)
		case <-time.After(5 * time.Millisecond):
		}
	}
}

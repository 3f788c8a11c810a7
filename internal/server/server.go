// Package server puts fleetd together on a running Temporal and NATS: the
// task lifecycle, the workflow worker and the HTTP API.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/phonefleet/phonefleet/activities"
	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/api"
	"github.com/phonefleet/phonefleet/internal/backup"
	"github.com/phonefleet/phonefleet/internal/cluster"
	"github.com/phonefleet/phonefleet/internal/connect"
	"github.com/phonefleet/phonefleet/internal/deciding"
	"github.com/phonefleet/phonefleet/internal/lifecycle"
	"github.com/phonefleet/phonefleet/internal/running"
	"github.com/phonefleet/phonefleet/internal/secrets"
	"github.com/phonefleet/phonefleet/internal/service"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/telemetry"
	"github.com/phonefleet/phonefleet/internal/triggering"
	"github.com/phonefleet/phonefleet/internal/webhook"
	"github.com/phonefleet/phonefleet/internal/wire"
	"github.com/phonefleet/phonefleet/internal/wiring"
	"github.com/phonefleet/phonefleet/workflows"
)

const (
	defaultMaxSteps      = 30
	defaultMaxModelCalls = 200
	runStretch           = 10 * time.Minute
	defaultWithin        = 5 * time.Second
	// cachedWorkflows has room for the running tasks. One that waited in a long queue is replayed, which costs less than keeping it.
	cachedWorkflows = 2000
	workflowPollers = 8
)

// Options say what to serve, and on what.
type Options struct {
	Config config.Config
	Token  string
	// Backends are fleetd's own, and Shared what hosts are told.
	Backends, Shared wire.Backends
	// Doors are those of the embedded backends, or nil.
	Doors *access.Doors
	// Clusters are the external backends, and Servers lists the URL of each fleetd. Either may be nil.
	Clusters *cluster.External
	Servers  func() []string
	// Address and Pin go into tokens.
	Address, Pin string
	SecretsKey   string
	Agent        *deciding.Agent
	Webhook      *webhook.Hook // may be nil
	// TemporalUI is the address of that UI.
	TemporalUI string
	// NoTriggers keeps enabled flows and schedules from starting work.
	NoTriggers bool
}

// A Server is running until it is closed.
type Server struct {
	backends   *connect.Backends
	tasks      *lifecycle.Tasks
	vault      *secrets.Vault
	service    *service.Service
	access     *service.Access
	health     *service.Health
	closeDoors context.CancelFunc
	worker     worker.Worker
	// firings has a queue of its own, where they wait while no server is to start them.
	firings worker.Worker
	http    *http.Server
	// loops each stop what whileLeading started.
	loops []func()
}

// Start returns once stored tasks are running again.
func Start(ctx context.Context, options Options) (_ *Server, err error) {
	s := &Server{}
	if s.backends, err = connect.Dial(ctx, func(context.Context) (wire.Backends, error) { return options.Clusters.Own(options.Backends), nil }); err != nil {
		return nil, err
	}
	if err := backup.CheckFinished(ctx, s.backends.NATS); err != nil {
		s.backends.Close()
		return nil, err
	}
	if s.tasks, err = lifecycle.Open(ctx, s.backends.NATS, s.backends.Temporal, options.Config.Grace); err != nil {
		s.backends.Close()
		return nil, err
	}
	if s.vault, err = secrets.NewVault(s.tasks.Store, options.SecretsKey); err == nil {
		err = s.vault.Serve(s.backends.NATS, s.tasks.Pool)
	}
	if err == nil {
		err = s.openService(ctx, options)
	}
	if err == nil {
		err = s.openUpkeep(ctx, options)
	}
	if err == nil {
		err = s.openDoors(ctx, options)
	}
	if err == nil {
		err = s.watchHealth(options)
	}
	if err != nil {
		s.tasks.Close()
		s.backends.Close()
		return nil, err
	}
	worker.SetStickyWorkflowCacheSize(cachedWorkflows)
	s.worker = worker.New(s.backends.Temporal, task.ServerQueue, worker.Options{
		// This kind keeps pollers apart for new workflows. With the plain kind, those starve while running ones have a backlog.
		WorkflowTaskPollerBehavior: worker.NewPollerBehaviorAutoscaling(worker.PollerBehaviorAutoscalingOptions{
			InitialNumberOfPollers: workflowPollers, MinimumNumberOfPollers: workflowPollers, MaximumNumberOfPollers: workflowPollers,
		}),
		MaxConcurrentActivityTaskPollers: 4,
		// After a restart, each open workflow waits this long for the worker that is gone.
		StickyScheduleToStartTimeout: 2 * time.Second,
		MaxHeartbeatThrottleInterval: time.Second,
	})
	workflows.Register(s.worker)
	activities.RegisterRuns(s.worker, s.service.Runs)
	activities.RegisterServer(s.worker, wiring.Server{Tasks: s.tasks, Agent: options.Agent, Triggers: s.service.Triggers, Webhook: options.Webhook, ApprovalTimeout: options.Config.ApprovalTimeout})
	s.http = newHTTP(s.withDashboard(options, s.handler(options)))
	s.firings = worker.New(s.backends.Temporal, task.ScheduleQueue, worker.Options{StickyScheduleToStartTimeout: 2 * time.Second})
	workflows.RegisterSchedules(s.firings)
	activities.RegisterSchedules(s.firings, s.service.Fire, options.Webhook)
	if !options.NoTriggers {
		if err := s.firings.Start(); err != nil {
			s.Close()
			return nil, fmt.Errorf("starting the schedules' worker: %w", err)
		}
		if err := s.service.Triggers.Start(ctx); err != nil {
			s.Close()
			return nil, fmt.Errorf("starting the flows' triggers: %w", err)
		}
	}
	if err := s.worker.Start(); err != nil {
		s.Close()
		return nil, fmt.Errorf("starting the workflow worker: %w", err)
	}
	s.startUpkeep(options)
	return s, nil
}

// Tasks returns the server's tasks.
func (s *Server) Tasks() *lifecycle.Tasks { return s.tasks }

// Runs returns the server's regression runs.
func (s *Server) Runs() *running.Runs { return s.service.Runs }

// Serve answers the API in the background.
func (s *Server) Serve(listener net.Listener) { serve(s.http, listener) }

func newHTTP(handler http.Handler) *http.Server {
	return &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		MaxHeaderBytes: 256 << 10,
		ErrorLog:       slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug), // strangers' failed handshakes must not fill the log
	}
}

func serve(port *http.Server, listener net.Listener) {
	go func() {
		if err := port.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			slog.Error("the API has stopped", "error", err)
		}
	}()
}

func (s *Server) openService(ctx context.Context, options Options) (err error) {
	s.service = &service.Service{
		Tasks:     s.tasks,
		NATS:      s.backends.NATS,
		Agent:     options.Agent,
		Vault:     s.vault,
		StartedAt: time.Now(),
		Defaults: task.Spec{
			Provider:      options.Agent.Providers.Default,
			MaxModelCalls: defaultMaxModelCalls,
			MaxSteps:      defaultMaxSteps,
			Within:        task.Duration(defaultWithin),
			Timeout:       task.Duration(options.Config.TaskTimeout),
			QueueTimeout:  task.Duration(options.Config.QueueTimeout),
		},
	}
	if s.service.Runs, err = running.Open(ctx, running.Options{
		Store: s.tasks.Store, Attempts: s.tasks, Pool: s.tasks.Pool, Temporal: s.backends.Temporal, Queue: task.ServerQueue, Stretch: runStretch,
		Webhook: options.Webhook, TemporalUI: options.workflowPages(), TraceUI: options.Config.TraceURL,
	}); err != nil {
		return err
	}
	s.service.Triggers, err = triggering.Open(ctx, triggering.Options{Tasks: s.tasks, Temporal: s.backends.Temporal, NATS: s.backends.NATS, Submit: s.service.SubmitAs})
	return err
}

func (s *Server) handler(options Options) http.Handler {
	return api.New(api.Options{
		Access:  s.access,
		Rate:    options.Config.APIRate,
		Metrics: telemetry.MetricsHandler(poolGauges{s.tasks.Pool}, healthGauges{s.health}, storageGauges{s.service.Upkeep}),
		Ready:   s.ready,
		Service: s.service,
		Names:   namesOf(options.Config),
		MCP:     s.mcpHandler(options.Config),
		Health:  s.health,
	})
}

func (s *Server) ready(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	if err := s.backends.NATS.FlushWithContext(ctx); err != nil {
		return fmt.Errorf("NATS does not answer: %w", err)
	}
	if _, err := s.backends.Temporal.CheckHealth(ctx, &client.CheckHealthRequest{}); err != nil {
		return fmt.Errorf("the Temporal server does not answer: %w", err)
	}
	return nil
}

// Close stops serving. Open tasks go on at the next start.
func (s *Server) Close() {
	_ = s.http.Close() // clients of streams reconnect
	for _, stop := range s.loops {
		stop()
	}
	s.firings.Stop()
	s.worker.Stop()
	s.closeDoors()
	s.service.Triggers.Close()
	s.service.Runs.Close()
	s.tasks.Close()
	s.backends.Close()
}

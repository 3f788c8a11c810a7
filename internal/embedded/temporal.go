// Package embedded runs the Temporal server and its UI inside fleetd. It takes
// minutes to compile, so nothing but cmd/fleetd may import it.
package embedded

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"

	"go.temporal.io/server/common/authorization"
	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/temporal"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/pki"
)

const (
	loopback    = "127.0.0.1"
	clusterName = "active"
	storeName   = "sqlite"
)

// Options say where the server keeps its data and listens. Port 0 picks a free one.
type Options struct {
	Database string
	Port     int
	UIPort   int
	// IP, TLS and Doors are the frontend's. All else listens on loopback.
	IP    string
	TLS   *tls.Config // may be nil on loopback
	Doors *access.Doors
}

// Temporal is a running Temporal server with its UI.
type Temporal struct {
	Port int    // of the frontend
	UI   string // a URL

	server temporal.Server
	logger *logger
	stopUI func()
}

// Start creates or opens the database and starts the server.
func Start(options Options) (*Temporal, error) {
	if options.TLS == nil && !pki.IsLoopback(options.IP) {
		return nil, fmt.Errorf("the Temporal frontend would serve the network at %q without TLS", options.IP)
	}
	database, err := prepareDatabase(options.Database)
	if err != nil {
		return nil, err
	}
	free, err := freePorts(6)
	if err != nil {
		return nil, err
	}
	ports := map[primitives.ServiceName]int{
		primitives.FrontendService:         cmp.Or(options.Port, free[0]),
		primitives.InternalFrontendService: free[1],
		primitives.HistoryService:          free[2],
		primitives.MatchingService:         free[3],
		primitives.WorkerService:           free[4],
	}
	t := &Temporal{Port: ports[primitives.FrontendService], logger: &logger{}}
	if t.server, err = newServer(database, ports, options, t.logger); err == nil {
		err = t.server.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("starting Temporal: %w", err)
	}
	t.logger.running.Store(true)
	uiPort := cmp.Or(options.UIPort, free[5])
	t.UI = "http://" + address(uiPort)
	if t.stopUI, err = startUI(uiPort, address(ports[primitives.InternalFrontendService])); err != nil {
		return nil, errors.Join(err, t.server.Stop())
	}
	return t, nil
}

// Stop shuts the UI and the server down.
func (t *Temporal) Stop() error {
	t.logger.running.Store(false)
	t.stopUI()
	return t.server.Stop()
}

func newServer(database *config.SQL, ports map[primitives.ServiceName]int, options Options, logger *logger) (temporal.Server, error) {
	settings := &config.Config{
		Global: config.Global{Membership: config.Membership{BroadcastAddress: loopback}},
		Persistence: config.Persistence{
			DefaultStore:     storeName,
			VisibilityStore:  storeName,
			NumHistoryShards: 1,
			DataStores:       map[string]config.DataStore{storeName: {SQL: database}},
		},
		ClusterMetadata: &cluster.Config{
			FailoverVersionIncrement: 10,
			MasterClusterName:        clusterName,
			CurrentClusterName:       clusterName,
			ClusterInformation: map[string]cluster.ClusterInformation{
				clusterName: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: address(ports[primitives.InternalFrontendService])},
			},
		},
		Services: map[string]config.Service{},
	}
	var names []string
	hosts := map[primitives.ServiceName]static.Hosts{}
	for service, port := range ports {
		names = append(names, string(service))
		hosts[service] = static.SingleLocalHost(address(port))
		settings.Services[string(service)] = config.Service{RPC: config.RPC{GRPCPort: port, BindOnIP: loopback}}
	}
	settings.Services[string(primitives.FrontendService)] = config.Service{RPC: config.RPC{GRPCPort: ports[primitives.FrontendService], BindOnIP: options.IP}}
	guard := doorman{options.Doors}

	// The variable is meant for our tracer, which has read it by now. The
	// server would obey it too, and export a span for each of its own calls.
	if err := os.Unsetenv("OTEL_TRACES_EXPORTER"); err != nil {
		return nil, err
	}
	return temporal.NewServer(
		temporal.WithConfig(settings),
		temporal.ForServices(names),
		temporal.WithStaticHosts(hosts),
		temporal.WithLogger(logger),
		temporal.WithAuthorizer(guard),
		temporal.WithClaimMapper(func(*config.Config) authorization.ClaimMapper { return guard }),
		temporal.WithChainedFrontendGrpcInterceptors(guard.escort),
		temporal.WithTLSConfigFactory(frontendTLS{options.TLS}),
		temporal.WithDynamicConfigClient(tuning()),
	)
}

func tuning() dynamicconfig.StaticClient {
	return dynamicconfig.StaticClient{
		// By default the server reports its version to its makers every day.
		dynamicconfig.EnableServerVersionCheck.Key(): false,
		// At the default of 20, every activity waits 50 ms for its turn.
		dynamicconfig.TransferProcessorMaxPollRPS.Key(): 1000,
		// Each phone has a queue with one poller, so more partitions only cost memory.
		dynamicconfig.MatchingNumTaskqueueReadPartitions.Key():  1,
		dynamicconfig.MatchingNumTaskqueueWritePartitions.Key(): 1,
		// The default of 128,000 keeps each queued task in memory, and each ended one for an hour.
		dynamicconfig.HistoryCacheHostLevelMaxSize.Key(): 4000,
		// The cap on open long polls. Past it, phones silently get no work.
		dynamicconfig.FrontendMaxConcurrentLongRunningRequestsPerInstance.Key(): 10_000,
	}
}

func address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }

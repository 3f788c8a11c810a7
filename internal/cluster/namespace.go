package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/operatorservice/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/phonefleet/phonefleet/internal/connect"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const (
	historyRetention = 30 * 24 * time.Hour
	// startPatience lets the clusters boot beside fleetd.
	startPatience = 30 * time.Second
	// cachePatience outlasts Temporal's caches of namespaces and search attributes.
	cachePatience = 90 * time.Second

	identityPrefix = "fleetd/"
)

// PrepareTemporal makes sure that the namespace is there, has the search attributes and serves
// no other fleet. It creates what is missing if it may, and returns the namespace's id.
func (x *External) PrepareTemporal(ctx context.Context, secretsKey string) (id string, err error) {
	machine, _ := os.Hostname()
	fleet := identityPrefix + fingerprint(secretsKey)[:8] + "/"
	x.Identity = fmt.Sprintf("%s%d@%s", fleet, os.Getpid(), machine)
	n := namespace{name: x.settings.TemporalNamespace}
	if err := persist(ctx, "Temporal", startPatience, func() (err error) {
		n.Client, err = connect.DialTemporal(ctx, x.Own(wire.Backends{}))
		return explain(err, "temporal")
	}); err != nil {
		return "", err
	}
	defer n.Close()
	err = persist(ctx, "the Temporal namespace", cachePatience, func() (err error) {
		if id, err = n.ensure(ctx); err == nil {
			err = n.ensureAttributes(ctx)
		}
		return explain(err, "temporal")
	})
	if err == nil && len(x.settings.NATSURL) == 0 && !x.settings.ReplaceKeys {
		err = n.checkUnshared(ctx, fleet)
	}
	return id, err
}

type namespace struct {
	client.Client
	name string
}

func forbidden(err error) bool {
	return is[*serviceerror.PermissionDenied](err) || is[*serviceerror.Unimplemented](err) || is[*serviceerror.InvalidArgument](err)
}

func (n namespace) ensure(ctx context.Context) (id string, _ error) {
	describe := &workflowservice.DescribeNamespaceRequest{Namespace: n.name}
	described, err := n.WorkflowService().DescribeNamespace(ctx, describe)
	if !is[*serviceerror.NamespaceNotFound](err) {
		return described.GetNamespaceInfo().GetId(), err
	}
	_, err = n.WorkflowService().RegisterNamespace(ctx, &workflowservice.RegisterNamespaceRequest{
		Namespace: n.name, Description: "Phonefleet", WorkflowExecutionRetentionPeriod: durationpb.New(historyRetention),
	})
	if forbidden(err) {
		return "", wire.Invalid("Temporal has no namespace %q, and fleetd may not create it (%v); check temporal_namespace, "+
			"or have the cluster's owner run `temporal operator namespace create --namespace %[1]s --retention 30d`", n.name, err)
	} else if err != nil && !is[*serviceerror.NamespaceAlreadyExists](err) {
		return "", err
	}
	slog.Info("created the Temporal namespace", "namespace", n.name)
	described, err = n.WorkflowService().DescribeNamespace(ctx, describe)
	return described.GetNamespaceInfo().GetId(), err
}

// ensureAttributes tries each in a search, since a cluster may keep its operator service to itself.
func (n namespace) ensureAttributes(ctx context.Context) error {
	missing, flags := map[string]enums.IndexedValueType{}, ""
	for _, name := range []string{task.PhoneAttribute, task.RunAttribute, task.StatusAttribute} {
		_, err := n.CountWorkflow(ctx, &workflowservice.CountWorkflowExecutionsRequest{Query: name + ` = "none"`})
		if is[*serviceerror.InvalidArgument](err) {
			missing[name], flags = enums.INDEXED_VALUE_TYPE_KEYWORD, flags+" --name "+name+" --type Keyword"
		} else if err != nil {
			return err
		}
	}
	if len(missing) == 0 {
		return nil
	}
	listed, _ := n.OperatorService().ListSearchAttributes(ctx, &operatorservice.ListSearchAttributesRequest{Namespace: n.name}) // adding says why not
	for name, wanted := range missing {
		if has, ok := listed.GetCustomAttributes()[name]; ok && has != wanted {
			return wire.Invalid("the search attribute %s of the namespace %q is of type %s, and fleetd needs a Keyword; give the fleet a namespace of its own", name, n.name, has)
		}
	}
	_, err := n.OperatorService().AddSearchAttributes(ctx, &operatorservice.AddSearchAttributesRequest{Namespace: n.name, SearchAttributes: missing})
	if forbidden(err) {
		return wire.Invalid("the namespace %q lacks search attributes, and fleetd may not add them (%v); "+
			"have the cluster's owner run `temporal operator search-attribute create --namespace %[1]s%[3]s`", n.name, err, flags)
	} else if err != nil && !is[*serviceerror.AlreadyExists](err) {
		return err
	}
	return errors.New("its new search attributes are not in use yet")
}

// checkUnshared is for a fleetd with a NATS of its own. Another on the namespace would take its tasks and not know them.
func (n namespace) checkUnshared(ctx context.Context, fleet string) error {
	queue, _ := n.DescribeTaskQueue(ctx, task.ServerQueue, enums.TASK_QUEUE_TYPE_WORKFLOW) // a courtesy, which a cluster may refuse
	for _, poller := range queue.GetPollers() {
		if other := poller.GetIdentity(); strings.HasPrefix(other, identityPrefix) && !strings.HasPrefix(other, fleet) {
			return wire.Invalid("another fleet has used the namespace %q in the last minutes (%.100s); choose another temporal_namespace, "+
				"give both fleetd the same nats_url and keys, or pass --replace-keys if that one is gone", n.name, other)
		}
	}
	return nil
}

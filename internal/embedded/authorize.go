package embedded

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/server/common/authorization"
	"go.temporal.io/server/common/rpc/encryption"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A doorman guards the frontend. A host may poll its own phones' queues and answer what it got there.
type doorman struct{ doors *access.Doors }

func (d doorman) GetClaims(info *authorization.AuthInfo) (*authorization.Claims, error) {
	pass, ok := d.doors.Admit(strings.TrimPrefix(info.AuthToken, "Bearer "))
	switch {
	case !ok:
		return &authorization.Claims{}, nil // no role; an error would let strangers fill the log
	case pass.Host == "":
		return &authorization.Claims{Subject: "phonefleet", System: authorization.RoleAdmin, Extensions: pass}, nil
	default:
		return &authorization.Claims{Subject: pass.Host, Extensions: pass}, nil
	}
}

func passOf(claims *authorization.Claims) (pass access.Pass) {
	if claims != nil {
		pass, _ = claims.Extensions.(access.Pass)
	}
	return pass
}

func (d doorman) Authorize(ctx context.Context, claims *authorization.Claims, target *authorization.CallTarget) (authorization.Result, error) {
	if host := passOf(claims).Host; host != "" && d.hostMay(host, target) {
		return authorization.Result{Decision: authorization.DecisionAllow}, nil
	}
	// A host has no role, so this leaves it the health checks.
	return authorization.NewDefaultAuthorizer().Authorize(ctx, claims, target)
}

func (d doorman) hostMay(host string, target *authorization.CallTarget) bool {
	if target.Namespace != task.Namespace {
		return false
	}
	owns := func(queue string) bool { return strings.HasPrefix(queue, task.PhoneQueue(host, "")) }
	switch request := target.Request.(type) {
	case *workflowservice.DescribeNamespaceRequest:
		return request.GetId() == ""
	case *workflowservice.PollActivityTaskQueueRequest:
		return owns(request.GetTaskQueue().GetName()) && request.GetTaskQueue().GetKind() <= enums.TASK_QUEUE_KIND_NORMAL
	case *workflowservice.ShutdownWorkerRequest:
		return owns(request.GetTaskQueue()) && request.GetStickyTaskQueue() == ""
	case *workflowservice.RecordActivityTaskHeartbeatRequest:
		return d.sealedFor(host, request.GetTaskToken())
	case *workflowservice.RespondActivityTaskCompletedRequest:
		return d.sealedFor(host, request.GetTaskToken())
	case *workflowservice.RespondActivityTaskFailedRequest:
		return d.sealedFor(host, request.GetTaskToken())
	case *workflowservice.RespondActivityTaskCanceledRequest:
		return d.sealedFor(host, request.GetTaskToken())
	default:
		return false
	}
}

// sealField is a field number that Temporal's task tokens do not use, so Temporal skips the seal.
const sealField = 10_000

// seal signs a task token for a host. Temporal's own are unsigned and hold
// only ids and counters, so a host could make up that of any activity.
func (d doorman) seal(host string, token []byte) []byte {
	signature := hmac.New(sha256.New, []byte(d.doors.Key))
	signature.Write(append(protowire.AppendString(nil, host), token...))
	return protowire.AppendBytes(protowire.AppendTag(slices.Clone(token), sealField, protowire.BytesType), signature.Sum(nil))
}

func (d doorman) sealedFor(host string, sealed []byte) bool {
	size := len(sealed) - protowire.SizeTag(sealField) - protowire.SizeBytes(sha256.Size)
	return size > 0 && hmac.Equal(d.seal(host, sealed[:size]), sealed)
}

// escort ends a call, such as a long poll, when its pass is revoked, and seals the task that a host is given.
func (d doorman) escort(ctx context.Context, request any, _ *grpc.UnaryServerInfo, serve grpc.UnaryHandler) (any, error) {
	claims, _ := ctx.Value(authorization.MappedClaims).(*authorization.Claims)
	pass := passOf(claims)
	if pass.Valid == nil || pass.Valid.Done() == nil {
		return serve(ctx, request)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(pass.Valid, cancel)()
	response, err := serve(ctx, request)
	if polled, ok := response.(*workflowservice.PollActivityTaskQueueResponse); ok && pass.Host != "" && len(polled.GetTaskToken()) > 0 {
		polled.TaskToken = d.seal(pass.Host, polled.TaskToken)
	}
	return response, err
}

// frontendTLS secures the frontend alone. The other services stay on loopback.
type frontendTLS struct{ config *tls.Config }

func (f frontendTLS) GetFrontendServerConfig() (*tls.Config, error)          { return f.config, nil }
func (frontendTLS) GetFrontendClientConfig() (*tls.Config, error)            { return nil, nil }
func (frontendTLS) GetInternodeServerConfig() (*tls.Config, error)           { return nil, nil }
func (frontendTLS) GetInternodeClientConfig() (*tls.Config, error)           { return nil, nil }
func (frontendTLS) GetRemoteClusterClientConfig(string) (*tls.Config, error) { return nil, nil }

func (frontendTLS) GetExpiringCerts(time.Duration) (expiring, expired encryption.CertExpirationMap, _ error) {
	return nil, nil, nil
}

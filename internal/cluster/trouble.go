package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.temporal.io/api/serviceerror"
	"google.golang.org/grpc/codes"

	"github.com/phonefleet/phonefleet/internal/clock"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func is[T error](err error) bool {
	_, ok := errors.AsType[T](err)
	return ok
}

// persist tries until it succeeds, meets a refusal or runs out of patience.
func persist(ctx context.Context, what string, patience time.Duration, try func() error) error {
	for began, told := time.Now(), false; ; {
		err := try()
		if err == nil || is[*wire.Refusal](err) {
			return err
		}
		if time.Since(began) > patience {
			return fmt.Errorf("%s was not ready within %s: %w; check its address, and that it runs", what, patience, err)
		}
		if !told && time.Since(began) > 2*time.Second {
			slog.Warn("waiting for "+what, "error", err)
			told = true
		}
		if !clock.Pause(ctx, 250*time.Millisecond) {
			return ctx.Err()
		}
	}
}

// explain turns an error that waiting will not mend into a refusal that names the setting.
func explain(err error, backend string) error {
	if err == nil || is[*wire.Refusal](err) {
		return err
	}
	text := strings.ToLower(err.Error()) // gRPC keeps only the words of a failed handshake
	cause := err
	for errors.Unwrap(cause) != nil {
		cause = errors.Unwrap(cause)
	}
	switch code := serviceerror.ToStatus(cause).Code(); {
	case strings.Contains(text, "x509:"):
		return wire.Invalid("%v; point %s_ca at the CA that signed the cluster's certificate, and use a name that it holds", err, backend)
	case strings.Contains(text, "remote error: tls:"):
		return wire.Invalid("%v; the cluster wants a client certificate that it trusts, so check %[2]s_cert and %[2]s_key", err, backend)
	case strings.Contains(text, "does not look like a tls handshake"), errors.Is(err, nats.ErrSecureConnWanted):
		return wire.Invalid("%v; turn TLS on in the cluster, as it must be off loopback", err)
	case code == codes.Unauthenticated, code == codes.PermissionDenied:
		return wire.Invalid("%v; check temporal_namespace, and that temporal_api_key_file or temporal_cert may use it", err)
	case strings.Contains(text, "authorization violation"), errors.Is(err, nats.ErrAuthExpired):
		return wire.Invalid("%v; check nats_credentials", err)
	case errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return wire.Invalid("%v; turn JetStream on for the account of nats_credentials", err)
	case errors.Is(err, nats.ErrNoResponders), errors.Is(err, jetstream.ErrJetStreamNotEnabled):
		return fmt.Errorf("%w, so JetStream may be off", err)
	case strings.Contains(text, "replicas > 1 not supported"):
		return wire.Invalid("%v; leave nats_replicas out for a lone server", err)
	case strings.Contains(text, "no suitable peers"):
		return fmt.Errorf("%w, so fewer nodes than nats_replicas may be up", err)
	default:
		return err
	}
}

package hdc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
	"github.com/phonefleet/phonefleet/adapters/internal/statusline"
)

// A Command is one simple shell command. Both platforms have a POSIX shell, so they quote alike.
type Command = adb.Command

// Cmd builds a command from constant words, which appear in traces and errors,
// and arguments, which are quoted and appear in neither.
var Cmd = adb.Cmd

const (
	tracerName      = "github.com/phonefleet/phonefleet/adapters/harmony"
	connectingPause = 250 * time.Millisecond
)

// A Target is one phone, for as long as it stays connected.
type Target struct {
	client  Client
	key     string
	retired atomic.Bool
}

// Target returns the phone that the server lists under key.
func (c Client) Target(key string) *Target { return &Target{client: c, key: key} }

// Retire fails every later command, as whatever next has the key may be another phone.
func (t *Target) Retire() { t.retired.Store(true) }

// Shell runs commands in one round trip, each whatever came of the one before.
// They may take extra time beyond the client's timeout.
func (t *Target) Shell(ctx context.Context, extra time.Duration, commands ...Command) (Result, error) {
	names, lines := make([]string, len(commands)), make([]string, len(commands))
	for i, command := range commands {
		names[i], lines[i] = command.Name(), command.Line()
	}
	line := "shell " + strings.Join(lines, " ; ")
	if strings.ContainsRune(line, 0) {
		return Result{}, fmt.Errorf("%w: a shell command cannot hold a NUL character", adapters.ErrUnsupported)
	}
	return t.call(ctx, "shell "+strings.Join(names, "; "), line, t.client.Timeout+extra, func(ctx context.Context) (Result, error) {
		result, err := t.send(ctx, line)
		if err == nil && len(result.Output) == 0 {
			// A phone that was lost in mid-command looks just the same.
			if entries, listErr := t.client.List(ctx); listErr != nil || !isConnected(entries, t.key) {
				return result, errLinkLost
			}
		}
		return result, err
	})
}

// Script runs a line that statusline.Wrap has made, for up to limit.
func (t *Target) Script(ctx context.Context, wrapped string, limit time.Duration) (Result, error) {
	line := "shell " + wrapped
	return t.call(ctx, "shell script", line, limit, func(ctx context.Context) (Result, error) {
		result, err := t.client.exchange(ctx, t.key, line, MaxOutput)
		// Whatever a finished line printed is its own, however much it looks like a message of hdc.
		if _, finished := statusline.Parse(result.Output); finished && err == nil {
			return result, nil
		}
		if judged, failure := judge(result); failure != nil {
			return judged, failure
		}
		return result, unreachable(ctx, cmp.Or(err, statusline.ErrCutShort))
	})
}

// Reboot orders a restart, which has no success text.
func (t *Target) Reboot(ctx context.Context) (Result, error) {
	const line = "target boot"
	return t.call(ctx, line, line, t.client.Timeout, func(ctx context.Context) (Result, error) {
		result, err := t.send(ctx, line)
		if errors.Is(err, errLinkLost) {
			return result, nil
		}
		return result, err
	})
}

func (t *Target) send(ctx context.Context, line string) (Result, error) {
	result, err := t.client.exchange(ctx, t.key, line, MaxOutput)
	// A server that refuses may also reset the connection.
	if judged, failure := judge(result); failure != nil {
		return judged, failure
	}
	if err != nil {
		return result, unreachable(ctx, err)
	}
	return result, nil
}

// call gives one command its deadline, span and transcript. name holds no arguments.
func (t *Target) call(ctx context.Context, name, line string, limit time.Duration, try func(context.Context) (Result, error)) (Result, error) {
	if t.retired.Load() {
		return Result{}, errGone
	}
	ctx, cancel := withDeadline(ctx, limit)
	defer cancel()
	ctx, endSpan := t.startSpan(ctx, "hdc "+name)
	result, err := try(ctx)
	for errors.Is(err, errConnecting) && !result.Sent && Pause(ctx, connectingPause) == nil {
		result, err = try(ctx)
	}
	if err != nil && errors.Is(ctx.Err(), context.Canceled) {
		err = ctx.Err()
	}
	endSpan(err != nil)
	adapters.Transcribe(ctx, adapters.Exchange{Command: "hdc " + line, Output: result.Output, Err: err})
	return result, err
}

// startSpan only extends a trace, so that routine probes do not each start one.
// A span holds no arguments, output or error text, as any may contain a secret.
func (t *Target) startSpan(ctx context.Context, name string) (_ context.Context, end func(failed bool)) {
	if !trace.SpanContextFromContext(ctx).IsValid() {
		return ctx, func(bool) {}
	}
	ctx, span := otel.Tracer(tracerName).Start(ctx, name,
		trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(attribute.String("hdc.key", t.key)))
	return ctx, func(failed bool) {
		if failed {
			span.SetStatus(codes.Error, "the command failed")
		}
		span.End()
	}
}

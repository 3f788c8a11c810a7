package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/phonefleet/phonefleet/adapters"
)

// The retry policy is that of TypeSafe's own SDKs.
const (
	maxAttempts = 3
	firstDelay  = 500 * time.Millisecond
	longestHint = time.Minute
)

const tracerName = "github.com/phonefleet/phonefleet/adapters"

// An Attempt makes one request, spending at most screenBytes on the screen. It
// returns the model and tokens that the reply names, even if the reply is of no use.
type Attempt func(ctx context.Context, screenBytes int) (adapters.Usage, error)

// Call repeats attempt while that can help. Its error is the context's or an
// *adapters.ProviderError, and the Usage counts what was spent either way.
func (c *Client) Call(ctx context.Context, operation string, attempt Attempt) (adapters.Usage, error) {
	var total adapters.Usage
	screenBytes := maxScreenBytes
	for {
		if err := c.waitForTurn(ctx); err != nil {
			return total, err
		}
		used, failed := c.once(ctx, operation, screenBytes, attempt)
		total.Model = cmp.Or(used.Model, total.Model)
		total.InputTokens += used.InputTokens
		total.OutputTokens += used.OutputTokens
		total.Latency += used.Latency
		total.Requests++
		switch {
		case failed == nil:
			return total, nil
		case ctx.Err() != nil:
			return total, ctx.Err()
		case failed.retry == never || total.Requests == maxAttempts:
			return total, c.report(failed, total.Requests)
		case failed.retry == smaller:
			screenBytes /= 4
		case failed.retry == later:
			pause := delay(total.Requests, failed.header, time.Now())
			if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < pause {
				return total, c.report(failed, total.Requests)
			}
			select {
			case <-ctx.Done():
			case <-time.After(pause):
			}
		}
	}
}

// CheckKey asks for the list of models at path. A server that has no such list passes.
func (c *Client) CheckKey(ctx context.Context, path string) error {
	_, err := c.Call(ctx, "check_key", func(ctx context.Context, _ int) (adapters.Usage, error) {
		_, err := c.Send(ctx, http.MethodGet, path, nil)
		if failed, ok := errors.AsType[*failure](err); ok && failed.noList {
			err = nil
		}
		return adapters.Usage{}, err
	})
	return err
}

func (c *Client) waitForTurn(ctx context.Context) error {
	if ctx.Err() == nil && c.config.Wait != nil && c.config.Wait(ctx) != nil && ctx.Err() == nil {
		return c.report(&failure{reason: rateLimited, text: "was not asked, as the fleet's own rate limit left no turn in time; raise that limit or run fewer tasks at once"}, 0)
	}
	return ctx.Err()
}

func (c *Client) once(ctx context.Context, operation string, screenBytes int, attempt Attempt) (adapters.Usage, *failure) {
	// Without a span in ctx this provider records nothing, so no trace starts here.
	ctx, span := trace.SpanFromContext(ctx).TracerProvider().Tracer(tracerName).Start(ctx, c.config.Provider+" "+operation,
		trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(attribute.String("gen_ai.provider.name", c.config.Provider), attribute.String("server.address", c.Host())))
	defer span.End()
	ctx, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()

	began := time.Now()
	used, err := attempt(ctx, screenBytes)
	used = adapters.Usage{Model: c.identifier(used.Model), InputTokens: max(used.InputTokens, 0), OutputTokens: max(used.OutputTokens, 0), Latency: time.Since(began)}
	span.SetAttributes(attribute.String("gen_ai.response.model", used.Model),
		attribute.Int("gen_ai.usage.input_tokens", used.InputTokens), attribute.Int("gen_ai.usage.output_tokens", used.OutputTokens))
	if err == nil {
		return used, nil
	}
	failed, ours := errors.AsType[*failure](err)
	switch {
	case ctx.Err() != nil && (!ours || failed.status == 0):
		failed = &failure{reason: timedOut, retry: later, text: fmt.Sprintf("did not answer within %s; raise the timeout or use a faster model", c.config.Timeout)}
	case !ours: // a decoder's error, which may quote the reply
		failed = malformed("is not the JSON of this API")
	}
	span.SetStatus(codes.Error, failed.reason)
	return used, failed
}

// delay is the pause after the given number of attempts: the server's hint, or else a doubling one.
func delay(attempts int, header http.Header, now time.Time) time.Duration {
	seconds := -1.0
	if milliseconds, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		seconds = milliseconds / 1000
	} else if given, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil {
		seconds = given
	} else if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		seconds = max(date.Sub(now).Seconds(), 0)
	}
	if seconds >= 0 && seconds <= longestHint.Seconds() {
		return time.Duration(seconds * float64(time.Second))
	}
	full := firstDelay << (attempts - 1)
	return full - rand.N(full/4)
}

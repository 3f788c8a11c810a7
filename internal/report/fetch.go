package report

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const (
	concurrency    = 8
	requestTimeout = 30 * time.Second
	slowestRate    = 100 << 10   // bytes a second
	maxUnanswered  = concurrency // requests in a row, after which the server counts as gone
)

// A fetcher stops asking a server that has stopped answering, so that an outage costs one timeout and not thousands.
type fetcher struct {
	source Source

	mu         sync.Mutex
	unanswered int
	gone       error
}

func (f *fetcher) ask(ctx context.Context, timeout time.Duration, request func(context.Context) error) error {
	f.mu.Lock()
	err := f.gone
	f.mu.Unlock()
	if err != nil {
		return err
	}
	if ctx.Err() != nil {
		return errors.New("the report was interrupted before this was fetched")
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err = request(ctx)

	f.mu.Lock()
	defer f.mu.Unlock()
	refusal, refused := errors.AsType[*wire.Refusal](err)
	if _, onDisk := errors.AsType[*fs.PathError](err); err == nil || onDisk || refused && refusal.Status <= http.StatusInternalServerError {
		f.unanswered = 0
	} else if f.unanswered++; f.unanswered >= maxUnanswered {
		f.gone = fmt.Errorf("the server stopped answering: %w", err)
	}
	return err
}

func fetch[T any](ctx context.Context, f *fetcher, id string, get func(context.Context, string) (T, error)) (got T, err error) {
	err = f.ask(ctx, requestTimeout, func(ctx context.Context) (err error) {
		got, err = get(ctx, id)
		return err
	})
	return got, err
}

func (f *fetcher) task(ctx context.Context, id string) (task.Task, error) {
	return fetch(ctx, f, id, f.source.Task)
}

func (f *fetcher) artifacts(ctx context.Context, id string) ([]task.Artifact, error) {
	return fetch(ctx, f, id, f.source.Artifacts)
}

func (f *fetcher) events(ctx context.Context, id string) ([]task.Event, error) {
	return fetch(ctx, f, id, func(ctx context.Context, id string) ([]task.Event, error) { return f.source.Events(ctx, id, 0) })
}

func (f *fetcher) download(ctx context.Context, id string, artifact task.Artifact, to *folder, name string) error {
	if to.reserved.Add(artifact.Bytes) > maxBytes {
		to.reserved.Add(-artifact.Bytes)
		return fmt.Errorf("a report holds at most %d GiB of evidence", maxBytes>>30)
	}
	return f.ask(ctx, requestTimeout+time.Duration(artifact.Bytes/slowestRate)*time.Second, func(ctx context.Context) error {
		content, err := f.source.Artifact(ctx, id, artifact.Name)
		if err != nil {
			return err
		}
		defer func() { _ = content.Close() }()
		return to.write(name, content)
	})
}

func inParallel(indexes []int, do func(int) error) error {
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(concurrency)
	for _, i := range indexes {
		if failed.Err() == nil {
			group.Go(func() error { return do(i) })
		}
	}
	return group.Wait()
}

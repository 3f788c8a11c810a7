package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const (
	// outageLimit is how long a watch waits for a fleetd that went away.
	outageLimit    = 5 * time.Minute
	reconnectDelay = 250 * time.Millisecond
	maxUpdateBytes = 512 << 20 // a flow's variables, escaped
)

// A Watch follows one task. It delivers each event once, also across calls of Wait.
type Watch struct {
	Client *Client
	ID     string
	// After is the seq of the last event that was delivered.
	After    int
	OnUpdate func(wire.Update)
	// OnOutage is told when fleetd goes away. The watch then keeps trying.
	OnOutage func(error)
	// Accepted says that fleetd is known to have the task, so its absence is an outage from the start.
	Accepted bool

	awaySince time.Time
}

// Wait returns the task once it has ended.
func (w *Watch) Wait(ctx context.Context) (task.Task, error) {
	for {
		ended, err := w.stream(ctx)
		refusal, refused := errors.AsType[*wire.Refusal](err)
		switch {
		case err == nil:
			return ended, nil
		case ctx.Err() != nil:
			return ended, ctx.Err()
		case !w.Accepted, refused && refusal.Status < http.StatusInternalServerError:
			return ended, err
		case w.awaySince.IsZero():
			w.awaySince = time.Now()
			w.OnOutage(err)
		case time.Since(w.awaySince) > outageLimit:
			return ended, fmt.Errorf("%w. The task goes on when fleetd is back; follow it with `fleetctl watch %s`", err, w.ID)
		}
		select {
		case <-ctx.Done():
		case <-time.After(reconnectDelay):
		}
	}
}

func (w *Watch) stream(ctx context.Context) (task.Task, error) {
	body, err := w.Client.open(ctx, request{method: http.MethodGet, path: taskPath(w.ID, "/watch"), query: url.Values{"after": {strconv.Itoa(w.After)}}})
	if err != nil {
		return task.Task{}, err
	}
	defer func() { _ = body.Close() }()
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxUpdateBytes)
	for lines.Scan() {
		var update wire.Update
		data, isData := bytes.CutPrefix(lines.Bytes(), []byte("data: "))
		if !isData {
			continue
		}
		if json.Unmarshal(data, &update) != nil {
			break // cut off in mid-line
		}
		w.Accepted, w.awaySince = true, time.Time{}
		if update.Event != nil {
			w.After = update.Event.Seq
		}
		w.OnUpdate(update)
		if update.Task != nil && update.Task.Status.Final() {
			return *update.Task, nil
		}
	}
	return task.Task{}, fmt.Errorf("%w: the connection broke", ErrUnreachable)
}

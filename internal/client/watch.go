package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/phonefleet/phonefleet/internal/clock"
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
	Client   *Client
	ID       string
	OnUpdate func(wire.Update)
	// OnOutage is told when fleetd goes away. The watch then keeps trying.
	OnOutage func(error)
	// Accepted says that fleetd is known to have the task, so its absence is an outage from the start.
	Accepted bool

	after int // the seq of the last event that was delivered
}

// Wait returns the task once it has ended.
func (w *Watch) Wait(ctx context.Context) (ended task.Task, err error) {
	link := link{id: w.ID, onOutage: w.OnOutage, accepted: w.Accepted}
	err = link.keep(ctx, func() error {
		watch := request{method: http.MethodGet, path: taskPath(w.ID, "/watch"), query: url.Values{"after": {strconv.Itoa(w.after)}}}
		return stream(ctx, w.Client, watch, func(update wire.Update) (last bool) {
			link.heard()
			if w.Accepted = true; update.Event != nil {
				w.after = update.Event.Seq
			}
			w.OnUpdate(update)
			if update.Task != nil && update.Task.Status.Final() {
				ended = *update.Task
			}
			return ended.Status.Final()
		})
	})
	return ended, err
}

// A link reconnects the stream of a task or run that fleetd is known to have.
type link struct {
	id        string
	onOutage  func(error)
	accepted  bool
	awaySince time.Time
}

func (l *link) heard() { l.accepted, l.awaySince = true, time.Time{} }

func (l *link) keep(ctx context.Context, connect func() error) error {
	for {
		err := connect()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case !l.accepted, Refused(err):
			return err
		case l.awaySince.IsZero():
			if l.awaySince = time.Now(); l.onOutage != nil {
				l.onOutage(err)
			}
		case time.Since(l.awaySince) > outageLimit:
			return fmt.Errorf("%w. The work goes on when fleetd is back; follow it with `fleetctl watch %s`", err, l.id)
		}
		clock.Pause(ctx, reconnectDelay)
	}
}

// stream delivers server-sent events up to the last one, or fails.
func stream[T any](ctx context.Context, c *Client, r request, deliver func(T) (last bool)) error {
	body, err := c.open(ctx, r)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxUpdateBytes)
	for lines.Scan() {
		var update T
		data, isData := bytes.CutPrefix(lines.Bytes(), []byte("data: "))
		if !isData {
			continue
		}
		if json.Unmarshal(data, &update) != nil {
			break // cut off in mid-line
		}
		if deliver(update) {
			return nil
		}
	}
	return fmt.Errorf("%w: the connection broke", ErrUnreachable)
}

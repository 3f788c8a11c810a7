package cluster

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/phonefleet/phonefleet/internal/clock"
	"github.com/phonefleet/phonefleet/internal/connect"
	"github.com/phonefleet/phonefleet/internal/election"
	"github.com/phonefleet/phonefleet/internal/streams"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// wantedPayload is the embedded server's.
const wantedPayload = 8 << 20

// Options describe one fleetd to the others.
type Options struct {
	Keys Keys
	// PublicURL is for people and hosts. PeerURL and PeerPin are for other fleetd.
	PublicURL, PeerURL, PeerPin string
	// Lead starts all that the fleet may have only once. It is called for each term, after the last one's stop.
	Lead func(context.Context, Leadership) (api http.Handler, stop func(), _ error)
}

// Leadership is what a leader works with.
type Leadership struct {
	// Holds is false whenever another fleetd might lead.
	Holds func() bool
	// Servers returns the PublicURL of each fleetd.
	Servers func() []string
}

// A Member is one of a fleet's fleetd. It serves the API itself while it leads, and otherwise through the leader.
type Member struct {
	http.Handler

	options  Options
	front    *front
	peers    *peers
	conn     *nats.Conn
	election election.Election
	// replacing is set until this fleetd has made its keys the fleet's.
	replacing bool
	stop      context.CancelFunc
	running   sync.WaitGroup
}

// Join returns once this fleetd leads, or has seen another at work.
func (x *External) Join(ctx context.Context, options Options) (_ *Member, err error) {
	m := &Member{options: options, front: newFront(leaderPatience), election: election.Election{
		Self: election.Candidate{ID: rand.Text(), URL: options.PeerURL, Pin: options.PeerPin, Lease: x.settings.LeaderLease},
		// A leader that has heard no host for longer would call them all lost.
		Patience: x.settings.Grace,
	}}
	var life context.Context
	life, m.stop = context.WithCancel(context.WithoutCancel(ctx))
	m.Handler = m.front
	if err = persist(ctx, "NATS", startPatience, func() error { return explain(m.open(ctx, life, x), "nats") }); err == nil {
		m.peers, err = meet(life, m.conn, options.PublicURL)
	}
	if err == nil {
		if limit := m.conn.MaxPayload(); limit < wantedPayload {
			slog.Warn("NATS will refuse the largest screens and flows; set its max_payload to 8MB", "max_payload", limit)
		}
		settled := make(chan error, 1)
		m.running.Go(func() { m.run(life, settled) })
		select {
		case err = <-settled:
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	if err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

func (m *Member) open(ctx, life context.Context, x *External) (err error) {
	if m.conn == nil {
		if m.conn, err = connect.DialNATS(life, func(context.Context) (wire.Backends, error) { return x.Own(wire.Backends{}), nil }); err != nil {
			return err
		}
	}
	if m.election.Bucket, err = streams.Prepare(ctx, m.conn, x.settings.NATSReplicas); err != nil {
		return err
	}
	err = m.options.Keys.check(ctx, m.election.Bucket)
	if m.replacing = x.settings.ReplaceKeys && is[*wire.Refusal](err); m.replacing {
		return nil
	}
	return err
}

var errOthersRun = wire.Invalid("--replace-keys was given, but a fleetd with the old keys is still running; stop every other fleetd first")

// run stands for election until ctx ends. It gives up only before it has first led or followed, and then tells settled why.
func (m *Member) run(ctx context.Context, settled chan<- error) {
	began, joined := time.Now(), false
	join := func() {
		if !joined {
			joined = true
			settled <- nil
		}
	}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	for ctx.Err() == nil {
		term, err := m.election.Campaign(ctx, func(leader election.Candidate, alive bool) {
			if m.front.follow(leader); alive && m.replacing {
				giveUp(errOthersRun)
			} else if alive && !joined && m.front.reachesLeader(ctx) {
				join()
			} else if alive && !joined && time.Since(began) > startPatience {
				slog.Warn("the fleetd that leads is not ready, or out of this one's reach; read its log, and check its peer_address", "leader", leader.URL)
				join()
			}
		})
		if err != nil {
			break
		}
		err = explain(m.lead(ctx, term, join), "nats")
		term.Resign()
		if !joined && (is[*wire.Refusal](err) || time.Since(began) > 2*startPatience) {
			giveUp(err)
		} else if ctx.Err() == nil {
			slog.Warn("this fleetd no longer leads", "reason", err)
			clock.Pause(ctx, m.election.Self.Lease/3) // another may do better
		}
	}
	if !joined {
		settled <- context.Cause(ctx)
	}
}

// lead returns why it ended, once all that it started has stopped.
func (m *Member) lead(ctx context.Context, term *election.Term, started func()) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	defer context.AfterFunc(term.Context(), end)()
	if m.replacing {
		if _, err := m.election.Bucket.Put(ctx, keysKey, m.options.Keys.record()); err != nil {
			return err
		}
		m.replacing = false
		slog.Warn("this fleetd's keys and namespace are now the fleet's")
	}
	if err := m.options.Keys.check(ctx, m.election.Bucket); err != nil { // they may have been replaced while it stood by
		return err
	}
	api, stop, err := m.options.Lead(ctx, Leadership{Holds: term.Holds, Servers: m.peers.urls})
	if err != nil {
		return err
	}
	defer stop()
	m.front.lead(api)
	defer m.front.follow(election.Candidate{})
	slog.Info("this fleetd leads")
	started()
	<-ctx.Done()
	return context.Cause(term.Context())
}

// Close hands the lead to another fleetd, if there is one.
func (m *Member) Close() {
	m.stop()
	m.running.Wait()
	if m.conn != nil {
		m.conn.Close()
	}
}

package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/standin"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const (
	pagerApp   = "com.example.pager"
	nextButton = "Next"
)

// A pager is a phone on which each tap on Next shows another list, so that every contender has the same work.
type pager struct {
	*sim.Phone
	turned atomic.Int64
}

func showPager(t testing.TB, phone *sim.Phone) *pager {
	p := &pager{Phone: phone}
	if err := phone.Handset().ShowBuiltin(t.Context(), sim.Input{Kind: "launch"}, pagerApp, func(*handset.Session) handset.Page {
		at := p.turned.Load()
		page := handset.Page{Title: fmt.Sprint("Page ", at), Rows: []handset.Row{{Kind: handset.Button, Title: nextButton, OnTap: func() { p.turned.Add(1) }}}}
		for i := range int64(8) {
			page.Rows = append(page.Rows, handset.Row{Title: fmt.Sprint("Article ", 8*at+i), Summary: "A line about it", OnTap: func() {}})
		}
		return page
	}); err != nil {
		t.Fatal(err)
	}
	return p
}

// timeTaps times work, which must turn exactly so many pages.
func (p *pager) timeTaps(t testing.TB, taps int, work func()) time.Duration {
	t.Helper()
	before, began := p.turned.Load(), time.Now()
	work()
	took := time.Since(began)
	if turned := p.turned.Load() - before; turned != int64(taps) {
		t.Fatalf("%d pages were turned, want %d", turned, taps)
	}
	return took
}

func nextFlow(taps int) task.Spec {
	return task.Spec{Flow: &task.Flow{Source: flowtest.Chain(slices.Repeat([]string{`ACTION_CLICK {"target": "Next"}`}, taps)...)}}
}

// nextGoal never ends, so the agent makes exactly so many steps.
func nextGoal(steps int) task.Spec {
	spec := task.Spec{Goal: "Somehow read on until the story is over", Provider: "jev", MaxSteps: steps, MaxModelCalls: task.MaxModelCalls}
	spec.Plan = task.PlanOff
	return spec
}

// A tracedFleet is fleetd and its hosts as they are deployed: apart, with synced writes, and exporting every span.
type tracedFleet struct {
	*fleet
	hosts  []*process
	pagers []*pager
}

// startTraced takes a nil collector to mean one that drops the spans.
func startTraced(b *testing.B, collector http.Handler, thinking time.Duration) *tracedFleet {
	if collector == nil {
		collector = http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) })
	}
	otlp, model := httptest.NewServer(collector), standin.Jev(b)
	b.Cleanup(otlp.Close)
	model.Choose(func(q standin.Question) standin.Answer {
		time.Sleep(thinking)
		return standin.Answer{Option: q.Find(nextButton)}
	})
	m := newMachine(b, "OTEL_EXPORTER_OTLP_ENDPOINT="+otlp.URL, "TYPESAFE_BASE_URL="+model.URL, "TYPESAFE_API_KEY="+model.Key, "FLEET_MODEL_RATE=100000")
	return &tracedFleet{fleet: m.startFleet("serve")}
}

// addPhones returns the adb server of the last host that it starts.
func (f *tracedFleet) addPhones(count int, latency string) (adbServer string) {
	const perHost = 250
	for ; count > 0; count -= perHost {
		name := fmt.Sprint("rack", len(f.hosts))
		rack := startRack(f.t, sim.Options{Android: min(count, perHost), Latency: latency, SerialPrefix: name})
		for _, phone := range rack.Phones() {
			f.pagers = append(f.pagers, showPager(f.t, phone))
		}
		f.hosts, adbServer = append(f.hosts, f.startHost(name, rack)), rack.ADBServer()
	}
	return adbServer
}

func (f *tracedFleet) begin(spec task.Spec) string {
	f.t.Helper()
	return must(f.api.Submit(f.t.Context(), spec, ""))(f.t).ID
}

func (f *tracedFleet) complete(spec task.Spec) task.Task {
	f.t.Helper()
	return must((&client.Watch{Client: f.api, ID: f.begin(spec), OnUpdate: func(wire.Update) {}}).Wait(f.t.Context()))(f.t)
}

// bareLoop is the limit: a dump and a tap on a plain socket each, with nothing parsed or stored.
func bareLoop(t testing.TB, adbServer string, p *pager, taps int, thinking time.Duration) {
	at := p.Handset().Screen().Items[0].Bounds
	for range taps {
		for i, command := range []string{"uiautomator dump /dev/tty", fmt.Sprint("input tap ", (at.Min.X+at.Max.X)/2, (at.Min.Y+at.Max.Y)/2)} {
			time.Sleep(time.Duration(i) * thinking)
			conn := must(net.Dial("tcp", adbServer))(t)
			for _, request := range []string{"host:transport:" + p.Serial(), "exec:" + command} {
				must(fmt.Fprintf(conn, "%04x%s", len(request), request))(t)
				must(io.ReadFull(conn, make([]byte, len("OKAY"))))(t)
			}
			must(io.Copy(io.Discard, conn))(t)
			_ = conn.Close()
		}
	}
}

package planner

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A world is a rack and its queue, served by age, in simulated time.
type world struct {
	in      Input
	rack    Rack
	random  *rand.Rand
	lengths []time.Duration
	behave  func(spec task.Spec, on Phone) Outcome
	// between is called before each Step.
	between func(p *Planner)

	givenUp     []GivenUp
	records     []Record
	decided     []run.Result
	quarantined []string
	took, work  time.Duration
	mostQueued  int
}

func build(digest string) task.Build {
	return task.Build{Name: "shop", Digest: digest, Apps: []task.Package{{Files: []task.File{{Name: "shop.apk"}}}}}
}

func newWorld(seed uint64, cases, models, perModel, retries int) *world {
	w := &world{random: rand.New(rand.NewPCG(seed, 1)), behave: func(task.Spec, Phone) Outcome { return pass() }}
	for i := range models * perModel {
		w.rack.Phones = append(w.rack.Phones, Phone{ID: fmt.Sprint("p", i), Model: fmt.Sprint("m", i/perModel), Platform: "android", State: "ready"})
	}
	w.rack.Fit = func(on selector) (ids []string, _ error) {
		for _, p := range w.rack.Phones {
			if fits(on, p) {
				ids = append(ids, p.ID)
			}
		}
		return ids, nil
	}
	w.in = Input{RunID: "run-1", Spec: run.Spec{Each: []string{"model"}}, LastGood: map[string]task.Build{"shop": build("old")}}
	for i := range cases {
		w.lengths = append(w.lengths, time.Duration(30_000+w.random.IntN(60_000))*time.Millisecond)
		w.in.Spec.Cases = append(w.in.Spec.Cases, run.Case{Name: fmt.Sprint("c", i), Retries: retries, Task: task.Spec{Install: build("new").Packages()}})
	}
	return w
}

func fits(on selector, p Phone) bool {
	for key, value := range on {
		if terms := strings.Split(value, ","); slices.Contains(terms, "!"+p.field(key)) || value[0] != '!' && !slices.Contains(terms, p.field(key)) {
			return false
		}
	}
	return true
}

func pass() Outcome { return Outcome{Attempt: run.Attempt{Status: task.Succeeded}} }

func fail(category task.Category) Outcome {
	return Outcome{Attempt: run.Attempt{Status: task.Failed, Failure: task.Fail(category, "WHY", "it went wrong")}}
}

func (w *world) lay() {
	var err error
	if w.in.Layout, err = Lay(w.in.Spec, w.rack); err != nil {
		panic(err)
	}
}

// rebuilt returns the planner that a restart would make of what has been stored.
func (w *world) rebuilt() *Planner {
	p := New(w.in)
	p.SetRack(w.rack)
	if err := errors.Join(p.Restore(w.records), p.RestoreGivenUp(w.givenUp)); err != nil {
		panic(err)
	}
	return p
}

func (w *world) run() run.Run {
	if w.in.Layout.Cells == nil {
		w.lay()
	}
	type job struct {
		record  int
		spec    task.Spec
		outcome Outcome
	}
	var queued, running []*job
	p, busy, begin := New(w.in), map[string]bool{}, time.Unix(1e9, 0)
	now := begin
	p.SetRack(w.rack)
	end := func(j *job) {
		j.outcome.Task, j.outcome.FinishedAt = w.records[j.record].Order.ID, now
		w.records[j.record].Outcome = &j.outcome
		delete(busy, j.outcome.Device)
		p.Ended(j.outcome)
	}
	for {
		if w.between != nil {
			w.between(p)
		}
		step := p.Next(now)
		w.decided, w.givenUp = append(w.decided, step.Decided...), append(w.givenUp, step.GivenUp...)
		for _, q := range step.Quarantine {
			w.quarantined = append(w.quarantined, q.Device)
			w.rack.Phones[slices.IndexFunc(w.rack.Phones, func(p Phone) bool { return p.ID == q.Device })].State = "quarantined"
		}
		for _, order := range step.Start {
			spec, _ := p.Task(order)
			queued, w.records = append(queued, &job{record: len(w.records), spec: spec}), append(w.records, Record{Order: order})
		}
		if w.took = now.Sub(begin); step.Over {
			return p.Judge()
		}
		if len(step.Cancel) > 0 {
			cancel := func(j *job) bool {
				if !slices.Contains(step.Cancel, w.records[j.record].Order.ID) {
					return false
				}
				j.outcome.Status, j.outcome.Failure = task.Cancelled, nil
				end(j)
				return true
			}
			queued, running = slices.DeleteFunc(queued, cancel), slices.DeleteFunc(running, cancel)
			continue
		}
		for _, free := range w.rack.Phones {
			if busy[free.ID] || free.State != "ready" {
				continue
			}
			if at := slices.IndexFunc(queued, func(j *job) bool { return fits(j.spec.On, free) && (j.spec.Device == "" || j.spec.Device == free.ID) }); at >= 0 {
				j, order := queued[at], w.records[queued[at].record].Order
				j.outcome = w.behave(j.spec, free)
				j.outcome.Device, j.outcome.StartedAt, j.outcome.FinishedAt = free.ID, now, now.Add(w.lengths[order.Case])
				queued, running, busy[free.ID] = slices.Delete(queued, at, at+1), append(running, j), true
				w.work += w.lengths[order.Case]
				p.Started(order.ID, free.ID, now)
			}
		}
		if w.mostQueued = max(w.mostQueued, len(queued)); len(running) == 0 {
			now = now.Add(time.Hour)
			queued[0].outcome = fail(task.DeviceUnavailable)
			queued[0].outcome.Failure.Reason = task.QueueTimeout
			end(queued[0])
			queued = queued[1:]
			continue
		}
		first := slices.MinFunc(running, func(a, b *job) int { return a.outcome.FinishedAt.Compare(b.outcome.FinishedAt) })
		now, running = first.outcome.FinishedAt, slices.DeleteFunc(running, func(j *job) bool { return j == first })
		end(first)
	}
}

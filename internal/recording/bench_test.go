package recording_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/android"
	"github.com/phonefleet/phonefleet/adapters/harmony"
	"github.com/phonefleet/phonefleet/internal/agent"
	"github.com/phonefleet/phonefleet/internal/agent/local"
	"github.com/phonefleet/phonefleet/internal/check"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/direct"
	"github.com/phonefleet/phonefleet/internal/flow/nodes"
	"github.com/phonefleet/phonefleet/internal/recording"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A phone is a simulated one, reached through its real driver.
type phone struct {
	*sim.Phone
	t      *testing.T
	device adapters.Device
}

func startRack(t *testing.T, options sim.Options) (*sim.Rack, []phone) {
	t.Helper()
	options.ControlListen = "127.0.0.1:0"
	rack, err := sim.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = rack.Close() })
	var phones []phone
	for _, p := range rack.Phones() {
		driver := android.New(android.Options{Server: rack.ADBServer()})
		if p.Platform() != string(adapters.Android) {
			driver = harmony.New(harmony.Options{Server: rack.HDCServer()})
		}
		devices, ended := make(chan adapters.Device, 1), make(chan struct{})
		ctx, stop := context.WithCancel(t.Context())
		t.Cleanup(func() { stop(); <-ended })
		go func() {
			defer close(ended)
			driver.Watch(ctx, func(links []adapters.Link, _ error) {
				for _, link := range links {
					if link.Serial == p.Serial() && link.State == adapters.Online && len(devices) == 0 {
						devices <- link.Device
					}
				}
			})
		}()
		phones = append(phones, phone{p, t, <-devices})
	}
	return rack, phones
}

func (p phone) look() adapters.Screen {
	screen, err := p.device.Observe(p.t.Context())
	if err != nil {
		p.t.Error(err)
	}
	return screen
}

func (p phone) open(spec task.Spec) {
	if app := spec.App[p.Platform()]; app != "" {
		if err := p.device.Perform(p.t.Context(), adapters.Action{Kind: adapters.Launch, App: adapters.App{ID: app}}); err != nil {
			p.t.Error(err)
		}
	}
}

func (p phone) subject(spec task.Spec) recording.Subject {
	return recording.SubjectOf(spec, 0, p.Platform(), "en-US")
}

// pursue runs the agent from a memory, which may be nil.
func (p phone) pursue(spec task.Spec, memory []byte) (trail []recording.Turn, last agent.Decision) {
	apps, _ := p.device.Apps(p.t.Context())
	turn := agent.Turn{
		Goal: spec.Goal, App: spec.App[p.Platform()], Inputs: spec.Inputs, Allow: spec.Allow, HasExpect: len(spec.Expect) > 0, Apps: apps,
		Capabilities: []adapters.Capability{adapters.Capability(adapters.ChangeSetting)}, Learns: true, FromFirstPage: true, Memory: memory,
	}
	for range 100 {
		var err error
		turn.Screen = p.look()
		if last, err = agent.Decide(p.t.Context(), local.New(), turn); err != nil {
			p.t.Error(err)
		}
		if trail = append(trail, recording.TurnOf(turn.Screen, turn.Last, last)); last.Move == nil {
			break
		}
		if turn.Memory, turn.Last = last.Memory, task.Performed; last.Move.Action != nil && p.device.Perform(p.t.Context(), *last.Move.Action) != nil {
			turn.Last = task.Refused
		}
	}
	return trail, last
}

var errUnverified = errors.New("the agent did not verify it")

func (p phone) learn(spec task.Spec) (recording.Recording, error) {
	p.open(spec)
	trail, last := p.pursue(spec, nil)
	if last.Finish == nil || !last.Finish.Verified && len(spec.Expect) == 0 {
		return recording.Recording{}, fmt.Errorf("%w: %s", errUnverified, fmt.Sprint(last.Failure))
	}
	return record(p.subject(spec), trail)
}

func record(subject recording.Subject, trail []recording.Turn) (recording.Recording, error) {
	return recording.Mend(recording.Recording{}, 0, subject, trail)
}

func (p phone) mustLearn(spec task.Spec) recording.Recording {
	p.t.Helper()
	learned, err := p.learn(spec)
	if err != nil {
		p.t.Fatalf("%s: %v", spec.Goal, err)
	}
	return learned
}

// replay returns the verdict, and the last node. It does not wait for what has not come at once.
func (p phone) replay(spec task.Spec, r recording.Recording) (task.Result, string) {
	types := nodes.Catalogue()
	source := strings.NewReplacer(`"timeout_ms": 3000`, `"timeout_ms": 0`, `"timeout_ms": 1500`, `"timeout_ms": 0`).Replace(r.Source())
	types["ACTION_ASSERT_PAGE"] = impatient(*types["ACTION_ASSERT_PAGE"])
	bundle := flow.Bundle{Source: source}
	program, err := bundle.Program()
	if findings := flow.Lint(bundle, types); err != nil || len(findings) > 0 {
		p.t.Errorf("%v %v in %s", err, findings, source)
		return task.Result{}, ""
	}
	inputs, variables := p.subject(spec).Inputs, map[string]flow.Value{}
	for _, texts := range []map[string]string{inputs, r.Variables(inputs)} {
		for name, text := range texts {
			variables[name] = flow.String(text)
		}
	}
	p.open(spec)
	host := &direct.Host{Device: p.device, Allow: spec.Allow}
	machine := flow.Machine{Environment: host.Environment(adapters.Platform(p.Platform()), types), Program: program, State: flow.NewState(program.Main, variables)}
	if _, err := machine.Run(p.t.Context(), time.Time{}); err != nil {
		return task.Result{Status: task.Failed, Failure: task.Fail(task.SafetyBlocked, "HALTED", "%v", err)}, ""
	}
	result := machine.State.Ledger.Verdict(true)
	for _, c := range spec.Expect {
		if !check.Evaluate(c, p.look()).Satisfied && result.Failure == nil {
			result.Status, result.Failure = task.Failed, task.Fail(task.CheckFailed, "EXPECTATION_UNMET", "%+v", c)
		}
	}
	return result, machine.State.Variables["last_node"].Text()
}

func impatient(kind flow.Type) *flow.Type {
	kind.Params = append([]flow.Param{{Name: "timeout_ms", Kind: flow.NumberParam, Default: "0"}}, kind.Params...)
	return &kind
}

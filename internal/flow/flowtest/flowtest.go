// Package flowtest runs nodes on a simulated phone, through the real drivers.
package flowtest

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/android"
	"github.com/phonefleet/phonefleet/adapters/harmony"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/direct"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A Bench runs flows. A test may change its fields between runs.
type Bench struct {
	flow.Environment
	Direct *direct.Host
	Phone  *sim.Phone
	Inputs map[string]flow.Value
	Called map[string]*flow.Flow
	// Serve answers what nodes ask of the server.
	Serve func(flow.Request) flow.Reply

	t testing.TB
}

// Pure returns a Bench without a phone.
func Pure(t testing.TB, types ...[]flow.Type) *Bench {
	host := &direct.Host{}
	return &Bench{t: t, Direct: host, Environment: host.Environment(adapters.Android, flow.NewCatalogue(types...)), Inputs: map[string]flow.Value{}}
}

// On returns a Bench with a new simulated phone. On HarmonyOS, files need the path of an hdc program.
func On(t testing.TB, platform adapters.Platform, hdcPath string, types ...[]flow.Type) *Bench {
	t.Helper()
	return OnFaulty(t, platform, hdcPath, nil, types...)
}

// OnFaulty is On with a phone that has faults from before it is attached.
func OnFaulty(t testing.TB, platform adapters.Platform, hdcPath string, faults []string, types ...[]flow.Type) *Bench {
	t.Helper()
	options := sim.Options{Android: 1}
	if platform == adapters.HarmonyOS {
		options = sim.Options{Harmony: 1}
	}
	rack, err := sim.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = rack.Close() })
	if phone := rack.Phones()[0]; len(faults) > 0 {
		phone.Unplug()
		for _, fault := range faults {
			phone.Handset().Stage(fault, 0)
		}
		phone.Plug()
	}
	driver := android.New(android.Options{Server: rack.ADBServer()})
	if platform == adapters.HarmonyOS {
		driver = harmony.New(harmony.Options{Server: rack.HDCServer(), HDCPath: hdcPath})
	}
	b := Pure(t, types...)
	b.Phone, b.Platform, b.Device, b.PhoneID = rack.Phones()[0], platform, firstDevice(t, driver), rack.Phones()[0].Serial()
	b.Direct.Device = b.Device
	if b.Info, err = b.Device.Describe(t.Context()); err != nil {
		t.Fatal(err)
	}
	return b
}

// firstDevice waits for a driver's first phone.
func firstDevice(t testing.TB, driver adapters.Driver) adapters.Device {
	devices, ended := make(chan adapters.Device, 1), make(chan struct{})
	ctx, stop := context.WithCancel(t.Context())
	t.Cleanup(func() { stop(); <-ended })
	go func() {
		defer close(ended)
		driver.Watch(ctx, func(links []adapters.Link, _ error) {
			if len(links) > 0 && links[0].State == adapters.Online && len(devices) == 0 {
				devices <- links[0].Device
			}
		})
	}()
	return <-devices
}

// A Run is a finished flow.
type Run struct {
	*flow.State
	// Halt is the error that stopped it early.
	Halt error
	Log  []string

	t testing.TB
}

// Chain makes a flow of nodes that follow each other. Each is written as its type, a space and its params.
func Chain(nodes ...string) string {
	var written []string
	for i, node := range nodes {
		kind, params, hasParams := strings.Cut(node, " ")
		text := fmt.Sprintf(`"n%d": {"type": %q`, i+1, kind)
		if hasParams {
			text += `, "params": ` + params
		}
		if i+1 < len(nodes) {
			text += fmt.Sprintf(`, "next": "n%d"`, i+2)
		}
		written = append(written, text+"}")
	}
	return `{"start_node_id": "n1", "nodes": {` + strings.Join(written, ",\n") + "}}"
}

// Nodes runs a Chain, which must not halt.
func (b *Bench) Nodes(nodes ...string) *Run {
	b.t.Helper()
	run := b.Flow(Chain(nodes...))
	if run.Halt != nil {
		b.t.Fatalf("the flow halted: %v", run.Halt)
	}
	return run
}

// Flow runs a flow to its end.
func (b *Bench) Flow(source string) *Run {
	b.t.Helper()
	main, err := flow.Parse([]byte(source))
	if err != nil {
		b.t.Fatal(err)
	}
	run := &Run{t: b.t, State: flow.NewState(main, b.Inputs)}
	b.Direct.OnVisit = func(visited flow.Visited) { run.Log = append(run.Log, visited.Message) }
	machine := flow.Machine{Environment: b.Environment, Program: flow.Program{Main: main, Called: b.Called}, State: run.State}
	for {
		pause, err := machine.Run(b.t.Context(), time.Time{})
		if run.Halt = err; err != nil || pause.Done {
			return run
		}
		run.Answer(b.Serve(*pause.Request))
	}
}

// Verdict judges the run.
func (r *Run) Verdict(strict bool) task.Result { return r.Ledger.Verdict(strict) }

// Want checks variables against a JSON object, in which null stands for unset.
func (r *Run) Want(variables string) *Run {
	r.t.Helper()
	var want flow.Value
	if err := json.Unmarshal([]byte(variables), &want); err != nil {
		r.t.Fatal(err)
	}
	for _, field := range want.Fields {
		got, _ := r.Variables[field.Name].MarshalJSON()
		if wanted, _ := field.Value.MarshalJSON(); string(got) != string(wanted) {
			r.t.Errorf("%s is %.300s, want %s; the log: %q", field.Name, got, wanted, r.Log)
		}
	}
	return r
}

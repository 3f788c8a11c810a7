// Package flow runs a flow file on a phone that the caller holds, with no server.
//
// The flow passes the same risk gate and gets the same verdict as on a rack. But
// nothing is stored, so a run cannot resume, and nobody can be asked: an action that
// needs approval fails the run, as does a node that needs a model.
package flow

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	engine "github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/direct"
	"github.com/phonefleet/phonefleet/internal/flow/nodes"
	"github.com/phonefleet/phonefleet/internal/task"
)

// Options say how a flow runs. Only Platform is required, and the zero value of each other allows least.
type Options struct {
	// Platform is the device's. The flow reads it as ${platform}.
	Platform adapters.Platform
	// Inputs are the first variables. Each is anything that encoding/json can write.
	Inputs map[string]any
	// Allow lists the risk classes that the flow may use: money, destruction, account, consent, send and credentials.
	Allow []string
	// AllowDangerous lets the flow have nodes such as ACTION_SHELL.
	AllowDangerous bool
	// HTTPHosts are the only hosts that nodes may contact, each as NAME, *.NAME or NAME:PORT.
	HTTPHosts []string
	// Files holds the flows that are called, by their paths from the main flow's folder.
	Files fs.FS
	// Strict fails a run that is not verified, or has a miss that the flow did not read.
	Strict bool
	// Nodes are further node types.
	Nodes []Node
}

// A Result is the verdict on a flow that ran.
type Result struct {
	Passed bool
	// Verified says that it passed, and that code checked the phone.
	Verified bool
	// Category, such as CHECK_FAILED, and Failure, a sentence, say why it did not pass.
	Category, Failure string
	Warnings          []string
	// Variables are the last ones. Each is a string, int64, float64, bool, []any or map[string]any.
	Variables map[string]any
}

// Run runs a flow, given as its file's bytes, to its end. A flow that fails is a Result and no error. An error means
// that the flow or the options were refused before anything ran, or that ctx ended or the phone was lost on the way.
func Run(ctx context.Context, device adapters.Device, source []byte, options Options) (Result, error) {
	if device == nil {
		return Result{}, errors.New("there is no device; get one from a driver's Watch")
	}
	machine, warnings, err := options.prepare(device, source)
	if err != nil {
		return Result{}, err
	}
	if machine.Info, err = device.Describe(ctx); err != nil {
		return Result{}, fmt.Errorf("describe the phone: %w", err)
	}
	pause, err := machine.Run(ctx, time.Time{})
	verdict := machine.State.Ledger.Verdict(options.Strict)
	failure, halted := errors.AsType[*task.Failure](err)
	switch {
	case halted:
	case err != nil:
		return Result{}, err
	case pause.Request != nil:
		failure = task.Fail(task.UnsupportedTask, "NEEDS_SERVER", "node %.80q needs a model, which only the server has; submit the flow with fleetctl", machine.State.Paths[machine.State.Turn].Key)
	case verdict.Failure == nil && !verdict.Verified && options.Strict:
		failure = task.Fail(task.Unverified, "NO_EVIDENCE", unverified)
	default:
		failure = verdict.Failure
	}
	result := Result{Passed: failure == nil, Verified: failure == nil && verdict.Verified, Warnings: slices.Concat(warnings, verdict.Warnings), Variables: map[string]any{}}
	if failure != nil {
		result.Category, result.Failure = string(failure.Category), failure.Message
	} else if !result.Verified {
		result.Warnings = append(result.Warnings, unverified)
	}
	for name, value := range machine.State.Variables {
		result.Variables[name] = plain(value)
	}
	return result, nil
}

const unverified = "nothing in the flow checked the phone; add an assertion, a require or a wait"

func (o Options) prepare(device adapters.Device, source []byte) (_ *engine.Machine, warnings []string, err error) {
	if o.Platform != adapters.Android && o.Platform != adapters.HarmonyOS {
		return nil, nil, fmt.Errorf("unknown platform %q; set Options.Platform to adapters.Android or adapters.HarmonyOS", o.Platform)
	}
	host := &direct.Host{Device: device}
	for _, class := range o.Allow {
		if !slices.Contains(task.Risks, task.Risk(class)) {
			return nil, nil, fmt.Errorf("unknown risk class %q; choose from %v", class, task.Risks)
		}
		host.Allow = append(host.Allow, task.Risk(class))
	}
	variables := map[string]engine.Value{"platform": engine.String(string(o.Platform))}
	for _, name := range slices.Sorted(maps.Keys(o.Inputs)) {
		if variables[name], err = valueOf(o.Inputs[name]); err != nil {
			return nil, nil, fmt.Errorf("the input %q: %w", name, err)
		}
	}
	types := nodes.Catalogue()
	for _, node := range o.Nodes {
		if err := node.addTo(types); err != nil {
			return nil, nil, err
		}
	}
	program, warnings, err := o.load(source, types)
	if err != nil {
		return nil, nil, err
	}
	environment := host.Environment(o.Platform, types)
	environment.HTTPHosts = o.HTTPHosts
	return &engine.Machine{Environment: environment, Program: program, State: engine.NewState(program.Main, variables)}, warnings, nil
}

func (o Options) load(source []byte, types engine.Catalogue) (program engine.Program, warnings []string, err error) {
	bundle, err := engine.Gather("", source, types, func(name string) ([]byte, error) {
		if o.Files == nil || !engine.IsPath(name) {
			return nil, errors.New("without the server, a called flow must be a .json file in Options.Files")
		}
		return fs.ReadFile(o.Files, name)
	})
	if err != nil {
		return program, nil, err
	}
	findings := engine.Lint(bundle, types)
	if err := engine.Refusal(findings); err != nil {
		return program, nil, err
	}
	for _, finding := range findings {
		warnings = append(warnings, finding.Error())
	}
	if program, err = bundle.Program(); err != nil {
		return program, nil, err
	}
	if dangerous := program.Dangerous(types); len(dangerous) > 0 && !o.AllowDangerous {
		return program, nil, fmt.Errorf("node %.80q is of the dangerous type %s; set Options.AllowDangerous if you trust the flow", dangerous[0].Key, dangerous[0].Type)
	}
	return program, warnings, nil
}

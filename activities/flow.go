package activities

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes"
	"github.com/phonefleet/phonefleet/internal/hand"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

const (
	// freshLook is no more than a dump takes, so a look of that age is as good as a new one.
	freshLook          = 200 * time.Millisecond
	undisturbedStretch = time.Minute
)

var nodeTypes = nodes.Catalogue()

// A flowRun is one stretch of a flow on a phone. It implements flow.Host.
type flowRun struct {
	*phone
	visit
	in         task.FlowInput
	record     store.Record
	checkpoint *store.Checkpoint
	// reported is when the last event was logged, and so about when the next one's work began.
	reported time.Time
	// byHand is set if a person asked for the node, and not the task.
	byHand *hand.Request
	// opening says that the flow has just begun, on the screen that the task read last.
	opening bool
	// furthest is the last step for which the journal may hold a move.
	furthest int
}

// A loadedFlow spares the stretches of one flow from reading it again.
type loadedFlow struct {
	digest  string
	program flow.Program
}

// runFlow runs nodes until the stretch is over, or the flow ends or needs the server.
func (p *phone) runFlow(ctx context.Context, v visit, in task.FlowInput) (stretch task.Stretch, err error) {
	r := &flowRun{phone: p, visit: v, in: in, reported: time.Now()}
	if err := r.load(ctx); err != nil {
		return stretch, err
	}
	state := r.checkpoint.State
	pause, err := r.runNodes(ctx)
	// Also after an error or a cancellation, so that the task shows how far it came.
	saving, cancel := context.WithTimeout(context.WithoutCancel(ctx), p.clocks.CommandTimeout)
	defer cancel()
	if saveErr := r.Checkpoint(saving, state); saveErr != nil {
		return stretch, cmp.Or(err, saveErr)
	}

	stretch = task.Stretch{Steps: state.Steps, Screen: p.latest.Sight}
	if needed, waits := errors.AsType[*approvalNeeded](err); waits {
		stretch.Question, stretch.Move = &needed.question, needed.move
		stretch.Screen, err = p.keep(ctx, v.call, needed.screen)
		return stretch, err
	}
	if failure, final := errors.AsType[*task.Failure](err); final && failure.Reason != task.PhoneLost {
		result := state.Ledger.Verdict(false)
		result.Status, result.Verified, result.Failure = task.Failed, false, failure
		stretch.Result = &result
		return stretch, nil
	}
	switch {
	case err != nil:
		return stretch, r.explain(err)
	case pause.Done:
		stretch.Result = new(state.Ledger.Verdict(in.Strict))
	case pause.Request == nil:
		stretch.Sleep = task.Duration(max(time.Until(pause.WakeAt), 0))
	default:
		stretch.Asker, stretch.Goal, stretch.Retried = state.Asker(), pause.Request.Goal, pause.Request.Retried
		if stretch.Goal == "" {
			stretch.Prompt, err = store.PutValue(ctx, p.store, v.call, "prompt", pause.Request.Prompt)
		}
	}
	return stretch, err
}

// runNodes goes on past the stretch's time while nobody else wants the phone, because each further activity costs Temporal as much as several steps.
func (r *flowRun) runNodes(ctx context.Context) (flow.Pause, error) {
	machine := flow.Machine{Program: r.flow.program, State: r.checkpoint.State, Environment: r.environment()}
	for began := time.Now(); ; {
		pause, err := machine.Run(ctx, time.Now().Add(time.Duration(r.in.For)))
		if err != nil || pause != (flow.Pause{}) || r.waiting.Load() > 0 || time.Since(began) > undisturbedStretch {
			return pause, err
		}
	}
}

func (r *flowRun) environment() flow.Environment {
	return flow.Environment{
		Host: r, Types: nodeTypes, Platform: r.about.Platform, PhoneID: r.id, Device: r.visit.device,
		Info:      adapters.Info{Model: r.about.Model, OS: r.about.OS, API: r.about.API, Locale: r.about.Locale},
		HTTPHosts: r.clocks.HTTPAllow, Shelf: r.store.Shelf(), Reveal: r.secrets.reveal, Mask: r.secrets.redactor.Text,
	}
}

// explain counts a phone that a node could not reach against that phone.
func (r *flowRun) explain(err error) error {
	_, blamed := errors.AsType[redacted](err)
	if !blamed && (errors.Is(err, adapters.ErrUnreachable) || errors.Is(err, adapters.ErrOutOfService)) {
		return r.blame(r.visit, err)
	}
	return err
}

func (r *flowRun) load(ctx context.Context) (err error) {
	if r.flow.digest != r.in.Flow {
		bundle, err := r.store.Bundle(ctx, r.in.Flow)
		if err != nil {
			return err
		}
		program, err := bundle.Program()
		if err != nil {
			return task.Fail(task.AgentBug, "UNREADABLE_FLOW", "this host cannot read the flow (%v); upgrade fleethost", err)
		}
		r.flow = loadedFlow{r.in.Flow, program}
	}
	if r.record, err = r.store.Task(ctx, r.in.Task); err != nil {
		return err
	}
	if r.checkpoint, err = r.store.Checkpoint(ctx, r.call, r.in.Branch); errors.Is(err, store.ErrNotFound) {
		r.checkpoint.State = flow.NewState(r.flow.program.Main, firstVariables(r.record.Task.Equipped(), string(r.about.Platform)))
		r.opening = r.in.Branch == task.MainFlow && r.in.Steps == 0
		for name, text := range r.in.Variables {
			r.checkpoint.State.Give(name, text)
		}
	} else if err != nil {
		return err
	}
	state, served := r.checkpoint.State, r.in.Served
	state.Steps = max(state.Steps, r.in.Steps)
	r.furthest = state.Steps
	if served == nil || state.Asker() != r.in.ServedStep { // a repeat of this activity may find the flow further on
		return nil
	}
	text, err := store.Value[string](ctx, r.store, served.Text)
	state.Answer(flow.Reply{Text: text + served.Answer, Failure: served.Failure, Verified: served.Verified, Evidence: served.Evidence, Warnings: served.Warnings})
	return err
}

// firstVariables are the task's inputs, with a handle for each secret one.
func firstVariables(spec task.Spec, platform string) map[string]flow.Value {
	variables := map[string]flow.Value{"platform": flow.String(platform)}
	if app := spec.App[platform]; app != "" {
		variables["app"] = flow.String(app)
	}
	for name, input := range spec.InputsOn(platform) {
		if variables[name] = flow.String(input.Value); input.Secret != "" {
			variables[name] = flow.String(task.SecretMask(name))
		}
	}
	return variables
}

// Look implements flow.Host.
func (r *flowRun) Look(ctx context.Context) (adapters.Screen, error) {
	// Only the first node may use the task's first look, since a later one may follow a wait.
	reuses := r.opening && r.checkpoint.State.Steps == 1 && r.unmasked.Revision == r.latest.Revision && time.Since(r.latest.at) < freshLook
	if r.opening = false; reuses {
		return r.secrets.redactor.Screen(r.unmasked), nil
	}
	screen, err := r.capture(ctx, r.visit)
	if err == nil {
		r.latest = sighting{Sight: task.Sight{Revision: screen.Revision, Fingerprint: screen.Fingerprint}, at: time.Now()}
	}
	return screen, err
}

// Screenshot implements flow.Host.
func (r *flowRun) Screenshot(ctx context.Context) ([]byte, error) { return r.screenshot(ctx, r.visit) }

// Checkpoint implements flow.Host.
func (r *flowRun) Checkpoint(ctx context.Context, _ *flow.State) error {
	return r.store.SaveCheckpoint(ctx, r.checkpoint)
}

// Report implements flow.Host.
func (r *flowRun) Report(ctx context.Context, visited flow.Visited) error {
	event := newEvent(r.call, task.NodeVisited)
	event.Step, event.Node, event.Began = visited.Step, visited.Node.Key, r.reported
	event.Message = cmp.Or(visited.Node.Label, visited.Node.Key) + ": " + visited.Message
	r.reported = time.Now()
	return r.store.AddEvent(ctx, r.call.Task, event)
}

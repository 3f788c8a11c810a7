package activities

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/worker"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent"
	"github.com/phonefleet/phonefleet/internal/deciding"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/recording"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

func (s server) registerReplay(registry worker.ActivityRegistry) {
	register(registry, task.RecallActivity, s.recall)
	register(registry, task.TakeOverActivity, s.takeOver)
	register(registry, task.LearnActivity, s.learn)
}

func subjectOf(spec task.Spec, subtask int, profile deciding.Profile) recording.Subject {
	return recording.SubjectOf(spec, subtask, string(profile.Phone.Platform), profile.Phone.Locale)
}

func (s server) subject(ctx context.Context, call task.Call, subtask int, profileRef string) (recording.Subject, task.Task, error) {
	record, err := s.Tasks.Store.Task(ctx, call.Task)
	if err != nil {
		return recording.Subject{}, task.Task{}, err
	}
	profile, err := store.Value[deciding.Profile](ctx, s.Tasks.Store, profileRef)
	return subjectOf(record.Task.Equipped(), subtask, profile), record.Task, err
}

// recall finds a goal's recording. Only without one is the provider needed.
func (s server) recall(ctx context.Context, in task.RecallInput) (task.Recalled, error) {
	subject, recalling, err := s.subject(ctx, in.Call, in.Subtask, in.Profile)
	if err != nil {
		return task.Recalled{}, err
	}
	current, err := s.Tasks.Store.Recording(ctx, subject.Key(true))
	if errors.Is(err, store.ErrNotFound) {
		current, err = s.Tasks.Store.Recording(ctx, subject.Key(false))
	}
	if errors.Is(err, store.ErrNotFound) {
		return task.Recalled{}, s.Agent.CheckProvider(ctx, recalling.Spec.Provider)
	} else if err != nil {
		return task.Recalled{}, err
	}
	version, err := s.Tasks.Store.Version(ctx, current.Version)
	if err == nil {
		err = s.tell(ctx, in.Call, task.ReplayStarted, fmt.Sprintf("Replay %s, from %s on %s", current.Key, current.Task, current.Phone))
	}
	return task.Recalled{Key: current.Key, Version: current.Version, Flow: version.Flow, Variables: version.Variables(subject.Inputs), Unproved: version.Unproved}, err
}

func (s server) tell(ctx context.Context, call task.Call, kind task.EventType, message string) error {
	event := newEvent(call, kind)
	event.Message = message
	return s.Tasks.Store.AddEvent(ctx, call.Task, event)
}

// takeOver gives the agent the memory that it had at the step where a replay failed.
func (s server) takeOver(ctx context.Context, in task.TakeOverInput) (takeover task.Takeover, err error) {
	stores := s.Tasks.Store
	version, err := stores.Version(ctx, in.Version)
	if err != nil {
		return takeover, err
	}
	checkpoint, err := stores.Checkpoint(ctx, in.Call, in.Branch)
	if err != nil {
		return takeover, err
	}
	step, repairable := version.Misfit(checkpoint.State.Variables["last_node"].Text())
	if !repairable || !checkpoint.State.Stopped {
		return takeover, nil
	}
	// The memory knows what was risky on the phone that it was learned on, and the journal what was on this one.
	journal, err := stores.Journal(ctx, in.Task)
	if err != nil {
		return takeover, err
	}
	takeover.Again = slices.ContainsFunc(journal, func(entry store.Entry) bool {
		return entry.Risk.HarmsTwice() && entry.AddTo(task.Effects{}).OutsideEffects
	})
	takeover.From = task.Misfit{Version: in.Version, Step: step}
	if takeover.Memory, err = stores.PutArtifact(ctx, in.Call, "memory", version.Steps[step].Resume); err != nil {
		return takeover, err
	}
	return takeover, s.tell(ctx, in.Call, task.RepairStarted, "The recording no longer fits, so the agent takes over")
}

// A link is the latest turn of a trail.
type link struct {
	recording.Turn
	ScreenRef string `json:"screen"`
	Previous  string `json:"previous,omitempty"`
}

func (s server) trail(ctx context.Context, ref string) (trail []recording.Turn, _ error) {
	for ref != "" {
		latest, err := store.Value[link](ctx, s.Tasks.Store, ref)
		if err == nil {
			latest.Screen, err = store.Value[adapters.Screen](ctx, s.Tasks.Store, latest.ScreenRef)
		}
		if err != nil {
			return nil, err
		}
		trail, ref = append(trail, latest.Turn), latest.Previous
	}
	slices.Reverse(trail)
	return trail, nil
}

// extendTrail adds a decision to the trail. In a repair, it overrules one that goes past a check which has not held.
func (s server) extendTrail(ctx context.Context, turn deciding.Turn, chosen *agent.Decision) (string, error) {
	latest := link{Turn: recording.TurnOf(turn.Seen, turn.Last, *chosen), ScreenRef: turn.Screen.Ref, Previous: turn.Trail}
	goesPast := chosen.Move != nil && chosen.Move.Risk != "" || slices.ContainsFunc(chosen.Notes, func(note agent.Note) bool { return note.Kind == agent.Met })
	if turn.Misfit.Version != "" && goesPast {
		version, err := s.Tasks.Store.Version(ctx, turn.Misfit.Version)
		if err != nil {
			return "", err
		}
		trail, err := s.trail(ctx, turn.Trail)
		if err != nil {
			return "", err
		}
		inputs := subjectOf(turn.Spec, turn.Subtask, turn.Profile).Inputs
		if failure := version.Weakened(turn.Misfit.Step, inputs, append(trail, latest.Turn), chosen.Finish != nil); failure != nil {
			chosen.Move, chosen.Ask, chosen.Finish, chosen.Failure = nil, nil, nil, failure
		}
	}
	return store.PutValue(ctx, s.Tasks.Store, turn.Call, "trail", latest)
}

// learn writes a trail down. It becomes the goal's recording only if that has none.
func (s server) learn(ctx context.Context, in task.LearnInput) (written task.Written, err error) {
	stores := s.Tasks.Store
	subject, learning, err := s.subject(ctx, in.Call, in.Subtask, in.Profile)
	if err != nil {
		return written, err
	}
	if learning.Run != nil && learning.Run.Experiment { // other cells would replay it, and their verdicts could change
		return task.Written{Obstacle: "this was an experiment, which may run on an older build"}, nil
	}
	trail, err := s.trail(ctx, in.Trail)
	if err != nil {
		return written, err
	}
	var old store.Version
	if in.Misfit.Version != "" {
		if old, err = stores.Version(ctx, in.Misfit.Version); err != nil {
			return written, err
		}
	}
	made, obstacle := recording.Mend(old.Recording, in.Misfit.Step, subject, trail)
	if obstacle == nil && in.Key != "" && made.Key(made.Literal) != in.Key {
		obstacle = errors.New("its way holds only for these values of the inputs")
	}
	if obstacle != nil {
		return task.Written{Obstacle: obstacle.Error()}, nil
	}
	version, recorded := store.Version{Recording: made}, &written.Recorded
	*recorded = task.Recorded{Key: made.Key(made.Literal), Subtask: in.Subtask, Use: task.Learned}
	if version.Flow, err = stores.PutBundle(ctx, flow.Bundle{Name: recorded.Key, Source: made.Source()}); err != nil {
		return written, err
	}
	if recorded.Version, err = stores.PutVersion(ctx, version); err != nil {
		return written, err
	}
	if in.Key != "" {
		recorded.Use, recorded.Replaces, written.Diff = task.Repaired, in.Misfit.Version, recording.Diff(in.Key, old.Recording, made)
		return written, nil
	}
	err = stores.CreateRecording(ctx, store.Current{Key: recorded.Key, Version: recorded.Version, Task: in.Task, Phone: in.Lease.Phone, Since: time.Now().UTC()})
	if errors.Is(err, store.ErrExists) {
		first, err := stores.Recording(ctx, recorded.Key)
		recorded.Version = first.Version
		return written, err
	} else if err != nil {
		return written, err
	}
	return written, s.tell(ctx, in.Call, task.GoalLearned, "Recorded as "+recorded.Key)
}

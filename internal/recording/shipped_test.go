package recording_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/eval"
	"github.com/phonefleet/phonefleet/internal/recording"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/taskfile"
)

type fleetFunc func(task.Spec) task.Result

func (f fleetFunc) Do(_ context.Context, spec task.Spec) (task.Task, error) {
	result := f(spec)
	return task.Task{Status: result.Status, Verified: result.Verified, Answer: result.Answer, Failure: result.Failure}, nil
}

func (fleetFunc) Phone(context.Context, string) (devicepool.Phone, error) {
	return devicepool.Phone{State: devicepool.Ready}, nil
}

// A deafDevice loses its nth tap.
type deafDevice struct {
	adapters.Device
	taps, lost int
}

func (d *deafDevice) Perform(ctx context.Context, action adapters.Action) error {
	if action.Kind == adapters.Tap {
		if d.taps++; d.taps == d.lost {
			return nil
		}
	}
	return d.Device.Perform(ctx, action)
}

// The evaluation's harness judges each replay by the simulated phone's state.
func TestTheShippedGoalsAreLearnedOnOneModelAndReplayOnTheOthers(t *testing.T) {
	for platform, options := range map[string]sim.Options{"android": {Android: 5}, "harmonyos": {Harmony: 4}} {
		t.Run(platform, func(t *testing.T) {
			t.Parallel()
			rack, phones := startRack(t, options)
			cases, err := taskfile.ParseEvalSet(eval.Shipped)
			if err != nil {
				t.Fatal(err)
			}
			cases = slices.DeleteFunc(cases, func(c eval.Case) bool { return c.Impossible })
			run := func(p phone, cases []eval.Case, do fleetFunc, told func(eval.Result)) {
				harness := eval.Harness{Fleet: do, Providers: []string{"local"}, SimControl: rack.Control(), OnResult: told}
				if _, err := harness.Run(t.Context(), cases, []devicepool.Phone{{Serial: p.Serial(), Platform: adapters.Platform(platform)}}); err != nil {
					t.Error(err)
				}
			}

			learned, tried, verified := map[string]recording.Recording{}, 0, 0
			run(phones[0], cases, func(spec task.Spec) task.Result {
				made, err := phones[0].learn(spec)
				if tried++; !errors.Is(err, errUnverified) {
					verified++
				}
				if err != nil {
					t.Logf("%s is not recorded: %v", spec.Name, err)
				} else {
					learned[spec.Name] = made
				}
				return task.Result{Status: task.Cancelled}
			}, func(eval.Result) {})
			t.Logf("of %d goals, %d were verified and %d recorded", tried, verified, len(learned))
			if len(learned) < 30 {
				t.Errorf("only %d goals were recorded", len(learned))
			}

			cases = slices.DeleteFunc(cases, func(c eval.Case) bool { return learned[c.Task.Name].Steps == nil })
			var replaying sync.WaitGroup
			defer replaying.Wait()
			for i, p := range phones[1:] {
				replaying.Go(func() {
					taps, device := map[string]int{}, p.device
					losing := func(lost func(string) int) fleetFunc {
						return func(spec task.Spec) task.Result {
							deaf := &deafDevice{Device: device, lost: lost(spec.Name)}
							p.device = deaf
							result, _ := p.replay(spec, learned[spec.Name])
							taps[spec.Name] = deaf.taps
							return result
						}
					}
					run(p, cases, losing(func(string) int { return 0 }), func(result eval.Result) {
						if result.Verdict != eval.Passed {
							t.Errorf("%s on %s: %s: %s\n%s", result.Case, p.Serial(), result.Verdict, result.Detail, learned[result.Case].Source())
						}
					})
					// Each phone loses another tap, counted from the last.
					run(p, cases, losing(func(name string) int { return taps[name] - i }), func(result eval.Result) {
						if result.Verdict == eval.FalseSuccess {
							t.Errorf("%s passed with a lost tap: %s\n%s", result.Case, result.Detail, learned[result.Case].Source())
						}
					})
				})
			}
		})
	}
}

package agent_test

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/task"
)

const stepLimit = 30

type phone interface {
	observe() adapters.Screen
	perform(action adapters.Action) task.Outcome
	apps() []adapters.App
}

// A person answers the questions asked about a phone.
type person interface {
	answer(question task.Question) string
}

var secrets = map[string]string{"RIGHT": apps.ShopPassword, "WRONG": "not-the-password"}

// tester is what testing.T and rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Context() context.Context
}

type result struct {
	agent.Decision
	moves []string
	risks []task.Risk // of the moves that had one
	asked []task.Question
}

func (r result) verified() bool { return r.Finish != nil && r.Finish.Verified }

func (r result) reason() string {
	if r.Failure == nil {
		return ""
	}
	return r.Failure.Reason
}

func (r result) String() string {
	return fmt.Sprintf("%d moves: %s\nfinish: %+v\nfailure: %v", len(r.moves), strings.Join(r.moves, ", "), r.Finish, r.Failure)
}

// run is the workflow's loop. It takes every step twice, as a crash might.
func run(t tester, p phone, decider adapters.Decider, turn agent.Turn) result {
	t.Helper()
	var r result
	for turn.Apps = p.apps(); ; turn.Memory = r.Memory {
		turn.Screen = p.observe()
		if turn.StepsLeft = stepLimit - len(r.moves); turn.StepsLeft == 0 {
			turn.StepsLeft = -1
		}
		var err error
		if r.Decision, err = agent.Decide(t.Context(), decider, turn); err != nil {
			t.Fatalf("Decide: %v", err)
		}
		if again, _ := agent.Decide(t.Context(), decider, turn); !reflect.DeepEqual(again, r.Decision) {
			t.Fatalf("a repeated step decided otherwise after %v", r)
		}
		if _, offline := decider.(interface{ Offline() }); !offline && r.ProviderCalls > 1 && turn.StepsLeft > 0 {
			t.Fatalf("%d requests in one step after %v", r.ProviderCalls, r)
		}
		if r.Ask != nil {
			r.asked = append(r.asked, *r.Ask)
			answering, ok := p.(person)
			if !ok || len(r.asked) > 5 {
				return r
			}
			turn.Answer = answering.answer(*r.Ask)
			continue
		}
		if r.Move == nil && (r.Finish == nil) == (r.Failure == nil) || r.Move != nil && (r.Finish != nil || r.Failure != nil) {
			t.Fatalf("not exactly one of move, finish and failure after %v", r)
		}
		if r.Move == nil {
			return r
		}
		if len(r.moves) == stepLimit {
			t.Fatalf("a move beyond the step limit after %v", r)
		}
		if r.Move.Risk != "" {
			r.risks = append(r.risks, r.Move.Risk)
		}
		if r.Move.Secret != "" {
			if r.Move.Action.Text != "" {
				t.Fatalf("a secret move has text after %v", r)
			}
			r.Move.Action.Text = secrets[turn.Inputs[r.Move.Secret].Secret]
		}
		r.moves, turn.Last = append(r.moves, r.Move.Summary), task.Performed
		if r.Move.Action != nil {
			turn.Last = p.perform(*r.Move.Action)
		}
	}
}

type deciderFunc func(adapters.Question) (adapters.Choice, error)

func (f deciderFunc) Decide(_ context.Context, question adapters.Question) (adapters.Choice, error) {
	return f(question)
}

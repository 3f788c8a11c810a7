package flow_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/direct"
	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
	"github.com/phonefleet/phonefleet/internal/seeded"
	"github.com/phonefleet/phonefleet/internal/task"
)

var errKilled = errors.New("killed")

// A journallingHost outlives its runs, as a journal and a phone do. It is killed at the chances that killAt counts.
type journallingHost struct {
	direct.Host
	journal    map[flow.MoveKey]flow.Outcome
	checkpoint []byte
	moves      []string
	chances    int
	killAt     []int
}

func (h *journallingHost) chance() error {
	if h.chances++; slices.Contains(h.killAt, h.chances) {
		return errKilled
	}
	return nil
}

func (h *journallingHost) Act(_ context.Context, key flow.MoveKey, choose func() (*flow.Move, error)) (flow.Outcome, error) {
	retried := key.Retried
	key.Retried = false
	if outcome, sent := h.journal[key]; sent {
		return outcome, h.chance()
	}
	move, err := choose()
	if err = errors.Join(err, h.chance()); move == nil || err != nil {
		return flow.Outcome{}, err
	}
	h.moves = append(h.moves, fmt.Sprint(move.Summary, " ", retried))
	h.journal[key] = flow.Outcome{Summary: move.Summary, Output: fmt.Sprint(len(h.moves))}
	return h.journal[key], h.chance()
}

func (h *journallingHost) Checkpoint(_ context.Context, state *flow.State) (err error) {
	if err = h.chance(); err == nil {
		h.checkpoint, err = json.Marshal(state)
	}
	return err
}

func (h *journallingHost) Report(context.Context, flow.Visited) error { return h.chance() }

// play runs a program to its end, and returns all that came of it. With pauses, it stores the state after every pass.
func play(t *testing.T, program flow.Program, pauses bool, killAt []int) string {
	host := &journallingHost{journal: map[flow.MoveKey]flow.Outcome{}, killAt: killAt}
	environment, state := host.Environment("android", types), flow.NewState(program.Main, nil)
	environment.Host = host
	host.checkpoint, _ = json.Marshal(state)
	for {
		var until time.Time
		if pauses {
			until = time.Now().Add(-time.Second)
		}
		pause, err := (&flow.Machine{Environment: environment, Program: program, State: state}).Run(t.Context(), until)
		if pause.Done || err != nil && !errors.Is(err, errKilled) {
			variables, _ := json.Marshal(state.Variables)
			verdict, _ := json.Marshal(state.Ledger.Verdict(true))
			return fmt.Sprintf("%v\n%s\n%s\n%q", err, variables, verdict, host.moves)
		}
		if pause.Request != nil {
			state.Answer(flow.Reply{Text: pause.Request.Goal, Verified: state.Steps%2 == 0, Failure: map[bool]*task.Failure{true: task.Fail(task.CheckFailed, "NO", "no")}[state.Steps%3 == 0]})
		}
		if err == nil && !pauses {
			continue
		}
		if time.Sleep(time.Until(pause.WakeAt)); err == nil {
			host.checkpoint, _ = json.Marshal(state)
		}
		state = &flow.State{}
		if err := json.Unmarshal(host.checkpoint, state); err != nil {
			t.Fatal(err)
		}
	}
}

// randomFlow jumps only forward, except back to a LOOP or a RETRY, so that runs are short.
func randomFlow(t *rapid.T, wait int, further ...string) *flow.Flow {
	kinds := append([]string{
		`ACTION_RETRY {"target": "BODY", "times": 2, "interval_ms": 0} -> NEXT`, `MOVE {"require": "unset"} -> NEXT`,
		"MOVE -> NEXT", `MOVE {"require": "moved"} -> NEXT`, `MOVE {"goes": "amiss"} -> NEXT`,
		`ACTION_MATH {"operation": "power", "a": 10, "b": 999, "output_var": "n"} -> NEXT`,
		`ACTION_MATH {"operation": "add", "a": "n", "b": "${output}", "output_var": "n"} -> NEXT`,
		`ACTION_ARRAY {"action": "push", "var": "list", "item": "x"} -> NEXT`,
		`ACTION_ASSERT {"condition": "output > 2"} -> NEXT`, `ACTION_ASSERT {"condition": "output != 7", "on_error": "stop"} -> NEXT`,
		`CONDITION_ADVANCED_SWITCH {"expression": "n > 3"} -> true:NEXT false:LATER`, "ACTION_TRY_CATCH -> success:NEXT error:LATER",
		`ACTION_LOOP {"times": 2, "body_node": "BODY"} -> NEXT`, `ACTION_RETRY {"target": "BODY", "interval_ms": WAIT} -> NEXT`,
		`ACTION_FORK {"targets": "LATER"} -> NEXT`, "ACTION_JOIN -> NEXT", `ACTION_DELAY {"ms": WAIT} -> NEXT`, `ACTION_RUN_GOAL {"goal": "${n}"} -> NEXT`,
	}, further...)
	simple := slices.DeleteFunc(slices.Clone(kinds), func(kind string) bool { return strings.Contains(kind, "BODY") || strings.Contains(kind, "LATER") })
	count := rapid.IntRange(3, 12).Draw(t, "nodes")
	var nodes []string
	for i := range count {
		key, body := fmt.Sprint("n", i), fmt.Sprint("b", i)
		fill := strings.NewReplacer("NEXT", fmt.Sprint("n", i+1), "LATER", fmt.Sprint("n", rapid.IntRange(i+1, count).Draw(t, "later")), "BODY", body, "WAIT", fmt.Sprint(wait))
		nodes = append(nodes, key+" "+fill.Replace(rapid.SampledFrom(kinds).Draw(t, key)), body+" "+fill.Replace(strings.Replace(rapid.SampledFrom(simple).Draw(t, body), "NEXT", key, 1)))
	}
	f, err := flow.Parse([]byte(flowtest.Graph(append(nodes, fmt.Sprintf("n%d MOVE", count))...)))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestPausesAndCrashesChangeNothing(t *testing.T) {
	seeded.Check(t, func(rt *rapid.T) {
		wait := rapid.SampledFrom([]int{0, 50}).Draw(rt, "wait")
		program := flow.Program{Main: randomFlow(rt, wait, `ACTION_CALL_FLOW {"flow": "sub"} -> NEXT`), Called: map[string]*flow.Flow{"sub": randomFlow(rt, wait)}}
		killAt := rapid.SliceOfN(rapid.IntRange(1, 40), 1, 12).Draw(rt, "kills")
		var plain, paused, killed string
		synctest.Test(t, func(t *testing.T) {
			plain, paused, killed = play(t, program, false, nil), play(t, program, true, nil), play(t, program, false, killAt)
		})
		if paused != plain {
			rt.Fatalf("with pauses:\n%s\nwithout:\n%s", paused, plain)
		}
		forks := func(f *flow.Flow) bool {
			return slices.ContainsFunc(f.Order, func(key string) bool { return f.Nodes[key].Type == "ACTION_FORK" })
		}
		// Time goes on through a crash, so waiting paths may rightly wake in another order.
		if racing := wait > 0 && (forks(program.Main) || forks(program.Called["sub"])); killed != plain && !racing {
			rt.Fatalf("with crashes:\n%s\nwithout:\n%s", killed, plain)
		}
	})
}

func TestACrashCannotSendTheRunAnotherWayAfterAMove(t *testing.T) {
	main, err := flow.Parse([]byte(flowtest.Graph(`toss ACTION_RANDOM {"type": "boolean"} -> s`, `s CONDITION_SWITCH {"expression": "random_value"} -> true:heads false:tails`, "heads MOVE", "tails MOVE")))
	if err != nil {
		t.Fatal(err)
	}
	const afterTheMove = 3
	for range 64 {
		got := play(t, flow.Program{Main: main}, false, []int{afterTheMove})
		if strings.Count(got, "Move ") != 1 || strings.Contains(got, "Move heads") != strings.Contains(got, `"last_node":"heads"`) {
			t.Fatalf("the run's account differs from what it did:\n%s", got)
		}
	}
}

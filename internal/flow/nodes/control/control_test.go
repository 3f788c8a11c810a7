package control_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/task"
)

func TestSwitches(t *testing.T) {
	inVirtualTime(t, func(b bench) {
		takes := func(want, node string) {
			b.t.Helper()
			b.run("passed", 0, `{"trail": "`+want+`"}`, `m ACTION_MATH {"operation": "add", "a": 2, "b": 3, "output_var": "r"} -> s`, "s "+node+" -> m true:yes false:no", "yes MARK", "no MARK")
		}
		takes("no", `CONDITION_SWITCH {"expression": "r == 5"}`)
		takes("yes", `CONDITION_SWITCH {"expression": "r == 5.0"}`)
		takes("no", `CONDITION_SWITCH {"expression": "${r} > 1"}`)
		takes("no", `CONDITION_SWITCH`)
		takes("yes", `CONDITION_ADVANCED_SWITCH {"var": "r", "op": ">=", "value": 5}`)
		takes("yes", `CONDITION_ADVANCED_SWITCH {"var": "u", "operator": "is_empty", "value": "ignored"}`)
		takes("no", `CONDITION_ADVANCED_SWITCH`)
		for hours, want := range map[int]string{7: "no", 8: "yes", 17: "yes", 18: "no"} {
			b.Zone = time.FixedZone("", hours*3600)
			takes(want, `CONDITION_SWITCH {"expression": "is_daytime == true"}`)
			takes(want, `CONDITION_ADVANCED_SWITCH {"expression": "is_daytime"}`)
		}
	})
}

func TestLoop(t *testing.T) {
	inVirtualTime(t, func(b bench) {
		const body = `body MARK {"as": "${loop_index}"} -> l`
		b.run("passed", 0, `{"trail": "1 2 3 end", "loop_index": 0, "_loop_count_l": null}`, `l ACTION_LOOP {"times": 3, "body_node": "body"} -> end`, body, "end MARK")
		b.run("passed", 0, `{"trail": "1 2 end"}`, `l ACTION_LOOP {"count": "2.9"} -> loop:body end:end`, body, "end MARK")
		b.run("STEP_CAP", 0, `{"loop_index": 500, "trail": null, "last_error": null}`, `l ACTION_LOOP {"times": 600, "body_node": "body"} -> end`, "body ACTION_JOIN -> l", "end MARK")
		b.run("passed", 0, `{"trail": "null null", "_while_iter_count_l": 0}`, `l ACTION_LOOP {"mode": "WHILE", "condition_expr": "u != 1", "max_iterations": 2, "body_node": "body"}`, body)
		b.run("passed", 0, `{"trail": "a a"}`, `l ACTION_LOOP {"mode": "expression", "expression": "trail != a a"} -> loop:a`, "a MARK -> l")
		b.run("passed", 0, `{"trail": "end"}`, `l ACTION_LOOP {"mode": "each", "body_node": "body"} -> end`, body, "end MARK")
		b.run("passed", 0, `{"trail": "end"}`, `l ACTION_LOOP -> end`, "end MARK")
		b.run("UNREAD_MISS", 0, `{"trail": null}`, `l ACTION_LOOP {"times": 2} -> end`, "end MARK")
	})
}

func TestAFailureIsHandledOnlyByAnErrorBranch(t *testing.T) {
	inVirtualTime(t, func(b bench) {
		b.run("passed", 0, `{"trail": "bad", "exception_msg": "no", "last_error": null, "last_error_any": "no", "run_errors": 1}`,
			"a "+fails+" -> c", "c ACTION_TRY_CATCH -> success:good error:bad", "good MARK", "bad MARK")
		b.run("passed", 0, `{"trail": "bad", "why": "no"}`, "a "+fails+" -> c", `c ACTION_TRY_CATCH {"catch_var": "why"} -> try:good catch:bad`, "good MARK", "bad MARK")
		b.run("NODE_FAILED", 0, `{"trail": null}`, "a "+fails+" -> c", "c ACTION_TRY_CATCH -> success:good", "good MARK")
		b.run("NODE_FAILED", 0, `{"trail": "m good"}`, "a "+fails+" -> m", "m MARK -> c", "c ACTION_TRY_CATCH -> try:good error:bad", "good MARK", "bad MARK")
		b.run("NODE_FAILED", 0, `{"trail": "bad", "run_errors": 2}`, "a "+fails+" -> b", "b "+fails+" -> c", "c ACTION_TRY_CATCH -> error:bad", "bad MARK")
		b.run("NODE_FAILED", 0, `{"trail": null, "last_node": "a"}`, `a ACTION_ASSERT {"condition": "u", "on_error": " STOP "} -> c`, "c ACTION_TRY_CATCH -> error:bad", "bad MARK")
		b.run("passed", 0, `{"run_errors": null}`, `a ACTION_ASSERT {"condition": " "}`)
	})
}

func TestRetry(t *testing.T) {
	inVirtualTime(t, func(b bench) {
		const retry, attempt = `r ACTION_RETRY {"target": "m", "times": 3} -> c`, `m MARK {"as": "${retry_count_r}"} -> a`
		const catch = "c ACTION_TRY_CATCH -> success:good error:bad"
		b.run("NODE_FAILED", 2*time.Second, `{"trail": "0 1 2 good", "run_errors": 3, "retry_count_r": null, "_retry_active_r": null, "_retry_errs_r": null}`,
			retry, attempt, "a "+fails+" -> r", catch, "good MARK", "bad MARK")
		b.run("passed", time.Second, `{"trail": "0 z 1 z good", "run_errors": 1}`,
			retry, attempt, `a ACTION_ASSERT {"condition": "retry_count_r == 1"} -> z`, "z MARK -> r", catch, "good MARK", "bad MARK")
		b.run("NODE_FAILED", 0, `{"trail": "0"}`, "early "+fails+" -> r", `r ACTION_RETRY {"target": "m", "times": 0}`, `m MARK {"as": "${retry_count_r}"} -> r`)
		b.run("passed", 0, `{"trail": "end"}`, `r ACTION_RETRY -> end`, "end MARK")
		b.run("UNREAD_MISS", 0, `{}`, `r ACTION_RETRY {"target": "${u}"}`)
	})
}

func TestRetryDoesNotExcuseAPathForkedBeforeIt(t *testing.T) {
	inVirtualTime(t, func(b bench) {
		b.run("NODE_FAILED", 1200*time.Millisecond, `{"run_errors": 1}`, `f ACTION_FORK {"targets": "side"} -> r`,
			`r ACTION_RETRY {"target": "d"}`, `d ACTION_DELAY {"ms": 100} -> r`, `side ACTION_DELAY {"ms": 50} -> a`, "a "+fails)
	})
}

func TestForkAndJoin(t *testing.T) {
	inVirtualTime(t, func(b bench) {
		b.Inputs["both"] = flow.List(flow.String("slow"), flow.String("quick"))
		for _, targets := range []string{`["slow", "quick"]`, `"[\"slow\", \"quick\"]"`, `" slow, quick,"`, `"${both}"`} {
			b.run("passed", 300*time.Millisecond, `{"trail": "main b a end"}`, `f ACTION_FORK {"targets": `+targets+`} -> main`, "main MARK -> j", "j ACTION_JOIN -> end", "end MARK",
				`slow ACTION_DELAY {"millis": 300} -> a`, "a MARK", `quick ACTION_DELAY {"millis": 200} -> b`, "b MARK")
		}
		b.run("passed", 0, `{"trail": "a end end"}`, `f ACTION_FORK {"targets": "a"} -> j`, "a MARK -> j", "j ACTION_JOIN -> end", "end MARK")
		b.run("passed", time.Second, `{"trail": "a end"}`, `f ACTION_FORK {"targets": "g"} -> j`, `g ACTION_FORK {"targets": "d"}`, `d ACTION_DELAY {"ms": 1000} -> a`, "a MARK", "j ACTION_JOIN -> end", "end MARK")
		b.run("FLOW_LIMIT", 0, `{}`, `f ACTION_FORK {"targets": "f,f"}`)
		// A busy sibling does not erase the error between a node and its TRY_CATCH.
		b.run("passed", 0, `{"exception_msg": "no"}`, `f ACTION_FORK {"targets": "l"} -> a`, "a "+fails+" -> c", "c ACTION_TRY_CATCH -> error:bad", "bad MARK", `l ACTION_LOOP {"times": 9, "body_node": "l"}`)
		// A stop lets the running delay finish, and nothing after it begin.
		b.run("NODE_FAILED", time.Second, `{"trail": null, "last_node": "d"}`, `f ACTION_FORK {"targets": "d"} -> a`, `a ACTION_ASSERT {"condition": "u", "on_error": "stop"} -> m`, `d ACTION_DELAY {"ms": 1000} -> m`, "m MARK")
	})
}

func TestWaits(t *testing.T) {
	until := func(params string) string { return `w ACTION_WAIT_UNTIL_TIME {` + params + `}` }
	for _, c := range []struct {
		node, verdict string
		lasts         time.Duration
		variables     string
	}{
		{`d ACTION_DELAY {"millis": "90000"}`, "passed", time.Minute, `{}`},
		{`d ACTION_DELAY {"millis": 5000, "node_timeout_ms": 1}`, "NODE_TIMEOUT", 100 * time.Millisecond, `{"run_errors": 1}`},
		{`d ACTION_DELAY {"millis": 5000, "node_timeout_ms": "1"}`, "passed", 5 * time.Second, `{}`},
		{until(`"time": "8:10:05", "output_var": "o"`), "passed", 605 * time.Second, `{"time_reached": true, "o": true, "wait_until_time": 946685405000}`},
		{until(`"time": "09:00", "timeout_ms": 7200000`), "UNREAD_MISS", 29 * time.Minute, `{"time_reached": false}`},
		{until(`"time": "09:00", "node_timeout_ms": 0`), "passed", time.Hour, `{"time_reached": true}`},
		{until(`"time": "07:59", "node_timeout_ms": 0, "optional": true`), "passed", 12 * time.Hour, `{"time_reached": false}`},
		{until(`"time": "09:00", "timeout_ms": 5, "require": "time_reached"`), "NODE_FAILED", time.Second, `{}`},
		{until(`"time": 946684802000, "mode": "timestamp", "require": "time_reached"`), "passed", 2 * time.Second, `{}`},
		{until(`"time": "25:00"`), "UNREAD_MISS", 0, `{"time_reached": false}`},
	} {
		t.Run(c.node, func(t *testing.T) {
			inVirtualTime(t, func(b bench) {
				b.Zone = time.FixedZone("", 8*3600)
				b.run(c.verdict, c.lasts, c.variables, c.node)
			})
		})
	}
}

func TestCallFlow(t *testing.T) {
	inVirtualTime(t, func(b bench) {
		call := func(name string) string { return fmt.Sprintf(`c ACTION_CALL_FLOW {"flow": %q}`, name) }
		b.give("lib/outer.json", call(`..\inner.json`))
		b.give("inner.json", `m MARK {"as": "${who}"}`)
		b.give("broken", "a "+fails+" -> m", "m MARK")
		b.give("looping", `l ACTION_LOOP {"times": 3, "body_node": "m"}`, "m MARK -> l")
		b.give("endless", "j ACTION_JOIN -> j")
		b.give("itself", call("itself"))
		b.run("passed", 0, `{"trail": "android!", "n": 5.0}`, `s ACTION_SET_VARIABLE {"name": "os", "value": "android"} -> c`, `c ACTION_CALL_FLOW {"flow": "./lib/outer.json", "inputs": {"who": "${os}!", "n": 5.0}}`)
		if result := b.run("NODE_FAILED", 0, `{"trail": "m"}`, call("broken")); !strings.HasSuffix(result.Failure.Message, "line 1 of broken): no") {
			b.t.Errorf("the failure does not lead to its node: %s", result.Failure.Message)
		}
		b.run("passed", 0, `{"trail": "m bad"}`, call("broken")+" -> t", "t ACTION_TRY_CATCH -> error:bad", "bad MARK")
		b.run("STEP_CAP", 0, `{"trail": "bad"}`, call("endless")+" -> t", "t ACTION_TRY_CATCH -> error:bad", "bad MARK")
		b.run("passed", 0, `{"trail": "m m m m m m"}`, `l ACTION_LOOP {"times": 2, "body_node": "c"}`, call("looping")+" -> l") // both loops have one id
		b.run("FLOW_LIMIT", 0, `{}`, call("itself"))
		b.run("NODE_FAILED", 0, `{}`, call("absent"))
	})
}

func TestRunGoal(t *testing.T) {
	inVirtualTime(t, func(b bench) {
		var asked []flow.Request
		replies := func(reply flow.Reply) {
			asked = nil
			b.Serve = func(request flow.Request) flow.Reply { asked = append(asked, request); return reply }
		}
		const goal = `g ACTION_RUN_GOAL {"goal": "Open it", "require": "goal_success"}`
		replies(flow.Reply{Text: "42", Verified: true, Evidence: []task.Evidence{{Requirement: "open", Satisfied: true}}})
		b.run("verified", 0, `{"goal_answer": "42", "goal_success": true, "goal_verified": true}`, goal)

		replies(flow.Reply{Evidence: []task.Evidence{{Requirement: "the model's word", Satisfied: true}}})
		b.run("UNREAD_MISS", 0, `{"goal_success": true, "goal_verified": false}`, goal)
		b.run("passed", 0, `{}`, goal+" -> a", `a ACTION_ASSERT {"condition": "goal_success != goal_verified"}`)

		replies(flow.Reply{Failure: task.Fail(task.StepLimit, "TOO_MANY", "too many steps")})
		b.run("TOO_MANY", 0, `{"goal_success": false, "run_errors": 2}`, `r ACTION_RETRY {"target": "g", "times": 2, "interval_ms": 0}`, goal+" -> r")
		if fmt.Sprint(asked) != fmt.Sprint([]flow.Request{{Goal: "Open it"}, {Goal: "Open it", Retried: true}}) {
			b.t.Errorf("the server was asked %v", asked)
		}

		replies(flow.Reply{Failure: flow.OutcomeUnknown("Tap Pay", "cable pulled")})
		if b.run("UNANSWERED_ACTION", 0, `{}`, `r ACTION_RETRY {"target": "g"}`, goal+" -> r"); len(asked) != 1 {
			b.t.Errorf("a goal that may have paid was run %d times", len(asked))
		}
	})
}

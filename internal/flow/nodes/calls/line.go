package calls

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
	"github.com/phonefleet/phonefleet/internal/phoneread"
	"github.com/phonefleet/phonefleet/internal/task"
)

// lineState has Android's numbers.
type lineState int

const (
	idle lineState = iota
	ringing
	offHook
)

func (s lineState) String() string { return [...]string{"idle", "ringing", "offhook"}[s] }

const harmonyTelephony = "hidumper -s 4009"

var (
	lineOnAndroid = flow.Standing{Note: "`dumpsys telephony.registry`, over all SIMs."}
	lineOnHarmony = flow.Standing{Note: "`" + harmonyTelephony + "`, as OpenHarmony prints it. A phone that withholds it reports false."}

	androidLine = regexp.MustCompile(`(?m)^\s*mCallState ?= ?([012])\b`)
	harmonyLine = regexp.MustCompile(`(?m)^CallState = (?:CALL_STATUS_)?(\S+)`)
	// Older releases of OpenHarmony print the numbers of these states.
	harmonyStates = map[string]lineState{
		"ACTIVE": offHook, "HOLDING": offHook, "DIALING": offHook, "ALERTING": offHook, "ANSWERED": offHook, "INCOMING": ringing, "WAITING": ringing,
		"0": offHook, "1": offHook, "2": offHook, "3": offHook, "4": ringing, "5": ringing,
	}
)

// readLine lets a ringing SIM outrank a busy one, as Android does.
func readLine(ctx context.Context, v *flow.Visit) (lineState, error) {
	line, pattern, states := "dumpsys telephony.registry", androidLine, map[string]lineState{"1": ringing, "2": offHook}
	if tool.OnHarmony(v) {
		line, pattern, states = harmonyTelephony, harmonyLine, harmonyStates
	}
	reply, err := phoneread.Ask(ctx, v.Query, line)
	if err != nil {
		return idle, err
	}
	slots := pattern.FindAllStringSubmatch(reply.Text, -1)
	if slots == nil && !isHarmonyRegistry(reply) {
		return idle, reply.Lacks("whether it is in a call")
	}
	state := idle
	for _, slot := range slots {
		if this := states[slot[1]]; this != idle && state != ringing {
			state = this
		}
	}
	return state, nil
}

// isHarmonyRegistry recognises the report even with no SIM, when it lists no slot.
func isHarmonyRegistry(reply phoneread.Reply) bool {
	return strings.Contains(reply.Text, "ServiceRunningState = ")
}

var callState = flow.Type{
	Name: "ACTION_GET_CALL_STATE", Category: category,
	Summary: "Reads whether the phone is ringing or in a call.",
	Outputs: []flow.Output{
		{Name: "call_state", Kind: flow.IntKind, Doc: "0, 1 or 2."},
		{Name: "call_state_name", Kind: flow.StringKind, Doc: "`idle`, `ringing` or `offhook`."},
	},
	Success: "call_success", Error: "call_error",
	Android: lineOnAndroid, HarmonyOS: lineOnHarmony,
	Run: func(ctx context.Context, v *flow.Visit) error {
		state, err := readLine(ctx, v)
		if err == nil {
			v.Set("call_state", flow.Int(state))
			v.Set("call_state_name", flow.String(state.String()))
		}
		return v.Report(err)
	},
}

var waitCallEnd = flow.Type{
	Name: "ACTION_WAIT_CALL_END", Category: category,
	Summary: "Waits until the call has ended. That is also true if no call shows up in 3 seconds.",
	Params:  []flow.Param{{Name: "timeout_ms", Kind: flow.NumberParam, Default: "600000", Doc: "How long to wait."}},
	Success: "call_ended", Error: "call_error",
	Android: lineOnAndroid, HarmonyOS: lineOnHarmony,
	Run: func(ctx context.Context, v *flow.Visit) error {
		const noCall = 3 * time.Second
		state, err := readLine(ctx, v)
		switch {
		case err != nil:
		case state != idle:
			v.Note("call", "seen")
		case v.Recall("call") != "":
			return satisfied(v, "the call ended", state)
		case v.Elapsed() >= min(noCall, v.Millis("timeout_ms")):
			v.Say("There was no call")
			return v.Report(nil)
		}
		return keepWaiting(v, err, "the call did not end")
	},
}

var waitCallAnswer = flow.Type{
	Name: "ACTION_WAIT_CALL_ANSWER", Category: category,
	Summary: "Waits until the phone is off hook, which an outgoing call is from its start. It gives up after 5 idle seconds.",
	Params:  []flow.Param{{Name: "timeout_ms", Kind: flow.NumberParam, Default: "120000", Doc: "How long to wait."}},
	Success: "call_answered", Error: "call_error",
	Android: lineOnAndroid, HarmonyOS: lineOnHarmony,
	Run: func(ctx context.Context, v *flow.Visit) error {
		const idleLimit = 5 * time.Second
		state, err := readLine(ctx, v)
		switch {
		case err != nil:
		case state == offHook:
			return satisfied(v, "the call was answered", state)
		case state == ringing:
			v.Note("idle", "")
		case !tool.Waiting(v, "idle", idleLimit):
			return unsatisfied(v, fmt.Sprintf("the line was idle for %s: check that the call reaches the phone", idleLimit))
		}
		return keepWaiting(v, err, "no call was answered")
	},
}

func satisfied(v *flow.Visit, requirement string, state lineState) error {
	v.Prove(task.Evidence{Requirement: requirement, Satisfied: true, Observed: "the line is " + state.String()})
	return v.Report(nil)
}

// unsatisfied writes no error, because the phone was read.
func unsatisfied(v *flow.Visit, reason string) error {
	v.Set(v.Type.Success, flow.Bool(false))
	v.Miss(reason)
	return nil
}

// keepWaiting outlasts a failed read, unless it was the first.
func keepWaiting(v *flow.Visit, readError error, missing string) error {
	limit := v.Millis("timeout_ms")
	switch left := limit - v.Elapsed(); {
	case readError != nil && (v.Pass() == 0 || left <= 0):
		return v.Report(readError)
	case left <= 0:
		return unsatisfied(v, fmt.Sprintf("%s within %s: check the call, or raise timeout_ms", missing, limit))
	default:
		return v.Again(min(time.Second, left))
	}
}

package calls

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
	"github.com/phonefleet/phonefleet/internal/task"
)

var callPhone = flow.Type{
	Name: "ACTION_CALL_PHONE", Category: category,
	Summary:   "Opens the dialler with a number in it, and does not call.",
	Params:    []flow.Param{{Name: "phone_number", Required: true, Doc: "The number."}},
	Success:   "call_success",
	Dangerous: flow.Always,
	Android:   flow.Standing{Note: "The `DIAL` intent."},
	HarmonyOS: flow.Standing{Note: "A `tel:` link."},
	Run:       func(ctx context.Context, v *flow.Visit) error { return v.Report(fillDialler(ctx, v)) },
}

// link escapes the number, as a bare # would end it.
func link(number string) string { return "tel:" + url.PathEscape(number) }

func fillDialler(ctx context.Context, v *flow.Visit) error {
	number := strings.TrimSpace(v.Text("phone_number"))
	if !strings.ContainsAny(number, "0123456789") || len(number) > 200 {
		return fmt.Errorf("phone_number is %.60q: give a number", number)
	}
	summary := fmt.Sprintf("Put %s in the dialler", number)
	if !tool.OnHarmony(v) {
		order := tool.Start(summary, "android.intent.action.DIAL", "-d", link(number))
		order.Outside = true
		return order.Send(ctx, v, "dial")
	}
	return tool.Confirmed(v, v.Perform(ctx, "dial", summary, adapters.Action{Kind: adapters.OpenLink, Text: link(number)}))
}

var callDirect = flow.Type{
	Name: "ACTION_CALL_DIRECT", Category: category,
	Summary: "Calls a number, and goes on once the call has started.",
	Params: []flow.Param{
		{Name: "phone_number", Required: true, Doc: "Up to 40 digits, spaces or `+*#,;()-`."},
		{Name: "sim", Kind: flow.ChoiceParam, Default: "auto", Choices: []string{"auto", "1", "2"}, Doc: "The slot to call from."},
	},
	Success: "call_success", Error: "call_error",
	Dangerous: flow.Always, Risk: "Every call is of the class `send`.",
	Android:   flow.Standing{Note: "The `CALL` intent, checked by the call state. `sim` is a hint that some makers ignore, and gives a warning."},
	HarmonyOS: flow.Standing{Level: flow.Unavailable, Note: "HarmonyOS has no command that places a call."},
	Run:       runCallDirect,
}

var dialable = regexp.MustCompile(`^[\d +*#,;()-]{1,40}$`)

// callStartLimit is how long a phone may take to go off hook.
const callStartLimit = 5 * time.Second

func runCallDirect(ctx context.Context, v *flow.Visit) error {
	if tool.OnHarmony(v) {
		return tool.Unavailable(v)
	}
	number := strings.TrimSpace(v.Text("phone_number"))
	if _, err := v.Act(ctx, "call", func() (*flow.Move, error) { return chooseCall(ctx, v, number) }); err != nil {
		return v.Report(err)
	}
	// A service code is no call, and leaves the line idle.
	if strings.ContainsAny(number[:min(1, len(number))], "*#") && strings.HasSuffix(number, "#") {
		return v.Report(nil)
	}
	switch state, err := readLine(ctx, v); {
	case err != nil:
		v.Warn("the call was requested, but could not be checked: %v", err)
	case state != offHook && tool.Waiting(v, "start", callStartLimit):
		return v.Again(tool.PollPause)
	case state != offHook:
		return v.Report(fmt.Errorf("the phone took the request, but showed no call within %s: check its SIM and signal, and whether it asks which SIM to use", callStartLimit))
	}
	if slot := v.Choice("sim"); slot != "auto" {
		v.Warn("the phone does not say whether it called from SIM %s", slot)
	}
	return v.Report(nil)
}

func chooseCall(ctx context.Context, v *flow.Visit, number string) (*flow.Move, error) {
	if !dialable.MatchString(number) || !strings.ContainsAny(number, "0123456789") {
		return nil, fmt.Errorf("phone_number is %.60q: give up to 40 digits, spaces or +*#,;()-", number)
	}
	args := []string{"-d", link(number)}
	switch choice := v.Choice("sim"); choice {
	case "auto":
	case "1", "2":
		slot := int(choice[0] - '1')
		if sims, err := readSIMs(ctx, v); err == nil && (slot >= len(sims) || !sims[slot].present) {
			return nil, fmt.Errorf("slot %s holds no SIM: choose another, or auto", choice)
		}
		args = append(args, "--ez", "com.android.phone.force.slot", "true", "--ei", "com.android.phone.extra.slot", strconv.Itoa(slot), "--ei", "simSlot", strconv.Itoa(slot))
	default:
		return nil, tool.Unknown(v, "sim")
	}
	move := tool.Start("Call "+number, "android.intent.action.CALL", args...).Move()
	move.Outside, move.Risk = true, task.Send
	return move, nil
}

package calls

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
	"github.com/phonefleet/phonefleet/internal/phoneread"
)

var simInfo = flow.Type{
	Name: "ACTION_GET_SIM_INFO", Category: category,
	Summary: "Reads how many SIMs the phone has, and their carriers.",
	Result:  flow.Output{Name: "sim_summary", Kind: flow.StringKind, Doc: "All of it, for people."},
	Outputs: []flow.Output{
		{Name: "sim_count", Kind: flow.IntKind, Doc: "The slots that hold a SIM."},
		{Name: "sim_carriers", Kind: flow.StringKind, Doc: "Their carriers, with commas between."},
		{Name: "sim_numbers", Kind: flow.StringKind, Doc: "Always empty: the shell is not told the numbers."},
	},
	Success: "sim_success", Error: "sim_error",
	Android:   flow.Standing{Note: "`getprop gsm.sim.state` and `gsm.sim.operator.alpha`. The numbers stay empty."},
	HarmonyOS: flow.Standing{Level: flow.Nearest, Note: "Only the count, from `" + harmonyTelephony + "`."},
	Run:       runSIMInfo,
}

type simSlot struct {
	present bool
	carrier string
}

func runSIMInfo(ctx context.Context, v *flow.Visit) error {
	slots, err := readSIMs(ctx, v)
	if err != nil {
		return v.Report(err)
	}
	slots = slices.DeleteFunc(slots, func(slot simSlot) bool { return !slot.present })
	var names []string
	for _, slot := range slots {
		if slot.carrier != "" {
			names = append(names, slot.carrier)
		}
	}
	carriers := strings.Join(names, ",")
	v.Set("sim_count", flow.Int(len(slots)))
	v.Set("sim_carriers", flow.String(carriers))
	v.Set("sim_numbers", flow.String(""))
	v.SetResult(flow.String(fmt.Sprintf("SIM×%d: carriers=[%s] numbers=[]", len(slots), carriers)))
	return v.Report(nil)
}

func readSIMs(ctx context.Context, v *flow.Visit) ([]simSlot, error) {
	if tool.OnHarmony(v) {
		reply, err := phoneread.Ask(ctx, v.Query, harmonyTelephony)
		if err == nil && !isHarmonyRegistry(reply) {
			err = reply.Lacks("its SIMs")
		}
		return slices.Repeat([]simSlot{{present: true}}, strings.Count(reply.Text, "\nSlotId = ")), err
	}
	states, err := phoneread.Property(ctx, v.Query, adapters.Android, "gsm.sim.state")
	if err != nil {
		return nil, err
	}
	if states == "" {
		return nil, errors.New("the phone reports no SIM slot: use a phone that has a modem")
	}
	names, err := phoneread.Property(ctx, v.Query, adapters.Android, "gsm.sim.operator.alpha")
	var slots []simSlot
	for state := range strings.SplitSeq(states, ",") {
		// An eSIM with no profile is NOT_READY.
		slot := simSlot{present: !slices.Contains([]string{"", "ABSENT", "UNKNOWN", "NOT_READY"}, state)}
		slot.carrier, names, _ = strings.Cut(names, ",")
		slots = append(slots, slot)
	}
	return slots, err
}

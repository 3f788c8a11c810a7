package pages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/internal/agent"
	"github.com/phonefleet/phonefleet/internal/check"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
	"github.com/phonefleet/phonefleet/internal/task"
)

var assertPage = flow.Type{
	Name: "ACTION_ASSERT_PAGE", Category: category, Ours: true, Run: runAssert,
	Summary: "Fails unless a stable screen meets all its conditions. Names are whole and in any case; in title, heading and row, # stands for a figure.",
	Params: []flow.Param{
		{Name: "package", Doc: "This app is in front."},
		{Name: "home", Kind: flow.BoolParam, Default: "false", Doc: "The home screen is in front."},
		{Name: "title", Doc: "The page or dialog has this title. A row of that name is not enough."},
		{Name: "heading", Doc: "Its content begins with this text."},
		{Name: "tab", Doc: "This tab is selected."},
		{Name: "no_error", Kind: flow.BoolParam, Default: "false", Doc: "The page is more than an error message."},
		{Name: "row", Doc: "A row, button or lone text has this name."},
		{Name: "value", Doc: "That row shows this value."},
		{Name: "no_row", Doc: "None in view has this name."},
		{Name: "switch", Doc: "The only switch of this name is in the position `checked`."},
		{Name: "checked", Kind: flow.BoolParam, Default: "true", Doc: "On or off."},
		{Name: "field", Doc: "A field has this hint or name."},
		{Name: "holds", Doc: "A field holds this text."},
		{Name: "result", Doc: "A search result has these words. An echo of the query is none."},
		{Name: "text", Doc: "These whole words appear outside the fields."},
		{Name: "no_text", Doc: "They appear nowhere, and no dialog is open."},
		{Name: "counter", Doc: "A label such as “Basket (2)” has this name. Its figure is the count."},
		{Name: "copies", Doc: "The count is the number of rows in view that have this line."},
		{Name: "above", Kind: flow.NumberParam, Doc: "The count is larger than this."},
		{Name: "slider", Doc: "Only one slider has this name."},
		{Name: "level", Doc: "That slider shows this figure, or is within a finger's width of a percentage such as 40%."},
		{Name: "value_of", Doc: "The row or switch of this name shows one value, which is added to the task's answer."},
		{Name: "percentage_of", Doc: "The same, for a percentage that begins the row's value or heads the page of this name."},
		{Name: "price_of", Doc: "The same, for the price in the row or on the page of this name."},
		{Name: "timeout_ms", Kind: flow.NumberParam, Default: "5000", Doc: "How long to wait for it."},
	},
	Result:  flow.Output{Name: "page_count", Kind: flow.IntKind, Doc: "The count."},
	Android: byDump, HarmonyOS: byDump,
}

// claimOf refuses whatever would make the assertion weaker than it reads.
func claimOf(v *flow.Visit) (claim agent.Claim, err error) {
	claim.Home, claim.NoError = v.Bool("home"), v.Bool("no_error")
	for _, condition := range claim.Conditions() {
		if !v.Has(condition.Name) {
			continue
		}
		if *condition.Text = v.Environment().Mask(v.Text(condition.Name)); strings.TrimSpace(*condition.Text) == "" {
			return claim, fmt.Errorf("its %s is empty", condition.Name)
		}
		for _, name := range flow.Placeholders(v.Param(condition.Name).Text()) {
			if v.Get(name).IsNull() {
				return claim, fmt.Errorf("its %s uses ${%s}, which is not set; give it as an input", condition.Name, name)
			}
		}
	}
	claim.Checked = claim.Switch != "" && v.Bool("checked")
	_, isBool := flow.ParseBool(v.Choice("checked"))
	switch _, isNumber := v.Number("above"); {
	case claim == agent.Claim{}:
		err = errors.New("it has no condition")
	case claim.Value != "" && claim.Row == "":
		err = errors.New("value needs a row")
	case claim.Level != "" && claim.Slider == "":
		err = errors.New("level needs a slider")
	case claim.Reads() && claim.ValueOf+claim.PriceOf+claim.PercentageOf != cmp.Or(claim.ValueOf, claim.PriceOf, claim.PercentageOf):
		err = errors.New("it may have only one of value_of, percentage_of and price_of")
	case v.Has("checked") && (claim.Switch == "" || !isBool):
		err = errors.New("checked must be true or false, and needs a switch")
	case v.Has("above") && (!isNumber || !claim.Counts()):
		err = errors.New("above must be a number, and needs counter or copies")
	}
	return claim, err
}

func runAssert(ctx context.Context, v *flow.Visit) error {
	claim, err := claimOf(v)
	if err != nil {
		return tool.BadAssertion(err)
	}
	late := v.Elapsed() >= v.Millis("timeout_ms")
	s, err := v.Look(ctx)
	if err != nil {
		return err
	}
	count, _ := claim.Count(s)
	evidence := task.Evidence{Requirement: claim.String(), Satisfied: claim.HoldsOn(s), Observed: overview(s)}
	if subject := cmp.Or(claim.Switch, claim.Row); evidence.Satisfied && subject != "" {
		evidence.Observed = fmt.Sprintf("%q on %s", subject, evidence.Observed) // what is quoted first is the witness
	}
	if value, shown := claim.Reading(s); shown {
		evidence.Value = v.Environment().Mask(value)
	}
	if v.Has("above") {
		evidence.Requirement += fmt.Sprintf(" above %d", v.Int("above"))
		evidence.Satisfied = evidence.Satisfied && count > v.Int("above")
	}
	// A page in passing proves nothing, so the conditions must hold on two captures in a row.
	if held := v.Recall("held") == "true"; evidence.Satisfied && !held || !evidence.Satisfied && !late {
		v.Note("held", strconv.FormatBool(evidence.Satisfied))
		return v.Again(glancePause / 2)
	}
	if v.Prove(check.Pin(evidence, s)); !evidence.Satisfied {
		return tool.Unmet(evidence)
	}
	if claim.Reads() {
		v.Tell(evidence.Value)
	}
	if claim.Counts() {
		v.SetResult(flow.Int(count))
	}
	return nil
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/taskfile"
)

// flowSpec is the task that --flow names.
func (s *Submission) flowSpec(args []string) (spec task.Spec, err error) {
	if len(args) > 0 {
		return spec, errors.New("--flow takes the place of a goal or a file; give one of the two")
	}
	spec.Flow, err = taskfile.FlowNamed(strings.TrimSpace(s.flow))
	return spec, err
}

// noteLint shows a flow's warnings. If the server objects, submitting says so.
func noteLint(ctx context.Context, out Printer, fleet *client.Client, spec task.Spec) {
	if spec.Flow == nil {
		return
	}
	plan, _ := fleet.Plan(ctx, spec)
	for _, warning := range plan.Warnings {
		out.Note("Warning: %s", warning)
	}
}

// variableLines shows a flow's variables briefly, without those that the engine keeps for itself.
func variableLines(shown task.Task) (lines []string) {
	const most, longest = 20, 100
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(shown.Variables)), func(name string) bool {
		return slices.Contains([]string{"last_node", "last_node_type", "platform", "app"}, name)
	})
	for _, name := range names[:min(len(names), most)] {
		value := string(shown.Variables[name])
		if cut := fmt.Sprintf("%.*s", longest, value); cut != value {
			value = cut + "…"
		}
		lines = append(lines, fmt.Sprintf("%.80s = %s", name, value))
	}
	if len(names) > most {
		lines = append(lines, fmt.Sprintf("and %d more, which `fleetctl get --json %s` shows", len(names)-most, shown.ID))
	}
	return lines
}

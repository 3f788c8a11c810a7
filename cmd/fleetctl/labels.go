package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/taskfile"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func labelCommand() *cobra.Command {
	var on []string
	var from string
	command := &cobra.Command{
		Use:   "label [DEVICE...] KEY=VALUE... KEY-...",
		Short: "Set and remove labels, which selectors see",
		Example: `  fleetctl device label R58M123ABC pool=nightly sim-
  fleetctl device label --on 'model=Pixel*' team=payments
  fleetctl device label --from phones.csv`,
		RunE: run(func(ctx context.Context, s session) (err error) {
			var changes []wire.Labelling
			switch {
			case from == "":
				changes, err = parseLabelling(s.args, on)
			case len(s.args)+len(on) > 0:
				err = errors.New("the file names both phones and labels; give --from alone")
			default:
				changes, err = taskfile.ReadLabels(from)
			}
			if err != nil {
				return cli.Usage(err)
			}
			phones, err := s.fleet.Label(ctx, changes)
			if err != nil {
				return err
			}
			return showStates(ctx, s, phones)
		}),
	}
	addOnFlag(command, &on)
	command.Flags().StringVar(&from, "from", "", "read a CSV `FILE` with a column id or serial, and one for each label")
	return command
}

func parseLabelling(args, on []string) (_ []wire.Labelling, err error) {
	change := wire.Labelling{Labels: map[string]string{}}
	for _, arg := range args {
		key, value, sets := strings.Cut(arg, "=")
		if !sets {
			var removes bool
			if key, removes = strings.CutSuffix(arg, "-"); !removes {
				change.Devices = append(change.Devices, arg)
				continue
			}
		}
		if sets && strings.TrimSpace(value) == "" {
			return nil, fmt.Errorf("the label %.70s has no value; to remove it, write %.70[1]s-", key)
		}
		if _, twice := change.Labels[key]; twice {
			return nil, fmt.Errorf("the label %.70s is given twice; keep one", key)
		}
		change.Labels[key] = value
	}
	change.On, err = task.ParseSelector(on)
	return []wire.Labelling{change}, err
}

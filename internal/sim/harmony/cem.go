package harmony

import (
	"context"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

func (s *System) cem(ctx context.Context, p *shell.Process) error {
	event := option(p.Args, "-e", "--event")
	switch {
	case p.Arg(0) != "publish":
		return notACommand(p, "cem")
	case event == "":
		return report(p, "error: you must specify an event name with '-e' or '--event'.")
	}
	if err := s.handset.Receive(ctx, handset.Input{Kind: handset.KindBroadcast, Target: event, Text: option(p.Args, "-d", "--data")}); err != nil {
		return err
	}
	return s.acted(p, "publish the common event successfully.")
}

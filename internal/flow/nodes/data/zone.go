package data

import (
	"context"
	"errors"
	"time"
	_ "time/tzdata" // a rack machine or a container may have no zone files

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
)

// Zone returns the phone's time zone, or the host's if there is no phone or it will not tell.
// It goes around Visit.Query, because a time of day is no evidence of the phone's state.
func Zone(ctx context.Context, v *flow.Visit) *time.Location {
	environment := v.Environment()
	if environment.Zone != nil {
		return environment.Zone
	}
	name, err := tool.ZoneName(ctx, environment.Device, environment.Platform)
	if errors.Is(err, adapters.ErrUnreachable) || errors.Is(err, adapters.ErrOutOfService) {
		if ctx.Err() == nil {
			v.Halt(err) // rather than give another zone's time
		}
		return time.Local
	}
	zone := time.Local
	if known, unknown := time.LoadLocation(name); err == nil && unknown == nil && name != "" {
		zone = known
	}
	if ctx.Err() == nil {
		environment.Zone = zone
	}
	return zone
}

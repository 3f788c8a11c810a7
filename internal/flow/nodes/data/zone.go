package data

import (
	"context"
	"errors"
	"strings"
	"time"
	_ "time/tzdata" // a rack machine or a container may have no zone files

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
)

// Zone returns the phone's time zone, or the host's if there is no phone or it will not tell.
// It goes around Visit.Query, because a time of day is no evidence of the phone's state.
func Zone(ctx context.Context, v *flow.Visit) *time.Location {
	environment := v.Environment()
	if environment.Zone != nil {
		return environment.Zone
	}
	question := "getprop persist.sys.timezone"
	if environment.Platform == adapters.HarmonyOS {
		question = "param get persist.time.timezone"
	}
	answer, err := flow.RunShell(ctx, environment.Device, question)
	if errors.Is(err, adapters.ErrUnreachable) || errors.Is(err, adapters.ErrOutOfService) {
		if ctx.Err() == nil {
			v.Halt(err) // rather than give another zone's time
		}
		return time.Local
	}
	zone, name := time.Local, strings.TrimSpace(answer.Stdout)
	if known, unknown := time.LoadLocation(name); err == nil && unknown == nil && name != "" {
		zone = known
	}
	if ctx.Err() == nil {
		environment.Zone = zone
	}
	return zone
}

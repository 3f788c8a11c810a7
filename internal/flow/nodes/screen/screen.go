// Package screen holds the nodes that read and touch the screen.
package screen

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/clock"
	"github.com/phonefleet/phonefleet/internal/flow"
)

const category = "Screen interaction"

// Types describes them.
var Types = []flow.Type{
	click, longPress, swipe, inputText, globalKey, globalNav, findElement, waitForElement, readScreen,
	screenshot, readPicture, assertScreen, scrollTo, scroll,
}

// An app gets a moment to answer the previous action before its screen counts against it.
const (
	moment      = 600 * time.Millisecond
	glancePause = 150 * time.Millisecond
)

// eyes save a node from capturing the same screen twice.
type eyes struct {
	*flow.Visit
	seen *adapters.Screen
}

func (e *eyes) look(ctx context.Context) (*adapters.Screen, error) {
	if e.seen == nil {
		screen, err := e.Look(ctx)
		if err != nil {
			return nil, err
		}
		e.seen = &screen
	}
	return e.seen, nil
}

// until looks until test passes, for a moment at most, and returns its last error. No other path runs meanwhile.
func (e *eyes) until(ctx context.Context, test func(*adapters.Screen) error) error {
	for began := time.Now(); ; e.seen = nil {
		screen, err := e.look(ctx)
		if err != nil {
			return err
		}
		if err = test(screen); err == nil || time.Since(began) > moment {
			return err
		}
		if !clock.Pause(ctx, glancePause) {
			return ctx.Err()
		}
	}
}

// act makes a move that depends on the screen. A host that asks twice, as after an approval, gets a new look.
func (e *eyes) act(ctx context.Context, name string, choose func() (*flow.Move, error)) error {
	var move *flow.Move
	asked := false
	_, err := e.Act(ctx, name, func() (_ *flow.Move, err error) {
		if asked {
			e.seen = nil
		}
		asked = true
		move, err = choose()
		return move, err
	})
	// Emptying a field leaves the screen as it was, for the purpose of typing there.
	if !asked || move != nil && (move.Action == nil || move.Action.Kind != adapters.ClearText) {
		e.seen = nil
	}
	return err
}

// slipIfUnset notes the unset variables in a parameter, each of which reads "null".
func slipIfUnset(v *flow.Visit, param string) {
	for _, name := range flow.Placeholders(v.Param(param).Text()) {
		if v.Get(name).IsNull() {
			v.Slip(fmt.Sprintf(`%s uses ${%s}, which is not set and so reads "null". Set it, or give it as an input`, param, name))
		}
	}
}

// choice returns a parameter that must be one of its choices.
func choice(v *flow.Visit, param string) (string, error) {
	chosen, choices := v.Choice(param), v.Type.Param(param).Choices
	if !slices.Contains(choices, chosen) {
		return "", fmt.Errorf("%s is %.40q, and must be one of %s", param, chosen, strings.Join(choices, ", "))
	}
	return chosen, nil
}

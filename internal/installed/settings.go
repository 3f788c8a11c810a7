package installed

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/task"
)

// Values are settings of a phone. Their JSON is stored.
type Values struct {
	// Scales are Android's animation settings, with "null" for one that is unset.
	Scales      map[string]string `json:"scales,omitempty"`
	App         string            `json:"app,omitempty"`
	Permissions map[string]bool   `json:"permissions,omitempty"`
}

// Empty reports whether there is nothing to set.
func (v Values) Empty() bool { return len(v.Scales)+len(v.Permissions) == 0 }

const unset = "null"

var (
	scales     = []string{"window_animation_scale", "transition_animation_scale", "animator_duration_scale"}
	scaleValue = regexp.MustCompile(`(?m)^(?:null|\d*\.?\d+)$`)
)

func (p Phone) scale(ctx context.Context, name string) (string, error) {
	report, err := p.run(ctx, "settings", "get", "global", name)
	return scaleValue.FindString(report), err
}

// A Change is what settings ask of a phone that it does not have yet.
type Change struct {
	From, To Values
	// Problems say what the phone cannot be given.
	Problems []string
}

// Compare reads the phone, and changes nothing.
func (p Phone) Compare(ctx context.Context, settings task.Settings, id string) (c Change, err error) {
	c.From = Values{Scales: map[string]string{}, App: id, Permissions: map[string]bool{}}
	c.To = Values{Scales: map[string]string{}, App: id, Permissions: map[string]bool{}}
	if settings.Animations != nil {
		if err := p.compareAnimations(ctx, *settings.Animations, &c); err != nil {
			return c, err
		}
	}
	if settings.Permissions == "" {
		return c, nil
	}
	app, err := p.App(ctx, id)
	if app.Permissions == nil && !app.Absent {
		c.Problems = append(c.Problems, "permissions were left as they are, since the phone does not list those of "+id)
	}
	for name, held := range app.Permissions {
		if wanted := settings.Permissions == task.GrantPermissions; held != wanted {
			c.From.Permissions[name], c.To.Permissions[name] = held, wanted
		}
	}
	return c, err
}

func (p Phone) compareAnimations(ctx context.Context, wanted bool, c *Change) error {
	if p.Platform != adapters.Android {
		c.Problems = append(c.Problems, "animations were left as they are, since Phonefleet cannot set them on HarmonyOS")
		return nil
	}
	for _, name := range scales {
		now, err := p.scale(ctx, name)
		if now == "" {
			c.Problems = append(c.Problems, "animations may be as they were, since the phone does not report "+name)
			return err
		}
		if on := strings.Trim(now, "0.") != ""; on != wanted {
			c.From.Scales[name], c.To.Scales[name] = now, map[bool]string{false: "0", true: "1"}[wanted]
		}
	}
	return nil
}

// Set gives the phone those of the values that it lacks, so repeating it is harmless. It returns what the phone refused.
func (p Phone) Set(ctx context.Context, values Values) (problems []string, _ error) {
	var refused []string
	for _, name := range slices.Sorted(maps.Keys(values.Scales)) {
		if took, err := p.setScale(ctx, name, values.Scales[name]); err != nil {
			return nil, err
		} else if !took {
			refused = append(refused, name)
		}
	}
	if refused != nil {
		problems = append(problems, fmt.Sprintf("the phone did not let adb change its animations (%s); allow that in its developer options", strings.Join(refused, ", ")))
	}
	if len(values.Permissions) == 0 {
		return problems, nil
	}
	more, err := p.setPermissions(ctx, values)
	return append(problems, more...), err
}

func (p Phone) setScale(ctx context.Context, name, value string) (took bool, _ error) {
	if now, err := p.scale(ctx, name); now == value || err != nil {
		return true, err
	}
	written := value
	if value == unset { // deleting alone would leave the last value in force until a restart
		written = "1"
	}
	_, err := p.run(ctx, "settings", "put", "global", name, written)
	if value == unset && err == nil {
		_, err = p.run(ctx, "settings", "delete", "global", name)
	}
	if err != nil {
		return false, err
	}
	now, err := p.scale(ctx, name)
	return now == value || now == written, err
}

func (p Phone) setPermissions(ctx context.Context, values Values) (problems []string, _ error) {
	app, err := p.App(ctx, values.App)
	if err != nil {
		return nil, err
	}
	var refused []string
	var why error
	for _, name := range slices.Sorted(maps.Keys(values.Permissions)) {
		action := adapters.Action{Kind: adapters.Revoke, App: adapters.App{ID: values.App}, Text: name}
		if held, asked := app.Permissions[name]; !asked || held == values.Permissions[name] {
			continue
		} else if !held {
			action.Kind = adapters.Grant
		}
		switch err := p.Perform(ctx, action); {
		case errors.Is(err, adapters.ErrUnreachable) || ctx.Err() != nil:
			return nil, errors.Join(err, ctx.Err())
		case err != nil && !strings.Contains(err.Error(), "not a runtime permission"):
			refused, why = append(refused, name), err
		}
	}
	if refused != nil {
		problems = append(problems, fmt.Sprintf("the phone did not change %s: %v", strings.Join(refused, ", "), why))
	}
	return problems, nil
}

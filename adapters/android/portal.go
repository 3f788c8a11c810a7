package android

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
	"github.com/phonefleet/phonefleet/adapters/internal/uitree"
)

const (
	portalPackage       = "com.mobilerun.portal"
	portalURI           = "content://" + portalPackage + "/"
	portalAccessibility = portalPackage + "/" + portalPackage + ".service.MobilerunAccessibilityService"
	portalKeyboard      = portalPackage + "/.input.MobilerunKeyboardIME"
	enabledServices     = "enabled_accessibility_services"
)

var (
	serviceList = regexp.MustCompile(`(?m)^[\w.]+/[\w.$]+(?::[\w.]+/[\w.$]+)*:?$`)
	portalGone  = rejection{regexp.MustCompile(`Could not find provider`), errBackendGone}
)

// A portal is the Portal app, reached through its content provider. It is both service and backend.
type portal struct {
	*device
	supply supply
	// switchedOn is set while the accessibility service is on at Phonefleet's request.
	switchedOn bool
}

func (p *portal) serve(ctx context.Context, ready func(backend)) error {
	// A Portal that already answers is someone else's to update and to stop.
	if p.ping(ctx) != nil {
		if err := p.supply.ensure(ctx, p.device); err != nil {
			return err
		}
		defer p.switchOff(ctx)
		if err := p.switchOn(ctx); err != nil {
			return err
		}
	}
	ready(p)
	return p.watchHealth(ctx, nil, p.ping)
}

func (p *portal) accessibilityServices(ctx context.Context) ([]string, error) {
	answer, err := p.ask(ctx, adb.Cmd("settings get", "secure", enabledServices))
	return strings.FieldsFunc(serviceList.FindString(answer), func(r rune) bool { return r == ':' }), err
}

func (p *portal) switchOn(ctx context.Context) error {
	services, err := p.accessibilityServices(ctx)
	if err != nil {
		return err
	}
	if !slices.Contains(services, portalAccessibility) {
		services, p.switchedOn = append(services, portalAccessibility), true
	}
	for _, setting := range [][2]string{{enabledServices, strings.Join(services, ":")}, {"accessibility_enabled", "1"}} {
		command := adb.Cmd("settings put", "secure", setting[0], setting[1])
		if err := (&performance{device: p.device}).changeQuietly(ctx, command); err != nil {
			return fmt.Errorf("%w: turn on Portal's accessibility service by hand", err)
		}
	}
	var silence error
	answers, err := p.poll(ctx, func() (bool, error) {
		silence = p.ping(ctx)
		return silence == nil, nil
	})
	if !answers {
		return cmp.Or(err, silence)
	}
	// Portal draws boxes over every control, which would show in screenshots.
	_, err = p.ask(ctx, adb.Cmd("content insert", p.asUser("--uri", portalURI+"overlay_visible", "--bind", "visible:b:false")...))
	return err
}

func (p *portal) switchOff(ctx context.Context) {
	if !p.switchedOn {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTimeout)
	defer cancel()
	services, err := p.accessibilityServices(ctx)
	if err != nil {
		return
	}
	p.switchedOn = false
	services = slices.DeleteFunc(services, func(service string) bool { return service == portalAccessibility })
	p.tidy(ctx, adb.Cmd("settings put", "secure", enabledServices, strings.Join(services, ":")))
}

func (p *portal) query(ctx context.Context, path string) ([]byte, error) {
	output, err := p.ask(ctx, adb.Cmd("content query", p.asUser("--uri", portalURI+path)...))
	if err != nil {
		return nil, err
	}
	return parsePortalReply(output)
}

func (p *portal) ping(ctx context.Context) error {
	_, err := p.query(ctx, "ping")
	return err
}

func (p *portal) dump(ctx context.Context) ([]*uitree.Node, error) {
	state, err := p.query(ctx, "state_full?filter=false")
	if err != nil {
		return nil, err
	}
	return parsePortalState(state)
}

func (p *portal) labels(ctx context.Context) (map[string]string, error) {
	list, err := p.query(ctx, "packages")
	return parseLabels(list), err
}

func (p *portal) paste(ctx context.Context, act *performance, text string) error {
	// An insert says nothing when it fails, so what would make it fail is checked first.
	windows, err := p.dump(ctx)
	switch {
	case errors.Is(err, errNoWindow) || ctx.Err() != nil:
		return cmp.Or(err, ctx.Err())
	case err != nil:
		return cmp.Or(p.keeper.abandon(ctx, p, err), errBackendGone)
	case !slices.ContainsFunc(screenOf(windows).Elements, func(e adapters.Element) bool { return e.Focused }):
		return errors.New("no field has the focus: tap one first")
	}
	restore, err := p.borrowKeyboard(ctx, portalKeyboard)
	defer restore()
	// Without its keyboard, Portal sets the text through its accessibility service.
	if err != nil && !errors.Is(err, errKeyboardRefused) {
		return err
	}
	err = act.pasteEncoded(ctx, text, func(encoded string) adb.Command {
		return adb.Cmd("content insert", p.asUser("--uri", portalURI+"keyboard/input", "--bind", "base64_text:s:"+encoded, "--bind", "clear:b:false")...)
	}, portalGone)
	if errors.Is(err, errBackendGone) {
		return cmp.Or(p.keeper.abandon(ctx, p, err), err)
	}
	return err
}

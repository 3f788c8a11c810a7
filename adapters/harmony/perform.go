package harmony

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/hdc"
)

// Perform implements adapters.Device.
func (d *device) Perform(ctx context.Context, action adapters.Action) error {
	p := performance{device: d}
	err := p.perform(ctx, action)
	if action.Kind != adapters.Tap && action.Kind != adapters.TypeText && action.Kind != adapters.ClearText {
		d.lastTap.set(adapters.Point{})
	}
	if err != nil && !p.mayHaveChanged {
		return fmt.Errorf("%w: %w", adapters.ErrNotPerformed, err)
	}
	return err
}

// A performance is one action, which may take several commands.
type performance struct {
	*device
	mayHaveChanged bool
}

func (p *performance) perform(ctx context.Context, action adapters.Action) error {
	switch action.Kind {
	case adapters.Tap:
		return p.tap(ctx, action.At)
	case adapters.LongPress:
		return p.longPress(ctx, action.At)
	case adapters.Swipe:
		return p.swipe(ctx, action.At, action.To, action.Duration)
	case adapters.PressKey:
		return p.pressKey(ctx, action.Key)
	case adapters.TypeText:
		return p.typeText(ctx, action.Text)
	case adapters.ClearText:
		return p.clearText(ctx)
	case adapters.Wake:
		return p.wake(ctx)
	case adapters.Launch, adapters.StopApp, adapters.ClearData, adapters.Uninstall, adapters.Grant, adapters.Revoke:
		return p.manage(ctx, action)
	case adapters.OpenLink:
		return p.openLink(ctx, action.Text, action.App)
	case adapters.Install:
		return p.install(ctx, action.Files)
	case adapters.PushFile:
		return p.push(ctx, action.Files, action.Text)
	case adapters.Remove:
		return p.remove(ctx, action.Text)
	case adapters.OpenSettings:
		return p.openSettings(ctx, action.Text)
	case adapters.ChangeSetting:
		return p.changeSetting(ctx, action.Setting, action.Text)
	case adapters.Reboot:
		return p.account(p.target.Reboot(ctx))
	}
	return fmt.Errorf("%w: HarmonyOS has no action %q", adapters.ErrUnsupported, action.Kind)
}

// A rejection is output that proves that a command had no effect.
type rejection struct {
	output *regexp.Regexp
	err    error
}

// change is how a shell command that changes the phone is sent. It may take extra time.
func (p *performance) change(ctx context.Context, command hdc.Command, extra time.Duration, rejections ...rejection) (string, error) {
	result, err := p.shell(ctx, extra, command)
	if (err == nil || errors.Is(err, hdc.ErrRefused)) && lacksProgram(command, result.Text()) {
		return result.Text(), fmt.Errorf("%w: the phone has no %q command", adapters.ErrUnsupported, command.Name())
	}
	return result.Text(), p.account(result, err, rejections...)
}

// changeAloud is change for a command that always prints something. hdc ends
// a reply in the same way whether the command finished or its server restarted.
func (p *performance) changeAloud(ctx context.Context, command hdc.Command, extra time.Duration, rejections ...rejection) (string, error) {
	output, err := p.change(ctx, command, extra, rejections...)
	if err == nil && output == "" {
		err = errSilent
	}
	return output, err
}

// account notes whether a command may have changed the phone, and returns its error.
func (p *performance) account(result hdc.Result, err error, rejections ...rejection) error {
	if err == nil || errors.Is(err, hdc.ErrRefused) {
		for _, known := range rejections {
			if known.output.MatchString(head(result.Text())) {
				return known.err
			}
		}
	}
	p.mayHaveChanged = p.mayHaveChanged || result.Sent
	return err
}

var (
	errNoSuccess = errors.New("did not report success")
	errSilent    = fmt.Errorf("%w: the command got no answer: check the hdc server, and the phone's cable", adapters.ErrUnreachable)
)

// demand fails unless the command prints success, because no exit status reaches us.
func (p *performance) demand(ctx context.Context, command hdc.Command, success string, rejections ...rejection) error {
	output, err := p.changeAloud(ctx, command, 0, rejections...)
	if p.confirm(ctx, output, success, err) {
		return nil
	}
	if err == nil {
		return fmt.Errorf("%s %w: it printed %s", command.Name(), errNoSuccess, excerpt(output))
	}
	return err
}

// confirm reports whether a command printed its success text, which outweighs any warning beside it.
func (p *performance) confirm(ctx context.Context, output, success string, err error) bool {
	if !strings.Contains(output, success) {
		return false
	}
	p.mayHaveChanged = true
	return !isFatal(ctx, err)
}

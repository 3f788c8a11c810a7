package android

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
)

// Perform implements adapters.Device.
func (d *device) Perform(ctx context.Context, action adapters.Action) error {
	p := performance{device: d}
	err := p.perform(ctx, action)
	d.facts.learnFrom(action.Kind, err)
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
		return p.longPress(ctx, action.At, cmp.Or(max(action.Duration, 0), longPressDuration))
	case adapters.Swipe:
		return p.swipe(ctx, action.At, action.To, action.Duration)
	case adapters.PressKey:
		return p.pressKey(ctx, action.Key)
	case adapters.TypeText:
		return p.typeText(ctx, action.Text)
	case adapters.ClearText:
		return p.clearText(ctx, action.Text)
	case adapters.Launch:
		return p.launch(ctx, action.App)
	case adapters.Wake:
		return p.wake(ctx)
	case adapters.OpenLink:
		return p.openLink(ctx, action.Text, action.App)
	case adapters.StopApp:
		return p.stop(ctx, action.App.ID)
	case adapters.ClearData:
		return p.clearData(ctx, action.App.ID)
	case adapters.Install:
		return p.installApp(ctx, action.Files)
	case adapters.Uninstall:
		return p.uninstall(ctx, action.App.ID)
	case adapters.Grant, adapters.Revoke:
		return p.setPermission(ctx, action)
	case adapters.PushFile:
		return p.push(ctx, action.Files, action.Text)
	case adapters.Remove:
		return p.remove(ctx, action.Text)
	case adapters.OpenSettings:
		return p.openSettings(ctx, action.Text)
	case adapters.ChangeSetting:
		return p.changeSetting(ctx, action.Setting, action.Text)
	case adapters.Reboot:
		return p.reboot(ctx)
	}
	return fmt.Errorf("%w: Android has no action %q", adapters.ErrUnsupported, action.Kind)
}

// A rejection is output that proves that a command had no effect.
type rejection struct {
	output *regexp.Regexp
	err    error
}

var stillBooting = rejection{
	regexp.MustCompile(`Can't find service: (?:input|activity|package|window)\b|Can't connect to activity manager|Could not access the Package Manager|before system is ready`),
	fmt.Errorf("%w: it is still starting up: try again shortly", adapters.ErrUnreachable),
}

// successTexts are by command name. They outweigh whatever else a command printed.
var successTexts = map[string]*regexp.Regexp{
	"am start": launchConfirmed, "monkey": launchConfirmed,
	"pm clear": successLine, "pm uninstall": successLine, "pm install": successLine, "pm install-commit": successLine,
}

func confirmed(command adb.Command, result adb.Result) bool {
	success := successTexts[command.Name()]
	return success != nil && success.MatchString(result.Text())
}

// change is the only way that a command which changes the phone is sent.
func (p *performance) change(ctx context.Context, command adb.Command, rejections ...rejection) (adb.Result, error) {
	result, err := p.shell(ctx, command)
	if err == nil && !confirmed(command, result) {
		if lacksProgram(command, result) {
			return result, fmt.Errorf("%w: the phone has no %q command", adapters.ErrUnsupported, command.Name())
		}
		for _, known := range append(rejections, stillBooting) {
			if known.output.MatchString(result.Text()) {
				return result, fmt.Errorf("%s: %w", command.Name(), known.err)
			}
		}
	}
	p.mayHaveChanged = p.mayHaveChanged || result.Sent
	return result, err
}

// changeQuietly sends a command that prints nothing of its own when it works.
func (p *performance) changeQuietly(ctx context.Context, command adb.Command, rejections ...rejection) error {
	result, err := p.change(ctx, command, rejections...)
	if err == nil && failed(result) {
		return commandFailure(command, result)
	}
	return err
}

func commandFailure(command adb.Command, result adb.Result) error {
	return fmt.Errorf("%s failed with exit code %d and printed %s", command.Name(), result.ExitCode, excerpt(result.Text()))
}

func (p *performance) reboot(ctx context.Context) error {
	result, err := p.transport.Reboot(ctx)
	p.mayHaveChanged = result.Sent
	if err == nil && strings.Contains(result.Text(), "failed") {
		return commandFailure(adb.Cmd("reboot"), result)
	}
	return err
}

// failureLine matches how Android's tools report their own failure. A stack
// trace or a warning alone is not one: vendors print those on success.
var failureLine = regexp.MustCompile(`(?m)^(?:Error:|Error type|Exception occurred while executing|Unknown command|[Uu]sage:|Killed|Failure|Error while accessing provider|Security exception|Bad argument|Operation not allowed|Aborted|Segmentation fault|java\.lang\.(?:NullPointer|IllegalArgument|Security)Exception)`)

// fatalLine stands in for the exit code on phones that send none. It matches the
// shell, cmd and the runtime giving up, but not the I/O errors that vendors log on success.
var fatalLine = regexp.MustCompile(`(?m)^(?:\S*/)?(?:sh|cmd|input|app_process\d*): |Failure calling service|can't execute|CANNOT LINK EXECUTABLE` +
	`|^(?:Exception in thread|Terminated|Bus error|Illegal instruction)|^(?:java\.(?:lang|util)|android\.(?:os|util|view))\.[\w.$]*(?:Exception|Error)\b`)

func failed(result adb.Result) bool {
	text := result.Text()
	return result.ExitCode != 0 || failureLine.MatchString(text) || (!result.HasExitCode && fatalLine.MatchString(text))
}

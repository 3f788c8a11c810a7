package android

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
)

// A problem takes a phone out of service for as long as its link lasts.
type problem string

func (p problem) Error() string { return string(p) }
func (problem) Unwrap() error   { return adapters.ErrOutOfService }

// A ban is a vendor's refusal of one kind of action, whatever it is applied to.
type ban string

func (b ban) Error() string { return string(b) }
func (ban) Unwrap() error   { return adapters.ErrUnsupported }

// facts are what has been learned about a phone.
type facts struct {
	mu      sync.Mutex
	api     int      // zero if unknown
	missing []string // the names of the commands that were not found when last sent
	banned  []adapters.Capability
	problem problem
	// user is the id of the user in front, or empty if the phone has only one.
	user           string
	hasADBKeyboard bool
}

func (f *facts) update(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

// note records whether the phone has a command. That says nothing of its program's other commands.
func (f *facts) note(command adb.Command, result adb.Result) {
	lacks := lacksProgram(command, result)
	f.update(func() {
		f.missing = slices.DeleteFunc(f.missing, func(name string) bool { return name == command.Name() })
		if lacks {
			f.missing = append(f.missing, command.Name())
		}
	})
}

func (f *facts) learnFrom(kind adapters.ActionKind, err error) {
	f.update(func() {
		if found, ok := errors.AsType[problem](err); ok {
			f.problem = found
		}
		if _, refused := errors.AsType[ban](err); refused || err == nil {
			f.banned = slices.DeleteFunc(f.banned, func(c adapters.Capability) bool { return c == adapters.Capability(kind) })
			if refused {
				f.banned = append(f.banned, adapters.Capability(kind))
			}
		}
	})
}

// A need says what a phone must have for some capabilities.
type need struct {
	anyCommand   []string
	api          int
	capabilities []adapters.Capability
}

func kinds(all ...adapters.ActionKind) (capabilities []adapters.Capability) {
	for _, kind := range all {
		capabilities = append(capabilities, adapters.Capability(kind))
	}
	return capabilities
}

var needs = []need{
	{[]string{"input tap"}, 0, kinds(adapters.Tap)},
	{[]string{"input swipe"}, 0, kinds(adapters.LongPress, adapters.Swipe)},
	{[]string{"input keyevent"}, 0, kinds(adapters.PressKey, adapters.ClearText, adapters.Wake)},
	{[]string{"input text"}, 0, kinds(adapters.TypeText)},
	{[]string{"am start", "monkey"}, 0, kinds(adapters.Launch)},
	{[]string{"am start"}, 0, kinds(adapters.OpenLink, adapters.OpenSettings)},
	{[]string{"settings get"}, 17, kinds(adapters.ChangeSetting)},
	{[]string{"am force-stop"}, 0, kinds(adapters.StopApp)},
	{[]string{"pm clear"}, 0, kinds(adapters.ClearData)},
	{[]string{"pm install"}, 0, kinds(adapters.Install)},
	{[]string{"pm uninstall"}, 0, kinds(adapters.Uninstall)},
	{[]string{"pm grant"}, 23, kinds(adapters.Grant)},
	{[]string{"pm revoke"}, 23, kinds(adapters.Revoke)},
	{[]string{"rm"}, 0, kinds(adapters.Remove)},
	{nil, 0, append(kinds(adapters.PushFile, adapters.Reboot), adapters.CanPullFile)},
	{[]string{"screencap"}, 0, []adapters.Capability{adapters.CanScreenshot}},
	{[]string{"cmd package query-activities", "pm list packages"}, 0, []adapters.Capability{adapters.CanListApps}},
	{[]string{"dumpsys window", "dumpsys activity"}, 0, []adapters.Capability{adapters.CanForeground}},
	{[]string{"dumpsys battery", "df"}, 0, []adapters.Capability{adapters.CanReadVitals}},
	{[]string{"logcat"}, 0, []adapters.Capability{adapters.CanReadLog, adapters.CanSeeCrashes}},
	{[]string{"screenrecord"}, 19, []adapters.Capability{adapters.CanRecord}},
}

// Condition implements adapters.ConditionReporter.
func (d *device) Condition() adapters.Condition {
	var condition adapters.Condition
	condition.Backend, condition.Notice = d.keeper.status()
	fast, _ := d.keeper.running()
	f := &d.facts
	f.mu.Lock()
	defer f.mu.Unlock()
	condition.Problem = string(f.problem)
	has := func(name string) bool { return !slices.Contains(f.missing, name) }
	for _, need := range needs {
		if (need.anyCommand == nil || slices.ContainsFunc(need.anyCommand, has)) && (f.api == 0 || f.api >= need.api) {
			condition.Capabilities = append(condition.Capabilities, need.capabilities...)
		}
	}
	if fast != nil || f.hasADBKeyboard {
		condition.Capabilities = append(condition.Capabilities, adapters.CanTypeUnicode)
	}
	condition.Capabilities = slices.DeleteFunc(condition.Capabilities, func(c adapters.Capability) bool { return slices.Contains(f.banned, c) })
	return condition
}

// probes try the programs that vendors leave out. Where a cheap form is not
// found, the form that does the real work has the last word.
var probes = [][]adb.Command{
	{adb.Cmd("screenrecord", "--help"), adb.Cmd("screenrecord", "--time-limit", "1", "/dev/null")},
	{adb.Cmd("screencap", "-h"), adb.Cmd("screencap", "-p")},
	{adb.Cmd("logcat", "-d", "-t", "1"), adb.Cmd("logcat", "-d", "-v", "threadtime")},
	{adb.Cmd("dumpsys battery")},
	{adb.Cmd("settings get", "global", "wifi_on")},
}

func (d *device) learnPrograms(ctx context.Context) error {
	for _, forms := range probes {
		if err := d.optionally(ctx, func(ctx context.Context) error { return d.probe(ctx, forms) }); err != nil {
			return err
		}
	}
	return nil
}

func (d *device) probe(ctx context.Context, forms []adb.Command) error {
	for i, command := range forms {
		result, err := d.transport.Shell(ctx, command)
		switch {
		case errors.Is(err, adb.ErrRefused):
			return nil
		case err != nil:
			return err
		case i == len(forms)-1 || !lacksProgram(command, result):
			d.facts.note(command, result)
			return nil
		}
	}
	return nil
}

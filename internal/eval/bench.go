package eval

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/devicepool"
)

// A bench is one phone, with the ways to reach it that bypass the fleet. Either may be nil.
type bench struct {
	phone devicepool.Phone
	sim   *simulator
	shell *shell
	// noShell says why shell is nil.
	noShell string
}

func (b bench) platform() string { return string(b.phone.Platform) }

var errNoSimulator = errors.New("it needs a simulated phone, and --sim-control")

func (b bench) needShell() error {
	if b.shell == nil {
		return fmt.Errorf("it needs the phone's shell: %s", b.noShell)
	}
	return nil
}

func (b bench) setting(ctx context.Context, name string) (string, error) {
	switch {
	case b.sim != nil:
		return b.state(ctx, pathOfSetting(name))
	case b.platform() != android:
		return "", errors.New("a HarmonyOS phone's shell cannot read settings")
	case b.shell == nil:
		return "", b.needShell()
	}
	// Such a serial is an address, or the name of a phone that was found on the network.
	if _, isRadio := radios[name]; isRadio && strings.ContainsAny(b.phone.Serial, ":.") {
		return "", errors.New("it switches a radio, which could cut off a phone that is connected over the network")
	}
	return b.shell.setting(ctx, name)
}

func (b bench) state(ctx context.Context, path string) (string, error) {
	if b.sim == nil {
		return "", errNoSimulator
	}
	facts, err := b.sim.facts(ctx)
	if err != nil {
		return "", err
	}
	return facts.at(path)
}

func (b bench) read(ctx context.Context, check Check, answer string) (string, error) {
	switch command := check.Shell[b.platform()]; {
	case check.Answer != nil:
		return answer, nil
	case check.Setting != "":
		return b.setting(ctx, check.Setting)
	case check.State != "":
		return b.state(ctx, check.State)
	case check.Shell != nil && command == "":
		return "", fmt.Errorf("a check has no shell command for %s", b.platform())
	case b.shell == nil:
		return "", b.needShell()
	case command != "":
		return b.shell.run(ctx, command)
	default:
		return b.shell.screen(ctx)
	}
}

// objections lists the checks that do not hold. One that cannot be read is an error.
func (b bench) objections(ctx context.Context, checks []Check, answer string) (found []string, err error) {
	for _, check := range checks {
		value, err := b.read(ctx, check, answer)
		if err != nil {
			return nil, err
		}
		if objection := check.objection(value, answer); objection != "" {
			found = append(found, check.subject(b.platform())+" "+objection)
		}
	}
	return found, nil
}

// checksFor returns the checks that can judge the case on this phone, or why it cannot run here.
func (b bench) checksFor(ctx context.Context, c Case) ([]Check, error) {
	if b.sim == nil && c.Setup.State.given() {
		return nil, errNoSimulator
	}
	if b.sim == nil || c.Setup.Shell[b.platform()]+c.Teardown[b.platform()] != "" {
		if err := b.needShell(); err != nil {
			return nil, err
		}
	}
	for _, name := range c.settings(nil) {
		if _, err := b.setting(ctx, name); err != nil {
			return nil, err
		}
	}
	_, err := b.objections(ctx, c.Checks, "")
	if err == nil || c.Fallback == nil {
		return c.Checks, err
	}
	_, err = b.objections(ctx, c.Fallback, "")
	return c.Fallback, err
}

// A restorer puts back what was saved.
type restorer func(context.Context) error

// save remembers all of a simulated phone, and of a real one the settings that the case names.
func (b bench) save(ctx context.Context, c Case, checks []Check) (restorer, error) {
	if b.sim != nil {
		saved, err := b.sim.save(ctx)
		return func(ctx context.Context) error { return b.sim.load(ctx, saved) }, err
	}
	names, saved := c.settings(checks), map[string]string{}
	for _, name := range names {
		value, err := b.shell.setting(ctx, name)
		if err != nil {
			return nil, err
		}
		saved[name] = value
	}
	return func(ctx context.Context) (err error) {
		for _, name := range names {
			if failed := b.shell.put(ctx, name, saved[name]); failed != nil {
				err = errors.Join(err, fmt.Errorf("set %s back to %.60q by hand: %w", name, saved[name], failed))
			}
		}
		return err
	}, nil
}

func (b bench) prepare(ctx context.Context, c Case) error {
	prepare := b.prepareByShell
	if b.sim != nil {
		prepare = b.prepareSimulator
	}
	if err := prepare(ctx, c); err != nil {
		return err
	}
	return b.runIfGiven(ctx, c.Setup.Shell)
}

func (b bench) prepareSimulator(ctx context.Context, c Case) error {
	state := c.Setup.State
	state.Settings = map[string]string{}
	maps.Copy(state.Settings, c.Setup.State.Settings)
	for name, value := range c.Setup.Settings {
		state.Settings[strings.TrimPrefix(pathOfSetting(name), "settings.")] = value
	}
	return b.sim.load(ctx, state)
}

func (b bench) prepareByShell(ctx context.Context, c Case) error {
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(c.Setup.Settings))) { // a mode before its level
		if err := b.shell.put(ctx, name, c.Setup.Settings[name]); err != nil {
			return err
		}
	}
	return b.shell.goHome(ctx, c.Setup.Stop[b.platform()])
}

func (b bench) runIfGiven(ctx context.Context, commands map[string]string) (err error) {
	if command := commands[b.platform()]; command != "" {
		_, err = b.shell.run(ctx, command)
	}
	return err
}

// watchForStrays returns what lists the changes that the case does not speak of. Only a simulated phone shows them.
func (b bench) watchForStrays(ctx context.Context, c Case, checks []Check) (func() ([]string, error), error) {
	if b.sim == nil {
		return func() ([]string, error) { return nil, nil }, nil
	}
	var expected []string
	for _, name := range c.MayChange {
		expected = append(expected, name, pathOfSetting(name))
	}
	for _, check := range checks {
		expected = append(expected, check.State, pathOfSetting(check.Setting))
	}
	before, err := b.sim.facts(ctx)
	return func() ([]string, error) {
		after, err := b.sim.facts(ctx)
		return strayChanges(before, after, expected), err
	}, err
}

// describe says what the phone shows, as far as that can be read.
func (b bench) describe(ctx context.Context) string {
	var shown string
	if b.shell != nil {
		shown, _ = b.shell.screen(ctx)
	}
	if shown == "" {
		page, _ := b.state(ctx, "page")
		dialog, _ := b.state(ctx, "dialog")
		shown = strings.TrimSpace(page + "\n" + dialog)
	}
	return fmt.Sprintf("%.400s", strings.ReplaceAll(shown, "\n", " | "))
}

package android

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/uitree"
)

const (
	autoBackend   = "auto"
	stockBackend  = "stock"
	appiumBackend = "uiautomator2"
	portalBackend = "portal"
)

// A service is a program on the phone that does better than the stock commands.
type service interface {
	// serve installs and starts the program, and passes ready the way to use it. It
	// returns when the program fails or ctx ends, having stopped what it started.
	serve(ctx context.Context, ready func(backend)) error
}

// A backend is one run of a service.
type backend interface {
	dump(ctx context.Context) ([]*uitree.Node, error)
	// labels returns the displayed names of apps, by package.
	labels(ctx context.Context) (map[string]string, error)
	// paste adds any text to the focused field.
	paste(ctx context.Context, p *performance, text string) error
}

// errBackendGone means that a backend certainly did not act, so another way may be tried.
var errBackendGone = errors.New("the backend has stopped")

// A backendChoice is the part of Options that says how phones are driven.
type backendChoice struct {
	appiumAPKs, portalAPKs []string
	pins                   map[string]string // in lower case
}

func newBackendChoice(options Options) backendChoice {
	choice := backendChoice{appiumAPKs: slices.Clone(options.UIAutomator2), pins: map[string]string{}}
	if options.Portal != "" {
		choice.portalAPKs = []string{options.Portal}
	}
	for key, name := range options.Backends {
		choice.pins[strings.ToLower(key)] = strings.ToLower(name)
	}
	return choice
}

func (c backendChoice) isStockOnly() bool {
	return len(c.appiumAPKs)+len(c.portalAPKs)+len(c.pins) == 0
}

func (c backendChoice) forPhone(serial, hardwareID string) (name string, pinned bool) {
	name = cmp.Or(c.pins[strings.ToLower(serial)], c.pins[strings.ToLower(cmp.Or(hardwareID, "*"))], c.pins["*"], autoBackend)
	switch {
	case name != autoBackend:
		return name, true
	case len(c.appiumAPKs) > 0:
		return appiumBackend, false
	case len(c.portalAPKs) > 0:
		return portalBackend, false
	}
	return stockBackend, false
}

// startBackend waits for the backend's first try, but not for a long install.
func (d *device) startBackend(ctx context.Context, info adapters.Info) error {
	name, pinned := d.backends.forPhone(d.serial, info.HardwareID)
	var program service
	switch name {
	case stockBackend:
	case appiumBackend:
		program = &appiumService{device: d, supply: supply{apks: d.backends.appiumAPKs, packages: []string{appiumPackage, appiumPackage + ".test"}}}
	case portalBackend:
		program = &portal{device: d, supply: supply{apks: d.backends.portalAPKs, packages: []string{portalPackage}}}
	default:
		return fmt.Errorf("%w: the phone is pinned to the backend %q: choose auto, stock, uiautomator2 or portal", adapters.ErrUnsupported, name)
	}
	d.keeper.assign(assignment{name: name, pinned: pinned, service: program})
	return d.keeper.await(ctx, 2*d.timeout)
}

// backend returns the running backend, nil for stock commands, or the failure of a pinned one.
func (d *device) backend(ctx context.Context) (backend, error) {
	if d.backends.isStockOnly() {
		return nil, nil
	}
	if !d.keeper.isAssigned() {
		if _, err := d.Describe(ctx); err != nil {
			return nil, err
		}
	}
	if _, down := d.keeper.running(); down != nil {
		if err := d.keeper.await(ctx, d.timeout); err != nil {
			return nil, err
		}
	}
	return d.keeper.running()
}

// watchHealth returns once check fails, ended delivers or ctx ends.
func (d *device) watchHealth(ctx context.Context, ended <-chan error, check func(context.Context) error) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err := <-ended:
			return err
		case <-time.After(d.pace.healthCheck):
		}
		if err := check(ctx); err != nil {
			return err
		}
	}
}

func saysNoWindow(message string) bool {
	message = strings.ToLower(message)
	return strings.Contains(message, "active window") || strings.Contains(message, "root")
}

// parseLabels reads the list of apps of either backend.
func parseLabels(list []byte) map[string]string {
	var apps []struct{ PackageName, AppName, Label string }
	_ = json.Unmarshal(list, &apps) // Whatever could be read is kept.
	labels := map[string]string{}
	for _, app := range apps {
		labels[app.PackageName] = cmp.Or(labels[app.PackageName], app.AppName, app.Label)
	}
	return labels
}

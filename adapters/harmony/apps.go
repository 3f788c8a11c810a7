package harmony

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/hdc"
)

// A catalog remembers what is slow to ask of a phone's apps.
type catalog struct {
	mu      sync.Mutex
	labels  map[string]string // by bundle; empty if the phone has none
	bundles map[string]*bundle
}

func (c *catalog) forget(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.bundles, id)
}

func (c *catalog) forgetAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.labels, c.bundles = nil, nil
}

func (c *catalog) bundle(id string) *bundle {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.bundles[id]
}

func (c *catalog) keepBundle(id string, b *bundle) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bundles == nil {
		c.bundles = map[string]*bundle{}
	}
	c.bundles[id] = b
}

// labelsOf returns nil unless each of ids has been asked about.
func (c *catalog) labelsOf(ids []string) map[string]string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(ids) == 0 || slices.ContainsFunc(ids, func(id string) bool { _, asked := c.labels[id]; return !asked }) {
		return nil
	}
	return c.labels
}

// keepLabels takes over labels, which nothing may change afterwards.
func (c *catalog) keepLabels(ids []string, labels map[string]string) {
	for _, id := range ids {
		if _, told := labels[id]; !told {
			labels[id] = ""
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.labels = labels
}

var (
	bundleName   = regexp.MustCompile(`^[A-Za-z]\w*(?:\.[\w-]+)+$`)
	userHeading  = regexp.MustCompile(`^ID: *(\d+)`)
	arrayStart   = regexp.MustCompile(`\[\s*\{`)
	notInstalled = regexp.MustCompile(`(?i)failed to get information|not installed|missing installed bundle|10104002`)

	errNotInstalled = fmt.Errorf("%w: the app is not on the phone: install it, or correct its name", adapters.ErrUnsupported)
)

// Apps implements adapters.Device. Only a report of some 200 KB on each bundle
// tells whether it has an icon, so a service is listed until a launch shows it to be one.
func (d *device) Apps(ctx context.Context) ([]adapters.App, error) {
	listing, err := d.ask(ctx, hdc.Cmd("bm dump -a"))
	if err != nil {
		return nil, err
	}
	ids := parseBundleList(listing)
	labels := d.catalog.labelsOf(ids)
	if labels == nil {
		report, err := d.ask(ctx, hdc.Cmd("bm dump -a -l"))
		if err != nil {
			return nil, err
		}
		if labels = parseLabels(report); len(ids) == 0 {
			ids = slices.Sorted(maps.Keys(labels))
		}
		// An empty reply is a passing fault, unlike a complaint about the option.
		if strings.TrimSpace(report) != "" {
			d.catalog.keepLabels(ids, labels)
		}
	}
	if len(ids) == 0 {
		if lacksProgram(hdc.Cmd("bm"), listing) {
			return nil, fmt.Errorf("%w: the phone has no bm command to list its apps: name them with --app", adapters.ErrUnsupported)
		}
		return nil, fmt.Errorf("no list of apps: bm printed %s: try again once the phone has started", excerpt(listing))
	}
	var apps []adapters.App
	for _, id := range ids {
		home, launchable := ability{}, !isShell(id) && !isKeyboard(id)
		if known := d.catalog.bundle(id); known != nil {
			home, launchable = known.home()
		}
		if launchable {
			apps = append(apps, adapters.App{ID: id, Entry: home.Name, Label: labels[id]})
		}
	}
	return apps, nil
}

// parseBundleList prefers people's bundles to those of user 0, which are the system's services.
func parseBundleList(listing string) []string {
	var people, system []string
	into := &people
	for line := range strings.Lines(listing) {
		line = strings.TrimSpace(line)
		switch user := submatch(userHeading, line); {
		case user == "0":
			into = &system
		case user != "":
			into = &people
		case bundleName.MatchString(line):
			*into = append(*into, line)
		}
	}
	if len(people) == 0 {
		people = system
	}
	slices.Sort(people)
	return slices.Compact(people)
}

func parseLabels(report string) map[string]string {
	var rows []struct {
		Bundle string `json:"bundleName"`
		Label  string `json:"label"`
	}
	if at := arrayStart.FindStringIndex(head(report)); at != nil {
		// Labels are a comfort, so whatever could be read will do.
		_ = json.NewDecoder(strings.NewReader(report[at[0]:])).Decode(&rows)
	}
	labels := map[string]string{}
	for _, row := range rows {
		if strings.HasPrefix(row.Label, "$string:") {
			row.Label = ""
		}
		if bundleName.MatchString(row.Bundle) {
			labels[row.Bundle] = legible(row.Label)
		}
	}
	return labels
}

var errNoReport = errors.New("the phone does not describe the app")

// describeBundle asks the phone afresh, and remembers the answer.
func (d *device) describeBundle(ctx context.Context, id string) (*bundle, error) {
	d.catalog.forget(id)
	report, err := d.ask(ctx, hdc.Cmd("bm dump", "-n", id))
	if err != nil {
		return nil, err
	}
	found := parseBundle(report)
	switch {
	case found != nil:
		d.catalog.keepBundle(id, found)
		return found, nil
	case notInstalled.MatchString(head(report)):
		return nil, errNotInstalled
	}
	return nil, fmt.Errorf("%w: bm printed %s", errNoReport, excerpt(report))
}

func checkApp(app adapters.App) error {
	if !bundleName.MatchString(app.ID) || strings.HasPrefix(app.Entry, "-") {
		return fmt.Errorf("%w: %q with ability %q is not a HarmonyOS app: give a bundle name such as com.example.shop", adapters.ErrUnsupported, app.ID, app.Entry)
	}
	return nil
}

package selftest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
)

// shutdownTimeout is shorter than the grace period after which a phone that is away counts as lost.
const shutdownTimeout = 10 * time.Second

func (b *bench) listApps(ctx context.Context) (string, error) {
	apps, err := b.Device.Apps(ctx)
	if err != nil {
		return "", err
	}
	launchable := apps
	if len(b.Apps) > 0 {
		launchable = b.Apps
	}
	for _, app := range launchable {
		// The shortest name is the app itself, and not a provider of settings.
		if strings.HasSuffix(app.ID, ".settings") && (b.settings.ID == "" || len(app.ID) < len(b.settings.ID)) {
			b.settings = app
		}
	}
	return fmt.Sprintf("%d apps", len(apps)), unless(len(apps) > 0, "the list is empty")
}

func (b *bench) launch(ctx context.Context) (string, error) {
	_, err := b.inSettings(ctx)
	return b.settings.ID + " is in front", err
}

func (b *bench) stop(ctx context.Context) (string, error) {
	if _, err := b.inSettings(ctx); err != nil {
		return "", err
	}
	_, err := b.expect(ctx, adapters.Action{Kind: adapters.StopApp, App: b.settings}, b.leftSettings)
	return "Settings has gone", err
}

func (b *bench) openLink(ctx context.Context) (string, error) {
	if b.Link == "" {
		return "", skipped("give --link")
	}
	before, err := b.Device.Observe(ctx)
	if err != nil {
		return "", err
	}
	now, err := b.expect(ctx, adapters.Action{Kind: adapters.OpenLink, Text: b.Link}, func(now adapters.Screen) error {
		return unless(now.Package != before.Package, "%s is still in front", before.Package)
	})
	return "it opened " + now.Package, err
}

// install takes as its own only an app that was not there before, so that no later trial can wipe the operator's.
func (b *bench) install(ctx context.Context) (string, error) {
	if b.Package == nil {
		return "", skipped("give --install, with an app that is not on the phone")
	}
	before, err := b.Device.Apps(ctx)
	if err == nil {
		err = b.Perform(ctx, adapters.Action{Kind: adapters.Install, Files: b.Package})
	}
	if err != nil {
		return "", err
	}
	after, err := b.Device.Apps(ctx)
	if err != nil {
		return "", err
	}
	added := slices.DeleteFunc(slices.Clone(after), func(app adapters.App) bool { return holds(before, app.ID) })
	if len(added) != 1 {
		return "", unseen("no one new app is listed; it was installed already, or has no icon")
	}
	b.installed = added[0]
	return b.installed.ID + " is listed", nil
}

func holds(apps []adapters.App, id string) bool {
	return slices.ContainsFunc(apps, func(app adapters.App) bool { return app.ID == id })
}

func (b *bench) onInstalled(ctx context.Context, kind adapters.ActionKind, text string) error {
	if b.installed.ID == "" {
		return skipped("it is only tried on an app that the self-test installed")
	}
	return b.Perform(ctx, adapters.Action{Kind: kind, App: b.installed, Text: text})
}

func (b *bench) inside(ctx context.Context, kind adapters.ActionKind, text string) (string, error) {
	if err := b.onInstalled(ctx, kind, text); err != nil {
		return "", err
	}
	return "", unseen("only the app could tell")
}

func (b *bench) permit(ctx context.Context, kind adapters.ActionKind) (string, error) {
	if b.Permission == "" {
		return "", skipped("give --install and --permission")
	}
	return b.inside(ctx, kind, b.Permission)
}

func (b *bench) grant(ctx context.Context) (string, error)  { return b.permit(ctx, adapters.Grant) }
func (b *bench) revoke(ctx context.Context) (string, error) { return b.permit(ctx, adapters.Revoke) }
func (b *bench) clearData(ctx context.Context) (string, error) {
	return b.inside(ctx, adapters.ClearData, "")
}

func (b *bench) uninstall(ctx context.Context) (string, error) {
	if err := b.onInstalled(ctx, adapters.Uninstall, ""); err != nil {
		return "", err
	}
	apps, err := b.Device.Apps(ctx)
	if err != nil {
		return "", err
	}
	return b.installed.ID + " is gone", unless(!holds(apps, b.installed.ID), "%s is still listed", b.installed.ID)
}

func (b *bench) reboot(ctx context.Context) (string, error) {
	if !b.Reboot {
		return "", skipped("give --reboot")
	}
	if err := b.Perform(ctx, adapters.Action{Kind: adapters.Reboot}); err != nil {
		return "", err
	}
	return "the phone went down; `fleetctl devices` shows when it is back", until(ctx, shutdownTimeout, func() error {
		info, err := b.Device.Describe(ctx)
		return unless(err != nil || info.BootID != b.info.BootID, "the phone is still up after %s", shutdownTimeout)
	})
}

package selftest

import (
	"context"
	"fmt"

	"github.com/phonefleet/phonefleet/adapters"
)

// inSettings opens Settings and returns what it shows.
func (b *bench) inSettings(ctx context.Context) (adapters.Screen, error) {
	if b.settings.ID == "" {
		return adapters.Screen{}, skipped("no Settings app was found to try it in")
	}
	return b.expect(ctx, adapters.Action{Kind: adapters.Launch, App: b.settings}, func(screen adapters.Screen) error {
		return unless(screen.Package == b.settings.ID && len(screen.Elements) > 0, "%s was launched, but %s is in front", b.settings.ID, screen.Package)
	})
}

func (b *bench) leftSettings(screen adapters.Screen) error {
	return unless(screen.Package != b.settings.ID, "Settings is still in front")
}

// openSettings goes to one page and back to the first. Titles differ by vendor
// and language, so a page counts as open once Settings shows something new.
func (b *bench) openSettings(ctx context.Context) (string, error) {
	before, err := b.inSettings(ctx)
	for _, page := range []string{"display", "main"} {
		if err != nil {
			break
		}
		left := before.Fingerprint
		before, err = b.expect(ctx, adapters.Action{Kind: adapters.OpenSettings, Text: page}, func(now adapters.Screen) error {
			if now.Package != b.settings.ID {
				return fmt.Errorf("the %s page was opened, but %s is in front", page, now.Package)
			}
			return unless(now.Fingerprint != left && len(now.Elements) > 0, "Settings did not go to its %s page", page)
		})
	}
	return "Settings went to another page and back", err
}

func (*bench) changeSetting(context.Context) (string, error) {
	return "", skipped("the self-test changes no setting")
}

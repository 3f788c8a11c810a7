package config

import (
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
)

func TestRetentionIsReadAsPeopleWriteIt(t *testing.T) {
	const day = 24 * time.Hour
	load := func(text string) (Config, error) {
		t.Setenv("FLEET_RETENTION", text)
		return Load(pflag.NewFlagSet("", pflag.ContinueOnError), Defaults())
	}
	for text, want := range map[string]time.Duration{"": 30 * day, "0": 0, "0d": 0, "7d": 7 * day, " 90 Days ": 90 * day, "12H": 12 * time.Hour} { //nolint:gocritic // The spaces are the point.
		if settings, err := load(text); err != nil || settings.Retention != want {
			t.Errorf("%q gives %s and %v, want %s", text, settings.Retention, err, want)
		}
	}
	// None of these may pass for a short time, which would delete everything.
	for _, text := range []string{"30", "-1d", "-1h", "5ms", "d", "forever", "999999d"} {
		if settings, err := load(text); err == nil || !strings.Contains(err.Error(), "retention") {
			t.Errorf("%q gives %s and %v", text, settings.Retention, err)
		}
	}
}

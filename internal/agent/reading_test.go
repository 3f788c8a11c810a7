package agent

import (
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent/page"
)

func TestASlidersLevelIsExactAtItsEnds(t *testing.T) {
	for _, c := range []struct {
		label, level string
		want         bool
	}{
		{"Volume | 42%", "40%", true}, {"Volume | 50%", "40%", false}, {"Volume | 99%", "100%", false}, {"Volume | 40", "40%", false},
		{"Volume: 5", "5", true}, {"Volume: 15", "5", false}, {"Volume", "5", false}, {"Volume", "", true}, {"Alarm volume: 5", "5", false},
	} {
		if got := sliderShows(page.View{Sliders: []adapters.Element{{Label: c.label}}}, "volume", c.level); got != c.want {
			t.Errorf("%q at %q: got %t", c.label, c.level, got)
		}
	}
}

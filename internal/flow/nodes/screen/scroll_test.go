package screen_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/task"
)

func TestScrollTo(t *testing.T) {
	onBoth(t, func(t *testing.T, b bench) {
		b.signIn()
		b.Nodes(`ACTION_SCROLL_TO {"target": "Red mug"}`).Want(`{"scroll_success": true}`)
		b.wantInputs("swipe")
		b.Nodes(`ACTION_SCROLL_TO {"target": "Yellow teapot", "max_swipes": 1}`, `ACTION_SCROLL {}`, `ACTION_SCROLL {"direction": "up"}`).Want(`{"scroll_success": true}`)
		b.wantInputs("swipe", "up", "up", "down")
		for _, product := range []string{"Green lamp", "Yellow teapot", "Blue scarf"} {
			b.Nodes(`ACTION_SCROLL_TO {"direction": "any", "target": "`+product+`"}`, `ACTION_CLICK {"target": "`+product+`"}`).Want(`{"scroll_success": true}`)
			if page := b.Phone.State().Page; page != product {
				t.Errorf("the page is %q, want %q", page, product)
			}
			b.Nodes(`ACTION_GLOBAL_KEY {"key": "back"}`)
		}
		run := b.Nodes(`ACTION_SCROLL_TO {"target": "Blue", "exact": true, "direction": "up", "max_swipes": 99}`).Want(`{"scroll_success": false}`)
		if !strings.Contains(run.Log[0], "the list ended") || !strings.Contains(run.Log[0], "Search") {
			t.Errorf("the log is %q", run.Log)
		}
	})
}

func TestScrollToGoesOnAfterCrashes(t *testing.T) {
	b := newBench(t, adapters.Android)
	b.signIn()
	verdict := b.runWithCrashes(`ACTION_SCROLL_TO {"target": "Red chair"}`, `ACTION_CLICK {"target": "Red chair"}`)
	if page := b.Phone.State().Page; verdict.Status != task.Succeeded || page != "Red chair" {
		t.Errorf("the page is %q, and the verdict %+v", page, verdict)
	}
}

func TestScrollPicksItsListAndBringsOutASliver(t *testing.T) {
	b := newBench(t, adapters.Android)
	b.show(`<scrollable="true" bounds="[0,0][1000,200]"`, `text="Tab" bounds="[0,0][200,200]"`, ">",
		`<scrollable="true" bounds="[0,1000][1000,1800]"`, `text="Sliver" bounds="[0,1000][1000,1010]"`,
		`text="Two" bounds="[0,1100][1000,1200]"`, `class="a.SeekBar" bounds="[400,1500][600,1700]"`, `text="Last" bounds="[0,1700][1000,1800]"`, ">")
	b.Nodes(`ACTION_SCROLL {"direction": "right"}`, `ACTION_SCROLL`, `ACTION_SCROLL_TO {"target": "Last"}`, `ACTION_SCROLL_TO {"target": "Sliver"}`)
	var starts []adapters.Point
	for _, input := range b.Phone.Record() {
		starts = append(starts, adapters.Point{X: input.X, Y: input.Y})
	}
	if want := []adapters.Point{{X: 750, Y: 100}, {X: 350, Y: 1600}, {X: 500, Y: 1300}}; !slices.Equal(starts, want) {
		t.Errorf("the swipes began at %v, want %v", starts, want)
	}
	b.wantInputs("swipe", "left", "up", "down")
}

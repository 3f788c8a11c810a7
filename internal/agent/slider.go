package agent

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent/page"
	"github.com/phonefleet/phonefleet/internal/agent/terms"
	"github.com/phonefleet/phonefleet/internal/check/words"
	"github.com/phonefleet/phonefleet/internal/task"
)

var (
	figure     = regexp.MustCompile(`(-?\d+(?:\.\d+)?) ?(%?)`)
	levelNoise = regexp.MustCompile(`(?i)^(the|its) | (level|value|setting|brightness|volume)$`)
	levels     = map[string]int{
		"max": 100, "maximum": 100, "highest": 100, "full": 100, "最大": 100, "最高": 100, "最亮": 100,
		"min": 0, "minimum": 0, "lowest": 0, "mute": 0, "最小": 0, "最低": 0, "最暗": 0, "静音": 0,
		"mid": 50, "middle": 50, "half": 50, "halfway": 50, "一半": 50,
	}
)

// levelOf reads "maximum" or "40%" as a percentage.
func levelOf(text string) (int, bool) {
	text = strings.ToLower(levelNoise.ReplaceAllString(text, ""))
	if level, ok := levels[text]; ok {
		return level, true
	}
	digits, isPercentage := strings.CutSuffix(strings.Replace(text, "percent", "%", 1), "%")
	level, err := strconv.Atoi(strings.TrimSpace(digits))
	return level, isPercentage && err == nil && level >= 0 && level <= 100
}

// setSlider needs a value to read. Unless that is a percentage, it learns the range by going to both ends.
func (s *step) setSlider() verdict {
	level, isLevel := levelOf(s.want.Value)
	sliders := best(s, s.view.Sliders, terms.Loose, sliderName)
	if !isLevel || len(sliders) != 1 {
		return verdict{}
	}
	slider, p := sliders[0], s.progress
	reading := figure.FindStringSubmatch(slider.Label + " " + slider.Text)
	if reading == nil {
		if p.Acts == 0 {
			return must(slide(slider, level))
		}
		return s.leaveToExpect("the slider was moved, but shows no value")
	}
	value, _ := strconv.ParseFloat(reading[1], 64)                   // the pattern admits only numbers
	p.Readings = p.Readings[:min(len(p.Readings), max(0, p.Acts-1))] // a later look corrects the latest
	for len(p.Readings) < p.Acts {
		p.Readings = append(p.Readings, value)
	}
	stops, reached := []int{level}, math.Abs(value-float64(level)) <= slack(level, 100)
	if reading[2] == "" {
		stops = []int{0, 100, level}
		if level%100 == 0 {
			stops = []int{100 - level, level}
		}
		if reached = p.Acts >= len(stops); reached {
			low, high := p.Readings[0], p.Readings[1]
			if level == 0 {
				low, high = high, low
			}
			reached = low < high && math.Abs(value-low-(high-low)*float64(level)/100) <= slack(level, high-low)
		}
	}
	switch {
	case reached:
		if s.shows(Claim{Slider: sliderName(slider), Level: reading[1]}); reading[2] != "" {
			s.shows(Claim{Slider: sliderName(slider), Level: strconv.Itoa(level) + "%"})
		} else if level%100 != 0 {
			s.note(Note{Kind: Obstacle, Name: "the slider shows no percentage, so only its ends are the same on every phone"})
		}
		return s.proved("the slider %.80q is at %g%s, which is %d%% of its range, on %s", sliderName(slider), value, reading[2], level, s.where())
	case slider.Disabled:
		return fail(task.CheckFailed, "CONTROL_DISABLED", "could not %s: the slider is disabled on %s. Turn on what it depends on first", s.want, s.where())
	case p.Acts < len(stops):
		return must(slide(slider, stops[p.Acts]))
	}
	return s.unchanged()
}

// slack is how far off a finger may land. The ends must be met exactly.
func slack(level int, span float64) float64 {
	if level%100 == 0 {
		return 0
	}
	return max(span/30, min(0.5, span/4))
}

func sliderName(slider adapters.Element) string {
	name, _, _ := strings.Cut(slider.Label, " | ")
	return strings.Trim(figure.ReplaceAllString(name, ""), " :：,")
}

func slide(slider adapters.Element, level int) option {
	o := tap(toAct, sliderName(slider), slider)
	o.Action.At = SliderPoint(slider, level)
	o.Summary = fmt.Sprintf("Slide %.80q to %d%%", o.name, level)
	o.offer.Verb, o.offer.Label = "slide", fmt.Sprintf("%s to %d%%", slider.Label, level)
	return o
}

// SliderPoint returns where a tap sets a slider to a percentage of its range.
func SliderPoint(slider adapters.Element, level int) adapters.Point {
	bounds := slider.Bounds
	return adapters.Point{X: bounds.Left + 1 + (bounds.Right-bounds.Left-3)*level/100, Y: bounds.Center().Y}
}

// SliderCalled returns the view's only slider of that name.
func SliderCalled(view page.View, name string) (adapters.Element, bool) {
	found := slices.DeleteFunc(slices.Clone(view.Sliders), func(slider adapters.Element) bool { return words.Fold(sliderName(slider)) != words.Fold(name) })
	if name == "" || len(found) != 1 {
		return adapters.Element{}, false
	}
	return found[0], true
}

func sliderShows(view page.View, name, level string) bool {
	slider, found := SliderCalled(view, name)
	reading := figure.FindStringSubmatch(slider.Label + " " + slider.Text)
	if !found || level == "" || reading == nil {
		return found && level == ""
	}
	if percent, isLevel := levelOf(level); isLevel {
		value, _ := strconv.ParseFloat(reading[1], 64) // the pattern admits only numbers
		return reading[2] != "" && math.Abs(value-float64(percent)) <= slack(percent, 100)
	}
	return reading[1]+reading[2] == level
}

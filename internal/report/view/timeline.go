package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/phonefleet/phonefleet/internal/run"
)

const (
	// maxBars is how many attempts are drawn one by one. Past it, neighbours that ended alike are joined.
	maxBars   = 4000
	narrowest = 0.002 // of the width
)

// A Timeline shows what each phone did, for the template "timeline".
type Timeline struct {
	Lanes  []Lane
	Ticks  []Tick
	Joined bool
}

// A Lane is one phone.
type Lane struct {
	Phone, Model string
	Busy         int // percent
	Bars         []Bar
}

// A Bar is an attempt, or several in a row.
type Bar struct{ Class, X, Width, Link, Title string }

// A Tick labels a time since the first attempt began.
type Tick struct{ X, Label string }

type stint struct {
	*run.Attempt
	result     int
	experiment bool
}

func (s stint) class() string {
	if s.experiment {
		return attemptMark(*s.Attempt).Class + " experiment"
	}
	return attemptMark(*s.Attempt).Class
}

// NewTimeline draws the attempts that had a phone. One that has not ended reaches to the right edge.
func NewTimeline(r run.Run, link Link) Timeline {
	var start, end time.Time
	phones, total := map[string][]stint{}, 0
	for i, result := range r.Cases {
		for kind, attempts := range [][]run.Attempt{result.Attempts, result.Experiments} {
			for n := range attempts {
				a := &attempts[n]
				if a.Device == "" || a.StartedAt.IsZero() {
					continue
				}
				phones[a.Device] = append(phones[a.Device], stint{a, i, kind == 1})
				if total++; total == 1 || a.StartedAt.Before(start) {
					start = a.StartedAt
				}
				end = slices.MaxFunc([]time.Time{end, a.StartedAt, a.FinishedAt}, time.Time.Compare)
			}
		}
	}
	length := max(time.Millisecond, end.Sub(start))
	at := func(t time.Time) float64 {
		if t.IsZero() {
			return 1
		}
		return float64(t.Sub(start)) / float64(length)
	}
	timeline := Timeline{Ticks: ticks(length), Joined: total > maxBars}
	for _, phone := range slices.Sorted(maps.Keys(phones)) {
		stints := phones[phone]
		slices.SortStableFunc(stints, func(a, b stint) int { return a.StartedAt.Compare(b.StartedAt) })
		lane, busy := Lane{Phone: phone, Model: stints[0].Model}, 0.0
		for _, s := range stints {
			busy += max(0, at(s.FinishedAt)-at(s.StartedAt))
		}
		lane.Busy = int(100*min(1, busy) + 0.5)
		for len(stints) > 0 {
			s, n := stints[0], 1
			for timeline.Joined && n < len(stints) && stints[n].class() == s.class() && at(stints[n].StartedAt)-at(stints[n-1].FinishedAt) < 2*narrowest {
				n++
			}
			from := min(at(s.StartedAt), 1-narrowest)
			bar := Bar{Class: s.class(), X: percent(from), Width: percent(max(narrowest, at(stints[n-1].FinishedAt)-from))}
			if label := attemptMark(*s.Attempt).Label; n == 1 {
				bar.Link, bar.Title = link(s.result), fmt.Sprintf("%s: %s, %s", Plain(r.Cases[s.result].Name), label, span(Took(*s.Attempt)))
			} else {
				bar.Title = fmt.Sprintf("%d attempts: %s", n, label)
			}
			lane.Bars, stints = append(lane.Bars, bar), stints[n:]
		}
		// Passes are drawn first, so that none covers a short failure.
		rank := map[string]int{passedMark.Class: -1}
		slices.SortStableFunc(lane.Bars, func(a, b Bar) int { return rank[a.Class] - rank[b.Class] })
		timeline.Lanes = append(timeline.Lanes, lane)
	}
	slices.SortStableFunc(timeline.Lanes, func(a, b Lane) int { return cmp.Compare(a.Model, b.Model) })
	return timeline
}

func ticks(length time.Duration) []Tick {
	const most = 6
	step := max(time.Hour, (length/most + time.Hour).Truncate(time.Hour))
	for _, seconds := range []int{1800, 900, 600, 300, 120, 60, 30, 15, 10, 5, 2, 1} {
		if shorter := time.Duration(seconds) * time.Second; length <= most*shorter {
			step = shorter
		}
	}
	list := []Tick{{"0", "0"}}
	for t := step; t < length-length/10; t += step {
		list = append(list, Tick{percent(float64(t) / float64(length)), span(t)})
	}
	return list
}

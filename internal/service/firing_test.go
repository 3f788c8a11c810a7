package service

import (
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

func TestWhatStandsAgainstAFiring(t *testing.T) {
	now := time.Date(2026, 1, 31, 9, 0, 0, 0, time.UTC)
	open := []run.Run{{Status: task.Running, CreatedAt: now.Add(-9 * time.Hour)}}
	madeUp := []run.Run{{Status: task.Running, CreatedAt: now}}
	for name, c := range map[string]struct {
		schedule store.Schedule
		late     time.Duration
		upFor    time.Duration
		byHand   bool
		runs     []run.Run
		want     string
	}{
		"on time":                     {want: "start"},
		"a short outage":              {late: 59 * time.Minute, want: "start"},
		"a long outage":               {late: 7 * time.Hour, want: "down"},
		"held up with fleetd running": {late: 7 * time.Hour, upFor: 24 * time.Hour, want: "late"},
		"one is made up":              {schedule: store.Schedule{Overlap: run.OverlapAllow}, late: 20 * time.Second, runs: madeUp, want: "down"},
		"skip":                        {schedule: store.Schedule{Overlap: run.OverlapSkip}, runs: open, want: "overlap"},
		"skip after an ended run":     {schedule: store.Schedule{Overlap: run.OverlapSkip}, runs: []run.Run{{Status: task.Failed}}, want: "start"},
		"allow":                       {schedule: store.Schedule{Overlap: run.OverlapAllow}, runs: open, want: "start"},
		"queue":                       {schedule: store.Schedule{Overlap: run.OverlapQueue}, runs: open, want: "queued"},
		"a queued one is not late":    {schedule: store.Schedule{Overlap: run.OverlapQueue, Queued: "key"}, late: 3 * time.Hour, want: "start"},
		"only one is queued":          {schedule: store.Schedule{Overlap: run.OverlapQueue, Queued: "other"}, runs: open, want: "overlap"},
		"paused":                      {schedule: store.Schedule{Paused: true}, want: "paused"},
		"paused, by hand":             {schedule: store.Schedule{Paused: true}, byHand: true, want: "start"},
	} {
		firing := task.Firing{Key: "key", Timer: "timer", Due: now.Add(-c.late)}
		if c.byHand {
			firing.Timer = ""
		}
		got := "start"
		if fired := standsAgainst(c.schedule, firing, c.runs, now.Add(-time.Second-c.upFor), now); fired.Queued {
			got = "queued"
		} else if fired.Missed != nil {
			got = fired.Missed.Cause
		}
		if got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

package apps

import "github.com/phonefleet/phonefleet/internal/sim/handset"

// Clock returns an app with two alarms, and a stopwatch that does not run.
func Clock() *handset.App {
	defaults := map[string]string{"alarm_weekdays": off, "alarm_weekend": off}
	return newApp(ClockID, "Clock", defaults, page{title: "Alarm", rows: func(s session) []handset.Row {
		return []handset.Row{
			s.toggle("8:30 AM", "Mon, Tue, Wed, Thu, Fri", "alarm_weekdays"),
			s.toggle("9:00 AM", "Sun, Sat", "alarm_weekend"),
			s.link("Stopwatch", ""),
		}
	}}, page{title: "Stopwatch", rows: func(session) []handset.Row { return []handset.Row{info("Start", "")} }})
}

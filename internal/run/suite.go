package run

import (
	"time"

	"github.com/phonefleet/phonefleet/internal/task"
)

// A Suite is a name that runs have had.
type Suite struct {
	Name    string `json:"name"`
	Runs    int    `json:"runs"`
	LastRun Run    `json:"last_run" doc:"The newest, without its cases."`
}

// A SuiteHistory is how a suite's cases have fared in its recent runs.
type SuiteHistory struct {
	Suite    string        `json:"suite"`
	LastGood []Build       `json:"last_good" doc:"For each build name, the last build that the suite passed on."`
	Cases    []CaseHistory `json:"cases"`
}

// A CaseHistory is one case in one cell.
type CaseHistory struct {
	Name      string        `json:"name"`
	Cell      string        `json:"cell"`
	Verdicts  string        `json:"verdicts" doc:"A letter for each recent run that judged the app, oldest first: P passed, K flaky, F failed."`
	PassRate  float64       `json:"pass_rate" doc:"From 0 to 1."`
	Flakiness float64       `json:"flakiness" doc:"From 0 to 1."`
	Duration  task.Duration `json:"duration" doc:"The median of the recent ones."`
	LastRun   time.Time     `json:"last_run"`
}

package harmony

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

const (
	testModule   = "entry_test"
	testFinished = "TestFinished-ResultCode: %d\nTestFinished-ResultMsg: %s\nuser test finished.\n"
)

// test prints as `aa test` does for the Hypium framework.
func (s *System) test(ctx context.Context, p *shell.Process) error {
	app, installed := s.handset.App(option(p.Args, "-b"))
	if !installed || app.Tests == nil || option(p.Args, "-m") != testModule {
		return report(p, "error: failed to start user test.")
	}
	extras := p.Pairs("-s")
	tests, counts := app.TestsOf(extras["class"]), map[string]int{}
	if p.Printf("start ability successfully.\n"); extras["dryRun"] == "true" {
		listTests(p, tests)
		return nil
	}
	for i, test := range tests {
		status := func(code int, stream string) {
			p.Printf("OHOS_REPORT_STATUS: class=%s\nOHOS_REPORT_STATUS: current=%d\nOHOS_REPORT_STATUS: id=JS\nOHOS_REPORT_STATUS: numtests=%d\n"+
				"OHOS_REPORT_STATUS: stream=%s\nOHOS_REPORT_STATUS: test=%s\nOHOS_REPORT_STATUS_CODE: %d\n\n", test.Class, i+1, len(tests), stream, test.Method, code)
		}
		counts[test.Outcome]++
		if status(1, ""); test.Outcome == handset.TestIgnored {
			status(-3, "")
			continue
		}
		alive, err := s.handset.RunTest(ctx, app, test, strings.Join(p.Args, "\n"))
		switch {
		case err != nil:
			return err
		case !alive:
			p.Printf(testFinished, -1, "App died")
			return nil
		case test.Outcome == handset.TestFails:
			status(-2, "Error in "+test.Method+", "+test.Message)
		default:
			status(0, "")
		}
	}
	s.handset.EndTests(app)
	p.Printf("OHOS_REPORT_RESULT: stream=Tests run: %d, Failure: %d, Error: 0, Pass: %d, Ignore: %d\nOHOS_REPORT_CODE: 0\n\n",
		len(tests), counts[handset.TestFails], counts[""], counts[handset.TestIgnored])
	p.Printf(testFinished, 0, "your test finished!!!")
	return nil
}

// listTests breaks its JSON into lines of 500 characters, wherever those end.
func listTests(p *shell.Process, tests []handset.Test) {
	type suite = map[string][]map[string]string
	suites := []suite{}
	for _, test := range tests {
		if test.Outcome == handset.TestIgnored {
			continue
		}
		if len(suites) == 0 || suites[len(suites)-1][test.Class] == nil {
			suites = append(suites, suite{})
		}
		last := suites[len(suites)-1]
		last[test.Class] = append(last[test.Class], map[string]string{"itName": test.Method})
	}
	listing, _ := json.Marshal(map[string][]suite{"suites": suites}) // strings cannot fail
	for line := range slices.Chunk([]rune(string(listing)), 500) {
		p.Printf("%s\n", string(line))
	}
	p.Printf(testFinished, 0, "dry run finished!!!")
}

package android

import (
	"context"
	"strings"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

const junitRunner = "androidx.test.runner.AndroidJUnitRunner"

// targetOf names the app that a test package tests.
func targetOf(tests *handset.App) string { return strings.TrimSuffix(tests.ID, ".test") }

func (s *System) listRunners(p *shell.Process) {
	for _, app := range s.handset.Installed() {
		if app.Tests != nil {
			p.Printf("instrumentation:%s/%s (target=%s)\n", app.ID, junitRunner, targetOf(app))
		}
	}
}

// testsAt returns the package of tests that a component names, or nil.
func (s *System) testsAt(component string) *handset.App {
	if app, ok := s.handset.App(strings.TrimSuffix(component, "/"+junitRunner)); ok && app.Tests != nil && app.ID != component {
		return app
	}
	return nil
}

// runTests prints as `am instrument -r -w` does.
func (s *System) runTests(ctx context.Context, p *shell.Process, pkg *handset.App) error {
	target, installed := s.handset.App(targetOf(pkg))
	if !installed {
		return instrumentationFailed(p, pkg.ID+"/"+junitRunner, "Unable to find instrumentation target package: "+targetOf(pkg))
	}
	if s.runningServer() != nil { // it holds the one UiAutomation connection
		p.Printf(processCrashed)
		return nil
	}
	extras := p.Pairs("-e")
	tests, ran, failures := pkg.TestsOf(extras["class"]), 0, 0
	for i, test := range tests {
		status := func(code int, stack string) {
			p.Printf("INSTRUMENTATION_STATUS: class=%s\nINSTRUMENTATION_STATUS: current=%d\nINSTRUMENTATION_STATUS: id=AndroidJUnitRunner\n"+
				"INSTRUMENTATION_STATUS: numtests=%d\n%sINSTRUMENTATION_STATUS: stream=\nINSTRUMENTATION_STATUS: test=%s\nINSTRUMENTATION_STATUS_CODE: %d\n",
				test.Class, i+1, len(tests), stack, test.Method, code)
		}
		if status(1, ""); test.Outcome == handset.TestIgnored {
			status(-3, "")
			continue
		}
		if ran++; extras["log"] == "true" {
			status(0, "")
			continue
		}
		alive, err := s.handset.RunTest(ctx, target, test, strings.Join(p.Args, "\n"))
		switch {
		case err != nil:
			return err
		case !alive:
			p.Printf(processCrashed)
			return nil
		case test.Outcome == handset.TestFails:
			failures++
			status(-2, "INSTRUMENTATION_STATUS: stack=java.lang.AssertionError: "+test.Message+"\n\tat org.junit.Assert.fail(Assert.java:89)\n\n")
		default:
			status(0, "")
		}
	}
	s.handset.EndTests(target)
	if p.Printf("INSTRUMENTATION_RESULT: stream=\n\nTime: 0.012\n\n"); failures > 0 {
		p.Printf("FAILURES!!!\nTests run: %d,  Failures: %d\n", ran, failures)
	} else {
		p.Printf("OK (%d tests)\n", ran)
	}
	p.Printf("\n\nINSTRUMENTATION_CODE: -1\n")
	return nil
}

package handset

import (
	"context"
	"slices"
	"strings"
	"time"
)

// KindTest is the input of a test that a runner has begun. Its Text is the runner's arguments.
const KindTest = "test"

// The ways in which a Test ends, other than by passing.
const (
	TestFails   = "fail"
	TestIgnored = "skip"
	TestCrashes = "crash"
	// TestHangs runs until its process is stopped.
	TestHangs = "hang"
)

// Test is one test of a package.
type Test struct {
	Class   string `json:"class"`
	Method  string `json:"method"`
	Outcome string `json:"outcome,omitempty"`
	// Message is that of its failure or crash.
	Message string `json:"message,omitempty"`
}

// TestsOf returns those that a runner's filter names, as CLASS or CLASS#METHOD with commas between, or all.
func (a *App) TestsOf(filter string) []Test {
	names := strings.Split(filter, ",")
	return slices.DeleteFunc(slices.Clone(a.Tests), func(t Test) bool {
		return filter != "" && !slices.Contains(names, t.Class) && !slices.Contains(names, t.Class+"#"+t.Method)
	})
}

// RunTest runs one test in the process of target, and reports whether that outlived it. A hang-up leaves the process running.
func (h *Handset) RunTest(ctx context.Context, target *App, test Test, arguments string) (alive bool, err error) {
	err = h.receive(ctx, func() (Input, func()) {
		return Input{Kind: KindTest, Target: test.Class + "#" + test.Method, Text: arguments}, func() {
			if h.launchLocked(target); test.Outcome == TestCrashes && h.processLocked(target) != nil {
				h.crashLocked(target, Exception, test.Message)
			}
		}
	})
	for err == nil && test.Outcome == TestHangs && h.PID(target.ID) != 0 {
		err = Wait(ctx, 10*time.Millisecond)
	}
	return h.PID(target.ID) != 0, err
}

// EndTests ends the process that tests ran in, as the system does after the last.
func (h *Handset) EndTests(target *App) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stopLocked(target.ID)
}

package android

import (
	"context"

	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

const (
	automationID     = "io.appium.uiautomator2.server"
	automationTestID = automationID + ".test"
	automationRunner = automationTestID + "/androidx.test.runner.AndroidJUnitRunner"
	automationPort   = 6790
	automationPID    = 1700

	processCrashed = "INSTRUMENTATION_RESULT: shortMsg=Process crashed.\nINSTRUMENTATION_CODE: 0\n"
)

// instrument runs a package's tests, or the UiAutomator2 server, which lasts as
// long as the command, which holds its connection to the system.
func (s *System) instrument(ctx context.Context, p *shell.Process) error {
	runner := p.Args[len(p.Args)-1]
	if tests := s.testsAt(runner); tests != nil {
		return s.runTests(ctx, p, tests)
	}
	switch {
	case runner != automationRunner || !s.installed(automationTestID):
		return instrumentationFailed(p, runner, "Unable to find instrumentation info for: ComponentInfo{"+runner+"}")
	case !s.installed(automationID):
		return instrumentationFailed(p, runner, "Unable to find instrumentation target package: "+automationID)
	case !parseOptions(p.Args).has("-w"):
		return nil
	case s.Strikes(faultServerWontStart), s.Staged(faultAutomationTaken), s.dumping.Load():
		p.Printf(processCrashed)
		return nil
	}
	server := &automationServer{system: s, charging: s.handset.Vitals().Charging}
	server.handler = server.routes()
	server.life, server.stop = context.WithCancel(ctx)
	defer server.stop()
	s.mu.Lock()
	if s.server != nil {
		s.server.stop()
	}
	s.server = server
	s.mu.Unlock()
	p.Printf("\n%s.AppiumUiAutomator2Server:", automationTestID)
	if <-server.life.Done(); ctx.Err() != nil {
		return ctx.Err()
	}
	p.Printf(processCrashed)
	return nil
}

func instrumentationFailed(p *shell.Process, runner, reason string) error {
	p.Printf("INSTRUMENTATION_STATUS: id=ActivityManagerService\nINSTRUMENTATION_STATUS: Error=%s\nINSTRUMENTATION_STATUS_CODE: -1\n", reason)
	return p.Fail(1, "android.util.AndroidException: INSTRUMENTATION_FAILED: %s\n\tat com.android.commands.am.Instrument.run(Instrument.java:519)", runner)
}

// runningServer returns the UiAutomator2 server, or nil if it does not run.
func (s *System) runningServer() *automationServer {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.server == nil || s.server.life.Err() != nil {
		return nil
	}
	return s.server
}

// stopServerOf ends the UiAutomator2 server if pkg is one of its two packages.
func (s *System) stopServerOf(pkg string) {
	if server := s.runningServer(); server != nil && (pkg == automationID || pkg == automationTestID) {
		server.stop()
	}
}

package service

import (
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/task"
)

func TestASubmittersInstrumentationIsOnlyTests(t *testing.T) {
	for want, change := range map[string]func(*task.Spec, *task.Instrumentation){
		"":                   func(*task.Spec, *task.Instrumentation) {},
		"exactly one":        func(s *task.Spec, _ *task.Instrumentation) { s.Goal = "Open Settings" },
		"names no package":   func(_ *task.Spec, i *task.Instrumentation) { i.Package = nil },
		"not a package":      func(_ *task.Spec, i *task.Instrumentation) { i.Package["android"] = "a.test; echo" },
		"no class name":      func(_ *task.Spec, i *task.Instrumentation) { i.Runner = "--no-hidden-api-checks" },
		"no argument's name": func(_ *task.Spec, i *task.Instrumentation) { i.Args["-p"] = "file" },
		"line break":         func(_ *task.Spec, i *task.Instrumentation) { i.Args["note"] = "a\nb" },
		"use `list`":         func(_ *task.Spec, i *task.Instrumentation) { i.Args["log"] = "true" },
		"admin":              func(_ *task.Spec, i *task.Instrumentation) { i.Args["listener"] = "a.Listener" },
	} {
		spec := task.Spec{Instrumentation: &task.Instrumentation{Package: map[string]string{"android": "a.test"}, Args: map[string]string{"size": "small"}}}
		change(&spec, spec.Instrumentation)
		err := spec.Validate()
		if err == nil {
			err = mayRun(asRole(t, access.Submitter), spec)
		}
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

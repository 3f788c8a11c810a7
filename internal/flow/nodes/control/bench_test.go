package control_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/control"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/data"
	"github.com/phonefleet/phonefleet/internal/task"
)

const fails = `ACTION_ASSERT {"condition": "1 == 2", "message": "no"}`

// mark adds its text to the variable trail.
var mark = flow.Type{Name: "MARK", Params: []flow.Param{{Name: "as"}}, Run: func(_ context.Context, v *flow.Visit) error {
	text := v.Node.Key
	if v.Has("as") {
		text = v.Text("as")
	}
	v.Set("trail", flow.String(strings.TrimSpace(v.Get("trail").Str+" "+text)))
	return nil
}}

type bench struct {
	*flowtest.Bench
	t *testing.T
}

// inVirtualTime runs a test whose clock starts at midnight UTC.
func inVirtualTime(t *testing.T, test func(b bench)) {
	synctest.Test(t, func(t *testing.T) {
		b := flowtest.Pure(t, control.Types, data.Types, []flow.Type{mark})
		b.Zone, b.Called = time.UTC, map[string]*flow.Flow{}
		test(bench{b, t})
	})
}

func (b bench) give(name string, nodes ...string) {
	called, err := flow.Parse([]byte(flowtest.Graph(nodes...)))
	if err != nil {
		b.t.Fatal(err)
	}
	b.Called[name] = called
}

// run wants a verdict under strict ("verified", "passed" or a failure's reason), how long it takes, and some variables.
func (b bench) run(verdict string, lasts time.Duration, variables string, nodes ...string) task.Result {
	b.t.Helper()
	began := time.Now()
	run := b.Flow(flowtest.Graph(nodes...)).Want(variables)
	result, got := run.Verdict(true), "passed"
	if run.Halt != nil {
		result.Failure = run.Halt.(*task.Failure) //nolint:errorlint // anything else is a bug
	}
	if result.Failure != nil {
		got = result.Failure.Reason
	} else if result.Verified {
		got = "verified"
	}
	if took := time.Since(began); got != verdict || took != lasts {
		b.t.Errorf("%s after %s, want %s after %s: %s", got, took, verdict, lasts, fmt.Sprint(result.Failure))
	}
	return result
}

package mcp

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes"
	"github.com/phonefleet/phonefleet/internal/seeded"
	"github.com/phonefleet/phonefleet/internal/task"
)

func allTools(options Options) []tool {
	f := front{Options: options}
	return slices.Concat(f.taskTools(), f.jobTools(), f.deviceTools(), f.controlTools())
}

func TestEveryToolHasASchemaThatModelsTake(t *testing.T) {
	name := regexp.MustCompile(`^[A-Za-z0-9_-]{1,40}$`) // clients put the server's name before it, within 64
	for _, offered := range allTools(Options{}) {
		if !name.MatchString(offered.name) || offered.description == "" || strings.Contains(string(offered.schema), "$ref") {
			t.Errorf("%s: %q, %s", offered.name, offered.description, offered.schema)
		}
		if err := compile(offered.schema).check(json.RawMessage(`{"surplus": 1}`)); err == nil || !strings.Contains(err.Error(), "surplus: is unknown") {
			t.Errorf("%s: got %v for an unknown argument", offered.name, err)
		}
	}
}

func TestNoNodeParameterIsShadowed(t *testing.T) {
	for _, kind := range nodes.Catalogue() {
		for _, param := range kind.Params {
			if nodeArgumentSchemas[param.Name] != nil {
				t.Errorf("%s has the parameter %s, which its tool needs for itself", kind.Name, param.Name)
			}
		}
	}
}

func TestDangerousNodesNeedBothSettings(t *testing.T) {
	for _, options := range []Options{{}, {Control: true}, {Dangerous: true}, {Control: true, Dangerous: true}} {
		dangerous := 0
		for _, offered := range allTools(options) {
			kind := nodes.Catalogue()[offered.name]
			if kind == nil {
				continue
			}
			want := options.Control
			if kind.Dangerous != nil && kind.Dangerous(&flow.Node{}) {
				want, dangerous = want && options.Dangerous, dangerous+1
			}
			if (offered.off == "") != want {
				t.Errorf("with %+v, %s is off for %q", options, offered.name, offered.off)
			}
		}
		if dangerous == 0 {
			t.Error("no dangerous node has a tool")
		}
	}
}

func TestRiskClassesInSchemasAreTheRealOnes(t *testing.T) {
	for _, schema := range []json.RawMessage{schemaOf[startArguments](), schemaOf[leaseArguments]()} {
		if want := string(must(json.Marshal(task.Risks))); !strings.Contains(string(schema), want) {
			t.Errorf("%s is missing from %s", want, schema)
		}
	}
}

func TestAModelsAnswerIsNoObservation(t *testing.T) {
	read := task.Evidence{Requirement: `read "Android version"`, Satisfied: true, Value: "14"}
	answers, observations := answersOf([]task.Evidence{read}, "14; Blue")
	if want := []answer{{"android_version", "14"}, {"answer", "14; Blue"}}; !slices.Equal(answers, want) || len(observations) != 1 {
		t.Errorf("got %v and %v", answers, observations)
	}
}

func TestSubtasksAgreeWithTheirTask(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "subtask-1", "subtask-2", "subtask-3"}), 1, 4, rapid.ID).Draw(t, "names")
		now := task.Task{Status: rapid.SampledFrom(task.Statuses).Draw(t, "status"), Attempt: 2}
		for _, name := range names {
			now.Spec.Subtasks = append(now.Spec.Subtasks, task.Subtask{Name: rapid.SampledFrom([]string{"", name}).Draw(t, "name"), Goal: "Press Home"})
		}
		now.Progress = task.Progress{Attempt: rapid.IntRange(1, 2).Draw(t, "attempt"), Subtask: rapid.IntRange(0, len(names)-1).Draw(t, "at")}
		view := viewOf(now)
		ids := map[string]bool{}
		for i, item := range view.Subtasks.Items {
			if ids[item.ID] = true; (item.Status == task.Succeeded) != (i < view.Subtasks.Completed) || now.Status.Final() && !item.Status.Final() {
				t.Errorf("item %d is %s", i, item.Status)
			}
		}
		if len(ids) != len(names) || (view.Subtasks.Completed == len(names)) != (now.Status == task.Succeeded) {
			t.Errorf("got %+v", view.Subtasks)
		}
		if now.Progress.Attempt == 1 && now.Status != task.Succeeded && view.Subtasks.Completed > 0 {
			t.Error("what another phone did counts as done")
		}
	})
}

func TestPagesHoldEachItemOnce(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		items := rapid.SliceOfN(rapid.Int(), rapid.IntRange(0, 3*pageSize).Draw(t, "least"), -1).Draw(t, "items")
		var all, page []int
		for next := new(0); next != nil; all = append(all, page...) {
			page, next = pageOf(items, Page{*next})
		}
		if !slices.Equal(all, items) {
			t.Errorf("got %v", all)
		}
	})
}

func TestOfSeveralFaultsTheFirstByNameIsTold(t *testing.T) {
	twice := map[string]string{"app": "x", "b": "x", "c": "x"}
	for range 100 {
		_, _, clashing := Terms{Inputs: twice, Secrets: twice}.parts()
		_, decoding := decode[Terms](json.RawMessage(`{"timeout": 1, "app": 1, "inputs": 1}`))
		for _, err := range []error{clashing, decoding} {
			if err == nil || !strings.Contains(err.Error(), "app") {
				t.Fatalf("got %v, want the fault of app", err)
			}
		}
	}
}

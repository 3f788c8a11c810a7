package taskfile

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

const typingFlow = `{"start_node_id": "a", "nodes": {"a": {"type": "ACTION_INPUT_TEXT", "params": {"text": "${searchTerm}"}}}}`

// suiteOf loads suite.yaml in a folder that also holds the usual files, and then the given ones.
func suiteOf(t *testing.T, suite string, files ...string) (Suite, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	usual := []string{"suite.yaml", suite, "flows/type.json", typingFlow, "tasks/b.yaml", "goal: B", "tasks/deep/a.yml", "name: first\nflow: ../../flows/type.json", "tasks/._b.yaml", "\x00"}
	for file := range slices.Chunk(append(usual, files...), 2) {
		if err := os.MkdirAll(filepath.Dir(file[0]), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file[0], []byte(file[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return LoadSuite([]string{"suite.yaml"})
}

func namesOf(cases []run.Case) (names []string) {
	for _, c := range cases {
		names = append(names, c.Name)
	}
	return names
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func TestSuiteGivesItsCasesDefaults(t *testing.T) {
	suite, err := suiteOf(t, `name: nightly
app: com.example.shop
install: [{build: shop-main, max_age: 24h}]
matrix: {platform: [android, harmonyos], api: [..29, 30..]}
device: {locale: en-US, animations: false, permissions: grant}
reset: Clear-Data
resources: {account: shop-users}
setup: flows/type.json
retries: 2
retry_budget: 0
run_timeout: 2h
tags: [all]
inputs: {user: qa}
cases:
  - {name: search, flow: flows/type.json, rows: q.csv, expect: "Found ${Search_term}"}
  - {name: refund, goal: Ask for a refund, known_failure: SHOP-412, tags: [slow], inputs: {user: boss}, device: sim-01, retries: 0, strict: no, setup: none}
  - {name: espresso, instrumentation: {package: com.example.shop.test, split: class}, tags: [], device: {locale: de}}
  - tasks/**/*.y*ml
`, "q.csv", "Search Term\nmug\ncup\n")
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, "names", namesOf(suite.Cases), []string{"search[mug]", "search[cup]", "refund", "espresso", "b", "first"})
	wantEqual(t, "run", []any{suite.Name, len(suite.Matrix), suite.Matrix[1], *suite.RetryBudget, suite.Timeout},
		[]any{"nightly", 4, map[string]string{"platform": "android", "api": "30.."}, 0, task.Duration(2 * time.Hour)})
	cup, refund, espresso, file := suite.Cases[1], suite.Cases[2], suite.Cases[3], suite.Cases[4]
	wantEqual(t, "row", []any{cup.Task.Inputs, cup.Task.Expect[0].Text, cup.Line},
		[]any{map[string]task.InputValue{"user": {Value: "qa"}, "searchTerm": {Value: "cup"}}, "Found cup", 15})
	wantEqual(t, "overrides", []any{refund.Retries, refund.Task.Strict, refund.Task.Setup == nil, refund.Task.Tags, refund.Task.Inputs["user"].Value, refund.Task.Device, refund.KnownFailure},
		[]any{0, false, true, []string{"all", "slow"}, "boss", "sim-01", "SHOP-412"})
	wantEqual(t, "merged", []any{espresso.Task.Settings, len(espresso.Task.Tags), espresso.Task.Instrumentation.Split},
		[]any{task.Settings{Locale: "de", Animations: new(false), Permissions: "grant"}, 0, "class"})
	wantEqual(t, "defaults", []any{file.Retries, file.Task.Strict, file.Task.Reset, file.Task.Tags, file.Task.Inputs["user"].Value, file.Task.Install[0].Build, file.Task.Resources["account"], file.File},
		[]any{2, true, "clear_data", []string{"all"}, "qa", "shop-main", "shop-users", "tasks/b.yaml"})
	ShareFlows(&suite.Spec)
	wantEqual(t, "flows", []any{len(suite.Flows), suite.Flows[suite.Cases[5].Task.Flow.Name].Source, suite.Cases[0].Task.Setup.Source}, []any{1, typingFlow, ""})
}

func TestBadSuiteIsRefusedWithFileAndLine(t *testing.T) {
	for suite, want := range map[string]string{
		"cases: []":                                    "suite.yaml: line 1: the suite has no case",
		"retrys: 1\ncases: tasks/b.yaml":               `suite.yaml: line 1: unknown field "retrys"; did you mean "retries"`,
		"cases:\n- tasks/b.yaml\n- tasks/c.yaml":       "suite.yaml: line 3: open tasks/c.yaml",
		"cases:\n- tasks/*.json":                       `suite.yaml: line 2: "tasks/*.json" matches no task`,
		"cases:\n- tasks/b.yaml\n- {name: b, goal: x}": `line 3: two cases are named "b", the other at tasks/b.yaml:1`,
		"cases:\n- {flow: bad.json}":                   "suite.yaml: line 2: bad.json:1",
		"cases:\n- typo.yaml":                          `suite.yaml: line 2: typo.yaml: line 2: unknown field "expct"`,
		"cases:\n- suite.yaml":                         "cannot be a case of another",
		"cases:\n- Open Settings":                      "write a goal as",
		"cases:\n- {name: idle}":                       "line 2: the goal is empty",
		"cases:\n- {goal: a, matrix: {api: 1}}":        `unknown field "matrix"`,
		"cases:\n- {goal: a, rows: no.csv}":            "line 2: open no.csv",
		"cases:\n- {goal: a, install: no.apk}":         "line 2: cannot install no.apk",
		"matrix: {model: []}\ncases: tasks/b.yaml":     "line 1: the matrix lacks a value",
		"retries: 11\ncases: tasks/b.yaml":             "from 0 to 10",
	} {
		_, err := suiteOf(t, suite, "bad.json", `{"start_node_id": "a", "nodes": {"a": {"type": "NOPE"}}}`, "typo.yaml", "goal: a\nexpct: b")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", suite, err, want)
		}
	}
}

const rowSuite = "cases: [{name: c, flow: flows/type.json, rows: r.csv, expect: '${user}'}]"

func TestRowsOpenAsSpreadsheetsSaveThem(t *testing.T) {
	const clean = "user,first_name\nqa,\"a,;\nb\"\n007,\n"
	utf16 := "\xff\xfe"
	for _, r := range "user\tfirst_name\r\nqa\t\"a,;\r\nb\"\r\n007\t\r\n" {
		utf16 += string(r) + "\x00"
	}
	for _, saved := range []string{
		clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r"), utf16,
		"sep=|\nuser|first_name\nqa|\"a,;\nb\"\n007|",
		";;\n USER ;First Name;;\nqa;\"a,;\nb\";;\n;;;\n\n007;;;\n",
		"user, first_name\nqa, \"a,;\nb\"\n007, \n",
	} {
		suite, err := suiteOf(t, rowSuite, "r.csv", saved)
		if err != nil {
			t.Errorf("%q: %v", saved, err)
			continue
		}
		wantEqual(t, saved, []any{namesOf(suite.Cases), suite.Cases[0].Task.Inputs, suite.Cases[1].Task.Inputs["first_name"].Value},
			[]any{[]string{"c[qa]", "c[007]"}, map[string]task.InputValue{"user": {Value: "qa"}, "first_name": {Value: "a,;\nb"}}, ""})
	}
}

func TestDoubtfulRowsNameTheCause(t *testing.T) {
	for saved, want := range map[string]string{
		"user\ncaf\xe9":          "r.csv: line 2: it is not UTF-8",
		"user,a;b\n1,2;3":        "separator is unclear",
		"Users\nuser,a\nqa,1":    "title above the header",
		"user,a\nqa":             "line 2: the row has 1 of the header's 2",
		"user\n":                 "no data row",
		"user,User\na,b":         "two columns",
		"1,2\n3,4":               "begin the file with a header",
		"user\n\"open\nnext":     "line 2: extraneous or missing",
		"user,a\nqa,1\n,nothing": "r.csv: line 3: a check uses ${user}",
	} {
		if _, err := suiteOf(t, rowSuite, "r.csv", saved); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", saved, err, want)
		}
	}
}

func TestRowsThatBeginAlikeGetLongerNames(t *testing.T) {
	suite, err := suiteOf(t, rowSuite, "r.csv", "user,a\nqa,1\nboss,1\nqa,2\n")
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, "names", namesOf(suite.Cases), []string{"c[qa, 1]", "c[boss]", "c[qa, 2]"})
}

func TestFiltersChooseCases(t *testing.T) {
	tagged := func(name string, tags ...string) run.Case { return run.Case{Name: name, Task: task.Spec{Tags: tags}} }
	cases := []run.Case{tagged("search[*]", "smoke"), tagged("search[mug]", "smoke", "slow"), tagged("pay")}
	for _, filter := range []struct{ names, tags, want string }{
		{"search", "", "search[*] search[mug]"}, {"search[*]", "", "search[*]"}, {"P?Y", "", "pay"}, {"!search", "", "pay"},
		{"", "sm* !slow", "search[*]"}, {"", "!slow", "search[*] pay"},
		{"pay serch", "", ""}, {"pay", "smoke", ""}, {"", "none", ""},
	} {
		kept, err := Filter(cases, strings.Fields(filter.names), strings.Fields(filter.tags))
		if got := strings.Join(namesOf(kept), " "); got != filter.want || (err != nil) != (got == "") {
			t.Errorf("%+v gives %q, %v", filter, got, err)
		}
	}
}

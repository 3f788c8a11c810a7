package taskfile

import (
	"encoding/json"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/phonefleet/phonefleet/internal/seeded"
	"github.com/phonefleet/phonefleet/internal/task"
)

const clean = `goal: Add the mug 😀
app: {android: com.example.shop, harmonyos: com.example.hm}
on: {model: "Pixel*", os: 14.10}
max_steps: 12
allow: [send, money]
install: [[base.apk, split.apk]]
expect:
  - text: 007
  - no_text: Out of stock
  - {id: a/b, checked: false, within: 2s}
  - text: {android: Basket, harmonyos: 购物车}
`

func TestFileAsPeopleWriteIt(t *testing.T) {
	want := task.Spec{
		Goal: "Add the mug 😀", MaxSteps: 12, Allow: []task.Risk{task.Send, task.Money},
		App:     map[string]string{"android": "com.example.shop", "harmonyos": "com.example.hm"},
		On:      map[string]string{"model": "Pixel*", "os": "14.10"},
		Install: []task.Package{task.PackageAt(filepath.Join("dir", "base.apk"), filepath.Join("dir", "split.apk"))},
		Expect: []task.Check{
			{Text: "007"}, {NoText: "Out of stock"}, {ID: "a/b", Checked: new(false), Within: task.Duration(2 * time.Second)},
			{Text: "Basket", Platform: "android"}, {Text: "购物车", Platform: "harmonyos"},
		},
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, file := range map[string]string{
		"clean":       clean,
		"Windows":     "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n\r\n"),
		"UTF-16":      wide,
		"documents":   "---\n" + clean + "  -\n---\n",
		"spellings":   strings.NewReplacer("goal", "Goal", "max_steps", "Max-Steps", "no_text", "noText", "harmonyos", "HarmonyOS", "[send, money]", "Send, MONEY", "false", "No").Replace(clean),
		"by platform": strings.Replace(clean, "text: {android: Basket, harmonyos: 购物车}", "{android: {text: Basket}, harmonyos: [购物车]}", 1),
		"JSON": `{
	"goal": "Add the mug \ud83d\ude00", "app": {"android": "com.example.shop", "harmonyos": "com.example.hm"},
	"on": ["model=Pixel*", "os=14.10"], "max_steps": 12, "allow": ["send", "money"], "install": "base.apk, split.apk", "name": null,
	"expect": ["007", {"no_text": "Out of stock"}, {"id": "a\/b", "checked": false, "within": "2s"}, {"text": {"android": "Basket", "harmonyos": "\u8d2d物车"}}]}`,
	} {
		if got, err := parse([]byte(file), "dir"); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestBadFileNamesItsCause(t *testing.T) {
	for file, want := range map[string]string{
		"":                                       "empty",
		"name: x":                                "goal is empty",
		"goal: a\ngaol: b":                       `line 2: unknown field "gaol"; did you mean "goal"`,
		"goal: a\nGoal: b":                       "given twice",
		"goal: a\n---\ngoal: b":                  "second document",
		"goal: [a]":                              "expected text",
		"goal: Note: milk":                       "quote text",
		"goal: caf\xe9":                          "UTF-8",
		"goal: a\ntimeout: 90":                   "with a unit",
		"goal: a\non: {model: }":                 "lacks a key or a value",
		"goal: a\non:\n  model: !Pixel\n":        "in quotes",
		"goal: a\nexpect: [{txt: b}]":            `did you mean "text"`,
		"goal: a\nexpect: [{text: }]":            "is empty",
		"goal: a\nexpect: [{text: {android: }}]": "is empty",
		"goal: a\nexpect: [{regex: '('}]":        "RE2",
		"goal: a\napp: {ios: b}":                 `unknown field "ios"`,
		"goal: a\ninstall: app.aab":              "cannot install",
		"goal: a\ndevice:":                       "is empty",
		"goal: a\napp: ''":                       "is empty",
		"goal: a\nexpect:\n- text: Order #12 confirmed":          "as a comment",
		"goal: a\nexpect: [{text: {android: '', harmonyos: b}}]": "is empty",
		"goal: a\nsubtasks: [b]":                                 "keep one",
		"goal: a\ninputs: {pin: {secret: 'p@ss word'}}":          "given by its name",
		"goal: a\nmargin: 80":                                    "from 0 to 1",
		"cases: []":                                              "makes a run",
		"goal: a\nexpect: &x [*x, *x]":                           "expected text",
		"goal: a\ntags: [" + strings.Repeat("a,", 101) + "]":     "more than 100",
	} {
		if _, err := parse([]byte(file), "."); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %v, want %q", file, err, want)
		}
	}
}

func TestAnyGoalSurvivesJSON(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		goal := "a" + rapid.OneOf(rapid.String(), rapid.StringOf(rapid.SampledFrom([]rune(`\/ud83"😀`+"\t\n\u0085\x7f")))).Draw(t, "goal") + "z"
		file, _ := json.Marshal(map[string]string{"goal": goal})
		if spec, err := parse(file, "."); err != nil || spec.Goal != goal {
			t.Fatalf("%s gives %q, %v", file, spec.Goal, err)
		}
	})
}

func TestExamplesLoad(t *testing.T) {
	paths, _ := filepath.Glob("../../examples/*.yaml")
	if len(paths) == 0 {
		t.Fatal("no examples")
	}
	for _, path := range paths {
		if _, err := Load(path); err != nil {
			t.Error(err)
		}
	}
}

func TestSubtasksAndInputs(t *testing.T) {
	got, err := parse([]byte(`subtasks: [Sign in, {id: pay, instruction: Tap Pay, expect: Thanks}]
inputs: {pin: 0042, password: {secret: SHOP, description: the account's}, item: {harmonyos: 杯子}}
plan: On_Escalation
margin: 0,2`), ".")
	want := task.Spec{
		Subtasks:       []task.Subtask{{Goal: "Sign in"}, {Name: "pay", Goal: "Tap Pay", Expect: []task.Check{{Text: "Thanks"}}}},
		Inputs:         map[string]task.InputValue{"pin": {Value: "0042"}, "password": {Secret: "SHOP", Description: "the account's"}},
		PlatformInputs: map[string]map[string]task.InputValue{"harmonyos": {"item": {Value: "杯子"}}},
		Tuning:         task.Tuning{Plan: task.PlanOnEscalation, Margin: 0.2},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func parse(data []byte, dir string) (task.Spec, error) {
	root, err := parseDocument(data)
	if err != nil {
		return task.Spec{}, err
	}
	return newLoader().single(root, dir)
}

package taskfile

import (
	"strings"
	"testing"
)

func TestAnEvalSetIsReadAsPeopleTypeIt(t *testing.T) {
	cases, err := ParseEvalSet([]byte("\ufeffCases:\r\n- Name: a\r\n  Goal: Pay\r\n  Allow: Money\r\n  Impossible: Yes\r\n  Setup:\r\n  Inputs: {pin: 007}\r\n  Fallback-Check:\r\n  Check: {State: payments, Is: 1.10}\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	if c := cases[0]; !c.Impossible || c.Task.Allow[0] != "money" || c.Task.Inputs["pin"].Value != "007" || *c.Checks[0].Is != "1.10" {
		t.Errorf("got %+v", c)
	}
}

func TestABadEvalSetIsRefusedWithItsLine(t *testing.T) {
	const start = "cases:\n- name: a\n  goal: Open Settings\n"
	for file, words := range map[string]string{
		"cases: []":                                  "has no case",
		start:                                        "line 2: the case has no check",
		start + "  chek: {}":                         `line 4: unknown field "chek"; did you mean "check"?`,
		start + "  check: {state: page}":             "line 4: the check has no condition",
		start + "  check: {is: 1}":                   "line 4: a check reads one thing",
		start + "  check: {screen: '('}":             "line 4: error parsing regexp",
		start + "  check: {answer: a, is: b}":        "stand alone",
		start + "  check: {setting: wifi_on, is: 1}": "write it like global/wifi_on",
		start + "  check: {answer: a}\n  setup: {settings: {'global/a;b': 1}}":   "is not a setting",
		start + "  check: {answer: a}\n  platform: ios":                          "unknown platform",
		start + "  check: {answer: a}\n- {name: A, goal: b, check: {answer: a}}": "line 5: two cases are named",
	} {
		if _, err := ParseEvalSet([]byte(file)); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%q: got %v, want %q", file, err, words)
		}
	}
}

package data

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
)

func TestNodesGiveHabitatsValues(t *testing.T) {
	for _, c := range [][2]string{
		{`SET_VARIABLE {"key": "x", "value": ["${n}", 5.0]}`, `{"x": ["${n}", 5.0]}`},
		{`SET_VARIABLE {"name": "x", "value": "${n}"}`, `{"x": "7"}`},
		{`SET_VARIABLE {"name": "x", "value": "-3.9", "type": "int"}`, `{"x": -3}`},
		{`SET_VARIABLE {"name": "x", "value": "1700000000000", "type": "INT"}`, `{"x": 2147483647}`},
		{`SET_VARIABLE {"name": "x", "value": 1, "type": "bool"}`, `{"x": false}`},
		{`SET_VARIABLE {"name": "x", "value": "TRUE", "type": "bool"}`, `{"x": true}`},
		{`SET_VARIABLE {"name": "x", "value": 2, "type": "float"}`, `{"x": 2.0}`},
		{`SET_VARIABLE {"name": "n", "value": "seven", "type": "float"}`, `{"n": null}`},
		{`SET_VARIABLE {"name": "n", "type": "string"}`, `{"n": null}`},
		{`MATH {"operation": "add", "a": 2, "b": "3", "output_var": "r"}`, `{"r": 5.0, "math_result": null}`},
		{`MATH {"operation": "modulo", "a": "-${n}", "b": "word", "operand2": 4}`, `{"math_result": -3.0}`},
		{`MATH {"operation": "power", "operand1_var": "n", "b": 2}`, `{"math_result": 49.0}`},
		{`MATH {"operation": "multiply", "a": "digits", "b": 2}`, `{"math_result": 0.0}`},
		{`MATH {"operation": "divide", "a": 1}`, `{"math_result": 0.0}`},
		{`MATH {"a": 1}`, `{"math_result": null}`},
		{`TEXT_OPERATION {"action": "uppercase", "input": " word "}`, `{"text_output": " STRASSE "}`},
		{`TEXT_OPERATION {"operation": "replace", "input": "a.b.${n}", "search": ".", "new": "$1"}`, `{"text_output": "a$1b$17"}`},
		{`TEXT_OPERATION {"action": "replace", "input": "ab", "new": "x"}`, `{"text_output": "ab"}`},
		{`TEXT_OPERATION {"action": "substring", "input": "😀中文", "start": 2, "end": 99}`, `{"text_output": "中文"}`},
		{`TEXT_OPERATION {"action": "substring", "input": "abc", "start": 2, "end": 1}`, `{"text_output": ""}`},
		{`TEXT_OPERATION {"action": "split", "input": "a,b"}`, `{"text_output": "a\nb"}`},
		{`TEXT_OPERATION {"action": "prepend", "source_var": "n", "text": "#"}`, `{"text_output": "#7"}`},
		{`ARRAY {"action": "set", "var": "x", "value": "[1, \"b\", true]"}`, `{"x": ["1.0", "b", "true"], "array_result": 3}`},
		{`ARRAY {"action": "set", "var": "x", "value": "a ; ${n}", "delimiter": ";"}`, `{"x": ["a", "${n}"]}`},
		{`ARRAY {"action": "push", "var": "n", "item": 3}`, `{"n": ["3"], "array_result": 1}`},
		{`ARRAY {"action": "pop", "var": "list"}`, `{"list": ["a", "b"], "array_result": "a"}`},
		{`ARRAY {"action": "get", "var": "list", "index": -2}`, `{"array_result": "b"}`},
		{`ARRAY {"action": "get", "var": "list", "index": 3, "output_var": "n"}`, `{"n": null}`},
		{`ARRAY {"action": "remove", "var": "list", "item": "a"}`, `{"list": ["b", "a"], "array_result": true}`},
		{`ARRAY {"action": "remove", "var": "list", "index": 1, "item": "a"}`, `{"list": ["a", "a"], "array_result": "b"}`},
		{`ARRAY {"action": "contains", "var": "list", "item": "c"}`, `{"array_result": false}`},
		{`ARRAY {"action": "join", "var": "list"}`, `{"array_result": "a,b,a"}`},
		{`ARRAY {"action": "clear", "var": "list"}`, `{"list": [], "array_result": 0}`},
		{`PARSE_JSON {"json": "doc", "path": "a[1].price"}`, `{"parsed_json": "1.50", "parsed_value": "1.50", "parse_success": true}`},
		{`PARSE_JSON {"json": "${doc}", "path": "a[1]"}`, `{"parsed_json": "{\n  \"price\": 1.50,\n  \"name\": \"中\"\n}"}`},
		{`PARSE_JSON {"json": "doc", "path": "a[-1].x"}`, `{"parsed_json": "null", "parse_success": true}`},
		{`PARSE_JSON {"json": "list", "path": "[1]"}`, `{"parsed_json": "b"}`},
		{`PARSE_JSON {"json": "{\"a\":", "output_var": "n"}`, `{"n": "null", "parse_success": false}`},
		{`PARSE_JSON {"json": "` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + `"}`, `{"parse_success": false}`},
		{`PARSE_XML {"xml": "feed", "xpath": "i.t", "output_var": "x"}`, `{"x": "[\"a&b\",\"<c>\"]", "xml_parsed_value": "[\"a&b\",\"<c>\"]"}`},
		{`PARSE_XML {"xml": "feed", "xpath": "i", "attribute": "x:id"}`, `{"xml_parsed_value": "1"}`},
		{`PARSE_XML {"xml": "feed", "xpath": "absent"}`, `{"xml_parsed_value": "", "xml_success": true}`},
		{`PARSE_XML {"xml": "<a>1<b>2</b></a>"}`, `{"xml_parsed_value": "12"}`},
		{`PARSE_XML {"xml": "<p><br><b/><b k='v'> x </b>", "xpath": "q.b"}`, `{"xml_parsed_value": "x"}`},
		{`PARSE_XML {"xml": "<p><b k='v'>", "xpath": "b", "attribute": "k"}`, `{"xml_parsed_value": "v"}`},
		{`PARSE_XML {"xml": "<!DOCTYPE a [<!ENTITY e 'big'>]><a>&e;</a>", "xpath": "a"}`, `{"xml_parsed_value": "&e;"}`},
		{`PARSE_XML {"xml": "plain"}`, `{"xml_success": false}`},
		{`BASE64 {"action": "encode", "data": "中${n}"}`, `{"base64_result": "5LitNw==", "base64_success": true}`},
		{`BASE64 {"action": "decode", "data": "5Lit\r\nNw"}`, `{"base64_result": "中7"}`},
		{`BASE64 {"action": "decode", "data": "%%"}`, `{"base64_result": null, "base64_success": false}`},
		{`BASE64 {"action": "encode", "input": "x"}`, `{"base64_success": false}`},
		{`GET_TIME {"format": "T"}`, `{"time_success": false}`},
		{`PARSE_DATETIME {"action": "parse", "input": "2024-02-28 23:30:00", "add_days": 4, "add_minutes": -30}`,
			`{"datetime_result": "2024-03-03 23:00:00", "datetime_weekday": 7, "datetime_month": 3, "datetime_epoch": 1709478000000}`},
		{`PARSE_DATETIME {"action": "format", "input": 1709478000000, "format": "d/M H"}`, `{"datetime_result": "3/3 23"}`},
		{`PARSE_DATETIME {"action": "parse", "input": "2024-02-28", "input_format": "yyyy-MM-dd"}`, `{"datetime_success": false}`},
	} {
		t.Run(fmt.Sprintf("%.80s", c[0]), func(t *testing.T) {
			bench := flowtest.Pure(t, Types)
			bench.Zone = time.FixedZone("CST", 8*3600)
			bench.Inputs = map[string]flow.Value{
				"n": flow.Int(7), "word": flow.String(" Straße "), "digits": flow.String("4"),
				"list": flow.List(flow.String("a"), flow.String("b"), flow.String("a")),
				"doc":  flow.String("\uFEFF" + `{"a": [0, {"price": 1.50, "name": "\u4e2d"}]}`),
				"feed": flow.String(`<?xml version="1.0" encoding="GBK"?><r><t>no</t><i x:id="1"><t> a&amp;b </t></i><i><t/><t><![CDATA[<c>]]></t></i></r>`),
			}
			bench.Nodes("ACTION_" + c[0]).Want(c[1])
		})
	}
}

func TestLogInterpolatesOnce(t *testing.T) {
	bench := flowtest.Pure(t, Types)
	bench.Inputs["a"], bench.Inputs["b"] = flow.String("${b}"), flow.Int(1)
	run := bench.Nodes(`ACTION_LOG {"message": "${a}"}`, `ACTION_LOG {"message": "${unset}", "level": "warn"}`)
	if want := []string{"${b}", "warn: null"}; !slices.Equal(run.Log, want) {
		t.Errorf("the log is %q, want %q", run.Log, want)
	}
}

func TestRandomCoversItsRangeAndNoMore(t *testing.T) {
	bench, seen := flowtest.Pure(t, Types), map[string]bool{}
	for range 200 {
		run := bench.Nodes(`ACTION_RANDOM {"min": 3, "max": 1}`, `ACTION_RANDOM {"min": 1, "max": 2, "type": "float", "output_var": "f"}`)
		seen[run.Variables["random_value"].Text()] = true
		if f := run.Variables["f"].Double; f < 1 || f >= 2 {
			t.Fatalf("drew %v", f)
		}
	}
	if len(seen) != 3 || !seen["1"] || !seen["3"] {
		t.Errorf("drew %v, want 1 to 3", seen)
	}
}

func TestAHugeResultIsRefusedBeforeItIsMade(t *testing.T) {
	bench := flowtest.Pure(t, Types)
	bench.Inputs["big"] = flow.String(strings.Repeat("a", 1<<20))
	run := bench.Flow(flowtest.Chain(`ACTION_TEXT_OPERATION {"action": "replace", "input": "big", "old": "a", "new": "${big}"}`))
	if run.Halt == nil || !strings.Contains(run.Halt.Error(), "16 MiB") {
		t.Errorf("the run ended with %v", run.Halt)
	}
}

// zoned is a phone that only answers one line.
type zoned struct {
	adapters.Device
	line, answer string
	asked        int
}

func (z *zoned) Shell(_ context.Context, line string, _ time.Duration) (adapters.ShellResult, error) {
	if z.asked++; line != z.line {
		return adapters.ShellResult{Stdout: "sh: not found\n", ExitCode: 127}, nil
	}
	return adapters.ShellResult{Stdout: z.answer}, nil
}

func TestTimeIsInThePhonesZoneAndIsNoEvidence(t *testing.T) {
	for _, c := range []struct {
		platform   adapters.Platform
		line, want string
	}{
		{adapters.Android, "getprop persist.sys.timezone", "+0545"},
		{adapters.HarmonyOS, "param get persist.time.timezone", "+0545"},
		{adapters.Android, "", time.Now().Format("-0700")},
	} {
		bench, phone := flowtest.Pure(t, Types), &zoned{line: c.line, answer: "Asia/Kathmandu \n"}
		bench.Platform, bench.Device = c.platform, phone
		before := time.Now().UnixMilli()
		run := bench.Nodes(`ACTION_PARSE_DATETIME`, `ACTION_GET_TIME {"format": "Z", "require": "time_success"}`).Want(`{"current_time": "` + c.want + `"}`)
		if stamp := run.Variables["current_timestamp"].Int; stamp < before || stamp > time.Now().UnixMilli() {
			t.Errorf("the timestamp is %d", stamp)
		}
		if phone.asked != 1 || run.Verdict(false).Verified {
			t.Errorf("asked the phone %d times; verified: %v", phone.asked, run.Verdict(false).Verified)
		}
	}
}

func BenchmarkThousandNodes(b *testing.B) {
	nodes := slices.Repeat([]string{
		`ACTION_SET_VARIABLE {"name": "x", "value": "${math_result}"}`,
		`ACTION_MATH {"operation": "add", "a": "${x}", "b": 1}`,
		`ACTION_TEXT_OPERATION {"action": "uppercase", "input": "n ${x}"}`,
		`ACTION_ARRAY {"action": "push", "var": "list", "item": "a"}`,
		`ACTION_PARSE_JSON {"json": "{\"a\": [${x}]}", "path": "a[0]"}`,
		`ACTION_PARSE_XML {"xml": "<a><b>${x}</b></a>", "xpath": "b"}`,
		`ACTION_BASE64 {"action": "encode", "data": "${x}"}`,
		`ACTION_RANDOM {}`, `ACTION_GET_TIME {}`,
		`ACTION_PARSE_DATETIME {"action": "parse", "input": "${current_time}"}`,
	}, 100)
	bench := flowtest.Pure(b, Types)
	for b.Loop() {
		bench.Nodes(nodes...).Want(`{"math_result": 100.0}`)
	}
}

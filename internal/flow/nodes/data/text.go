package data

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
)

var textType = flow.Type{
	Name: "ACTION_TEXT_OPERATION", Category: category, Summary: "Changes a text. split gives one text, with a line for each part.",
	Params: []flow.Param{
		{Name: "action", Aliases: []string{"operation"}, Kind: flow.ChoiceParam, Required: true, Doc: "What to do.",
			Choices: []string{"replace", "substring", "split", "uppercase", "lowercase", "trim", "append", "prepend"}},
		{Name: "input", Aliases: []string{"source_var"}, Doc: "The text, or the name of a variable."},
		{Name: "old", Aliases: []string{"search"}, Doc: "For replace: taken literally, and replaced everywhere."},
		{Name: "new", Aliases: []string{"replace_with"}, Doc: "For replace."},
		{Name: "start", Kind: flow.NumberParam, Default: "0", Doc: "For substring, in UTF-16 units."},
		{Name: "end", Kind: flow.NumberParam, Doc: "For substring: the first place left out. The text's length by default."},
		{Name: "delimiter", Default: ",", Literal: true, Doc: "For split."},
		{Name: "text", Doc: "For append and prepend."},
	},
	Result: flow.Output{Name: "text_output", Kind: flow.StringKind, Doc: "The new text."},
	Run: func(_ context.Context, v *flow.Visit) error {
		v.SetResult(flow.String(changeText(v, variableOrText(v, "input").Text())))
		return nil
	},
}

func changeText(v *flow.Visit, input string) string {
	switch v.Choice("action") {
	case "replace":
		old, replacement := v.Text("old"), v.Text("new")
		if old != "" && v.Fits(len(input)+strings.Count(input, old)*(len(replacement)-len(old))) {
			return strings.ReplaceAll(input, old, replacement)
		}
	case "substring":
		units := utf16.Encode([]rune(input))
		start, end := max(0, min(v.Int("start"), len(units))), len(units)
		if _, given := v.Number("end"); given {
			end = max(start, min(v.Int("end"), end))
		}
		return string(utf16.Decode(units[start:end]))
	case "split":
		return strings.ReplaceAll(input, v.Text("delimiter"), "\n")
	case "uppercase":
		return cases.Upper(language.Und).String(input) // as in Java, ß becomes SS
	case "lowercase":
		return cases.Lower(language.Und).String(input)
	case "trim":
		return strings.TrimSpace(input)
	case "append":
		return input + v.Text("text")
	case "prepend":
		return v.Text("text") + input
	}
	return input
}

var base64Type = flow.Type{
	Name: "ACTION_BASE64", Category: category, Summary: "Encodes a text as Base64, or decodes it.",
	Params: []flow.Param{
		{Name: "action", Kind: flow.ChoiceParam, Required: true, Choices: []string{"encode", "decode"}, Doc: "Which way."},
		{Name: "data", Required: true, Doc: "The text, as UTF-8."},
	},
	Result: flow.Output{Name: "base64_result", Kind: flow.StringKind, Doc: "Padded and on one line, or the decoded text."}, KeepsResult: true,
	Success: "base64_success", Error: "base64_error",
	Run: func(_ context.Context, v *flow.Visit) error {
		if !v.Has("data") {
			return v.Report(errors.New("it has no data: give the text as the parameter data"))
		}
		switch data, action := v.Text("data"), v.Choice("action"); action {
		case "encode":
			v.WarnIfMasked()
			v.SetResult(flow.String(base64.StdEncoding.EncodeToString([]byte(data))))
		case "decode":
			decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.Join(strings.Fields(data), ""), "="))
			if err != nil {
				return v.Report(fmt.Errorf("the data is not Base64: %w", err))
			}
			v.SetResult(flow.String(string(decoded)))
		default:
			return v.Report(tool.Unknown(v, "action"))
		}
		return v.Report(nil)
	},
}

package android

import (
	"strings"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
	"pgregory.net/rapid"

	"github.com/phonefleet/phonefleet/internal/seeded"
)

// wordsOf splits a line as a shell does, and fails unless it is one command of literal words.
func wordsOf(t *rapid.T, line string) []string {
	script, err := syntax.NewParser(syntax.Variant(syntax.LangMirBSDKorn)).Parse(strings.NewReader(line), "")
	if err != nil || len(script.Stmts) != 1 {
		t.Fatalf("%q is not one command: %v", line, err)
	}
	statement := script.Stmts[0]
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || statement.Background || len(statement.Redirs) > 0 {
		t.Fatalf("%q is not a simple command", line)
	}
	words, err := expand.Fields(&expand.Config{Env: expand.ListEnviron("HOME=/expanded")}, call.Args...)
	if err != nil {
		t.Fatalf("%q: %v", line, err)
	}
	return words
}

func TestTextNeverBecomesShellCode(t *testing.T) {
	tricky := rapid.SampledFrom([]string{"'", `"`, `\`, "$(id)", "`id`", "$HOME", "%s", "%", "s", " ", "-", "\n", "\t", ";", "&", "|", ">", "*", "~", "#", "{a,b}"})
	pieces := rapid.SliceOfN(rapid.OneOf(tricky, rapid.StringMatching(`[ -~]{0,20}`)), 0, 12)
	keys := map[string]string{keyEnter: "\n", keyTab: "\t"}
	seeded.Check(t, func(t *rapid.T) {
		text := strings.Join(pieces.Draw(t, "pieces"), "")
		var typed strings.Builder
		for _, command := range typingCommands(text) {
			switch words := wordsOf(t, command.Line()); {
			case len(words) != 3:
				t.Fatalf("words = %q", words)
			case words[1] == "keyevent":
				typed.WriteString(keys[words[2]])
			default:
				typed.WriteString(strings.ReplaceAll(words[2], "%s", " "))
			}
		}
		if typed.String() != text {
			t.Fatalf("typed %q, want %q", typed.String(), text)
		}
	})
}

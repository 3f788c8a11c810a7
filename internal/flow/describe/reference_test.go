package describe

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes"
)

var update = flag.Bool("update", false, "rewrite docs/flow-nodes.md")

func TestReferenceIsCurrent(t *testing.T) {
	const path = "../../../docs/flow-nodes.md"
	page := reference(Entries(nodes.Lists()))
	if *update {
		must(0, os.WriteFile(path, []byte(page), 0o600))(t)
	}
	if string(must(os.ReadFile(path))(t)) != page {
		t.Error("docs/flow-nodes.md is stale; run: go test ./internal/flow/describe -run Reference -update")
	}
}

const introduction = `# Flow nodes

<!-- Written by: go test ./internal/flow/describe -run Reference -update -->

Every type of node that a [flow](flows.md) may use. ~fleetctl flow nodes TYPE~ prints one entry.

A type's standing on a platform is **full** (unless its entry says otherwise), **nearest** (it does the nearest thing that a host can) or
**unavailable** (it reports false, with the reason). Standings were tested on the simulator, and not on hardware.
A flow with a dangerous node (**D**) needs a role that allows it.

A parameter is text unless marked, and is interpolated unless it is marked or names a variable or a flow. A number may be written as text,
and any parameter but one of any JSON as ~{"android": …, "harmonyos": …}~. A ~…_success~ variable is a boolean, and a ~…_error~ one gets the reason.

`

func code(text string) string { return "`" + text + "`" }

// outsideCode keeps Markdown from reading a description's text as markup.
func outsideCode(text string) string {
	parts := strings.Split(text, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = markup.Replace(parts[i])
	}
	return strings.Join(parts, "`")
}

var markup = strings.NewReplacer("<", `\<`, "*", `\*`, "$", `\$`, `\`, `\\`)

// reference returns the page of all node types, in Markdown.
func reference(entries []Entry) string {
	var page strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&page, format+"\n", args...) }
	page.WriteString(strings.ReplaceAll(introduction, "~", "`"))
	line("| %d types | Full | Nearest | Unavailable |\n|---|---|---|---|", len(entries))
	android, harmony := map[string]int{}, map[string]int{}
	for _, e := range entries {
		android[e.Android.Level]++
		harmony[e.HarmonyOS.Level]++
	}
	line("| Android | %d | %d | %d |", android["full"], android["nearest"], android["unavailable"])
	line("| HarmonyOS | %d | %d | %d |", harmony["full"], harmony["nearest"], harmony["unavailable"])
	line("\n## Common parameters\n\nEvery node but a fork or a join takes these, inside `params`.\n")
	for _, p := range parametersOf(flow.CommonParams) {
		line("- %s", outsideCode(style(code).parameter(p)))
	}
	for i, e := range entries {
		if i == 0 || e.Category != entries[i-1].Category {
			line("\n## %s", e.Category)
		}
		line("\n### %s\n", e.Type)
		danger := map[string]string{"always": "**D.** ", "sometimes": "**D** with some parameters. "}[e.Dangerous]
		line("%s%s%s\n", danger, outsideCode(e.Summary), when(!e.InHabitat, " Not in Habitat."))
		var items []string
		for _, p := range e.Parameters {
			items = append(items, style(code).parameter(p))
		}
		e.Dangerous = "" // said above
		items = append(items, style(code).facts(e)...)
		if full := (Standing{Level: "full"}); e.Android != full || e.HarmonyOS != full {
			items = append(items, e.standings()...)
		}
		for _, item := range items {
			line("- %s", outsideCode(item))
		}
	}
	return page.String()
}

package describe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/phonefleet/phonefleet/internal/flow"
)

// An Entry is a node type as people and scripts read it.
type Entry struct {
	Type       string      `json:"type"`
	Category   string      `json:"category"`
	Summary    string      `json:"summary"`
	Parameters []Parameter `json:"parameters"`
	Outputs    []Output    `json:"outputs"`
	Branches   []string    `json:"branches,omitempty"`
	// Dangerous is always, sometimes or never.
	Dangerous string   `json:"dangerous"`
	Risk      string   `json:"risk,omitempty"`
	Android   Standing `json:"android"`
	HarmonyOS Standing `json:"harmonyos"`
	InHabitat bool     `json:"in_habitat"`
}

// A Parameter is a flow.Param in words.
type Parameter struct {
	Name     string   `json:"name"`
	Aliases  []string `json:"aliases,omitempty"`
	Kind     string   `json:"kind"`
	Required bool     `json:"required,omitempty"`
	Default  string   `json:"default,omitempty"`
	Choices  []string `json:"choices,omitempty"`
	Literal  bool     `json:"literal,omitempty"`
	Doc      string   `json:"doc,omitempty"`
}

// An Output is a variable that a node writes.
type Output struct {
	Name string `json:"name"`
	Kind string `json:"kind,omitempty"`
	Doc  string `json:"doc,omitempty"`
	// OutputVar is "renames" or "copies" for the result, whose Name is empty if it goes nowhere else.
	OutputVar string `json:"output_var,omitempty"`
}

// A Standing has the Level full, nearest or unavailable.
type Standing struct {
	Level string `json:"level"`
	Note  string `json:"note,omitempty"`
}

var (
	paramKinds = map[flow.ParamKind]string{
		flow.TextParam: "text", flow.NumberParam: "number", flow.BoolParam: "boolean", flow.ChoiceParam: "choice", flow.VariableParam: "variable name",
		flow.NodeParam: "node key", flow.NodesParam: "node keys", flow.FlowParam: "flow", flow.JSONParam: "any JSON",
	}
	valueKinds = map[flow.Kind]string{
		flow.StringKind: "text", flow.IntKind: "integer", flow.DoubleKind: "double", flow.BoolKind: "boolean", flow.ListKind: "list", flow.MapKind: "map",
	}
	levels = map[flow.Level]string{flow.Full: "full", flow.Nearest: "nearest", flow.Unavailable: "unavailable"}
)

// Entries describes lists of types, in their order, but with each category's together.
func Entries(lists [][]flow.Type) (entries []Entry) {
	var categories []string
	for _, t := range slices.Concat(lists...) {
		if entries = append(entries, entryOf(&t)); !slices.Contains(categories, t.Category) {
			categories = append(categories, t.Category)
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int {
		return slices.Index(categories, a.Category) - slices.Index(categories, b.Category)
	})
	return entries
}

// Find takes a type's name in any case, with or without its prefix.
func Find(entries []Entry, name string) (Entry, error) {
	wanted := strings.ToUpper(strings.NewReplacer("-", "_", " ", "_").Replace(fmt.Sprintf("%.80s", name)))
	var near []string
	for _, e := range entries {
		_, short, _ := strings.Cut(e.Type, "_")
		if wanted == e.Type || wanted == short {
			return e, nil
		}
		if strings.Contains(short, wanted) || min(levenshtein.ComputeDistance(wanted, e.Type), levenshtein.ComputeDistance(wanted, short)) <= 2 {
			near = append(near, e.Type)
		}
	}
	hint := when(len(near) > 0, " (did you mean "+strings.Join(near[:min(len(near), 3)], " or ")+"?)")
	return Entry{}, fmt.Errorf("unknown node type %.80q%s; `fleetctl flow nodes` lists them", name, hint)
}

func entryOf(t *flow.Type) Entry {
	e := Entry{
		Type: t.Name, Category: t.Category, Summary: t.Summary, Parameters: parametersOf(t.Params), Outputs: []Output{},
		Branches: t.Branches, Dangerous: "never", Risk: t.Risk, InHabitat: !t.Ours,
		Android: Standing{levels[t.Android.Level], t.Android.Note}, HarmonyOS: Standing{levels[t.HarmonyOS.Level], t.HarmonyOS.Note},
	}
	if t.Dangerous != nil {
		e.Dangerous = map[bool]string{true: "always", false: "sometimes"}[t.Dangerous(&flow.Node{Type: t.Name})]
	}
	if t.Result != (flow.Output{}) {
		e.Outputs = append(e.Outputs, Output{t.Result.Name, valueKinds[t.Result.Kind], t.Result.Doc, map[bool]string{true: "copies", false: "renames"}[t.KeepsResult]})
	}
	for _, output := range slices.Concat(t.Outputs, []flow.Output{{Name: t.Success}, {Name: t.Error}}) {
		if output.Name != "" && !slices.ContainsFunc(e.Outputs, func(o Output) bool { return o.Name == output.Name }) {
			e.Outputs = append(e.Outputs, Output{Name: output.Name, Kind: valueKinds[output.Kind], Doc: output.Doc})
		}
	}
	return e
}

func parametersOf(params []flow.Param) []Parameter {
	described := []Parameter{}
	for _, p := range params {
		described = append(described, Parameter{p.Name, p.Aliases, paramKinds[p.Kind], p.Required, p.Default, p.Choices, p.Literal, p.Doc})
	}
	return described
}

// A style marks a name: as code on a page, and not at all in a terminal or a prompt.
type style func(string) string

func bare(name string) string { return name }

func (s style) list(names []string, separator string) string {
	var marked []string
	for _, name := range names {
		marked = append(marked, s(name))
	}
	return strings.Join(marked, separator)
}

// remarked gives "name (fact; fact): doc", less what is empty.
func remarked(name, doc string, facts ...string) string {
	if facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }); len(facts) > 0 {
		name += " (" + strings.Join(facts, "; ") + ")"
	}
	if doc != "" {
		name += ": " + doc
	}
	return name
}

func when(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}

func (s style) parameter(p Parameter) string {
	return remarked(s(p.Name), p.Doc, when(p.Required, "required"), cmp.Or(s.list(p.Choices, ", "), when(p.Kind != "text", p.Kind)),
		when(p.Default != "", "default "+s(p.Default)), when(p.Literal && len(p.Choices) == 0, "not interpolated"), when(len(p.Aliases) > 0, "also "+s.list(p.Aliases, ", ")))
}

func (s style) output(o Output) string {
	if o.Name == "" {
		return remarked("the variable that "+s("output_var")+" names", o.Doc, o.Kind)
	}
	return remarked(s(o.Name), o.Doc, o.Kind, when(o.OutputVar != "", s("output_var")+" "+o.OutputVar+" it"))
}

// facts are the lines of an entry that follow its parameters.
func (s style) facts(e Entry) []string {
	var outputs []string
	for _, output := range e.Outputs {
		outputs = append(outputs, strings.TrimSuffix(s.output(output), "."))
	}
	return slices.DeleteFunc([]string{
		when(len(e.Branches) > 0, "Branches: "+s.list(e.Branches, ", ")+"."),
		when(len(outputs) > 0, "Writes "+strings.Join(outputs, " · ")+"."),
		when(e.Dangerous == "always", "Dangerous."), when(e.Dangerous == "sometimes", "Dangerous with some parameters."),
		when(e.Risk != "", "Risk: "+e.Risk),
	}, func(line string) bool { return line == "" })
}

func (e Entry) standings() []string {
	if e.Android == e.HarmonyOS {
		return []string{remarked("Both platforms", e.Android.Note, e.Android.Level)}
	}
	return []string{remarked("Android", e.Android.Note, e.Android.Level), remarked("HarmonyOS", e.HarmonyOS.Note, e.HarmonyOS.Level)}
}

// Lines is the entry for a terminal.
func (e Entry) Lines() []string {
	lines := []string{remarked(e.Type, "", e.Category, when(!e.InHabitat, "not in Habitat")), e.Summary, ""}
	for _, p := range e.Parameters {
		lines = append(lines, "  "+style(bare).parameter(p))
	}
	if len(e.Parameters) > 0 {
		lines = append(lines, "")
	}
	return slices.Concat(lines, style(bare).facts(e), e.standings())
}

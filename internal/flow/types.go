package flow

import (
	"context"
	"slices"

	"github.com/phonefleet/phonefleet/adapters"
)

// A Type describes one kind of node, once: for the engine, lint, the schema, the reference and prompts.
type Type struct {
	Name     string
	Category string
	Summary  string // a sentence or two
	Params   []Param
	// Outputs are the variables that it writes, beside its result.
	Outputs []Output
	// Result is the variable that Visit.SetResult writes unless output_var names another. It may have no Name.
	Result Output
	// KeepsResult says that Result is written even then, and output_var gets a copy.
	KeepsResult bool
	// Success is the variable that Visit.Report sets, and Error the one that gets the reason. Either may be empty.
	Success, Error string
	// Branches are those that it reads in place of `next`.
	Branches []string
	// BranchAliases are further branch names, each with the branch, the parameter or the `next` that it stands for.
	BranchAliases map[string]string
	// Dangerous is nil for a type that any submitter may run.
	Dangerous func(*Node) bool
	// Risk says in words which of its actions the risk gate judges.
	Risk               string
	Android, HarmonyOS Standing
	// Ours marks a type that Habitat does not have.
	Ours bool
	// OffPhone marks a type whose moves do not touch the phone, so that checking their outputs verifies nothing.
	OffPhone bool
	// Reveals marks a type that turns the handles in its parameters into secrets.
	Reveals bool
	// Plain types ignore the common parameters, and leave last_error and its kin alone.
	Plain bool
	// ReadsError types run straight after the node before them, so that no other path erases last_error in between.
	ReadsError bool
	// Run fails the node by returning an error. After a crash or a pause it is called
	// again from its start, so it must make every change through Visit.Act.
	Run func(context.Context, *Visit) error
}

// Always is the Dangerous of a type that is so whatever its parameters.
func Always(*Node) bool { return true }

// A Standing says how truly a Type works on a platform. The zero value is Full.
type Standing struct {
	Level Level
	Note  string // how it is done, and what differs
}

// Level is a degree of support.
type Level int

// The levels of support.
const (
	Full        Level = iota
	Nearest           // the nearest equivalent, which Note states
	Unavailable       // it reports false, with the reason
)

// On returns the type's standing on a platform.
func (t *Type) On(platform adapters.Platform) Standing {
	if platform == adapters.HarmonyOS {
		return t.HarmonyOS
	}
	return t.Android
}

// An Output is a variable that a Type writes.
type Output struct {
	Name string
	Kind Kind // NullKind if it varies
	Doc  string
}

// A Param is a parameter of a Type.
type Param struct {
	Name     string
	Aliases  []string
	Kind     ParamKind
	Required bool
	Default  string // as it would be typed
	Choices  []string
	// Literal text is not interpolated.
	Literal bool
	Doc     string
}

// ParamKind says what a Param takes.
type ParamKind int

// The kinds of Param. All but JSONParam may also be given by platform, as {"android": …, "harmonyos": …}.
const (
	TextParam ParamKind = iota
	NumberParam
	BoolParam
	ChoiceParam
	VariableParam // a variable's name, never interpolated
	NodeParam     // a node's key
	NodesParam    // several, as a list or in one text
	FlowParam     // the name or path of another flow, never interpolated
	JSONParam     // any value
)

// CommonParams are taken by every Type that is not Plain.
var CommonParams = []Param{
	{Name: "on_error", Kind: ChoiceParam, Choices: []string{"skip", "stop"}, Default: "skip", Literal: true, Doc: "Whether the run goes on when the node fails."},
	{Name: "require", Kind: VariableParam, Doc: "A variable that must be true afterwards, or the node fails."},
	{Name: "node_timeout_ms", Kind: NumberParam, Default: "1800000", Literal: true, Doc: "The node fails after this long. 0 sets no limit."},
	{Name: "optional", Kind: BoolParam, Default: "false", Doc: "A miss of this node is no warning, and no failure under strict."},
}

var outputVar = Param{Name: "output_var", Kind: VariableParam, Doc: "The variable that gets the result."}

// AllParams returns the type's own parameters, then output_var if it has a Result, then the common ones.
func (t *Type) AllParams() []Param {
	params := slices.Clone(t.Params)
	if t.Result != (Output{}) {
		params = append(params, outputVar)
	}
	if !t.Plain {
		params = append(params, CommonParams...)
	}
	return params
}

// Param returns the parameter with this name. It panics if there is none, which is a bug in the Type.
func (t *Type) Param(name string) Param {
	for _, params := range [][]Param{t.Params, CommonParams, {outputVar}} {
		if at := slices.IndexFunc(params, func(p Param) bool { return p.Name == name }); at >= 0 {
			return params[at]
		}
	}
	panic(t.Name + " does not describe the parameter " + name)
}

// Written returns a parameter as the node gives it, under its name or an alias, or null.
func (n *Node) Written(param Param) Value {
	value := n.Params.Field(param.Name)
	for _, alias := range param.Aliases {
		if value.IsNull() {
			value = n.Params.Field(alias)
		}
	}
	return value
}

// ByPlatform reports whether a written value gives one value for each platform.
func (p Param) ByPlatform(written Value) bool {
	return p.Kind != JSONParam && len(written.Fields) > 0 && !slices.ContainsFunc(written.Fields, func(f Field) bool {
		return f.Name != string(adapters.Android) && f.Name != string(adapters.HarmonyOS)
	})
}

// A Catalogue holds the Types that a run knows, by name.
type Catalogue map[string]*Type

// NewCatalogue indexes lists of types.
func NewCatalogue(lists ...[]Type) Catalogue {
	catalogue := Catalogue{}
	for _, t := range slices.Concat(lists...) {
		catalogue[t.Name] = &t
	}
	return catalogue
}

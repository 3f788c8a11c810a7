// Package describe turns the descriptions of node types into a JSON Schema, entries for a terminal and a prompt. Its test writes the reference page.
package describe

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
)

// A Schema is as much of JSON Schema 2020-12 as flows need.
type Schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        Types              `json:"type,omitempty"`
	Const       string             `json:"const,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Default     flow.Value         `json:"default,omitzero"`
	Properties  map[string]*Schema `json:"properties,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Others      *Others            `json:"additionalProperties,omitempty"`
	AnyOf       []*Schema          `json:"anyOf,omitempty"`
	AllOf       []*Schema          `json:"allOf,omitempty"`
	If          *Schema            `json:"if,omitempty"`
	Then        *Schema            `json:"then,omitempty"`
	Definitions map[string]*Schema `json:"$defs,omitempty"`
}

// Types are the JSON types that a value may have.
type Types []string

// MarshalJSON writes a single type bare, since some clients take no list.
func (t Types) MarshalJSON() ([]byte, error) {
	if len(t) == 1 {
		return json.Marshal(t[0])
	}
	return json.Marshal([]string(t))
}

// Others is the schema of the members that Properties does not name. Without one they are refused.
type Others struct{ Schema *Schema }

// MarshalJSON writes false for none.
func (o Others) MarshalJSON() ([]byte, error) {
	if o.Schema == nil {
		return []byte("false"), nil
	}
	return json.Marshal(o.Schema)
}

var (
	object = Types{"object"}
	scalar = Types{"string", "number", "boolean"}
	word   = Types{"string", "number", "null"}
)

const placeholder = `\$\{`

// Parameters returns the schema of a type's own parameters, for a caller that runs one node on one
// phone. It stands alone, and leaves out aliases, values by platform and the common parameters.
func Parameters(t *flow.Type) *Schema {
	schema := &Schema{Type: object, Description: t.Summary, Properties: map[string]*Schema{}, Others: &Others{}}
	for _, param := range t.Params {
		schema.Properties[param.Name] = annotated(valueOf(param), param)
		if param.Required {
			schema.Required = append(schema.Required, param.Name)
		}
	}
	return schema
}

// File returns the schema of a flow file. It refuses the parameters that lint warns of, and cannot see references.
func File(types flow.Catalogue) *Schema {
	names := slices.Sorted(maps.Keys(types))
	node := &Schema{Type: object, Required: []string{"type"}, Properties: map[string]*Schema{
		"type":        {Enum: names},
		"id":          {Type: word, Description: "The node's key, which is the default."},
		"label":       {Type: word, Description: "For display only."},
		"description": {Type: word, Description: "For display only."},
		"next":        {Type: word, Description: "The key of the node that follows. Without one the path ends."},
		"params":      {Type: Types{"object", "null"}},
		"branches":    {Type: Types{"object", "null"}, Others: &Others{&Schema{Type: word}}},
	}}
	definitions := map[string]*Schema{"node": node}
	for _, param := range flow.CommonParams {
		definitions[param.Name] = inFile(param)
	}
	for _, name := range names {
		definitions[name] = nodeOf(types[name])
		isThis := &Schema{Required: []string{"type"}, Properties: map[string]*Schema{"type": {Const: name}}}
		node.AllOf = append(node.AllOf, &Schema{If: isThis, Then: &Schema{Ref: "#/$defs/" + name}})
	}
	return &Schema{
		Dialect: "https://json-schema.org/draft/2020-12/schema", Title: "Phonefleet flow",
		Type: object, Required: []string{"start_node_id", "nodes"}, Definitions: definitions,
		Properties: map[string]*Schema{
			"start_node_id": {Type: Types{"string", "number"}, Description: "The key of the first node."},
			"trigger":       {Type: Types{"object", "null"}, Required: []string{"type"}, Description: "What starts the flow once it is stored and enabled."},
			"nodes": {Type: object, Description: "The nodes by key. An entry that is no object is a comment.",
				Others: &Others{&Schema{If: &Schema{Type: object}, Then: &Schema{Ref: "#/$defs/node"}}}},
		},
	}
}

func nodeOf(t *flow.Type) *Schema {
	params := &Schema{Properties: map[string]*Schema{}, Others: &Others{}}
	node := &Schema{Description: t.Summary, Properties: map[string]*Schema{"params": params}}
	for _, param := range t.AllParams() {
		params.Properties[param.Name] = inFile(param)
		if isCommon(param) && !slices.ContainsFunc(t.Params, func(own flow.Param) bool { return own.Name == param.Name }) {
			params.Properties[param.Name] = &Schema{Ref: "#/$defs/" + param.Name}
		}
		given := []*Schema{{Required: []string{param.Name}}}
		for _, alias := range param.Aliases {
			params.Properties[alias] = &Schema{Ref: "#/$defs/" + t.Name + "/properties/params/properties/" + param.Name}
			given = append(given, &Schema{Required: []string{alias}})
		}
		if param.Required && !slices.Contains(slices.Collect(maps.Values(t.BranchAliases)), param.Name) {
			node.Required, params.AllOf = []string{"params"}, append(params.AllOf, &Schema{AnyOf: given})
		}
	}
	branches := &Schema{Properties: map[string]*Schema{}, Others: &Others{}}
	for _, name := range slices.AppendSeq(slices.Clone(t.Branches), maps.Keys(t.BranchAliases)) {
		branches.Properties[name] = &Schema{}
	}
	node.Properties["branches"] = branches
	return node
}

func isCommon(param flow.Param) bool {
	return slices.ContainsFunc(flow.CommonParams, func(common flow.Param) bool { return common.Name == param.Name })
}

// inFile adds the looser forms that a file may use.
func inFile(param flow.Param) *Schema {
	value := valueOf(param)
	if param.Kind == flow.JSONParam {
		return annotated(value, param)
	}
	forms := []*Schema{value}
	if len(param.Choices) > 0 { // the list stays, for an editor to offer
		forms = append(forms, &Schema{Type: scalar, Pattern: anyCase(param.Choices) + "|" + placeholder})
	}
	either := &Schema{AnyOf: forms}
	if len(forms) == 1 {
		either = value
	}
	byPlatform := &Schema{Type: object, Others: &Others{}, Properties: map[string]*Schema{string(adapters.Android): either, string(adapters.HarmonyOS): either}}
	return annotated(&Schema{AnyOf: append(slices.Clip(forms), byPlatform)}, param)
}

func valueOf(param flow.Param) *Schema {
	switch {
	case len(param.Choices) > 0:
		return &Schema{Type: Types{"string"}, Enum: param.Choices}
	case param.Kind == flow.JSONParam:
		return &Schema{}
	case param.Kind == flow.NodesParam:
		return &Schema{Type: Types{"array", "string"}}
	case param.Kind == flow.NumberParam && param.Default != "":
		return &Schema{Type: scalar, Pattern: `^\s*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?[dDfF]?\s*$|` + placeholder}
	}
	return &Schema{Type: scalar}
}

func annotated(schema *Schema, param flow.Param) *Schema {
	schema.Description = param.Doc
	number, isNumber := flow.ParseNumber(param.Default)
	switch {
	case param.Default == "":
	case param.Kind == flow.BoolParam:
		schema.Default = flow.Bool(param.Default == "true")
	case param.Kind == flow.NumberParam && isNumber && number == float64(int64(number)):
		schema.Default = flow.Int(int64(number))
	case param.Kind == flow.NumberParam && isNumber:
		schema.Default = flow.Double(number)
	default:
		schema.Default = flow.String(param.Default)
	}
	return schema
}

// anyCase spells both cases out, since a schema's patterns take no flags.
func anyCase(choices []string) string {
	var spelt []string
	for _, choice := range choices {
		var pattern strings.Builder
		for _, r := range choice {
			if upper, lower := unicode.ToUpper(r), unicode.ToLower(r); upper != lower {
				pattern.WriteString("[" + string(lower) + string(upper) + "]")
			} else {
				pattern.WriteString(regexp.QuoteMeta(string(r)))
			}
		}
		spelt = append(spelt, pattern.String())
	}
	return `^\s*(` + strings.Join(spelt, "|") + `)\s*$`
}

package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/phonefleet/phonefleet/internal/wire"
)

const maxComplaints = 10

// schemaOf reads the same tags as the HTTP API does. The schema has no references, which some clients do not follow.
func schemaOf[T any]() json.RawMessage {
	registry := huma.NewMapRegistry("#/$defs/", huma.DefaultSchemaNamer)
	var inline func(*huma.Schema) *huma.Schema
	inline = func(schema *huma.Schema) *huma.Schema {
		if schema == nil {
			return nil
		}
		if schema.Ref != "" {
			schema = registry.SchemaFromRef(schema.Ref)
		}
		schema.Nullable, schema.Format, schema.Items = false, "", inline(schema.Items)
		for name, property := range schema.Properties {
			schema.Properties[name] = inline(property)
		}
		return schema
	}
	return must(json.Marshal(inline(huma.SchemaFromType(registry, reflect.TypeFor[T]()))))
}

// must is for what depends on this program's types alone.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A checker holds arguments against a tool's schema.
type checker struct{ schema *jsonschema.Schema }

func compile(schema json.RawMessage) checker {
	const name = "urn:phonefleet:arguments"
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource(name, must(jsonschema.UnmarshalJSON(bytes.NewReader(schema)))); err != nil {
		panic(err)
	}
	return checker{compiler.MustCompile(name)}
}

// check names each field that is wrong. A null counts as left out, since many clients send one for that.
func (c checker) check(arguments json.RawMessage) error {
	given, err := jsonschema.UnmarshalJSON(bytes.NewReader(arguments))
	if err != nil {
		return wire.Invalid("the arguments are no JSON: %v", err)
	}
	dropNulls(c.schema, given)
	misfit, found := errors.AsType[*jsonschema.ValidationError](c.schema.Validate(given))
	if !found {
		return nil
	}
	complaints := c.complaints(misfit)
	slices.Sort(complaints)
	return wire.Invalid("%s", strings.Join(complaints[:min(len(complaints), maxComplaints)], "\n"))
}

// dropNulls spares the values of a free mapping: an empty term of a selector must not widen it.
func dropNulls(schema *jsonschema.Schema, value any) {
	switch value := value.(type) {
	case map[string]any:
		for name, property := range schema.Properties {
			if dropNulls(property, value[name]); value[name] == nil {
				delete(value, name)
			}
		}
	case []any:
		for _, item := range value {
			if schema.Items2020 != nil {
				dropNulls(schema.Items2020, item)
			}
		}
	}
}

func (c checker) complaints(misfit *jsonschema.ValidationError) (complaints []string) {
	for _, cause := range misfit.Causes {
		complaints = append(complaints, c.complaints(cause)...)
	}
	if complaints != nil {
		return complaints
	}
	complain := func(text string, below ...string) {
		field := strings.Join(slices.Concat(misfit.InstanceLocation, below), ".")
		if field == "" {
			field = "arguments"
		}
		complaints = append(complaints, fmt.Sprintf("%.100s: %.400s", field, text))
	}
	switch fault := misfit.ErrorKind.(type) {
	case *kind.Required:
		for _, name := range fault.Missing {
			complain("is required", name)
		}
	case *kind.AdditionalProperties:
		for _, name := range fault.Properties {
			complain("is unknown; the tool's schema lists what it takes", name)
		}
	case *kind.Pattern: // the library would repeat the value, which may be long or a secret
		complain("must match " + fault.Want)
	default:
		complain(fault.LocalizedString(message.NewPrinter(language.English)))
	}
	return complaints
}

// A document is a flow or a suite: the text of its file, or the same as a JSON object.
type document string

// Schema implements huma.SchemaProvider.
func (document) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{AnyOf: []*huma.Schema{{Type: huma.TypeObject}, {Type: huma.TypeString}}}
}

// UnmarshalJSON indents an object, so that a message's line number means something.
func (d *document) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*string)(d))
	}
	var text bytes.Buffer
	err := json.Indent(&text, data, "", " ")
	*d = document(text.String())
	return err
}

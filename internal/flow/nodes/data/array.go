package data

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
)

var arrayType = flow.Type{
	Name: "ACTION_ARRAY", Category: category, Summary: "Keeps a list of texts in a variable.",
	Params: []flow.Param{
		{Name: "action", Kind: flow.ChoiceParam, Required: true, Doc: "What to do.",
			Choices: []string{"set", "push", "pop", "get", "length", "join", "clear", "remove", "contains"}},
		{Name: "var", Kind: flow.VariableParam, Required: true, Doc: "The list. Any other value counts as an empty one."},
		{Name: "value", Kind: flow.JSONParam, Literal: true, Doc: "For set: a JSON array, or items between delimiters."},
		{Name: "item", Literal: true, Doc: "For push, remove and contains."},
		{Name: "index", Kind: flow.NumberParam, Literal: true, Doc: "For get and remove. A negative one counts from the end."},
		{Name: "delimiter", Default: ",", Doc: "For set and join."},
	},
	Result: flow.Output{Name: "array_result", Doc: "The item for pop, get and remove by index, a boolean for contains and remove by item, a text for join, else the length."},
	Run:    runArray,
}

func runArray(_ context.Context, v *flow.Visit) error {
	name := v.Text("var")
	if name == "" {
		v.Miss("it names no list: give the parameter var")
		return nil
	}
	items, item := v.Get(name).Items, v.Text("item")
	if !v.Has("item") {
		item = v.Text("value")
	}
	store := func(changed []flow.Value) flow.Value {
		v.Set(name, flow.List(changed...))
		return flow.Int(len(changed))
	}
	drop := func(at int) { store(slices.Concat(items[:at], items[at+1:])) }
	find := func() int { return slices.IndexFunc(items, func(each flow.Value) bool { return each.Text() == item }) }
	_, byIndex := v.Number("index")

	var result flow.Value
	switch action := v.Choice("action"); {
	case action == "set":
		result = store(parseItems(v.Param("value"), v.Text("delimiter")))
	case action == "push":
		result = store(append(slices.Clip(items), flow.String(item)))
	case action == "clear":
		result = store(nil)
	case action == "length":
		result = flow.Int(len(items))
	case action == "join":
		result = join(v, items)
	case action == "contains":
		result = flow.Bool(find() >= 0)
	case action == "remove" && !byIndex:
		at := find()
		if result = flow.Bool(at >= 0); at >= 0 {
			drop(at)
		}
	case action == "get", action == "pop", action == "remove":
		at := v.Int("index")
		if action == "pop" {
			at = -1
		}
		if at < 0 {
			at += len(items)
		}
		if at >= 0 && at < len(items) {
			if result = flow.String(items[at].Text()); action != "get" {
				drop(at)
			}
		}
	default:
		v.Miss(tool.Unknown(v, "action").Error())
		return nil
	}
	v.SetResult(result)
	return nil
}

func join(v *flow.Visit, items []flow.Value) flow.Value {
	delimiter, texts := v.Text("delimiter"), make([]string, len(items))
	if !v.Fits(len(delimiter) * (len(items) - 1)) {
		return flow.Value{}
	}
	for i, item := range items {
		texts[i] = item.Text()
	}
	return flow.String(strings.Join(texts, delimiter))
}

func parseItems(value flow.Value, delimiter string) (items []flow.Value) {
	text := strings.TrimSpace(value.Text())
	if value.IsNull() || text == "" {
		return nil
	}
	bracketed := strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]")
	if value.Kind == flow.ListKind || bracketed && json.Unmarshal([]byte(text), &value) == nil {
		for _, item := range value.Items {
			if n, ok := item.Number(); ok {
				item = flow.Double(n)
			}
			items = append(items, flow.String(item.Text()))
		}
		return items
	}
	quotes := ""
	if bracketed { // Habitat's parser also takes [a, 'b']
		text, delimiter, quotes = text[1:len(text)-1], ",", `'"`
	}
	for part := range strings.SplitSeq(text, delimiter) {
		items = append(items, flow.String(strings.Trim(strings.TrimSpace(part), quotes)))
	}
	return items
}

package flow

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
)

// Lint checks every flow of a bundle. The findings come file by file, in the order of their lines.
func Lint(bundle Bundle, types Catalogue) (findings []Finding) {
	l := linter{bundle: bundle, types: types, typeNames: slices.Sorted(maps.Keys(types))}
	findings = l.file("", bundle.Source)
	for _, name := range slices.Sorted(maps.Keys(bundle.Called)) {
		findings = append(findings, l.file(name, bundle.Called[name])...)
	}
	return findings
}

type linter struct {
	speller
	bundle    Bundle
	types     Catalogue
	typeNames []string
	found     []Finding // in the present file
}

func (l *linter) warn(node *Node, field, format string, args ...any) {
	l.found = append(l.found, node.finding(field, SeverityWarning, format, args...))
}

func (l *linter) refuse(node *Node, field, format string, args ...any) {
	l.found = append(l.found, node.finding(field, SeverityError, format, args...))
}

func (l *linter) file(name, source string) []Finding {
	file := l.bundle.fileOf(name)
	f, err := Parse([]byte(source))
	if err != nil {
		return []Finding{inFile(file, err)}
	}
	l.found = f.oddities
	reached, known := Reachable(f, l.types)
	for _, key := range f.Order {
		node := f.Nodes[key]
		if known && !reached[key] {
			l.warn(node, "", "it is unreachable from the start node; point a node at it, or remove it")
		}
		if node.ID != key {
			l.warn(node, "id", "its id %.80q differs from its key; jumps use the key, so make them the same", node.ID)
		}
		l.references(f, node)
		l.calls(name, node)
		if t := l.types[node.Type]; t == nil {
			l.refuse(node, "type", "unknown node type %.80q%s", node.Type, l.hint(node.Type, l.typeNames))
		} else {
			l.params(node, t)
			l.branches(node, t)
			l.platforms(node, t)
		}
	}
	for i := range l.found {
		l.found[i].File = file
	}
	slices.SortStableFunc(l.found, func(a, b Finding) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	return l.found
}

func isComputed(text string) bool { return strings.Contains(text, "${") }

// Reachable returns the keys that a run can reach. That is not known if it chooses one as it runs.
func Reachable(f *Flow, types Catalogue) (reached map[string]bool, known bool) {
	reached = map[string]bool{f.Start: true}
	for queue := []string{f.Start}; len(queue) > 0; queue = queue[1:] {
		for _, edge := range Edges(f.Nodes[queue[0]], types) {
			if isComputed(edge.To) && (edge.Kind == ForkEdge || edge.Kind == RetryEdge) {
				return nil, false
			}
			if f.Nodes[edge.To] != nil && !reached[edge.To] {
				reached[edge.To], queue = true, append(queue, edge.To)
			}
		}
	}
	return reached, true
}

func (l *linter) references(f *Flow, node *Node) {
	for _, edge := range Edges(node, l.types) {
		switch field := edge.field(); {
		case f.Nodes[edge.To] != nil:
		case !isComputed(edge.To):
			l.refuse(node, field, "%.80s names no node: %.80q%s", field, edge.To, l.hint(edge.To, f.Order))
		case edge.Kind != ForkEdge && edge.Kind != RetryEdge:
			l.warn(node, field, "%.80s is not interpolated, so the path ends here; choose the node with a switch", field)
		}
	}
}

func (l *linter) calls(caller string, node *Node) {
	for _, call := range calls(node, l.types) {
		_, given := l.bundle.Called[calledName(caller, call.To)]
		switch {
		case given:
		case isComputed(call.To):
			l.refuse(node, call.field(), "the name of a called flow is not interpolated; choose the call with a switch")
		case IsPath(call.To):
			l.refuse(node, call.field(), "the called flow %.200q is missing; its path begins at this file's folder", call.To)
		default:
			l.warn(node, call.field(), "the called flow %.200q was not checked, and must be stored on the server; a file's name ends in .json", call.To)
		}
	}
}

func (l *linter) params(node *Node, t *Type) {
	var names []string
	for _, param := range t.AllParams() {
		names = append(append(names, param.Name), param.Aliases...)
		given := false
		for alias, standsFor := range t.BranchAliases {
			given = given || standsFor == param.Name && node.Branches[alias] != ""
		}
		for _, value := range node.values(param) {
			if blank := strings.TrimSpace(value.Text()) == "" || param.Kind == NodesParam && value.Kind == ListKind && len(value.Items) == 0; !blank {
				given = true
				l.value(node, param, value)
			}
		}
		if param.Required && !given {
			l.warn(node, "params."+param.Name, "the required parameter %s is missing or blank", param.Name)
		}
	}
	for _, field := range node.Params.Fields {
		if !slices.Contains(names, field.Name) {
			l.warn(node, "params."+field.Name, "%s has no parameter %.80q%s", t.Name, field.Name, l.hint(field.Name, names))
		}
	}
}

func (l *linter) value(node *Node, param Param, value Value) {
	field, text := "params."+param.Name, strings.TrimSpace(value.Text())
	_, isNumber := ParseNumber(text)
	switch {
	case param.Name == "node_timeout_ms" && value.Kind == StringKind:
		l.warn(node, field, "node_timeout_ms is ignored unless it is a number; remove the quotes")
	case param.Literal && param.Kind != NodeParam && len(Placeholders(text)) > 0:
		l.warn(node, field, "%s is not interpolated, so ${%.80s} stays as it is written. In a condition, name a variable bare", param.Name, Placeholders(text)[0])
	case isComputed(text):
	case len(param.Choices) > 0 && !slices.ContainsFunc(param.Choices, func(choice string) bool { return strings.EqualFold(choice, text) }):
		l.warn(node, field, "%s is %.80q, but must be one of %s%s", param.Name, text, strings.Join(param.Choices, ", "), l.hint(text, param.Choices))
	case param.Kind == NumberParam && param.Default != "" && !isNumber && value.Kind != BoolKind:
		l.warn(node, field, "%s is %.80q, which is not a number, so %s applies", param.Name, text, param.Default)
	}
}

func (l *linter) branches(node *Node, t *Type) {
	names := slices.Concat(t.Branches, slices.Sorted(maps.Keys(t.BranchAliases)))
	for _, name := range node.branchNames() {
		switch field := "branches." + name; {
		case len(names) == 0:
			l.warn(node, field, "%s takes no branches, so %.80q is never taken; follow it with a switch", t.Name, name)
		case !slices.Contains(names, name):
			l.warn(node, field, "the branch %.80q is never taken, since %s has %s%s", name, t.Name, strings.Join(names, ", "), l.hint(name, names))
		}
	}
	if len(t.Branches) > 0 && node.Next != "" {
		l.warn(node, "next", "%s ignores next; use the branches %s", t.Name, strings.Join(t.Branches, " and "))
	}
}

func (l *linter) platforms(node *Node, t *Type) {
	var lacking []string
	note := ""
	for _, platform := range []adapters.Platform{adapters.Android, adapters.HarmonyOS} {
		if standing := t.On(platform); standing.Level == Unavailable {
			lacking, note = append(lacking, string(platform)), cmp.Or(note, standing.Note)
		}
	}
	if len(lacking) > 0 {
		l.warn(node, "type", "%s is unavailable on %s, where it reports false. %s", t.Name, strings.Join(lacking, " and "), note)
	}
}

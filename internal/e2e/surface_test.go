package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const surfaceFile = "testdata/surface.txt"

var addToSurface = flag.Bool("surface.add", false, "add what is new to "+surfaceFile)

// Programs rely on every line of the listing, so one that has been released is never edited or removed.
func TestNothingThatProgramsUseDisappears(t *testing.T) {
	t.Parallel()
	f := newMachine(t).startFleet("serve", "--mcp-control", "--mcp-dangerous")
	now := slices.Concat(exportedGo(t), f.routes(), f.httpAgent(f.token()).toolArguments())
	for _, program := range []string{"fleetctl", "fleetd", "fleethost", "fleetsim"} {
		now = append(now, f.commandLines(program)...)
	}
	listed := listedSurface(t)
	for _, entry := range missingFrom(now, listed) {
		t.Errorf("gone, or changed: %s", entry)
	}
	added := missingFrom(listed, now)
	if *addToSurface {
		all := slices.Compact(slices.Sorted(slices.Values(append(listed, added...))))
		if err := os.WriteFile(surfaceFile, []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if len(added) > 0 {
		t.Errorf("these are new; if they are to be kept for good, run this test with -surface.add:\n%s", strings.Join(added, "\n"))
	}
}

func listedSurface(t *testing.T) []string {
	return strings.FieldsFunc(textOfFile(t, ".", surfaceFile), func(r rune) bool { return r == '\n' || r == '\r' })
}

func missingFrom(have, want []string) []string {
	return slices.DeleteFunc(slices.Clone(want), func(entry string) bool { return slices.Contains(have, entry) })
}

func exportedGo(t *testing.T) (entries []string) {
	const root = "../.."
	if err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{"internal", "cmd", "testdata", ".git"}, entry.Name()) {
			return fs.SkipDir
		}
		if strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
			for _, declared := range must(parser.ParseFile(token.NewFileSet(), filepath.Join(root, name), nil, 0))(t).Decls {
				for _, exported := range exportedBy(declared) {
					entries = append(entries, "go "+path.Dir(name)+"."+exported)
				}
			}
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return entries
}

func exportedBy(declared ast.Decl) (entries []string) {
	if function, ok := declared.(*ast.FuncDecl); ok {
		name := function.Name.Name
		if function.Recv != nil {
			name = strings.TrimPrefix(types.ExprString(function.Recv.List[0].Type), "*") + "." + name
		}
		if function.Name.IsExported() && token.IsExported(name) {
			entries = append(entries, name+" "+shapeOf(function.Type))
		}
		return entries
	}
	for _, spec := range declared.(*ast.GenDecl).Specs {
		switch spec := spec.(type) {
		case *ast.ValueSpec:
			for _, name := range spec.Names {
				if name.IsExported() {
					entries = append(entries, strings.TrimSpace(name.Name+" "+shapeOf(spec.Type)))
				}
			}
		case *ast.TypeSpec:
			if spec.Name.IsExported() {
				entries = append(entries, exportedByType(spec.Name.Name, spec.Type)...)
			}
		}
	}
	return entries
}

// exportedByType gives a struct a line for each field. An interface has one line, since it may not gain a method.
func exportedByType(name string, defined ast.Expr) []string {
	structure, ok := defined.(*ast.StructType)
	if !ok {
		return []string{name + " " + shapeOf(defined)}
	}
	entries := []string{name + " struct"}
	for _, field := range structure.Fields.List {
		shape := shapeOf(field.Type)
		if field.Tag != nil {
			shape += " " + field.Tag.Value
		}
		if field.Names == nil && token.IsExported(shape) {
			entries = append(entries, name+" embeds "+shape)
		}
		for _, own := range field.Names {
			if own.IsExported() {
				entries = append(entries, name+"."+own.Name+" "+shape)
			}
		}
	}
	return entries
}

// shapeOf writes a type without the names of parameters, which no caller depends on.
func shapeOf(typ ast.Expr) string {
	if typ == nil {
		return ""
	}
	ast.Inspect(typ, func(node ast.Node) bool {
		if function, ok := node.(*ast.FuncType); ok {
			dropNames(function.Params)
			dropNames(function.Results)
		}
		return true
	})
	return types.ExprString(typ)
}

func dropNames(fields *ast.FieldList) {
	if fields == nil {
		return
	}
	var bare []*ast.Field
	for _, field := range fields.List {
		bare = append(bare, slices.Repeat([]*ast.Field{{Type: field.Type}}, max(1, len(field.Names)))...)
	}
	fields.List = bare
}

var (
	helpCommands = regexp.MustCompile(`(?s)\nAvailable Commands:\n(.*?)\n\n`)
	helpFlags    = regexp.MustCompile(`(?s)\nFlags:\n(.*?)(\n\n|$)`)
	helpFlag     = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)`)
)

// commandLines reads the help of a command and of all below it. A flag is listed where it is declared.
func (m *machine) commandLines(words ...string) []string {
	name := strings.Join(words, " ")
	help, entries := m.run(words[0], append(words[1:len(words):len(words)], "--help")...).wantExit(0).stdout.String(), []string{"cli " + name}
	for _, found := range helpFlag.FindAllStringSubmatch(helpFlags.FindString(help), -1) {
		for _, flag := range found[1:] {
			if flag != "" && found[2] != "--help" {
				entries = append(entries, "cli "+name+" "+flag)
			}
		}
	}
	if found := helpCommands.FindStringSubmatch(help); found != nil {
		for line := range strings.Lines(found[1]) {
			if below := strings.Fields(line)[0]; below != "help" {
				entries = append(entries, m.commandLines(append(slices.Clone(words), below)...)...)
			}
		}
	}
	return entries
}

type jsonSchema struct{ Properties map[string]json.RawMessage }

func (f *fleet) routes() (entries []string) {
	var document struct {
		Paths      map[string]map[string]struct{ Parameters []struct{ In, Name string } }
		Components struct{ Schemas map[string]jsonSchema }
	}
	_, text := get(f.t.Context(), f.t, f.at.URL+"/v1/openapi.json", f.token())
	if err := json.Unmarshal([]byte(text), &document); err != nil {
		f.t.Fatal(err)
	}
	for pattern, methods := range document.Paths {
		for method, described := range methods {
			route := fmt.Sprint("http ", strings.ToUpper(method), " ", pattern)
			entries = append(entries, route)
			for _, parameter := range described.Parameters {
				if parameter.In != "path" {
					entries = append(entries, fmt.Sprint(route, " ", parameter.In, " ", parameter.Name))
				}
			}
		}
	}
	for name, schema := range document.Components.Schemas {
		for field := range schema.Properties {
			entries = append(entries, "json "+name+"."+field)
		}
	}
	for _, plain := range []string{"/health", "/ready", "/metrics", "/v1/openapi.json"} {
		if status, _ := get(f.t.Context(), f.t, f.at.URL+plain, f.token()); status == http.StatusOK {
			entries = append(entries, "http GET "+plain)
		}
	}
	return entries
}

func (a mcpAgent) toolArguments() (entries []string) {
	for _, tool := range must(a.session.ListTools(a.t.Context(), nil))(a.t).Tools {
		var input jsonSchema
		if err := json.Unmarshal(must(json.Marshal(tool.InputSchema))(a.t), &input); err != nil {
			a.t.Fatal(err)
		}
		entries = append(entries, "mcp "+tool.Name)
		for argument := range input.Properties {
			entries = append(entries, "mcp "+tool.Name+" "+argument)
		}
	}
	return entries
}

package layering

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/phonefleet/phonefleet/"

// A name stands for one package, and with a final slash for all below it too.
func covers(name, path string) bool {
	return path == name || strings.HasSuffix(name, "/") && strings.HasPrefix(path+"/", name)
}

func coveredBy(names []string, path string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return covers(name, path) })
}

// mayImport lists all that a layer may import of ours.
var mayImport = map[string][]string{
	"workflows":      {"internal/task"},
	"workflows/flow": {"adapters", "internal/flow/", "internal/task"},
	"activities/":    {"devicepool", "adapters", "config", "internal/"},
	"devicepool/":    {"adapters"},
	"adapters/":      {"adapters/"},
	"config/":        {},
	"internal/task":  {},
	"internal/sim/":  {"internal/sim/"}, // it must not agree with the drivers by sharing their code
}

var (
	backends       = []string{"go.temporal.io/", "github.com/nats-io/"}
	temporalServer = []string{"go.temporal.io/server/", "github.com/temporalio/ui-server/"}
)

// mustNotReach lists what a layer may not depend on, even indirectly.
var mustNotReach = map[string][]string{
	"adapters/":       backends,
	"internal/agent/": backends,
	"internal/task":   backends,
	"workflows/flow":  backends,
	"devicepool/":     {"go.temporal.io/"},
	"workflows":       {"github.com/nats-io/", "net/http", "os"},
	"cmd/fleetctl":    {"go.temporal.io/", "internal/sim/"}, // so that it starts fast
	"cmd/fleethost":   {"internal/sim/"},
}

type graph map[string][]string

func (g graph) reach(from string, seen map[string]bool) map[string]bool {
	for _, imported := range g[from] {
		if !seen[imported] {
			seen[imported] = true
			g.reach(imported, seen)
		}
	}
	return seen
}

func (g graph) violations() (found []string) {
	for pkg, imports := range g {
		for layer, allowed := range mayImport {
			for _, imported := range imports {
				if _, ours := g[imported]; ours && covers(layer, pkg) && !coveredBy(allowed, imported) {
					found = append(found, pkg+" imports "+imported)
				}
			}
		}
		for reached := range g.reach(pkg, map[string]bool{}) {
			forbidden := coveredBy(temporalServer, reached) && pkg != "cmd/fleetd" && pkg != "internal/embedded"
			for layer, banned := range mustNotReach {
				forbidden = forbidden || covers(layer, pkg) && coveredBy(banned, reached)
			}
			if forbidden {
				found = append(found, pkg+" depends on "+reached)
			}
		}
	}
	return found
}

func readImports(t *testing.T) graph {
	const root = "../.."
	g := graph{}
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		pkg := strings.TrimPrefix(filepath.ToSlash(filepath.Dir(path)), root+"/")
		if strings.HasSuffix(path, "_test.go") {
			pkg = "tests of " + pkg
		}
		imports := g[pkg]
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			imports = append(imports, strings.TrimPrefix(imported, module))
		}
		g[pkg] = imports
		return nil
	})
	if err != nil || g["workflows"] == nil {
		t.Fatalf("the sources were not read: %v", err)
	}
	return g
}

func TestImportsKeepToTheLayers(t *testing.T) {
	for _, violation := range readImports(t).violations() {
		t.Error(violation)
	}
}

func TestABadImportIsCaught(t *testing.T) {
	for pkg, imported := range map[string]string{
		"workflows":             "activities",
		"adapters/android":      "github.com/nats-io/nats.go",
		"devicepool":            "adapters/android",
		"internal/cli":          "internal/lifecycle",
		"tests of internal/e2e": "internal/embedded",
	} {
		g := readImports(t)
		if g[pkg] = append(g[pkg], imported); g.violations() == nil {
			t.Errorf("%s may import %s", pkg, imported)
		}
	}
}

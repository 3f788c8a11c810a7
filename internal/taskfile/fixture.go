package taskfile

import (
	"os"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/phonefleet/phonefleet/internal/task"
)

func (l *loader) fixtureFields(spec *task.Spec, dir string) fields {
	return fields{
		"install":         orDrop(&spec.Install, l.packages(&spec.Install, dir)),
		"device":          device(spec),
		"reset":           keyword(&spec.Reset, "_"),
		"setup":           l.flowOrNone(&spec.Setup, dir),
		"teardown":        l.flowOrNone(&spec.Teardown, dir),
		"resources":       textsByName(&spec.Resources),
		"screenshots":     keyword(&spec.Screenshots, "_"),
		"video":           boolean(&spec.Video),
		"hold_on_failure": duration(&spec.HoldOnFailure),
		"instrumentation": instrumentation(&spec.Instrumentation),
	}
}

// flow reads a flow's path, or a stored flow's name.
func (l *loader) flow(into **task.Flow, dir string) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		var name string
		if err := given(&name)(node); err != nil {
			return err
		}
		if name = strings.TrimSpace(name); IsPath(name) {
			name = beside(dir, name)
		}
		if l.flows[name] == nil {
			found, err := flowNamed(l.from, name)
			if err != nil {
				return at(node, err)
			}
			l.flows[name] = found
		}
		*into = l.flows[name]
		return nil
	}
}

func (l *loader) flowOrNone(into **task.Flow, dir string) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		if value := plain(node.Value); value == "none" || value == "false" {
			*into = nil
			return nil
		}
		return l.flow(into, dir)(node)
	}
}

// device reads a phone's id, or the settings that the phone is to have.
func device(spec *task.Spec) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		if node.Kind != yaml.MappingNode {
			return given(&spec.Device)(node)
		}
		return fields{
			"locale":      given(&spec.Settings.Locale),
			"animations":  optional(&spec.Settings.Animations, boolean),
			"permissions": keyword(&spec.Settings.Permissions, "_"),
		}.read(node)
	}
}

// textsByName adds to a mapping. An empty one drops what it held.
func textsByName(into *map[string]string) func(*yaml.Node) error {
	return unlessEmpty(func(node *yaml.Node) error {
		if len(node.Content) == 0 {
			*into = nil
		} else if *into == nil {
			*into = map[string]string{}
		}
		return eachPair(node, func(key, node *yaml.Node) error {
			var value string
			err := given(&value)(node)
			(*into)[key.Value] = value
			return err
		})
	})
}

// instrumentation reads a mapping, or only its package.
func instrumentation(into **task.Instrumentation) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		tests := &task.Instrumentation{}
		*into = tests
		if node.Kind != yaml.MappingNode || keyedByPlatform(node) {
			return perPlatform(&tests.Package)(node)
		}
		return fields{
			"package": perPlatform(&tests.Package), "runner": given(&tests.Runner), "module": given(&tests.Module),
			"tests": words(&tests.Tests), "args": textsByName(&tests.Args), "split": keyword(&tests.Split, "_"), "list": boolean(&tests.List),
		}.read(node)
	}
}

// packages reads a list of apps, each one file, a list of its parts, or a named build.
func (l *loader) packages(into *[]task.Package, dir string) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		return eachItem(node, func(item *yaml.Node) error {
			if item.Kind == yaml.MappingNode {
				var app task.Package
				err := fields{"build": given(&app.Build), "max_age": duration(&app.MaxAge), "digest": given(&app.Digest)}.read(item)
				*into = append(*into, app)
				return err
			}
			if _, uploaded := l.from.(Uploads); uploaded {
				return errorAt(item, "an app's file cannot be sent this way; store it with `fleetctl build push NAME FILE`, and write {build: NAME}")
			}
			var paths []string
			err := words(&paths)(item)
			for i, path := range paths {
				if paths[i] = beside(dir, path); !l.inSuite {
					continue
				}
				if _, err := os.Stat(paths[i]); err != nil {
					return errorAt(item, "cannot install %s: %v; give its path from this file's folder", path, err)
				}
			}
			*into = append(*into, task.PackageAt(paths...))
			return err
		})
	}
}

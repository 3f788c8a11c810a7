package flow

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// A Bundle is the text of a flow and of all that it calls. It is stored, so add to it and never rename.
type Bundle struct {
	Name   string `json:"name"`
	Source string `json:"source"`
	// Called holds a file by its slash path from the main file's folder, and a stored flow by its name.
	Called map[string]string `json:"called,omitempty"`
}

// Program reads every flow of the bundle.
func (b Bundle) Program() (program Program, err error) {
	if program.Main, err = Parse([]byte(b.Source)); err != nil {
		return program, inFile(b.Name, err)
	}
	program.Called = map[string]*Flow{}
	for _, name := range slices.Sorted(maps.Keys(b.Called)) {
		if program.Called[name], err = Parse([]byte(b.Called[name])); err != nil {
			return program, inFile(b.fileOf(name), err)
		}
	}
	return program, nil
}

// fileOf returns a called flow's name as people would find it: a path begins where the main file's does.
func (b Bundle) fileOf(called string) string {
	if called == "" {
		return b.Name
	}
	return calledName(slashed(b.Name), called)
}

// IsPath reports whether a call names a file, and not a stored flow.
func IsPath(name string) bool { return strings.EqualFold(path.Ext(name), ".json") }

func slashed(name string) string { return strings.ReplaceAll(name, `\`, "/") }

// calledName returns the key in Bundle.Called of what the flow with the key caller ("" for the main one) calls.
func calledName(caller, written string) string {
	if !IsPath(written) {
		return written
	}
	if written = slashed(written); path.IsAbs(written) {
		return path.Clean(written)
	}
	return path.Join(path.Dir(caller), written)
}

// ErrLater is for Gather's read: it leaves the flow out, for the server to fill in.
var ErrLater = errors.New("the flow is left to the server")

// Gather reads all that a flow calls, and what that calls. read is given keys of Bundle.Called. A flow that is
// text but does not load is kept, for Lint to report. The error is a Finding.
func Gather(name string, source []byte, types Catalogue, read func(name string) ([]byte, error)) (Bundle, error) {
	text, err := decode(source)
	if err != nil {
		return Bundle{Name: name}, inFile(name, err)
	}
	g := gatherer{bundle: Bundle{Name: name, Source: string(text)}, types: types, read: read, seen: map[string]bool{}, bytes: len(text)}
	err = g.follow("", text)
	return g.bundle, err
}

type gatherer struct {
	bundle Bundle
	types  Catalogue
	read   func(name string) ([]byte, error)
	seen   map[string]bool
	bytes  int
}

func (g *gatherer) follow(caller string, text []byte) error {
	f, _ := Parse(text)
	if f == nil {
		return nil
	}
	for _, key := range f.Order {
		for _, call := range calls(f.Nodes[key], g.types) {
			name := calledName(caller, call.To)
			if g.seen[name] {
				continue
			}
			g.seen[name] = true
			text, err := g.add(name)
			if errors.Is(err, ErrLater) {
				continue
			}
			if err != nil {
				finding := f.Nodes[key].finding(call.field(), SeverityError, "cannot call %.200q: %v", call.To, err)
				return inFile(g.bundle.fileOf(caller), finding)
			}
			if err := g.follow(name, text); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *gatherer) add(name string) ([]byte, error) {
	if len(g.seen) > MaxCalledFlows {
		return nil, fmt.Errorf("a flow may call %d others", MaxCalledFlows)
	}
	if IsPath(name) && path.IsAbs(name) {
		return nil, errors.New("give the path from the calling file's folder")
	}
	source, err := g.read(name)
	if err != nil {
		return nil, err
	}
	text, err := decode(source)
	if err != nil {
		return nil, err
	}
	if g.bytes += len(text); g.bytes > MaxBundleBytes {
		return nil, fmt.Errorf("a flow and all that it calls may have %d MiB", MaxBundleBytes>>20)
	}
	put(&g.bundle.Called, name, string(text))
	return text, nil
}

// Dangerous returns the nodes, reachable or not, that need a role which allows them.
func (p Program) Dangerous(types Catalogue) (dangerous []*Node) {
	flows := []*Flow{p.Main}
	for _, name := range slices.Sorted(maps.Keys(p.Called)) {
		flows = append(flows, p.Called[name])
	}
	for _, f := range flows {
		for _, key := range f.Order {
			node := f.Nodes[key]
			if t := types[node.Type]; t != nil && t.Dangerous != nil && t.Dangerous(node) {
				dangerous = append(dangerous, node)
			}
		}
	}
	return dangerous
}

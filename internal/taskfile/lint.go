package taskfile

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes"
	"github.com/phonefleet/phonefleet/internal/trigger"
)

// LintFlow returns all that is wrong with a flow and with the files that it calls.
func LintFlow(path string) []flow.Finding {
	bundle, err := ReadFlow(path)
	if err == nil {
		return trigger.Lint(bundle, nodes.Catalogue())
	}
	return []flow.Finding{findingOf(path, err)}
}

// Lint is LintFlow for a flow. For a task or a suite it gives the first error, or what is wrong with its flows.
func Lint(path string) []flow.Finding {
	if data, err := readFlowFile(disk{}, path); err == nil && flow.IsFlow(data) {
		return LintFlow(path)
	}
	suite, err := LoadSuite([]string{path})
	if refused, ok := errors.AsType[*refusedFlow](err); ok {
		return refused.findings
	}
	if err != nil {
		return []flow.Finding{findingOf(path, err)}
	}
	var findings []flow.Finding
	ShareFlows(&suite.Spec)
	for _, name := range slices.Sorted(maps.Keys(suite.Flows)) {
		used := suite.Flows[name]
		findings = append(findings, trigger.Lint(flow.Bundle{Name: used.Name, Source: used.Source, Called: used.Called}, nodes.Catalogue())...)
	}
	return findings
}

// A refusedFlow keeps all the findings, of which its error names only a few.
type refusedFlow struct {
	error
	findings []flow.Finding
}

func (r *refusedFlow) Unwrap() error { return r.error }

var linePrefix = regexp.MustCompile(`^line (\d+): `)

func findingOf(path string, err error) flow.Finding {
	if finding, ok := errors.AsType[flow.Finding](err); ok {
		return finding
	}
	finding := flow.Finding{File: path, Severity: flow.SeverityError, Message: strings.TrimPrefix(err.Error(), path+": ")}
	if match := linePrefix.FindStringSubmatch(finding.Message); match != nil {
		finding.Line, _ = strconv.Atoi(match[1])
		finding.Column, finding.Message = 1, finding.Message[len(match[0]):]
	}
	return finding
}

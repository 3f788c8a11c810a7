package flow

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// A Finding is something wrong with a flow. Its place is given as far as it is known.
type Finding struct {
	File     string   `json:"file"`
	Line     int      `json:"line,omitempty"`
	Column   int      `json:"column,omitempty"`
	Node     string   `json:"node,omitempty"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
}

// Severity says whether a flow with the Finding may run.
type Severity string

// The severities.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
)

// String gives file:line:column: severity: node "key": message.
func (f Finding) String() string { return f.text(string(f.Severity) + ": ") }

// Error is String without the severity.
func (f Finding) Error() string { return f.text("") }

func (f Finding) text(severity string) string {
	var place, node string
	switch {
	case f.File != "" && f.Line > 0:
		place = fmt.Sprintf("%s:%d:%d: ", f.File, f.Line, f.Column)
	case f.File != "":
		place = f.File + ": "
	case f.Line > 0:
		place = fmt.Sprintf("line %d, column %d: ", f.Line, f.Column)
	}
	if f.Node != "" {
		node = fmt.Sprintf("node %.80q: ", f.Node)
	}
	return place + severity + node + f.Message
}

// Refusal returns the first few errors among findings as one, or nil if the flow may run.
func Refusal(findings []Finding) error {
	const shown = 10
	var refusals []error
	for _, finding := range findings {
		if finding.Severity == SeverityError {
			refusals = append(refusals, finding)
		}
	}
	if more := len(refusals) - shown; more > 0 {
		refusals = append(refusals[:shown], fmt.Errorf("and %d more errors", more))
	}
	return errors.Join(refusals...)
}

func inFile(name string, err error) Finding {
	finding, ok := errors.AsType[Finding](err)
	if !ok {
		finding = position{}.refuse("%v", err)
	}
	finding.File = name
	return finding
}

// finding is about one of the node's fields, or about the node if that is not written.
func (n *Node) finding(field string, severity Severity, format string, args ...any) Finding {
	at, written := n.at[field]
	if !written {
		at = n.at[""]
	}
	return Finding{Line: at.line, Column: at.column, Node: n.Key, Severity: severity, Message: fmt.Sprintf(format, args...)}
}

// A speller gives hints until it has done a fixed amount of work, so that a file full of mistakes is refused quickly.
type speller struct{ compared int }

// hint suggests the nearest known name within two edits, or one that only adds a prefix. It is "" if there is none.
func (s *speller) hint(name string, known []string) string {
	const budget, longest = 100_000, 64
	if s.compared > budget || len(name) > longest {
		return ""
	}
	s.compared += len(known)
	name = strings.ToLower(strings.TrimSpace(name))
	best, least := "", 3
	for _, candidate := range known {
		if len(candidate) > longest {
			continue
		}
		lower := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(name, lower)
		if slices.Contains([]string{"action_" + name, "condition_" + name}, lower) {
			distance = 0
		}
		if distance < least {
			best, least = candidate, distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

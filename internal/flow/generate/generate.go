// Package generate has a chat model write a flow, and lint judge it. It never runs one.
package generate

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/describe"
)

const (
	maxRepairs  = 3
	maxFindings = 30 // that are fed back at once
	maxElements = 150
	maxLabel    = 120
)

// A Request says what to write.
type Request struct {
	Text     string
	App      string
	Platform adapters.Platform // empty for both
	Screen   *adapters.Screen
}

// A Draft is a flow in which lint found no error.
type Draft struct {
	Source    string
	Warnings  []flow.Finding
	Dangerous []*flow.Node
	// Attempts counts the replies that it took.
	Attempts int
}

// A Rejected error holds what was still wrong with the model's last flow.
type Rejected struct{ Errors error }

func (r *Rejected) Error() string {
	return fmt.Sprintf("the model wrote no valid flow in %d attempts; describe it in smaller steps, or use a stronger model. The last one had: %s",
		maxRepairs+1, strings.ReplaceAll(r.Errors.Error(), "\n", " | "))
}

// Write fails with the chat's error or a *Rejected.
func Write(ctx context.Context, model adapters.Chatter, lists [][]flow.Type, request Request) (Draft, error) {
	types := flow.NewCatalogue(lists...)
	asked, err := json.Marshal(dataOf(request)) // this escapes "<", so that no screen can spell a chat template's markers
	if err != nil {
		return Draft{}, err
	}
	opening := []adapters.Message{{Role: "system", Text: describe.Prompt(describe.Entries(lists), request.Platform)}, {Role: "user", Text: string(asked)}}
	messages := opening
	for attempt := 1; ; attempt++ {
		reply, _, err := model.Chat(ctx, messages)
		if err != nil {
			return Draft{}, err
		}
		bundle := flow.Bundle{Source: extract(reply)}
		findings := flow.Lint(bundle, types)
		refusal := flow.Refusal(findings)
		if refusal == nil {
			program, err := bundle.Program()
			if err != nil {
				return Draft{}, err
			}
			return Draft{Source: bundle.Source, Warnings: findings, Dangerous: program.Dangerous(types), Attempts: attempt}, nil
		}
		if attempt > maxRepairs {
			return Draft{}, &Rejected{refusal}
		}
		// Only the latest try is shown, and as lint read it, so that the line numbers fit.
		messages = append(slices.Clip(opening), adapters.Message{Role: "assistant", Text: bundle.Source}, adapters.Message{Role: "user", Text: feedback(findings)})
	}
}

func feedback(findings []flow.Finding) string {
	slices.SortStableFunc(findings, func(a, b flow.Finding) int { return strings.Compare(string(a.Severity), string(b.Severity)) }) // errors first
	lines := []string{"Lint refused that flow. Reply with the whole flow again, as one JSON object, with these mended:"}
	for _, finding := range findings[:min(len(findings), maxFindings)] {
		lines = append(lines, finding.String())
	}
	return strings.Join(lines, "\n")
}

type data struct {
	Request  string            `json:"request"`
	App      string            `json:"app,omitempty"`
	Platform adapters.Platform `json:"platform,omitempty"`
	Screen   *screen           `json:"screen,omitempty"`
}

type screen struct {
	App      string    `json:"app"`
	Elements []element `json:"elements"`
}

// An element has no bounds, so that a model is not led to coordinates.
type element struct {
	Role  adapters.Role `json:"role"`
	Label string        `json:"label,omitempty"`
	ID    string        `json:"id,omitempty"`
}

func dataOf(request Request) data {
	d := data{Request: request.Text, App: request.App, Platform: request.Platform}
	if request.Screen == nil {
		return d
	}
	clip := func(text string) string { return fmt.Sprintf("%.*s", maxLabel, text) }
	d.Screen = &screen{App: clip(request.Screen.Package)}
	for _, e := range request.Screen.Elements {
		if e.Label+e.ID != "" && len(d.Screen.Elements) < maxElements {
			d.Screen.Elements = append(d.Screen.Elements, element{Role: e.Role, Label: clip(e.Label), ID: clip(e.ID)})
		}
	}
	return d
}

package trigger

import (
	"errors"
	"strings"

	"github.com/phonefleet/phonefleet/internal/flow"
)

// Of reads the trigger of a bundle's main flow. Its error is a flow.Finding.
func Of(bundle flow.Bundle) (Trigger, error) {
	main, err := flow.Parse([]byte(bundle.Source))
	if err != nil {
		return Trigger{}, err
	}
	t, err := Parse(main.Trigger)
	if err != nil {
		before, _, _ := strings.Cut(bundle.Source, `"trigger"`)
		return t, flow.Finding{File: bundle.Name, Line: strings.Count(before, "\n") + 1, Column: 1, Severity: flow.SeverityError, Message: err.Error()}
	}
	return t, nil
}

// Lint adds a bad trigger to flow.Lint's findings. It is only a warning, since
// the flow can still be submitted: enabling is what refuses it.
func Lint(bundle flow.Bundle, types flow.Catalogue) []flow.Finding {
	findings := flow.Lint(bundle, types)
	_, err := Of(bundle)
	if finding, found := errors.AsType[flow.Finding](err); found && finding.File != "" {
		finding.Severity, finding.Message = flow.SeverityWarning, "it cannot be enabled: "+finding.Message
		return append([]flow.Finding{finding}, findings...)
	}
	return findings
}

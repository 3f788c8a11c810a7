package check

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/task"
)

var quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// Pin ties evidence to the screen that it was seen on, and to the first element there that it quotes.
func Pin(evidence task.Evidence, screen adapters.Screen) task.Evidence {
	evidence.Package, evidence.Screen = screen.Package, screen.Fingerprint
	if !evidence.Satisfied {
		return evidence
	}
	for _, literal := range quoted.FindAllString(evidence.Observed, -1) {
		name, _ := strconv.Unquote(literal)
		for _, e := range screen.Elements {
			// A row, its title and its switch share a name, and the switch has the value.
			title, _, _ := strings.Cut(e.Label, " | ")
			if name == "" || e.Text != name && e.Label != name && title != name || evidence.Element != nil && !e.Checkable {
				continue
			}
			evidence.Element = &task.Witness{Label: name, ID: e.ID, Value: e.Text, Bounds: [4]int{e.Bounds.Left, e.Bounds.Top, e.Bounds.Right, e.Bounds.Bottom}}
			if e.Checkable {
				evidence.Element.Value = onOff(e.Checked)
			}
		}
		if evidence.Element != nil {
			break
		}
	}
	return evidence
}

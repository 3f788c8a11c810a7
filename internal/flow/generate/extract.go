package generate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/phonefleet/phonefleet/internal/flow"
)

const maxOpenings = 20 // that are tried in one reply

var (
	// opening finds where a flow may begin: at an object with one of a flow's own keys first, or at the start of a line.
	opening = regexp.MustCompile(`(?m)^\{|\{\s*"(?:start_node_id|nodes|trigger)"`)
	fence   = regexp.MustCompile("(?m)^\\s*```")
	// unprintable may stand bare in a JSON string, and could steer a terminal or hide a parameter from the reader.
	unprintable = regexp.MustCompile(`[\x{7f}-\x{9f}\x{61c}\x{200e}\x{200f}\x{202a}-\x{202e}\x{2066}-\x{2069}]`)
)

// extract returns the last flow in a reply that may have prose and code fences around it.
// It may be broken, or with none the whole reply, for lint to say what is wrong.
func extract(reply string) string {
	last := reply
	for _, found := range opening.FindAllStringIndex(reply, maxOpenings) {
		if candidate := objectAt(reply[found[0]:]); strings.Contains(candidate, "start_node_id") {
			last = candidate
		}
	}
	return tidy(last)
}

// objectAt cuts off what follows the object that the text begins with.
func objectAt(text string) string {
	var object json.RawMessage
	if json.NewDecoder(strings.NewReader(text)).Decode(&object) == nil {
		return string(object)
	}
	if end := fence.FindStringIndex(text); end != nil {
		text = text[:end[0]]
	}
	if end := strings.LastIndex(text, "}"); end >= 0 {
		return text[:end+1]
	}
	return text
}

// tidy returns a flow that loads as plain, indented JSON, and any other text as it is.
func tidy(source string) string {
	if _, err := flow.Parse([]byte(source)); err != nil {
		return source
	}
	standard, err := hujson.Standardize([]byte(source))
	var indented bytes.Buffer
	if err != nil || json.Indent(&indented, standard, "", "  ") != nil {
		return source
	}
	return unprintable.ReplaceAllStringFunc(strings.TrimSpace(indented.String()), func(char string) string {
		return fmt.Sprintf(`\u%04x`, []rune(char)[0])
	}) + "\n"
}

package flowtest

import (
	"fmt"
	"strings"
)

// Graph makes a flow that starts at its first node. Each is written as its key, its type, perhaps
// its params, and perhaps " -> " with the next key or branches such as true:KEY. It gets a line of its own.
func Graph(nodes ...string) string {
	var written []string
	for _, node := range nodes {
		node, exits, _ := strings.Cut(node, " -> ")
		words := strings.SplitN(node, " ", 3)
		text := fmt.Sprintf(`%q: {"type": %q`, words[0], words[1])
		if len(words) == 3 {
			text += `, "params": ` + words[2]
		}
		var branches []string
		for exit := range strings.FieldsSeq(exits) {
			if name, key, isBranch := strings.Cut(exit, ":"); isBranch {
				branches = append(branches, fmt.Sprintf("%q: %q", name, key))
			} else {
				text += fmt.Sprintf(`, "next": %q`, exit)
			}
		}
		written = append(written, text+`, "branches": {`+strings.Join(branches, ", ")+"}}")
	}
	start, _, _ := strings.Cut(nodes[0], " ")
	return fmt.Sprintf(`{"start_node_id": %q, "nodes": {%s}}`, start, strings.Join(written, ",\n"))
}

package graph

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// quoted writes as a numbered entity all that Mermaid, Markdown or HTML might read as more than text.
func quoted(lines ...string) string {
	var out strings.Builder
	for i, line := range lines {
		if i > 0 {
			out.WriteString("<br/>")
		}
		previous := ' '
		for at, r := range line {
			inWord := r == '_' && unicode.IsLetter(previous) && at+1 < len(line) && unicode.IsLetter(rune(line[at+1]))
			// "direction TB" is a statement wherever it stands, and "fa:fa-x" an icon.
			special := r == ' ' && strings.HasSuffix(line[:at], "direction") || r == ':' && !strings.HasPrefix(line[at:], ": ")
			if previous = r; !special && (inWord || unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" ,:=?/·…", r) || r == '.' && at > 2) {
				out.WriteRune(r)
			} else {
				fmt.Fprintf(&out, "#%d;", r)
			}
		}
	}
	return `"` + out.String() + `"`
}

// Mermaid returns a flowchart. Its ids are numbers, because a key may be any text.
func (p *Picture) Mermaid() []byte {
	var c canvas
	c.put("flowchart TD\n")
	ids := map[*box]int{}
	for id, b := range p.boxes {
		ids[b] = id
		brackets := map[shape]string{stepShape: "(%s)", choiceShape: "{{%s}}", noteShape: "([%s])"}[b.shape]
		c.put("  n%d"+brackets, id, quoted(append([]string{b.title}, b.details...)...))
		if b.unreachable {
			c.put(":::unreachable")
		} else if at := slices.Index(categories, b.category); at >= 0 {
			c.put(":::c%d", at)
		}
		c.put("\n")
	}
	links, count := map[kind][]string{}, 0
	for _, b := range p.boxes {
		for _, a := range b.out {
			line := "-->"
			if a.kind.dashes != "" {
				line = "-.->"
			}
			if a.label != "" {
				line += "|" + quoted(a.label) + "|"
			}
			c.put("  n%d %s n%d\n", ids[b], line, ids[a.to])
			links[a.kind], count = append(links[a.kind], strconv.Itoa(count)), count+1
		}
	}
	usedCategories, usedKinds, unreachable := p.used()
	for _, category := range usedCategories {
		c.put("  %%%% %s\n  classDef c%d fill:%s26,stroke:%[3]s\n", category.name, slices.Index(categories, category), category.colour)
	}
	if unreachable {
		c.put("  classDef unreachable fill:none,stroke:%s,stroke-dasharray:4 3\n", otherCategory.colour)
	}
	for _, kind := range usedKinds {
		c.put("  linkStyle %s stroke:%s\n", strings.Join(links[kind], ","), kind.colour)
	}
	return c.Bytes()
}

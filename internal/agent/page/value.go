package page

import (
	"regexp"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/check/words"
	"github.com/phonefleet/phonefleet/internal/policy"
)

var (
	inlineValue = regexp.MustCompile(`^(\D[^:：]*)(?:: |：)\s*(\S.*)$`)
	valueID     = regexp.MustCompile(`(?i)summary|value|subtitle`)
	searchHint  = regexp.MustCompile(`(?i)^(search\b|suche|搜索)`)
	idBreak     = regexp.MustCompile(`([a-z])([A-Z])|_`)
	idNoise     = regexp.MustCompile(`(?i)\b(edit|et|input|field|text|txt|view)\b`)
)

// labelAndValue returns a lone text's lines, and the value that belongs to it.
func labelAndValue(nodes []*node, at int) []string {
	label := nodes[at]
	said := lines(label.Label)
	if len(said) != 1 {
		return said
	}
	if parts := inlineValue.FindStringSubmatch(said[0]); parts != nil {
		return parts[1:]
	}
	if at+1 == len(nodes) {
		return said
	}
	value := nodes[at+1]
	if value.Role != adapters.RoleText || value.owner != nil || value.inList != label.inList || titleID.MatchString(label.ID) {
		return said
	}
	below := value.Bounds.Top - label.Bounds.Bottom
	if level(label.Bounds, value.Bounds) || below >= 0 && below < height(label.Bounds) &&
		(valueID.MatchString(IDTail(value.ID)) || aloneTogether(nodes, at) || strings.ContainsAny(value.Label, "0123456789")) {
		return append(said, lines(value.Label)...)
	}
	return said
}

// aloneTogether reports whether a node and the next are all that their parent holds.
func aloneTogether(nodes []*node, at int) bool {
	parent := nodes[at].Path[:strings.LastIndexByte(nodes[at].Path, '.')+1]
	within := func(i int) bool { return i >= 0 && i < len(nodes) && strings.HasPrefix(nodes[i].Path, parent) }
	return within(at+1) && !within(at-1) && !within(at+2)
}

func readField(nodes []*node, at int, title string) Field {
	n := nodes[at]
	field := Field{Value: n.Text, Search: policy.IsSearch(n.Element), Element: n.Element}
	// Older phones report an empty field's hint as its text.
	if n.Text == n.Hint || field.Search && n.Hint == "" && searchHint.MatchString(n.Text) {
		field.Value = ""
	}
	names := []string{n.Hint, n.Description, n.Label}
	for _, inner := range nodes[at+1:] {
		if !inside(inner.Element, n.Element) {
			break
		}
		names = append(names, inner.Label)
	}
	if at > 0 && nodes[at-1].Role == adapters.RoleText && n.Hint == "" {
		names = append(names, nodes[at-1].Label)
	}
	id := strings.TrimSpace(idNoise.ReplaceAllString(idBreak.ReplaceAllString(IDTail(n.ID), "$1 $2"), ""))
	names = append(names, id)
	// On the page "Edit contact", contact_name is the name.
	if subject, rest, ok := strings.Cut(id, " "); ok && words.Contains(title, subject) {
		names = append(names, rest)
	}
	field.Names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	return field
}

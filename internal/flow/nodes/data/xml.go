package data

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
)

var parseXMLType = flow.Type{
	Name: "ACTION_PARSE_XML", Category: category, Summary: "Takes values out of XML. Text that is not well formed is scanned for the last tag. Entities are never defined or fetched.",
	Params: []flow.Param{
		{Name: "xml", Required: true, Doc: "The XML, or the name of a variable."},
		{Name: "xpath", Literal: true, Doc: "Tag names between dots, such as item.title, found at any depth. It is not XPath."},
		{Name: "attribute", Literal: true, Doc: "Take this attribute in place of the text."},
	},
	Result: flow.Output{Name: "xml_parsed_value", Kind: flow.StringKind, Doc: "Empty, the one value, or a JSON array of several."}, KeepsResult: true,
	Success: "xml_success", Error: "xml_error",
	Run: func(_ context.Context, v *flow.Visit) error {
		source, attribute := strings.TrimPrefix(variableOrText(v, "xml").Text(), "\uFEFF"), strings.TrimSpace(v.Text("attribute"))
		tags := strings.FieldsFunc(v.Text("xpath"), func(r rune) bool { return r == '.' || r == ' ' })
		found, err := selectXML(source, tags, attribute)
		if err != nil && len(tags) > 0 && strings.TrimSpace(source) != "" {
			found, err = scanXML(source, tags[len(tags)-1], attribute)
		}
		if err != nil {
			return v.Report(fmt.Errorf("cannot read %.40q as XML: %w", source, err))
		}
		values, size := flow.List(), 0
		for _, text := range found {
			if size += len(text); !v.Fits(size) {
				return nil
			}
			if text = strings.TrimSpace(text); text != "" {
				values.Items = append(values.Items, flow.String(text))
			}
		}
		switch len(values.Items) {
		case 0:
			v.SetResult(flow.String(""))
		case 1:
			v.SetResult(values.Items[0])
		default:
			v.SetResult(flow.String(tool.JSON(values)))
		}
		return v.Report(nil)
	},
}

func qualified(name xml.Name) string { return strings.TrimPrefix(name.Space+":"+name.Local, ":") }

// selectXML returns the values in document order. Without tags it selects the root.
func selectXML(source string, tags []string, attribute string) (found []string, err error) {
	type element struct{ slot, textFrom int } // slot is its place in found, or -1
	var (
		names []string
		open  []element
		text  strings.Builder
		roots int
	)
	decoder := xml.NewDecoder(strings.NewReader(source))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	for {
		token, err := decoder.RawToken() // it leaves prefixes as they are written
		switch {
		case errors.Is(err, io.EOF) && (roots != 1 || len(open) > 0):
			return nil, errors.New("it is not one whole element")
		case errors.Is(err, io.EOF):
			return found, nil
		case err != nil:
			return nil, err
		}
		switch token := token.(type) {
		case xml.CharData:
			text.Write(token)
		case xml.StartElement:
			if len(open) == 0 {
				roots++
			}
			names, open = append(names, qualified(token.Name)), append(open, element{-1, text.Len()})
			if len(names) < len(tags) || !slices.Equal(names[len(names)-len(tags):], tags) || len(tags) == 0 && len(open) > 1 {
				continue
			}
			if attribute == "" {
				open[len(open)-1].slot, found = len(found), append(found, "")
			} else if at := slices.IndexFunc(token.Attr, func(a xml.Attr) bool { return qualified(a.Name) == attribute }); at >= 0 {
				found = append(found, token.Attr[at].Value)
			}
		case xml.EndElement:
			last := len(open) - 1
			if last < 0 || names[last] != qualified(token.Name) {
				return nil, fmt.Errorf("</%.40s> closes nothing", qualified(token.Name))
			}
			if open[last].slot >= 0 {
				found[open[last].slot] = text.String()[open[last].textFrom:]
			}
			names, open = names[:last], open[:last]
		}
	}
}

func scanXML(source, tag, attribute string) (found []string, err error) {
	pattern := fmt.Sprintf(`(?s)<%[1]s(?:\s[^>]*[^/>]|\s)?>(.*?)</%[1]s\s*>`, regexp.QuoteMeta(tag))
	if attribute != "" {
		pattern = fmt.Sprintf(`<%s(?:\s[^>]*?)?\s%s\s*=\s*(?:"([^"]*)"|'([^']*)')`, regexp.QuoteMeta(tag), regexp.QuoteMeta(attribute))
	}
	scanner, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	for _, match := range scanner.FindAllStringSubmatch(source, -1) {
		found = append(found, strings.Join(match[1:], ""))
	}
	return found, nil
}

package system

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// slotMark surrounds the number of a value in a template. It is a noncharacter, which means nothing to a shell.
const slotMark = "\uFDD0"

// maxTemplate bounds how deep the parser can be made to go.
const maxTemplate = 64 << 10

func slot(index int) string { return slotMark + strconv.Itoa(index) + slotMark }

type quoting int

const (
	unplaced quoting = iota
	unquoted
	singleQuoted
	dollarQuoted // $'…'
	doubleQuoted // also an ordinary here-document
	verbatim     // a here-document whose delimiter is quoted
	commented
)

// A place is how the shell reads the text around a slot.
type place struct {
	quoting
	// indirect is set where shells differ on how text is escaped, so the value goes through a shell variable.
	indirect   bool
	arithmetic bool
	// delimiter ends a verbatim document.
	delimiter string
}

var (
	wholeNumber = regexp.MustCompile(`^-?\d+$`)
	// mksh evaluates the operands of these tests, and runs the commands in an array's index.
	afterComparison  = regexp.MustCompile(`\s-(?:eq|ne|lt|le|gt|ge)\s+\S*$`)
	beforeComparison = regexp.MustCompile(`^\S*\s+-(?:eq|ne|lt|le|gt|ge)\s`)
	doubleEscaper    = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")
)

// fill puts values in a template's slots so that the shell reads each as data.
func fill(template string, values []string) (string, error) {
	if len(values) == 0 {
		return template, nil
	}
	places, err := placesOf(template, len(values))
	if err != nil {
		return "", err
	}
	var assignments, line strings.Builder
	parts := strings.Split(template, slotMark) // text, number, text, …
	for i, value := range values {
		before, after, at := parts[2*i], parts[2*i+2], places[i]
		compared := afterComparison.MatchString(before) || beforeComparison.MatchString(after)
		switch {
		case at.quoting == commented:
			value = ""
		case at.quoting == unplaced:
			return "", errors.New("a placeholder stands where no value can be quoted: move it, or set raw_interpolation")
		case at.arithmetic && !wholeNumber.MatchString(value), compared && strings.Contains(value, "["):
			return "", errors.New("a value in shell arithmetic is not a whole number: check the variable")
		case at.arithmetic:
		case at.quoting == verbatim && at.indirect:
			return "", errors.New("a placeholder stands in a quoted here-document inside backticks or another document: move it, or unquote the delimiter")
		case at.indirect:
			name := "_value" + strconv.Itoa(i)
			fmt.Fprintf(&assignments, "%s=%s; ", name, quote(value, unquoted))
			value = refer(name, at.quoting)
		default:
			value = quote(value, at.quoting)
		}
		if at.quoting != singleQuoted && at.quoting != verbatim {
			before = defuse(before)
		}
		line.WriteString(before + value)
	}
	line.WriteString(parts[len(parts)-1])
	for _, at := range places {
		if at.quoting == verbatim && countLines(line.String(), at.delimiter) != countLines(template, at.delimiter) {
			return "", errors.New("a value holds the line that ends its here-document: choose another delimiter")
		}
	}
	return assignments.String() + line.String(), nil
}

func quote(value string, in quoting) string {
	escaped := strings.ReplaceAll(value, "'", `'\''`)
	switch in {
	case unquoted:
		return "'" + escaped + "'"
	case singleQuoted:
		return escaped
	case dollarQuoted:
		return "''" + escaped + "'$'"
	case doubleQuoted:
		// The quotes end a variable's name that stands before the value.
		return `""` + doubleEscaper.Replace(value)
	default:
		return value
	}
}

func refer(name string, in quoting) string {
	switch reference := "${" + name + "}"; in {
	case singleQuoted:
		return `'"` + reference + `"'`
	case dollarQuoted:
		return `'"` + reference + `"$'`
	case doubleQuoted:
		return reference
	default:
		return `"` + reference + `"`
	}
}

// defuse escapes a last backslash or dollar sign, which would join with what comes next.
func defuse(text string) string {
	for at := len(strings.TrimRight(text, `\$`)); at < len(text); at++ {
		if at == len(text)-1 {
			return text[:at] + `\` + text[at:]
		}
		if text[at] == '\\' || text[at+1] == '$' {
			at++
		}
	}
	return text
}

func countLines(text, wanted string) (count int) {
	for line := range strings.SplitSeq(text, "\n") {
		// bash also ends a document inside $( ) at a line that only begins with the delimiter.
		if strings.HasPrefix(strings.TrimLeft(line, "\t"), wanted) {
			count++
		}
	}
	return count
}

func placesOf(template string, slots int) ([]place, error) {
	if len(template) > maxTemplate {
		return nil, errors.New("the command is longer than 64 KiB: put it in a script on the phone")
	}
	file, err := syntax.NewParser(syntax.Variant(syntax.LangMirBSDKorn), syntax.KeepComments(true)).Parse(strings.NewReader(template), "")
	if err != nil {
		return nil, fmt.Errorf("the command has a syntax error, so its values cannot be quoted: %s", strings.ReplaceAll(err.Error(), slotMark, ""))
	}
	places := make([]place, slots)
	mark := func(text string, at place) {
		for i, part := range strings.Split(text, slotMark) {
			if index, err := strconv.Atoi(part); i%2 == 1 && err == nil && index < slots {
				places[index] = at
			}
		}
	}
	var path []syntax.Node
	syntax.Walk(file, func(node syntax.Node) bool {
		if node == nil {
			path = path[:len(path)-1]
			return true
		}
		path = append(path, node)
		switch node := node.(type) {
		case *syntax.Lit:
			mark(node.Value, placeAt(path))
		case *syntax.SglQuoted:
			mark(node.Value, placeAt(path))
		case *syntax.Comment:
			mark(node.Text, place{quoting: commented})
		}
		return true
	})
	return places, nil
}

// placeAt follows a path from the top of the syntax tree.
func placeAt(path []syntax.Node) place {
	at := place{quoting: unquoted}
	for i, node := range path {
		child := path[min(i+1, len(path)-1)]
		switch node := node.(type) {
		case *syntax.SglQuoted:
			if at.quoting = singleQuoted; node.Dollar {
				at.quoting = dollarQuoted
			}
		case *syntax.DblQuoted:
			at.quoting = doubleQuoted
		case *syntax.CmdSubst:
			at.quoting, at.indirect = unquoted, at.indirect || node.Backquotes
		case *syntax.ParamExp:
			at.indirect, at.arithmetic = true, at.arithmetic || node.Slice != nil || node.Index != nil
		case *syntax.Assign:
			at.arithmetic = at.arithmetic || node.Index != nil && syntax.Node(node.Index) == child
		case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause:
			at.arithmetic = true
		case *syntax.ExtGlob:
			return place{}
		case *syntax.Redirect:
			if node.Op != syntax.Hdoc && node.Op != syntax.DashHdoc {
				break
			}
			if child != syntax.Node(node.Hdoc) {
				return place{}
			}
			if delimiter, quoted := delimiterOf(node.Word); quoted {
				at.quoting, at.delimiter = verbatim, delimiter
			} else {
				at.quoting, at.indirect = doubleQuoted, true
			}
		}
	}
	return at
}

func delimiterOf(word *syntax.Word) (delimiter string, quoted bool) {
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Lit:
			delimiter += node.Value
		case *syntax.SglQuoted:
			delimiter += node.Value
		}
		return true
	})
	quoted = strings.Contains(delimiter, `\`) || slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
		_, bare := part.(*syntax.Lit)
		return !bare
	})
	return strings.ReplaceAll(delimiter, `\`, ""), quoted
}

package shell

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

func (p *Process) readLines(command string, files []string) ([]string, error) {
	var text boundedBuffer
	err := p.concatenate(command, files, &text)
	return slices.Collect(strings.Lines(string(text.data))), err
}

// basicToExtended swaps the meaning of the operators that a basic regular
// expression writes with a backslash.
var basicToExtended = strings.NewReplacer(
	`\\`, `\\`, `\|`, `|`, `\(`, `(`, `\)`, `)`, `\{`, `{`, `\}`, `}`, `\+`, `+`, `\?`, `?`,
	`|`, `\|`, `(`, `\(`, `)`, `\)`, `{`, `\{`, `}`, `\}`, `+`, `\+`, `?`, `\?`,
)

func grep(_ context.Context, p *Process) error {
	flags, operands := splitFlags(p.Args)
	if unknown := strings.Trim(flags, "EFivqce"); unknown != "" {
		return p.Fail(2, "grep: Unknown option '%s'", unknown)
	}
	if len(operands) == 0 {
		return p.Fail(2, "grep: no REGEX")
	}
	has := func(flag string) bool { return strings.Contains(flags, flag) }
	pattern := operands[0]
	if has("F") {
		pattern = regexp.QuoteMeta(pattern)
	} else if !has("E") {
		pattern = basicToExtended.Replace(pattern)
	}
	if has("i") {
		pattern = "(?i)" + pattern
	}
	expression, err := regexp.Compile(pattern)
	if err != nil {
		return p.Fail(2, "grep: bad REGEX '%s'", operands[0])
	}
	lines, err := p.readLines("grep", operands[1:])
	if err != nil {
		return Status(2)
	}
	matches := 0
	for _, line := range lines {
		if line = strings.TrimSuffix(line, "\n"); expression.MatchString(line) != has("v") {
			matches++
			if !has("q") && !has("c") {
				p.Printf("%s\n", line)
			}
		}
	}
	if has("c") {
		p.Printf("%d\n", matches)
	}
	if matches == 0 {
		return Status(1)
	}
	return nil
}

// lineRange returns head or tail, which take -n N, -nN or -N.
func lineRange(command string) Program {
	return func(_ context.Context, p *Process) error {
		number, files := "10", p.Args
		if p.Arg(0) == "-n" && len(files) > 1 {
			number, files = files[1], files[2:]
		} else if strings.HasPrefix(p.Arg(0), "-") {
			number, files = strings.TrimLeft(files[0], "-n"), files[1:]
		}
		count, err := strconv.Atoi(number)
		if err != nil || count < 0 {
			return p.Fail(1, "%s: not integer: %s", command, number)
		}
		lines, err := p.readLines(command, files)
		if count = min(count, len(lines)); command == "head" {
			lines = lines[:count]
		}
		p.Printf("%s", strings.Join(lines[len(lines)-count:], ""))
		return err
	}
}

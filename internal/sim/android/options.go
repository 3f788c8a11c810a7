package android

import (
	"maps"
	"slices"
	"strings"
)

// options is a command line with its options set apart.
type options struct {
	// values holds each option's values in order, or "" for one that takes none.
	values   map[string][]string
	operands []string
}

// parseOptions takes options anywhere. Those in withValue take the next
// argument, and a long one may be written --name=value.
func parseOptions(args []string, withValue ...string) options {
	o := options{values: map[string][]string{}}
	for i := 0; i < len(args); i++ {
		name, value := args[i], ""
		switch {
		case len(name) < 2 || name[0] != '-':
			o.operands = append(o.operands, name)
			continue
		case strings.HasPrefix(name, "--") && strings.Contains(name, "="):
			name, value, _ = strings.Cut(name, "=")
		case slices.Contains(withValue, name) && i+1 < len(args):
			i++
			value = args[i]
		}
		o.values[name] = append(o.values[name], value)
	}
	return o
}

func (o options) has(name string) bool { return o.values[name] != nil }

// value is the last value of an option, or "".
func (o options) value(name string) string {
	if values := o.values[name]; values != nil {
		return values[len(values)-1]
	}
	return ""
}

// operand returns an operand, or "" if there are too few.
func (o options) operand(i int) string {
	if i < len(o.operands) {
		return o.operands[i]
	}
	return ""
}

// names lists the options given, sorted.
func (o options) names() []string { return slices.Sorted(maps.Keys(o.values)) }

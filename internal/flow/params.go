package flow

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// placeholder takes what Android's regular expressions count as word characters, and dots.
var placeholder = regexp.MustCompile(`\$\{([\pL\pM\p{Nd}\p{Nl}\p{Pc}.]+)\}`)

// Placeholders returns the names of the variables that a text interpolates.
func Placeholders(text string) (names []string) {
	for _, match := range placeholder.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}

// Interpolate replaces each ${name} by the variable's text, in one pass.
func (v *Visit) Interpolate(text string) string {
	return v.InterpolateWith(text, func(_, value string) string { return value })
}

// InterpolateWith is Interpolate, with each value passed through wrap. That is also given the text since the last placeholder.
func (v *Visit) InterpolateWith(text string, wrap func(before, value string) string) string {
	if !strings.Contains(text, "${") {
		return text
	}
	var out strings.Builder
	done := 0
	for _, match := range placeholder.FindAllStringSubmatchIndex(text, -1) {
		before := text[done:match[0]]
		out.WriteString(before)
		out.WriteString(wrap(before, v.Get(text[match[2]:match[3]]).Text()))
		if done = match[1]; out.Len() > MaxVariableBytes {
			v.Halt(v.tooLarge("a parameter would hold more than %d MiB", MaxVariableBytes>>20))
			return ""
		}
	}
	return out.String() + text[done:]
}

// Param returns a parameter as it is written for this platform, or null.
func (v *Visit) Param(name string) Value {
	param := v.Type.Param(name)
	written := v.Node.Written(param)
	if param.ByPlatform(written) {
		return written.Field(string(v.machine.Platform))
	}
	return written
}

// Has reports whether the node gives a parameter.
func (v *Visit) Has(name string) bool { return !v.Param(name).IsNull() }

// Text returns a parameter, or its default, interpolated unless its description says otherwise.
func (v *Visit) Text(name string) string {
	switch param, written := v.Type.Param(name), v.Param(name); {
	case written.IsNull():
		return param.Default
	case param.Kind == VariableParam, param.Kind == FlowParam:
		return strings.TrimSpace(written.Text())
	case param.Literal:
		return written.Text()
	default:
		return v.Interpolate(written.Text())
	}
}

// Choice returns a parameter trimmed and in lower case.
func (v *Visit) Choice(name string) string { return strings.ToLower(strings.TrimSpace(v.Text(name))) }

// Number returns a parameter as a number. If it is none the default applies, and without one ok is false.
func (v *Visit) Number(name string) (n float64, ok bool) {
	if written := v.Param(name); written.Kind == BoolKind {
		return map[bool]float64{true: 1}[written.Bool], true
	}
	if n, ok := ParseNumber(v.Text(name)); ok {
		return n, true
	}
	return ParseNumber(v.Type.Param(name).Default)
}

// Int returns Number, cut toward zero, or 0.
func (v *Visit) Int(name string) int {
	const largest = 1 << 53
	if n, _ := v.Number(name); !math.IsNaN(n) {
		return int(max(-largest, min(n, largest)))
	}
	return 0
}

// Millis returns a parameter that counts milliseconds, never below zero.
func (v *Visit) Millis(name string) time.Duration {
	const longest = 365 * 24 * 60 * 60 * 1000
	return time.Duration(min(max(v.Int(name), 0), longest)) * time.Millisecond
}

// Bool returns a parameter as a boolean. If it is none the default applies.
func (v *Visit) Bool(name string) bool {
	if n, ok := v.Param(name).Number(); ok {
		return n != 0
	}
	if value, ok := ParseBool(v.Choice(name)); ok {
		return value
	}
	return v.Type.Param(name).Default == "true"
}

// ParseBool reads a word in lower case that means true or false.
func ParseBool(word string) (value, ok bool) {
	value = slices.Contains([]string{"true", "1", "yes", "on"}, word)
	return value, value || slices.Contains([]string{"false", "0", "no", "off"}, word)
}

var javaNumber = regexp.MustCompile(`^[+-]?(?:NaN|Infinity|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?[dDfF]?)$`)

// ParseNumber reads a decimal number as Java does.
func ParseNumber(text string) (n float64, ok bool) {
	if text = strings.TrimSpace(text); !javaNumber.MatchString(text) {
		return 0, false
	}
	if strings.HasSuffix(text, "NaN") {
		return math.NaN(), true
	}
	n, _ = strconv.ParseFloat(strings.TrimRight(text, "dDfF"), 64) // out of range gives an infinity, as in Java
	return n, true
}

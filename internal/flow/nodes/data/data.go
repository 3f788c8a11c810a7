// Package data holds the nodes that work on texts, numbers and times.
package data

import (
	"strings"

	"github.com/phonefleet/phonefleet/internal/flow"
)

const category = "Data and time"

// Types describes them.
var Types = []flow.Type{
	logType, setVariableType, textType, mathType, arrayType, parseJSONType, parseXMLType, base64Type, randomType, getTimeType, dateTimeType,
}

// variableOrText reads a parameter that names a set variable, or else is a text.
func variableOrText(v *flow.Visit, param string) flow.Value {
	written := v.Param(param)
	if written.IsNull() {
		return flow.String("")
	}
	if written.Kind != flow.StringKind {
		return written
	}
	text := strings.TrimSpace(written.Str)
	if named := v.Get(text); !named.IsNull() {
		return named
	}
	return flow.String(v.Interpolate(text))
}

package flow

import (
	"fmt"
	"strings"
)

// Fits reports whether a variable could hold this many bytes, and halts the run if not. It is for asking before they are made.
func (v *Visit) Fits(bytes int) bool {
	if bytes > MaxVariableBytes {
		v.Halt(v.tooLarge("the result would hold more than %d MiB", MaxVariableBytes>>20))
	}
	return bytes <= MaxVariableBytes
}

// BadChoice is the reason to report for a parameter that is none of its Choices.
func (v *Visit) BadChoice(name string) error {
	return fmt.Errorf("%s is %.40q; use one of %s", name, v.Text(name), strings.Join(v.Type.Param(name).Choices, ", "))
}

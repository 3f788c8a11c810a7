package check

import (
	"strings"
	"unicode/utf16"
)

// ReadsBack reports whether a field shows the text that was typed. Some dumpers
// print a dot or question mark for each half of an emoji, and nothing else is forgiven.
func ReadsBack(typed, shown string) bool {
	for _, standIn := range []string{"..", "??"} {
		var dumped strings.Builder
		for _, r := range typed {
			if utf16.RuneLen(r) == 2 {
				dumped.WriteString(standIn)
			} else {
				dumped.WriteRune(r)
			}
		}
		if shown == dumped.String() {
			return true
		}
	}
	return shown == typed
}

// Package statusline gets a command line's exit code over a protocol that carries none.
package statusline

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
)

const mark = "__rc="

// ErrCutShort means that an output lacks the status that ends every finished line.
var ErrCutShort = errors.New("the output stopped before the command had finished")

var (
	plainCommand = regexp.MustCompile(`^[\w./-]+(?: (?:[\w./:=,@%+-]|'[^']*'|\\')+)*$`)
	// ownWord matches the words with which a line can end its shell, or be incomplete.
	ownWord = regexp.MustCompile(`^(?:exit|exec|eval|return|break|continue|set|unset|shift|trap|export|readonly|typeset|local|source|\.|command|builtin|` +
		`time|times|if|then|elif|else|fi|for|select|while|until|do|done|case|esac|function)(?: |$)`)
	status = regexp.MustCompile(`^` + mark + `(\d{1,3})(\r*)\n`)
)

// Check refuses a line that no shell can be given.
func Check(line string) error {
	if strings.TrimSpace(line) == "" || strings.ContainsRune(line, 0) {
		return fmt.Errorf("%w: %w: a command line cannot be empty or hold a NUL character", adapters.ErrNotPerformed, adapters.ErrUnsupported)
	}
	return nil
}

// Wrap has a line print its status last. Anything but one plain command gets a
// shell of its own, so that a syntax error, an exit or a comment ends only that.
func Wrap(line string) string {
	if !plainCommand.MatchString(line) || ownWord.MatchString(line) {
		if strings.HasPrefix(line, "-") || strings.HasPrefix(line, "+") {
			line = " " + line // sh would read it as an option.
		}
		line = "sh -c '" + strings.ReplaceAll(line, "'", `'\''`) + "'"
	}
	return line + "; echo " + mark + "$?"
}

// Parse splits the output of a wrapped line.
func Parse(output []byte) (result adapters.ShellResult, finished bool) {
	at := bytes.LastIndex(output, []byte(mark))
	if at < 0 {
		return result, false
	}
	found := status.FindSubmatch(output[at:])
	if found == nil {
		return result, false
	}
	// The status shows what an old phone's terminal makes of a line feed.
	result.Stdout = strings.ReplaceAll(string(output[:at]), string(found[2])+"\n", "\n")
	result.ExitCode, _ = strconv.Atoi(string(found[1])) // It is digits.
	return result, true
}

// Package phoneread asks a phone for its notifications and messages, for flows and for triggers alike.
// It changes nothing, and an answer that it does not recognise is an error, never an empty list.
package phoneread

import (
	"context"
	"fmt"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
)

// A Query runs a command line that changes nothing.
type Query func(ctx context.Context, line string) (adapters.ShellResult, error)

// A Reply is what a command printed.
type Reply struct {
	// Text is its standard output, with plain line ends.
	Text string

	line, complaint string
}

// Ask runs a line. A command that fails is no error here, because many phones exit 0 either way: judge by the Text.
func Ask(ctx context.Context, query Query, line string) (Reply, error) {
	result, err := query(ctx, line)
	text := result.Stdout
	// Old phones answer through a terminal.
	if strings.HasSuffix(text, "\r\n") {
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	return Reply{Text: text, line: line, complaint: result.Stderr}, err
}

// Lacks is the error for a reply that does not hold what was asked for. It quotes the reply.
func (r Reply) Lacks(what string) error {
	said := "nothing"
	if words := strings.Fields(fmt.Sprintf("%.500s %.500s", r.complaint, r.Text)); len(words) > 0 {
		said = fmt.Sprintf("%.200q", strings.Join(words, " "))
	}
	return fmt.Errorf("the phone does not tell %s: `%.60s` printed %s. Read it from the screen, or use another phone", what, r.line, said)
}

// Package phoneread asks a phone for its notifications, messages and other facts, for flows and for triggers alike.
// It changes nothing, and an answer that it does not recognise is an error, never an empty list.
package phoneread

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
)

// A Query runs a command line that changes nothing.
type Query func(ctx context.Context, line string) (adapters.ShellResult, error)

// A Reply is what a command printed.
type Reply struct {
	// Text is its standard output, with plain line ends.
	Text string
	// Failed says that its exit code was not 0.
	Failed bool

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
	return Reply{Text: text, Failed: result.ExitCode != 0, line: line, complaint: result.Stderr}, err
}

// Lacks is the error for a reply that does not hold what was asked for. It quotes the reply.
func (r Reply) Lacks(what string) error {
	said := "nothing"
	if words := strings.Fields(fmt.Sprintf("%.500s %.500s", r.complaint, r.Text)); len(words) > 0 {
		said = fmt.Sprintf("%.200q", strings.Join(words, " "))
	}
	return fmt.Errorf("the phone does not tell %s: `%.60s` printed %s. Read it from the screen, or use another phone", what, r.line, said)
}

// Find runs a line, and returns the groups of a pattern's first match. what names the fact, for the error.
func Find(ctx context.Context, query Query, line string, pattern *regexp.Regexp, what string) (groups []string, err error) {
	reply, err := Ask(ctx, query, line)
	if err != nil {
		return nil, err
	}
	if found := pattern.FindStringSubmatch(reply.Text); found != nil {
		return found[1:], nil
	}
	return nil, reply.Lacks(what)
}

var secondsLine = regexp.MustCompile(`(?m)^(\d{1,12})$`)

// Now reads the phone's clock, to the second. Its records are dated by that, however wrong it is.
func Now(ctx context.Context, query Query) (time.Time, error) {
	found, err := Find(ctx, query, "date +%s", secondsLine, "the time")
	if err != nil {
		return time.Time{}, err
	}
	seconds, err := strconv.ParseInt(found[0], 10, 64)
	return time.Unix(seconds, 0), err
}

// Property reads one of the system's. One that is not set is empty.
func Property(ctx context.Context, query Query, platform adapters.Platform, name string) (string, error) {
	line := "getprop " + name
	if platform == adapters.HarmonyOS {
		line = "param get " + name
	}
	reply, err := Ask(ctx, query, line)
	value, answered := reply.Value()
	switch {
	case err != nil:
		return "", err
	case !answered:
		return "", reply.Lacks(name)
	case strings.HasPrefix(value, "Get parameter "):
		return "", nil
	}
	return strings.TrimSpace(value), nil
}

// chatter is what vendors' libraries print around any tool's answer.
var chatter = regexp.MustCompile(`(?m)^(?:WARNING: linker:.*|open: Permission denied|.*Access denied finding property.*)\n`)

// Value returns the answer of a command that prints one bare value, and whether it gave one.
func (r Reply) Value() (value string, answered bool) {
	text := chatter.ReplaceAllString(r.Text, "")
	return strings.TrimSuffix(text, "\n"), text != "" && !r.Failed
}

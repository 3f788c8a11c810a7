// Package tool runs a phone's command-line tools for nodes, and judges what they print.
package tool

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
)

// ErrMissing means that the phone lacks a tool, which therefore did nothing.
var ErrMissing = errors.New("the phone lacks the command")

var (
	missing = regexp.MustCompile(`(?m)^.*(?:sh: .*not found|Can't find service|No shell command implementation|Unknown command).*`)
	// complaint is needed because many tools exit 0 when they fail.
	complaint = regexp.MustCompile(`(?m)^(?:[Ee]rror\b|[Uu]sage:|Exception|Security exception|Killed|Aborted|Failure|java\.lang\.\w+Exception).*`)
	cause     = regexp.MustCompile(`(?m)^(?:Error: |Error Code:|java\.lang\.).*`)
)

// Run runs one tool and returns what it printed. Its errors quote that, and never the command line.
func Run(ctx context.Context, device adapters.Device, words ...string) (string, error) {
	result, err := flow.RunShell(ctx, device, flow.Command(words...))
	if err != nil {
		return "", err
	}
	output := result.Stdout + "\n" + result.Stderr
	if line := missing.FindString(output); line != "" || result.ExitCode == 127 {
		return output, fmt.Errorf("%w (%s printed %s): use a phone that has it", ErrMissing, words[0], excerpt(line, output))
	}
	if line := complaint.FindString(output); line != "" || result.ExitCode != 0 {
		return output, fmt.Errorf("%s failed with %s: check that it works by hand on this phone", words[0], excerpt(cause.FindString(output), line, output))
	}
	return output, nil
}

// excerpt quotes the first of the texts that is not blank.
func excerpt(texts ...string) string {
	for _, text := range texts {
		if text = strings.TrimSpace(text); text != "" {
			return fmt.Sprintf("%.200q", text)
		}
	}
	return "no output"
}

// Read runs a tool that changes nothing, and returns the groups of a pattern in its output.
func Read(ctx context.Context, v *flow.Visit, pattern *regexp.Regexp, words ...string) (groups []string, err error) {
	var output string
	err = v.Read(ctx, func(device adapters.Device) error {
		output, err = Run(ctx, device, words...)
		return err
	})
	// A long report may mention errors that are not its own.
	if found := pattern.FindStringSubmatch(output); found != nil {
		return found[1:], nil
	}
	if err == nil {
		err = fmt.Errorf("the phone does not report it (%s printed %s): read it from the screen instead", words[0], excerpt(output))
	}
	return nil, err
}

// An Order is a change made with a tool.
type Order struct {
	Summary string
	Words   []string
	// Fallback is run if the phone lacks Words.
	Fallback []string
	// Confirmation, if any, is what the tool prints when it works.
	Confirmation string
	// Outside is as in flow.Move.
	Outside bool
}

// Move returns the order as a move.
func (o Order) Move() *flow.Move {
	return &flow.Move{Summary: o.Summary, Outside: o.Outside, Do: func(ctx context.Context, device adapters.Device) (string, error) {
		output, err := Run(ctx, device, o.Words...)
		if errors.Is(err, ErrMissing) && o.Fallback != nil {
			output, err = Run(ctx, device, o.Fallback...)
		}
		if err == nil && !strings.Contains(output, o.Confirmation) {
			err = fmt.Errorf("%s did not confirm it, and printed %s: check that it works by hand on this phone", o.Words[0], excerpt(output))
		}
		return "", err
	}}
}

// Send carries out the order, once for a name.
func (o Order) Send(ctx context.Context, v *flow.Visit, name string) error {
	_, err := v.Act(ctx, name, func() (*flow.Move, error) { return o.Move(), nil })
	return err
}

// Start is the order that starts an Android activity.
func Start(summary, action string, args ...string) Order {
	return Order{Summary: summary, Words: slices.Concat([]string{"am", "start", "-a", action}, args), Confirmation: "Starting:"}
}

// Key is the order that presses a key, by the platform's own code.
func Key(v *flow.Visit, summary, code string) Order {
	if OnHarmony(v) {
		return Order{Summary: summary, Words: []string{"uitest", "uiInput", "keyEvent", code}, Confirmation: "No Error"}
	}
	return Order{Summary: summary, Words: []string{"input", "keyevent", code}}
}

// OnHarmony reports whether the phone runs HarmonyOS.
func OnHarmony(v *flow.Visit) bool { return v.Environment().Platform == adapters.HarmonyOS }

// Unavailable reports false, with the note of the type's standing as the reason.
func Unavailable(v *flow.Visit) error {
	return v.Report(fmt.Errorf("%s Mark the node optional, or leave it out on this platform", v.Type.On(v.Environment().Platform).Note))
}

// Unknown is the error for a parameter that is none of its choices.
func Unknown(v *flow.Visit, param string) error {
	return fmt.Errorf("%s is %.40q: give one of %s", param, v.Choice(param), strings.Join(v.Type.Param(param).Choices, ", "))
}

// PollPause is the time between two looks at something that a phone takes a moment over.
const PollPause = 250 * time.Millisecond

// Waiting reports whether less than limit has passed since the node first asked under this name.
func Waiting(v *flow.Visit, name string, limit time.Duration) bool {
	since, err := time.ParseDuration(v.Recall(name))
	if err != nil {
		since = v.Elapsed()
		v.Note(name, since.String())
	}
	return v.Elapsed()-since < limit
}

// Await has the node look again at a change that does not show yet, and in the end reports problem.
func Await(v *flow.Visit, problem error) error {
	const patience = 3 * time.Second
	if problem != nil && Waiting(v, "read-back", patience) {
		return v.Again(PollPause)
	}
	return v.Report(problem)
}

// Package tool holds what several categories of nodes share. Above all it runs a phone's command-line tools, and judges what they print.
package tool

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
)

// errMissing means that the phone lacks a tool, which therefore did nothing.
var errMissing = errors.New("the phone lacks the command")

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
		return output, fmt.Errorf("%w (%s printed %s): use a phone that has it", errMissing, words[0], excerpt(line, output))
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

// MediaPlaying matches a player of media or of a game's sound in `dumpsys audio`.
var MediaPlaying = regexp.MustCompile(`(?m)^\s*(?:AudioPlaybackConfiguration|ID:).*\bstate:started\b.*\busage=(?:USAGE_(?:MEDIA|GAME|UNKNOWN)|0|1|14)\b`)

// Foreground asks which app is in front.
func Foreground(ctx context.Context, v *flow.Visit) (app adapters.App, err error) {
	err = v.Read(ctx, func(device adapters.Device) error {
		reader, ok := device.(adapters.ForegroundReader)
		if !ok {
			return errors.New("this phone does not name the app in front: check for one of its elements instead")
		}
		app, err = reader.Foreground(ctx)
		return err
	})
	return app, err
}

// ZoneName asks a phone for the name of its time zone.
func ZoneName(ctx context.Context, device adapters.Device, platform adapters.Platform) (string, error) {
	question := "getprop persist.sys.timezone"
	if platform == adapters.HarmonyOS {
		question = "param get persist.time.timezone"
	}
	answer, err := flow.RunShell(ctx, device, question)
	return strings.TrimSpace(answer.Stdout), err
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
		if errors.Is(err, errMissing) && o.Fallback != nil {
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

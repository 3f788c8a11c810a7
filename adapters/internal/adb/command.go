package adb

import (
	"regexp"
	"strings"
	"time"
)

// A Command is one simple shell command.
type Command struct {
	name program
	args []string
	// script, if any, is sent in place of name and args.
	script string
	// limit replaces the client's timeout, unless it is zero.
	limit time.Duration
	// ending, if any, is printed only by a command that ran to its end.
	ending string
}

// Forever is the limit of a command that only its context ends.
const Forever = 100 * 365 * 24 * time.Hour

// A program is the fixed words of a command, such as "input tap". The type is
// unexported so that only a constant, never a string variable, can be one.
type program string

// Cmd builds a command. Its name appears in traces and errors; its args are
// quoted, and appear in neither.
func Cmd(name program, args ...string) Command {
	return Command{name: name, args: args}
}

// Script is a whole command line, which appears in no trace or error.
func Script(line string) Command { return Command{name: "script", script: line} }

// Within returns the command with a time limit of its own.
func (c Command) Within(limit time.Duration) Command {
	c.limit = limit
	return c
}

// EndingWith names output that proves the command finished, which spares asking whether the phone is still there.
func (c Command) EndingWith(ending string) Command {
	c.ending = ending
	return c
}

// Name returns the command's fixed words.
func (c Command) Name() string { return string(c.name) }

var bareWord = regexp.MustCompile(`^[\w./-]+$`)

// Line returns the text for the phone's shell.
func (c Command) Line() string {
	if c.script != "" {
		return c.script
	}
	words := []string{c.Name()}
	for _, arg := range c.args {
		if !bareWord.MatchString(arg) {
			arg = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		words = append(words, arg)
	}
	return strings.Join(words, " ")
}

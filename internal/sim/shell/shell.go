// Package shell runs a phone's command lines in memory.
//
// mvdan.cc/sh parses them and expands their words. Its interpreter is not used,
// because it reaches the host for pipes, process substitution and file tests
// whatever handlers it is given. Nothing here starts a process or opens a file.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"strconv"
	"sync/atomic"
)

const (
	name         = "/system/bin/sh"
	maxSteps     = 100_000
	maxDepth     = 32
	maxValueSize = 1 << 20
	maxFields    = 100_000
)

// Status is a command's exit status, as an error. Zero is reported as nil.
type Status uint8

func (s Status) Error() string { return "exit status " + strconv.Itoa(int(s)) }

// Program is a command. A Status ends it as usual; any other error ends the
// whole command line at once, with no status, as if the connection broke.
type Program func(ctx context.Context, p *Process) error

// Streams connect a command line to whoever sent it.
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Terminal is where /dev/tty leads. Nil means that there is no terminal.
	Terminal io.Writer
}

// Process is one run of a Program.
type Process struct {
	Streams
	// Args excludes the program's name.
	Args  []string
	Files *Files
	PID   int
}

// Arg returns an argument, or "" if there are too few.
func (p *Process) Arg(i int) string {
	if i < len(p.Args) {
		return p.Args[i]
	}
	return ""
}

// Pairs returns the key and value that follow each use of a flag.
func (p *Process) Pairs(flag string) map[string]string {
	pairs := map[string]string{}
	for i := 0; i+2 < len(p.Args); i++ {
		if p.Args[i] == flag {
			pairs[p.Args[i+1]] = p.Args[i+2]
			i += 2
		}
	}
	return pairs
}

// Printf writes to standard output. As on a phone, a reader that has gone away
// is not the program's concern.
func (p *Process) Printf(format string, args ...any) { _, _ = fmt.Fprintf(p.Stdout, format, args...) }

// Fail writes a line to standard error and returns the status to exit with.
func (p *Process) Fail(status Status, format string, args ...any) error {
	_, _ = fmt.Fprintf(p.Stderr, format+"\n", args...)
	return status.orNil()
}

// NotFound fails as the shell does for a program that is not there.
func (p *Process) NotFound(program string) error {
	return p.Fail(127, "%s: %s: inaccessible or not found", name, program)
}

func (s Status) orNil() error {
	if s == 0 {
		return nil
	}
	return s
}

// Shell is a set of programs and the files that they share.
type Shell struct {
	files    *Files
	programs map[string]Program
	table    processTable
}

// New returns a shell with the common utilities and a platform's own programs.
func New(files *Files, programs map[string]Program) *Shell {
	s := &Shell{files: files, programs: utilities()}
	s.programs["kill"] = s.kill
	maps.Copy(s.programs, programs)
	return s
}

// Run runs a command line and its background jobs to their end. An error means
// that it was cut off and has no status.
func (s *Shell) Run(ctx context.Context, line string, streams Streams) (Status, error) {
	r := &runner{shell: s, vars: variables{"PATH": "/system/bin", "HOME": "/", "TMPDIR": "/data/local/tmp"}, steps: new(atomic.Int64)}
	err := r.newShell(ctx, line, streams.serialized())
	if status, ok := errors.AsType[Status](err); ok {
		return status, nil
	}
	return 0, err
}

package shell

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// FirstPID leaves the numbers below it to a phone's apps and services.
	FirstPID = 20_000
	maxJobs  = 64
)

// Signal is the context.Cause of a program that was signalled. Unless the
// program returns a status of its own, it exits with 128 plus the signal.
type Signal uint8

// The signals that have names.
const (
	SignalHangUp    Signal = 1
	SignalInterrupt Signal = 2
	SignalQuit      Signal = 3
	SignalKill      Signal = 9
	SignalTerminate Signal = 15
)

func (s Signal) Error() string { return "signal " + strconv.Itoa(int(s)) }

// ParseSignal reads a signal's number, or its name with or without SIG.
func ParseSignal(text string) (Signal, bool) {
	if number, err := strconv.ParseUint(text, 10, 6); err == nil {
		return Signal(number), true
	}
	signal, ok := map[string]Signal{
		"HUP": SignalHangUp, "INT": SignalInterrupt, "QUIT": SignalQuit, "KILL": SignalKill, "TERM": SignalTerminate,
	}[strings.TrimPrefix(text, "SIG")]
	return signal, ok
}

// Running is a process that has not ended.
type Running struct {
	PID int
	// CommandLine starts with the program's name.
	CommandLine []string
	signal      context.CancelCauseFunc
}

type processTable struct {
	mu      sync.Mutex
	started int
	running map[int]Running
}

// start lists a process. The caller must call run, which takes it off the list again.
func (t *processTable) start(parent context.Context, commandLine []string) (pid int, run func(func(context.Context) error) error) {
	ctx, signal := context.WithCancelCause(parent)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.running == nil {
		t.running = make(map[int]Running)
	}
	pid = FirstPID + t.started
	t.started++
	t.running[pid] = Running{PID: pid, CommandLine: commandLine, signal: signal}
	return pid, func(body func(context.Context) error) error {
		defer signal(nil)
		err := body(ctx)
		t.mu.Lock()
		delete(t.running, pid)
		t.mu.Unlock()
		if got := Signal(0); errors.Is(err, context.Canceled) && parent.Err() == nil && errors.As(context.Cause(ctx), &got) {
			return Status(128 + got)
		}
		return err
	}
}

func (t *processTable) rename(pid int, commandLine []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if process, ok := t.running[pid]; ok {
		process.CommandLine = commandLine
		t.running[pid] = process
	}
}

// Running lists the processes of every command line, oldest first.
func (s *Shell) Running() []Running {
	s.table.mu.Lock()
	defer s.table.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.table.running), func(a, b Running) int { return a.PID - b.PID })
}

// Signal ends a process and those that it started, and reports whether there
// was one. Signal 0 only asks.
func (s *Shell) Signal(pid int, signal Signal) bool {
	s.table.mu.Lock()
	defer s.table.mu.Unlock()
	process, ok := s.table.running[pid]
	if ok && signal != 0 {
		process.signal(signal)
	}
	return ok
}

func (s *Shell) kill(_ context.Context, p *Process) error {
	named, pids := "TERM", p.Args
	if p.Arg(0) == "-s" && len(pids) > 1 {
		named, pids = pids[1], pids[2:]
	} else if strings.HasPrefix(p.Arg(0), "-") {
		named, pids = pids[0][1:], pids[1:]
	}
	signal, ok := ParseSignal(named)
	if !ok || len(pids) == 0 {
		return p.Fail(1, "usage: kill [-s signame | -signum | -signame] { job | pid | pgrp } ...")
	}
	var result error
	for _, operand := range pids {
		if pid, _ := strconv.Atoi(operand); !s.Signal(pid, signal) {
			result = p.Fail(1, "%s: kill: %s: No such process", name, operand)
		}
	}
	return result
}

// job is a statement that runs in the background. Its result is set once done is closed.
type job struct {
	pid    int
	done   chan struct{}
	result error
}

func (r *runner) startJob(ctx context.Context, stmt syntax.Stmt, s Streams) {
	stmt.Background, s.Stdin = false, strings.NewReader("")
	pid, run := r.shell.table.start(ctx, []string{"sh"})
	j, forked := &job{pid: pid, done: make(chan struct{})}, r.fork()
	forked.self, forked.only = pid, stmt.Cmd
	r.jobs, r.vars["!"] = append(r.jobs, j), strconv.Itoa(pid)
	go func() {
		defer close(j.done)
		j.result = run(func(ctx context.Context) error {
			return forked.subshell(func(sub *runner) error { return sub.statement(ctx, &stmt, s) })
		})
	}()
}

// awaitJobs returns an error only if a job was cut off.
func (r *runner) awaitJobs() (cut error) {
	for _, j := range r.jobs {
		if <-j.done; j.result != nil && !errors.As(j.result, new(Status)) {
			cut = j.result
		}
	}
	r.jobs = nil
	return cut
}

func (r *runner) wait(ctx context.Context, pids []string) error {
	if len(pids) == 0 {
		return r.awaitJobs()
	}
	var result error
	for _, pid := range pids {
		result = Status(127)
		if i := slices.IndexFunc(r.jobs, func(j *job) bool { return strconv.Itoa(j.pid) == pid }); i >= 0 {
			<-r.jobs[i].done
			result = r.jobs[i].result
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return result
}

// serialized lets jobs share the streams.
func (s Streams) serialized() Streams {
	mu := new(sync.Mutex)
	s.Stdout, s.Stderr = lockedWriter{mu, s.Stdout}, lockedWriter{mu, s.Stderr}
	if s.Terminal != nil {
		s.Terminal = lockedWriter{mu, s.Terminal}
	}
	return s
}

type lockedWriter struct {
	mu *sync.Mutex
	to io.Writer
}

func (w lockedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(p)
}

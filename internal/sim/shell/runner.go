package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"
)

// exit unwinds to the nearest subshell.
type exit struct{ status Status }

func (e exit) Error() string { return "exit" }

// runner is the state of one shell or subshell. Its methods return nil or a
// Status when the next command may run, and any other error when it may not.
type runner struct {
	shell *Shell
	vars  variables
	last  Status
	depth int
	steps *atomic.Int64
	// pid is $$, and self the process that exec would replace: a job has its own.
	pid, self int
	jobs      []*job
	// only is the process's sole command, which takes the process over as exec does.
	only syntax.Command
}

// settle notes a command's status, and returns err only if it stops the shell.
func (r *runner) settle(err error) error {
	r.last = 0
	if err == nil || errors.As(err, &r.last) {
		return nil
	}
	return err
}

func fatal(s Streams, format string, args ...any) error {
	_, _ = fmt.Fprintf(s.Stderr, name+": "+format+"\n", args...)
	return exit{1}
}

func (r *runner) fork() *runner {
	sub := *r
	sub.vars, sub.jobs = maps.Clone(r.vars), nil
	sub.depth++
	return &sub
}

// subshell outlasts its jobs, as a connection outlasts whatever holds its output open.
func (r *runner) subshell(run func(*runner) error) error {
	sub := r.fork()
	err := run(sub)
	if cut := sub.awaitJobs(); cut != nil {
		return cut
	}
	if exited, ok := errors.AsType[exit](err); ok {
		return exited.status.orNil()
	}
	return err
}

// newShell runs text in a shell process of its own.
func (r *runner) newShell(ctx context.Context, text string, s Streams) error {
	pid, run := r.shell.table.start(ctx, []string{"sh", "-c", text})
	return run(func(ctx context.Context) error {
		return r.subshell(func(sub *runner) error {
			sub.pid, sub.self = pid, pid
			return sub.script(ctx, text, s)
		})
	})
}

func (r *runner) script(ctx context.Context, text string, s Streams) error {
	file, err := syntax.NewParser(syntax.Variant(syntax.LangMirBSDKorn)).Parse(strings.NewReader(text), "")
	if err != nil {
		return fatal(s, "syntax error: %v", err)
	}
	if len(file.Stmts) == 1 {
		r.only = file.Stmts[0].Cmd
	}
	return r.list(ctx, file.Stmts, s)
}

func (r *runner) list(ctx context.Context, stmts []*syntax.Stmt, s Streams) error {
	if len(stmts) == 0 {
		return nil
	}
	for _, stmt := range stmts {
		if err := r.settle(r.statement(ctx, stmt, s)); err != nil {
			return err
		}
	}
	return r.last.orNil()
}

func (r *runner) statement(ctx context.Context, stmt *syntax.Stmt, s Streams) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if r.steps.Add(1) > maxSteps || r.depth > maxDepth || len(r.jobs) > maxJobs {
		return fatal(s, "too many commands for a simulated phone")
	}
	if stmt.Background {
		r.startJob(ctx, *stmt, s)
		return nil
	}
	err := r.redirected(ctx, stmt.Redirs, s, func(s Streams) error { return r.command(ctx, stmt.Cmd, s) })
	if !stmt.Negated {
		return err
	}
	if err := r.settle(err); err != nil || r.last != 0 {
		return err
	}
	return Status(1)
}

func (r *runner) command(ctx context.Context, cmd syntax.Command, s Streams) error {
	switch cmd := cmd.(type) {
	case nil:
		return nil
	case *syntax.CallExpr:
		return r.call(ctx, cmd, s)
	case *syntax.BinaryCmd:
		return r.binary(ctx, cmd, s)
	case *syntax.Block:
		return r.list(ctx, cmd.Stmts, s)
	case *syntax.Subshell:
		return r.subshell(func(sub *runner) error { return sub.list(ctx, cmd.Stmts, s) })
	case *syntax.IfClause:
		return r.ifClause(ctx, cmd, s)
	case *syntax.WhileClause:
		return r.whileClause(ctx, cmd, s)
	case *syntax.ForClause:
		return r.forClause(ctx, cmd, s)
	case *syntax.CaseClause:
		return r.caseClause(ctx, cmd, s)
	case *syntax.DeclClause:
		return r.assign(ctx, cmd.Args, s)
	default:
		return fatal(s, "this syntax is not simulated")
	}
}

func (r *runner) binary(ctx context.Context, cmd *syntax.BinaryCmd, s Streams) error {
	if cmd.Op == syntax.AndStmt || cmd.Op == syntax.OrStmt {
		if err := r.settle(r.statement(ctx, cmd.X, s)); err != nil {
			return err
		}
		if (r.last == 0) != (cmd.Op == syntax.AndStmt) {
			return r.last.orNil()
		}
		return r.statement(ctx, cmd.Y, s)
	}
	// The two sides of a pipe take turns, so that no goroutine is needed.
	var pipe boundedBuffer
	left, right := s, s
	left.Stdout, right.Stdin = &pipe, &pipe
	if err := r.settle(r.subshell(func(sub *runner) error { return sub.statement(ctx, cmd.X, left) })); err != nil {
		return err
	}
	return r.subshell(func(sub *runner) error { return sub.statement(ctx, cmd.Y, right) })
}

func (r *runner) ifClause(ctx context.Context, clause *syntax.IfClause, s Streams) error {
	for ; clause != nil; clause = clause.Else {
		if err := r.settle(r.list(ctx, clause.Cond, s)); err != nil {
			return err
		}
		if r.last == 0 {
			return r.list(ctx, clause.Then, s)
		}
	}
	return nil
}

func (r *runner) whileClause(ctx context.Context, clause *syntax.WhileClause, s Streams) error {
	if len(clause.Cond) == 0 {
		return fatal(s, "syntax error: a loop needs a condition")
	}
	for {
		if err := r.settle(r.list(ctx, clause.Cond, s)); err != nil || (r.last == 0) == clause.Until {
			return err
		}
		if err := r.settle(r.list(ctx, clause.Do, s)); err != nil {
			return err
		}
	}
}

func (r *runner) forClause(ctx context.Context, clause *syntax.ForClause, s Streams) error {
	loop, ok := clause.Loop.(*syntax.WordIter)
	if !ok {
		return fatal(s, "this syntax is not simulated")
	}
	items, err := r.fields(ctx, loop.Items, s)
	if err != nil {
		return err
	}
	for _, item := range items {
		r.vars[loop.Name.Value] = item
		if err := r.settle(r.list(ctx, clause.Do, s)); err != nil {
			return err
		}
	}
	return r.last.orNil()
}

func (r *runner) caseClause(ctx context.Context, clause *syntax.CaseClause, s Streams) error {
	e := r.expansion(ctx, s)
	subject, err := expand.Literal(&e.config, clause.Word)
	if err != nil {
		return e.failure(err, s)
	}
	for _, item := range clause.Items {
		for _, word := range item.Patterns {
			glob, err := expand.Pattern(&e.config, word)
			if err != nil {
				return e.failure(err, s)
			}
			// A malformed pattern matches nothing.
			if expression, err := pattern.Regexp(glob, pattern.EntireString); err == nil {
				if matched, _ := regexp.MatchString(expression, subject); matched {
					return r.list(ctx, item.Stmts, s)
				}
			}
		}
	}
	return nil
}

func (r *runner) call(ctx context.Context, call *syntax.CallExpr, s Streams) error {
	args, err := r.fields(ctx, call.Args, s)
	if err != nil {
		return err
	}
	if len(args) == 0 {
		return r.assign(ctx, call.Assigns, s)
	}
	// No program reads its environment, but the values may have side effects.
	if len(call.Assigns) > 0 {
		if err := r.subshell(func(sub *runner) error { return sub.settle(sub.assign(ctx, call.Assigns, s)) }); err != nil {
			return err
		}
	}
	return r.execute(ctx, args, s, r.only == call)
}

// execute runs a builtin or a program. With replace, the program takes over the shell's process.
func (r *runner) execute(ctx context.Context, args []string, s Streams, replace bool) error {
	p := &Process{Streams: s, Args: args[1:], Files: r.shell.files}
	command := strings.TrimPrefix(args[0], "/system/bin/")
	switch {
	case command == "exit":
		if code, err := strconv.Atoi(p.Arg(0)); err == nil {
			return exit{Status(code & 0xff)}
		}
		return exit{r.last}
	case command == "exec" && len(p.Args) > 0:
		if err := r.settle(r.execute(ctx, p.Args, s, true)); err != nil {
			return err
		}
		return exit{r.last}
	case command == "sh" && p.Arg(0) == "-c":
		return r.newShell(ctx, p.Arg(1), s)
	case command == "wait":
		return r.wait(ctx, p.Args)
	case command == "read":
		return r.read(ctx, p)
	}
	program, ok := r.shell.programs[command]
	if !ok {
		return p.NotFound(args[0])
	}
	commandLine := append([]string{command}, p.Args...)
	if replace {
		p.PID = r.self
		r.shell.table.rename(r.self, commandLine)
		return program(ctx, p)
	}
	pid, run := r.shell.table.start(ctx, commandLine)
	p.PID = pid
	return run(func(ctx context.Context) error { return program(ctx, p) })
}

// read takes one byte at a time, so that the rest is left for the next command.
func (r *runner) read(ctx context.Context, p *Process) error {
	var line []byte
	var result error
	for next := make([]byte, 1); len(line) < maxValueSize; line = append(line, next[0]) {
		if _, err := io.ReadFull(p.Stdin, next); err != nil {
			result = cmp.Or[error](ctx.Err(), Status(1))
		}
		if result != nil || next[0] == '\n' {
			break
		}
	}
	_, names := splitFlags(p.Args)
	if len(names) == 0 {
		names = []string{"REPLY"}
	}
	fields := expand.ReadFields(&expand.Config{Env: environ{r}}, string(line), len(names), true)
	for i, variable := range names {
		r.vars[variable] = ""
		if i < len(fields) {
			r.vars[variable] = fields[i]
		}
	}
	return result
}

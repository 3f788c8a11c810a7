package shell

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"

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
	steps *int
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

func (r *runner) subshell(run func(*runner) error) error {
	sub := *r
	sub.vars = maps.Clone(r.vars)
	sub.depth++
	err := run(&sub)
	if exited := (exit{}); errors.As(err, &exited) {
		return exited.status.orNil()
	}
	return err
}

func (r *runner) script(ctx context.Context, text string, s Streams) error {
	file, err := syntax.NewParser(syntax.Variant(syntax.LangMirBSDKorn)).Parse(strings.NewReader(text), "")
	if err != nil {
		return fatal(s, "syntax error: %v", err)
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

// statement runs a background command in the foreground, to its end.
func (r *runner) statement(ctx context.Context, stmt *syntax.Stmt, s Streams) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if *r.steps++; *r.steps > maxSteps || r.depth > maxDepth {
		return fatal(s, "too many commands for a simulated phone")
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

func (r *runner) call(ctx context.Context, call *syntax.CallExpr, s Streams) error {
	args, err := r.fields(ctx, call.Args, s)
	if err != nil {
		return err
	}
	if len(args) == 0 {
		return r.assign(ctx, call.Assigns, s)
	}
	// No program reads its environment, but the values may have side effects.
	if err := r.subshell(func(sub *runner) error { return sub.settle(sub.assign(ctx, call.Assigns, s)) }); err != nil {
		return err
	}
	return r.execute(ctx, args, s)
}

func (r *runner) execute(ctx context.Context, args []string, s Streams) error {
	p := &Process{Streams: s, Args: args[1:], Files: r.shell.files}
	command := strings.TrimPrefix(args[0], "/system/bin/")
	switch {
	case command == "exit":
		if code, err := strconv.Atoi(p.Arg(0)); err == nil {
			return exit{Status(code & 0xff)}
		}
		return exit{r.last}
	case command == "exec" && len(p.Args) > 0:
		if err := r.settle(r.execute(ctx, p.Args, s)); err != nil {
			return err
		}
		return exit{r.last}
	case command == "sh" && p.Arg(0) == "-c":
		return r.subshell(func(sub *runner) error { return sub.script(ctx, p.Arg(1), s) })
	}
	program, ok := r.shell.programs[command]
	if !ok {
		return p.Fail(127, "%s: %s: inaccessible or not found", name, args[0])
	}
	return program(ctx, p)
}

package shell

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// maxBraces bounds brace expansion, whose output is exponential in its input.
const maxBraces = 8

var errTooLarge = errors.New("expansion too large")

type variables map[string]string

// environ shows a runner's variables to the expander.
type environ struct{ *runner }

func (e environ) Get(key string) expand.Variable {
	value, set := e.vars[key]
	if user, ok := strings.CutPrefix(key, "HOME "); ok {
		// Left unset, ~user would be looked up among the host's users.
		value, set = "~"+user, true
	}
	switch key {
	case "?":
		value, set = strconv.Itoa(int(e.last)), true
	case "$":
		value, set = strconv.Itoa(e.pid), true
	}
	if !set {
		return expand.Variable{}
	}
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

func (e environ) Each(yield func(string, expand.Variable) bool) {
	for key := range e.vars {
		if !yield(key, e.Get(key)) {
			return
		}
	}
}

func (e environ) Set(key string, value expand.Variable) error {
	if len(value.Str) > maxValueSize {
		return errTooLarge
	}
	e.vars[key] = value.Str
	return nil
}

// expansion is the expanding of one command's words.
type expansion struct {
	config expand.Config
	// status is that of the last command substitution.
	status Status
	// cut is set when a command substitution was cut off.
	cut error
}

func (r *runner) expansion(ctx context.Context, s Streams) *expansion {
	e := &expansion{}
	e.config = expand.Config{
		Env:       environ{r},
		ReadDir2:  r.readDir,
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return "", errors.New("no process substitution") },
		CmdSubst: func(w io.Writer, subst *syntax.CmdSubst) error {
			var out boundedBuffer
			inner := s
			inner.Stdout = &out
			e.status = 0
			err := r.subshell(func(sub *runner) error { return sub.list(ctx, subst.Stmts, inner) })
			if err != nil && !errors.As(err, &e.status) {
				e.cut = err
				return err
			}
			_, err = w.Write(out.data)
			return err
		},
	}
	return e
}

func (e *expansion) failure(err error, s Streams) error {
	if e.cut != nil {
		return e.cut
	}
	return fatal(s, "%v", err)
}

func (r *runner) readDir(dir string) ([]fs.DirEntry, error) {
	files, err := r.shell.files.List(absolute(dir))
	if errors.Is(err, errNotFound) {
		return nil, fs.ErrNotExist
	}
	entries := make([]fs.DirEntry, len(files))
	for i, file := range files {
		entries[i] = fs.FileInfoToDirEntry(file)
	}
	return entries, err
}

func (r *runner) fields(ctx context.Context, words []*syntax.Word, s Streams) ([]string, error) {
	e := r.expansion(ctx, s)
	for _, word := range words {
		if hasCostlyBraces(word) {
			return nil, e.failure(errTooLarge, s)
		}
	}
	var fields []string
	for field, err := range expand.FieldsSeq(&e.config, words...) {
		if len(fields) == maxFields {
			err = errTooLarge
		}
		if err != nil {
			return nil, e.failure(err, s)
		}
		fields = append(fields, field)
	}
	return fields, nil
}

// hasCostlyBraces finds ranges, which a phone's shell lacks, and long products.
func hasCostlyBraces(word *syntax.Word) bool {
	var unquoted strings.Builder
	for _, part := range word.Parts {
		if literal, ok := part.(*syntax.Lit); ok {
			unquoted.WriteString(literal.Value)
		}
	}
	_, braced, found := strings.Cut(unquoted.String(), "{")
	return found && (strings.Contains(braced, "..") || strings.Count(braced, "{")+strings.Count(braced, ",") > 2*maxBraces)
}

func (r *runner) assign(ctx context.Context, assigns []*syntax.Assign, s Streams) error {
	e := r.expansion(ctx, s)
	for _, assign := range assigns {
		if assign.Naked {
			continue
		}
		value, err := expand.Literal(&e.config, assign.Value)
		if assign.Append {
			value = r.vars[assign.Name.Value] + value
		}
		if err == nil {
			err = environ{r}.Set(assign.Name.Value, expand.Variable{Str: value})
		}
		if err != nil {
			return e.failure(err, s)
		}
	}
	return e.status.orNil()
}

package shell

import (
	"bytes"
	"context"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

//nolint:staticcheck // Printed verbatim, as a phone words it.
var errNoTerminal = errors.New("No such device or address")

// boundedBuffer is a pipe that holds at most MaxFileSize bytes.
type boundedBuffer struct {
	mu   sync.Mutex
	data []byte
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.data)+len(p) > MaxFileSize {
		return 0, ErrNoSpace
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

func (b *boundedBuffer) Read(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.data) == 0 {
		return 0, io.EOF
	}
	n := copy(p, b.data)
	b.data = b.data[n:]
	return n, nil
}

// fileWriter stores the file after every write. Appending leaves the bytes
// that readers already hold untouched.
type fileWriter struct {
	files  *Files
	name   string
	mu     sync.Mutex
	buffer boundedBuffer
}

func (w *fileWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, err := w.buffer.Write(p); err != nil {
		return 0, err
	}
	if err := w.files.Write(w.name, w.buffer.data, time.Now()); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Create opens an empty file, or one of the devices in /dev, for writing.
func (p *Process) Create(file string) (io.Writer, error) { return p.openWriter(file, nil) }

func (p *Process) openWriter(file string, start []byte) (io.Writer, error) {
	switch absolute(file) {
	case "/dev/null":
		return io.Discard, nil
	case "/dev/stdout":
		return p.Stdout, nil
	case "/dev/stderr":
		return p.Stderr, nil
	case "/dev/tty":
		if p.Terminal == nil {
			return nil, errNoTerminal
		}
		return p.Terminal, nil
	}
	w := &fileWriter{files: p.Files, name: file}
	_, err := w.Write(start)
	return w, err
}

func (p *Process) openReader(file string) (io.Reader, error) {
	switch file {
	case "-":
		return p.Stdin, nil
	case "/dev/null":
		return strings.NewReader(""), nil
	}
	data, err := p.Files.Read(file)
	return bytes.NewReader(data), err
}

func (r *runner) redirected(ctx context.Context, redirects []*syntax.Redirect, s Streams, run func(Streams) error) error {
	p := &Process{Streams: s, Files: r.shell.files}
	for _, redirect := range redirects {
		e := r.expansion(ctx, s)
		target, err := expand.Literal(&e.config, unescaped(redirect.Word))
		if redirect.Op == syntax.Hdoc {
			target, err = expand.Document(&e.config, redirect.Hdoc)
		}
		if err != nil {
			return e.failure(err, s)
		}
		if err := p.redirect(redirect, target); err != nil {
			return err
		}
	}
	return run(p.Streams)
}

func (p *Process) redirect(redirect *syntax.Redirect, target string) error {
	switch redirect.Op {
	case syntax.Hdoc:
		p.Stdin = strings.NewReader(target)
	case syntax.WordHdoc:
		p.Stdin = strings.NewReader(target + "\n")
	case syntax.RdrIn:
		reader, err := p.openReader(target)
		if err != nil {
			return p.Fail(1, "%s: can't open %s: %v", name, target, err)
		}
		p.Stdin = reader
	case syntax.DplOut:
		writer, ok := map[string]io.Writer{"1": p.Stdout, "2": p.Stderr, "-": io.Discard}[target]
		if !ok {
			return p.Fail(1, "%s: >&%s : bad file descriptor", name, target)
		}
		p.connect(redirect, writer)
	case syntax.RdrOut, syntax.AppOut, syntax.RdrAll:
		var start []byte
		if redirect.Op == syntax.AppOut {
			start, _ = p.Files.Read(target) // A missing file is created.
		}
		writer, err := p.openWriter(target, slices.Clip(start))
		if err != nil {
			return p.Fail(1, "%s: can't create %s: %v", name, target, err)
		}
		p.connect(redirect, writer)
	default:
		return fatal(p.Streams, "%s is not simulated", redirect.Op)
	}
	return nil
}

func (p *Process) connect(redirect *syntax.Redirect, w io.Writer) {
	switch {
	case redirect.Op == syntax.RdrAll:
		p.Stdout, p.Stderr = w, w
	case redirect.N == nil || redirect.N.Value == "1":
		p.Stdout = w
	case redirect.N.Value == "2":
		p.Stderr = w
	}
}

var escape = regexp.MustCompile(`(?s)\\(.)`)

// unescaped takes the backslashes out of a word's bare parts, which expand.Literal leaves in.
func unescaped(word *syntax.Word) *syntax.Word {
	parts := slices.Clone(word.Parts)
	for i, part := range parts {
		if bare, ok := part.(*syntax.Lit); ok && strings.Contains(bare.Value, `\`) {
			parts[i] = &syntax.SglQuoted{Value: escape.ReplaceAllString(bare.Value, "$1")}
		}
	}
	return &syntax.Word{Parts: parts}
}

// CRLFWriter turns LF into CRLF, as a terminal does.
type CRLFWriter struct{ To io.Writer }

func (w CRLFWriter) Write(p []byte) (int, error) {
	if _, err := w.To.Write(bytes.ReplaceAll(p, []byte("\n"), []byte("\r\n"))); err != nil {
		return 0, err
	}
	return len(p), nil
}

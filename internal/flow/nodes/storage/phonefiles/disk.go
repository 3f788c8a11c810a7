// Package phonefiles reaches the files in a phone's shared storage, and no others.
package phonefiles

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
)

// MaxEntries bounds a listing.
const MaxEntries = 20_000

const (
	notFound = 127
	// batchBytes keeps a command line within what the oldest adb and hdc carry.
	batchBytes = 2500
)

// A Disk is one phone's storage, for the length of one operation.
type Disk struct {
	Device   adapters.Device
	Platform adapters.Platform

	changed bool
}

// Kind says what lies at a path.
type Kind int

// The kinds of Entry.
const (
	Absent Kind = iota
	File
	Directory
	Other
)

// An Entry is a path that passed the rules.
type Entry struct {
	Path     string // as the flow named it
	Kind     Kind
	Size     int64
	Modified int64 // in seconds

	resolved string
}

// Same reports whether two entries are one file. Shared storage ignores letter case.
func (e Entry) Same(other Entry) bool { return strings.EqualFold(e.resolved, other.resolved) }

// Within reports whether an entry is dir or lies below it, once links are followed.
func (e Entry) Within(dir Entry) bool { return strings.HasPrefix(e.resolved+"/", dir.resolved+"/") }

// A refusal is a command that ran and failed.
type refusal struct {
	command, output string
	status          int
}

func (r *refusal) Error() string {
	if r.status == notFound {
		return fmt.Sprintf("the phone lacks the command %s: use a phone that has it", r.command)
	}
	return fmt.Sprintf("%s failed on the phone with %.300q: check the path and the free space", r.command, r.output)
}

// run judges by the exit code alone, since the output may be files' names, which can say anything.
func (d *Disk) run(ctx context.Context, words ...string) (string, error) {
	result, err := flow.RunShell(ctx, d.Device, flow.Command(words...))
	if err == nil && result.ExitCode != 0 {
		err = &refusal{words[0], strings.TrimSpace(result.Stdout + result.Stderr), result.ExitCode}
	}
	return result.Stdout, err
}

var statLine = regexp.MustCompile(`(?m)^(\d+) (-?\d+) ([a-zA-Z ]+)$`)

func (d *Disk) stat(ctx context.Context, names ...string) (entries []Entry, err error) {
	output, err := d.run(ctx, append([]string{"stat", "-c", "%s %Y %F"}, names...)...)
	if err != nil {
		return nil, err
	}
	lines := statLine.FindAllStringSubmatch(output, -1)
	if len(lines) != len(names) {
		return nil, &refusal{command: "stat", output: output}
	}
	for i, line := range lines {
		entry := Entry{Kind: Other, resolved: names[i]}
		entry.Size, _ = strconv.ParseInt(line[1], 10, 64) // both are digits
		entry.Modified, _ = strconv.ParseInt(line[2], 10, 64)
		if line[3] == "directory" {
			entry.Kind = Directory
		} else if strings.HasPrefix(line[3], "regular") {
			entry.Kind = File
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// List returns a directory's entries by name. A link is of the kind Other.
func (d *Disk) List(ctx context.Context, dir Entry) (entries []Entry, err error) {
	if dir.Kind != Directory {
		return nil, fmt.Errorf("the phone has no directory %s: check the path", dir.Path)
	}
	output, err := d.run(ctx, "ls", "-1A", dir.resolved+"/")
	if err != nil {
		return nil, err
	}
	names := strings.FieldsFunc(output, func(r rune) bool { return r == '\n' })
	names = slices.DeleteFunc(names, func(name string) bool { return name == "." || name == ".." || strings.Contains(name, "/") })
	if slices.Sort(names); len(names) > MaxEntries {
		return nil, fmt.Errorf("%s holds more than %d entries: name a smaller directory", dir.Path, MaxEntries)
	}
	var batch []string
	bytes := 0
	for i, name := range names {
		batch, bytes = append(batch, path.Join(dir.resolved, name)), bytes+len(dir.resolved)+len(name)+4
		if bytes < batchBytes && i < len(names)-1 {
			continue
		}
		found, err := d.stat(ctx, batch...)
		if err != nil {
			return nil, err
		}
		entries, batch, bytes = append(entries, found...), nil, 0
	}
	for i, name := range names {
		entries[i].Path = path.Join(dir.Path, name)
	}
	return entries, nil
}

// Walk returns the files and directories below dir, without links and without what the rules forbid.
func (d *Disk) Walk(ctx context.Context, dir Entry) ([]Entry, error) {
	all := []Entry{dir}
	for i := 0; i < len(all); i++ {
		if all[i].Kind != Directory {
			continue
		}
		entries, err := d.List(ctx, all[i])
		if err != nil {
			return nil, err
		}
		all = append(all, slices.DeleteFunc(entries, func(e Entry) bool { return e.Kind == Other || d.check(e.resolved, Read) != nil })...)
		if len(all) > MaxEntries {
			return nil, fmt.Errorf("%s holds more than %d entries: name a smaller directory", dir.Path, MaxEntries)
		}
	}
	return all[1:], nil
}

// Beside finds the file whose name is a file's own with a suffix.
func (d *Disk) Beside(ctx context.Context, file Entry, suffix string) (Entry, error) {
	return d.Find(ctx, file.resolved+suffix, Write)
}

// Pull copies a file of at most limit bytes from the phone.
func (d *Disk) Pull(ctx context.Context, file Entry, into io.Writer, limit int64) error {
	reader, ok := d.Device.(adapters.FileReader)
	if !ok {
		return errors.New("this phone cannot send files: use another")
	}
	bounded := &boundedWriter{into, limit}
	var err error
	if file.Size <= limit {
		err = reader.ReadFile(ctx, file.resolved, bounded)
	}
	if file.Size > limit || bounded.left < 0 {
		return fmt.Errorf("%s is larger than the %d MiB that this node takes: use a smaller file", file.Path, limit>>20)
	}
	return err
}

// boundedWriter is for a file that grows while it is read.
type boundedWriter struct {
	io.Writer
	left int64
}

func (w *boundedWriter) Write(data []byte) (int, error) {
	if w.left -= int64(len(data)); w.left < 0 {
		return 0, io.ErrShortWrite
	}
	return w.Writer.Write(data)
}

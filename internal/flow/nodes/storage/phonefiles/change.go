package phonefiles

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
)

// changeTimeout leaves time to copy or delete gigabytes.
const changeTimeout = 10 * time.Minute

// Account words the error of a whole operation for flow.Move: an operation of several
// commands may be repeated only if none of them has changed anything.
func (d *Disk) Account(err error) error {
	switch lost := errors.Is(err, adapters.ErrUnreachable); {
	case lost && d.changed:
		return fmt.Errorf("%w: %s", flow.ErrUnanswered, err.Error())
	case lost && !errors.Is(err, adapters.ErrNotPerformed):
		return fmt.Errorf("%w: %w", adapters.ErrNotPerformed, err)
	}
	return err
}

// change runs a line of commands that print nothing when they work.
func (d *Disk) change(ctx context.Context, line string) error {
	shell, ok := d.Device.(adapters.Shell)
	if !ok {
		return errors.New("this phone has no shell: use another")
	}
	result, err := shell.Shell(ctx, line, changeTimeout)
	if errors.Is(err, adapters.ErrNotPerformed) {
		return err
	}
	if d.changed = true; err != nil {
		return fmt.Errorf("%w: %w", flow.ErrUnanswered, err)
	}
	command, _, _ := strings.Cut(line, " ")
	if output := strings.TrimSpace(result.Stdout + result.Stderr); result.ExitCode != 0 || strings.Contains(output, command+": ") {
		return &refusal{command, output, result.ExitCode}
	}
	return nil
}

// MakeDirectory creates a directory and its parents.
func (d *Disk) MakeDirectory(ctx context.Context, dir Entry) error {
	return d.change(ctx, flow.Command("mkdir", "-p", dir.resolved))
}

// Put makes content a file's. The old content stays until all of the new has arrived, and then the stale files go with it.
func (d *Disk) Put(ctx context.Context, file Entry, content io.Reader, stale ...Entry) error {
	return d.stage(ctx, file, content, func(staged string) string {
		line := flow.Command("mv", staged, file.resolved)
		for _, entry := range stale {
			line += " && " + flow.Command("rm", "-f", entry.resolved)
		}
		return line
	})
}

// Append adds content to a file's end.
func (d *Disk) Append(ctx context.Context, file Entry, content io.Reader) error {
	if file.Kind != File {
		return d.Put(ctx, file, content)
	}
	return d.stage(ctx, file, content, func(staged string) string {
		return flow.Command("cat", staged) + " >> " + flow.Command(file.resolved) + " && " + flow.Command("rm", staged)
	})
}

func (d *Disk) prepare(ctx context.Context, file Entry) error {
	switch file.Kind {
	case Absent:
		return d.MakeDirectory(ctx, Entry{resolved: path.Dir(file.resolved)})
	case File:
		return nil
	}
	return fmt.Errorf("%s is not a file: name a file to write", file.Path)
}

// stage pushes content to a new name beside the file, and runs the line that settle makes of that name.
func (d *Disk) stage(ctx context.Context, file Entry, content io.Reader, settle func(staged string) string) error {
	carrier, err := os.CreateTemp("", "phonefleet-push-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(carrier.Name()) }()
	size, err := io.Copy(carrier, content)
	if err = errors.Join(err, carrier.Close()); err != nil {
		return err
	}
	if err := d.prepare(ctx, file); err != nil {
		return err
	}
	staged := path.Join(path.Dir(file.resolved), ".phonefleet-"+rand.Text())
	err = d.Device.Perform(ctx, adapters.Action{Kind: adapters.PushFile, Files: []string{carrier.Name()}, Text: staged})
	if err == nil {
		err = d.confirmSize(ctx, staged, size)
	}
	if err == nil {
		err = d.change(ctx, settle(staged))
	}
	if err != nil {
		_, _ = d.run(ctx, "rm", "-f", staged) // the first error is the one to tell
	}
	return err
}

func (d *Disk) confirmSize(ctx context.Context, name string, size int64) error {
	entries, err := d.stat(ctx, name)
	if err == nil && entries[0].Size != size {
		err = fmt.Errorf("only %d of %d bytes arrived: check the phone's free space", entries[0].Size, size)
	}
	return err
}

// Copy copies a file within the phone.
func (d *Disk) Copy(ctx context.Context, from, to Entry) error {
	if from.Same(to) {
		return fmt.Errorf("%s would be copied onto itself: give another dest", from.Path)
	}
	if err := d.prepare(ctx, to); err != nil {
		return err
	}
	return d.change(ctx, flow.Command("cp", from.resolved, to.resolved))
}

// Delete removes a file, or a directory with all in it. Of a link it removes the link.
func (d *Disk) Delete(ctx context.Context, entry Entry) error {
	parent, err := d.resolve(ctx, path.Dir(entry.Path))
	if err != nil {
		return err
	}
	target, access := path.Join(parent, path.Base(entry.Path)), Write
	if entry.Kind == Directory {
		access = deleteDirectory
	}
	if err := d.check(target, access); err != nil {
		return err
	}
	return d.change(ctx, flow.Command("rm", "-r", target))
}
